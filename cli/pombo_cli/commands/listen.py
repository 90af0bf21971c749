"""`pombo listen`: a receiver on this machine."""

import math
import signal
import threading
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Annotated

import msgspec
import typer

import pombo
from pombo.json_depth import check_depth
from pombo.resources import WebhookWithSecret
from pombo.signatures import PUBLIC_KEY_PREFIX
from pombo_cli import arguments, terminal
from pombo_cli.arguments import Secrets
from pombo_cli.endpoint_options import EventTypes
from pombo_cli.errors import CommandError, build_usage_error
from pombo_cli.session import Session, with_session
from pombo_cli.terminal import ColouredText
lazy from pombo_cli import listener, puller
lazy from pombo_cli.listener import ReceivedRequest


@with_session
def listen_for_deliveries(
    session: Session,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="On 127.0.0.1; 0 picks a free port.")] = 0,
    secrets: Secrets = None,
    register: Annotated[bool, typer.Option("--register", help="Register an endpoint until stopped.")] = False,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Register this URL, such as a tunnel to --port.")
    ] = None,
    pull: Annotated[
        bool, typer.Option("--pull", help="Register a pull endpoint, even if the local port is reachable.")
    ] = False,
    endpoint: Annotated[str | None, typer.Option(metavar="WEBHOOK", help="Poll this existing pull endpoint.")] = None,
    event_types: EventTypes = None,
    forward: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Forward deliveries to this URL, and respond with its status."),
    ] = None,
    fail: Annotated[
        int | None, typer.Option(min=300, max=599, metavar="STATUS", help="Respond with this status.")
    ] = None,
    fail_first: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Fail only the first N, with --fail or 503.")
    ] = None,
    delay: Annotated[float, typer.Option(min=0, max=3600, metavar="SECONDS", help="Wait before responding.")] = 0,
    count: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after N requests.")] = None,
) -> None:
    """Receive deliveries locally: verify, print and forward them."""
    if (pull or endpoint) and (port or public_url):
        raise build_usage_error("--pull and --endpoint cannot be combined with --port or --public-url.")
    register = register or pull or public_url is not None
    if register and endpoint:
        raise build_usage_error("--endpoint uses an existing endpoint. Omit --register and --pull.")
    if event_types and not register:
        raise build_usage_error("--event needs --register.")
    if forward is not None and not forward.startswith(("http://", "https://")):
        raise build_usage_error("--forward takes an http or https URL, such as http://localhost:3000/webhooks.")
    keys = _validate_keys(arguments.read_secrets(secrets))
    failure_count = fail_first if fail_first is not None else math.inf if fail else 0
    responder = listener.Responder(keys, forward, fail or 503, failure_count, delay)
    request_queue: SimpleQueue[ReceivedRequest] = SimpleQueue()

    with suppress(KeyboardInterrupt), ExitStack() as exit_stack:
        # Treat SIGTERM like Ctrl-C, so that it also deletes the registered endpoint.
        exit_stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        try:
            server = exit_stack.enter_context(listener.create_server(port, responder, request_queue.put))
        except OSError as error:
            raise CommandError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
        url = f"http://127.0.0.1:{server.server_port}/"
        if register:
            webhook = _register_endpoint(session, public_url, None if pull else url, event_types, keys)
            endpoint = webhook.id if webhook.type == "pull" else None
            exit_stack.callback(session.client.webhooks.delete, webhook.id)
            keys.append(webhook.signing_secret or "")
            terminal.print_stderr(f"Registered {webhook.id}, with the secret {webhook.signing_secret}")
        elif not keys:
            terminal.print_stderr("Nothing is verified without --secret or --register.")
        if endpoint:
            server.server_close()
            requests = puller.pull_messages(session.client, endpoint, responder)
            terminal.print_stderr(f"Listening for the messages of {endpoint}")
        else:
            threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
            exit_stack.callback(server.shutdown)
            requests = iter(request_queue.get, None)
            terminal.print_stderr(f"Listening on {url}")
        for request in islice(requests, count):
            (_print_request_json if session.json else _print_request)(request)


def _register_endpoint(
    session: Session, public_url: str | None, local_url: str | None, event_types: EventTypes, keys: list[str]
) -> WebhookWithSecret:
    create_endpoint = partial(
        session.client.webhooks.create, event_types=arguments.split_values(event_types), description="pombo listen"
    )
    if public_url:
        return create_endpoint(public_url)
    if local_url:
        try:
            return create_endpoint(local_url)
        except pombo.ValidationError as error:
            # Only a local deployment accepts a loopback URL. For any other, register a pull endpoint.
            if error.param not in ("url", "type"):
                raise
    # Reuse the user's secret, so that the application behind --forward keeps the same secret across runs.
    signing_secret = next((key for key in keys if not key.startswith(PUBLIC_KEY_PREFIX)), None)
    return create_endpoint(type="pull", signing_secret=signing_secret)


def _validate_keys(keys: list[str]) -> list[str]:
    """Reject a malformed secret at start-up instead of on every delivery."""
    try:
        pombo.verify(b"", {}, keys)
    except pombo.VerificationError as error:
        if keys and error.reason == "bad_secret":
            raise build_usage_error(str(error)) from None
    return keys


def _print_request(request: ReceivedRequest) -> None:
    verification_label = {
        True: ColouredText("verified", "green"),
        False: ColouredText("rejected", "red"),
        None: ColouredText("unverified", "yellow"),
    }[request.verified]
    terminal.print_stdout(
        datetime.now(UTC),
        *(["POST"] if request.path.startswith("/") else []),
        request.path,
        request.status,
        verification_label,
        request.remark or "",
    )
    try:
        terminal.print_indented_json(check_depth(request.body))
    except msgspec.DecodeError:
        terminal.print_stdout(request.body.decode(errors="replace"))


def _print_request_json(request: ReceivedRequest) -> None:
    headers = {name.lower(): value for name, value in request.headers}
    terminal.print_json_line(request._asdict() | {"headers": headers, "body": request.body.decode(errors="replace")})
