"""The interface between the dispatcher and a destination. `tests/core/destinations/test_conformance.py` checks it."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple, Protocol

from pombo_core.model.attempt import Task
from pombo_core.model.endpoint import Endpoint, Keyring
from pombo_core.model.header_format import HeaderBuilder
from pombo_core.model.retry import AttemptOutcome


class EventCancelledError(Exception):
    """The event was cancelled while its attempt was being prepared, and nothing was sent."""


class OutboundRequest(NamedTuple):
    """One attempt, ready to be signed and sent."""

    task: Task
    endpoint: Endpoint
    keyring: Keyring
    header_format: HeaderBuilder
    body: bytes
    send_at: datetime | None = None
    """The time slot that the endpoint's rate limiter reserved for this request."""
    is_cancelled: Callable[[], bool] = lambda: False
    """The destination calls this after any wait, immediately before sending."""

    def build_signed_headers(self, now: datetime) -> list[tuple[str, str]]:
        return self.header_format.build_headers(self.endpoint, self.keyring, self.task, self.body, now)


class Destination(Protocol):
    async def send(self, outbound_request: OutboundRequest, now: datetime) -> AttemptOutcome:
        """Makes one attempt within `timeout_seconds`. Returns a failure as an outcome with no secret in `error`."""

    async def close(self) -> None: ...
