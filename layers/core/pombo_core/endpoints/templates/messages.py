"""The messages between the sandbox and the engine. Each is encoded as one line of JSON."""

from msgspec import Struct

TIMEOUT_MESSAGE = "it needs too much time"


class RenderRequest(Struct, frozen=True):
    template: bytes
    envelope: bytes | None
    """If None, the template is validated but not rendered."""


class RenderResult(Struct, frozen=True):
    body: bytes = b""
    error: str | None = None
    """The rendering error. Read-only users see it, so it never quotes the event."""
    cpu_seconds: float = 0
    """The CPU time that rendering used."""
