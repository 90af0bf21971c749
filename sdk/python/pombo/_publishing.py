"""The publishing methods shared by the HTTP client and `IamPublisher`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from pombo._encoding import encode_json_object
from pombo._errors import UsageError
from pombo.resources import Batch, PublishedEvent

PublishRequestKind = Literal["event", "batch"]


class NewEvent(Struct):
    """One event of a batch. Its fields are the arguments of `publish`."""

    type: str
    data: Any
    workspace: str | None = None
    idempotency_key: str | None = None
    reference: str | None = None
    channels: Iterable[str] | None = None
    ordering_key: str | None = None
    deliver_at: datetime | str | None = None


class BasePublisher(ABC):
    _default_workspace: str | None

    def publish(
        self,
        type: str,
        data: object,
        *,
        workspace: str | None = None,
        idempotency_key: str | None = None,
        reference: str | None = None,
        channels: Iterable[str] | None = None,
        ordering_key: str | None = None,
        deliver_at: datetime | str | None = None,
    ) -> PublishedEvent:
        """Publishes one event. `data` is a Python value, or JSON bytes, which are delivered unchanged.

        `reference` is your own id for the event; reusing one raises ConflictError. An endpoint that has channels
        receives the event only if one of them is in `channels`. An ordered endpoint receives it after the earlier
        events with the same `ordering_key`. It is not sent before `deliver_at`, whose time zone defaults to UTC.
        """
        body = self._encode_event(NewEvent(type, data, workspace, None, reference, channels, ordering_key, deliver_at))
        return self._send_publish_request(PublishedEvent, "event", body, idempotency_key)

    def publish_batch(self, events: Iterable[NewEvent], *, idempotency_key: str | None = None) -> Batch:
        """Publishes up to 100 events. A rejected event raises no exception: its entry in the result has an `error`."""
        entries = map(self._encode_event, events)
        return self._send_publish_request(Batch, "batch", b'{"events":[' + b",".join(entries) + b"]}", idempotency_key)

    @abstractmethod
    def _send_publish_request[T](
        self, response_type: type[T], request_kind: PublishRequestKind, body: bytes, idempotency_key: str | None
    ) -> T: ...

    def _encode_event(self, event: NewEvent) -> bytes:
        channels = [event.channels] if isinstance(event.channels, str) else list(event.channels or ())
        fields: dict[str, Any] = asdict(event) | {"channels": channels or None}
        fields = {"workspace": self._resolve_workspace(fields.pop("workspace")), **fields}
        return encode_json_object(
            {name: value for name, value in fields.items() if value is not None or name == "data"}
        )

    def _resolve_workspace(self, provided_workspace: str | None) -> str:
        workspace = self._default_workspace if provided_workspace is None else provided_workspace
        if workspace is None:
            raise UsageError("The event has no workspace. Pass `workspace`, or set POMBO_WORKSPACE.")
        return workspace
