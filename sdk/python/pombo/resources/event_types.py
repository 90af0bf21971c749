"""The catalogue of event types."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from pombo.resources.common import Resource


class EventType(Struct):
    """An event type. `default` is true if a subscription to `*` includes it.

    `has_schema` and `has_example` are set even in a list that omits `schema` and `example`. `updated_at` is null for a
    type defined only in the settings. `updated_by` is the id of the key that last changed the type, and is shown only
    to callers who may change it.
    """

    id: str
    label: str
    description: str = ""
    default: bool = True
    schema: dict[str, Any] | None = None
    example: Any = None
    deprecated: bool = False
    archived: bool = False
    has_schema: bool = False
    has_example: bool = False
    updated_at: datetime | None = None
    updated_by: str | None = None


class EventCatalogue(Resource, tag="webhook_catalogue"):
    """`open` means that every well-formed type is accepted, listed or not."""

    events: list[EventType]
    open: bool
    max_endpoints: int
