"""Polls a pull endpoint, and passes each message to the `Responder` as if it were an HTTP request."""

import time
from collections.abc import Iterator

import pombo
from pombo_cli import terminal
from pombo_cli.listener import ReceivedRequest, Responder

POLL_INTERVAL_SECONDS = 1
MAX_BACKOFF_SECONDS = 60
PAGE_SIZE = 10
"""Messages are signed when fetched, so processing a large page could exceed receivers' five-minute tolerance."""


def pull_messages(client: pombo.Client, endpoint_id: str, responder: Responder) -> Iterator[ReceivedRequest]:
    """Acknowledge each message that gets a 2xx response, and retry the others with exponential backoff."""
    backoff_by_message: dict[str, tuple[int, float]] = {}
    while True:
        is_idle = True
        try:
            for message in client.messages.list(endpoint_id, page_size=PAGE_SIZE):
                backoff_seconds, not_before = backoff_by_message.get(message.id, (POLL_INTERVAL_SECONDS, 0))
                if time.monotonic() < not_before:
                    continue
                request = responder.handle_request(message.id, list(message.headers.items()), message.body.encode())
                if 200 <= request.status < 300:
                    client.messages.ack(endpoint_id, [message.id])
                    backoff_by_message.pop(message.id, None)
                    is_idle = False
                else:
                    backoff_by_message[message.id] = (
                        min(2 * backoff_seconds, MAX_BACKOFF_SECONDS),
                        time.monotonic() + backoff_seconds,
                    )
                yield request
        except (pombo.ApiConnectionError, pombo.ApiError) as error:
            if isinstance(error, pombo.ApiError) and not error.is_transient:
                raise
            # Transient errors are expected when a laptop sleeps or changes networks. The messages stay in the inbox.
            terminal.print_stderr(f"{error} Trying again.")
        if is_idle:
            time.sleep(POLL_INTERVAL_SECONDS)
