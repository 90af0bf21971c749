"""Published events."""

from datetime import datetime
from typing import Literal

from msgspec import Raw, Struct

from pombo.resources.common import Problem, Resource

Outcome = Literal[
    "delivered", "retrying", "waiting", "failed", "cancelled", "paused", "disabled", "not_subscribed", "filtered"
]


class PublishedEvent(Resource, tag="event"):
    """`repeated` is true if the idempotency key was already used, in which case this is the original event."""

    workspace: str
    type: str
    timestamp: datetime
    repeated: bool


class BatchEntry(Struct, omit_defaults=True):
    """One event of a batch: its `id` if accepted, else its `error`."""

    id: str | None = None
    type: str | None = None
    timestamp: datetime | None = None
    error: Problem | None = None
    repeated: bool | None = None


class Batch(Struct, tag_field="object", tag="batch"):
    data: list[BatchEntry]


class Event(Resource, tag="event"):
    type: str
    timestamp: datetime
    data: Raw
    reference: str | None
    channels: list[str]
    ordering_key: str | None
    deliver_at: datetime | None
    erased: bool


class EndpointOutcome(Struct):
    """`disabled`, `not_subscribed` and `filtered` say why the event was not queued when it was published."""

    endpoint_id: str
    outcome: Outcome


class EventDetail(Event, tag="event"):
    endpoints: list[EndpointOutcome]
