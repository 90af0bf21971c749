"""Defines `Event`, encodes its request body, and routes it to endpoints."""

import hashlib
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from pombo import parse
from pombo.catalogue.entries import TEST_EVENT_TYPE, Catalogue
from pombo_core.model import filters
from pombo_core.model.attempt import Attempt, Task
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.formats import BodyFormat
from pombo_core.model.ids import get_id_lower_bound, get_id_time
from pombo_core.model.settings import Settings

MAX_SCHEDULED_AHEAD = timedelta(days=30)

ExclusionReason = Literal["disabled", "not_subscribed", "filtered"]


class Event(Struct, frozen=True):
    workspace_uid: str = field(name="uid")
    id: str
    event_type: str = field(name="type")
    compressed_data: bytes = field(name="packed")
    """The event's `data`, compressed with zlib so that a typical event fits one DynamoDB write unit."""
    endpoint_ids: list[str] = field(name="endpoints")
    """The endpoints that the event was queued for. Recovery uses this to distinguish pending from missed events."""
    exclusion_reasons: dict[str, ExclusionReason] = field(default_factory=dict, name="withheld")
    """Why the event was not queued for other endpoints. `not_subscribed` is omitted, to keep rows small."""
    format_name: str | None = field(default=None, name="format")
    """The name of the format at publish time. None in rows written by version 0.1.0."""
    reference: str | None = None
    """The publisher's own id for the event."""
    channels: list[str] = []
    ordering_key: str | None = None
    published_at: datetime | None = None
    """Set only with `deliver_at`. The id then encodes `deliver_at`, from which retention and recovery count."""
    erased: bool = False
    is_example: bool = field(default=False, name="example")
    """True for an event built from a type's example for a test delivery, and never published."""

    @property
    def is_test(self) -> bool:
        return self.is_example or self.event_type == TEST_EVENT_TYPE

    @property
    def timestamp(self) -> datetime:
        return self.published_at or self.due_at

    @property
    def due_at(self) -> datetime:
        return get_id_time(self.id)

    @property
    def ordering_group_id(self) -> str:
        return hashlib.blake2b((self.ordering_key or "").encode(), digest_size=12).hexdigest()

    def get_ordering_position(self, endpoint: Endpoint) -> str | None:
        return (
            f"{self.ordering_group_id}#{get_id_lower_bound('at', self.timestamp)}{self.id[-16:]}"
            if endpoint.ordered
            else None
        )

    def build_first_task(self, endpoint: Endpoint) -> Task:
        task = Task.for_first_attempt(self.workspace_uid, endpoint.id, self.id, self.event_type, self.format_name)
        if self.published_at or endpoint.ordered:
            return replace(task, published_at=self.published_at, ordering_position=self.get_ordering_position(endpoint))
        return task

    @property
    def data(self) -> bytes:
        return decompress_data(self.compressed_data)

    def build_body(self, settings: Settings) -> bytes:
        return encode_body(
            settings.get_body_format(self.format_name), self.id, self.event_type, self.data, self.published_at
        )

    def build_envelope(self, settings: Settings) -> bytes:
        return encode_envelope(
            settings.get_body_format(self.format_name), self.id, self.event_type, self.data, self.published_at
        )

    def get_exclusion_reason(self, settings: Settings, endpoint: Endpoint) -> ExclusionReason | None:
        """Returns the reason why the endpoint's current settings exclude the event, or None if they accept it."""
        get_envelope = partial(self.build_envelope, settings)
        return route_event(settings.catalogue, [endpoint], self.event_type, get_envelope, self.channels)[endpoint.id]


def resolve_due_time(deliver_at: datetime | None, now: datetime) -> datetime:
    """Returns `deliver_at`, or `now` if `deliver_at` is None or in the past."""
    if deliver_at and deliver_at > now + MAX_SCHEDULED_AHEAD:
        message = f"`deliver_at` ({deliver_at.isoformat()}) must be at most {MAX_SCHEDULED_AHEAD.days} days ahead."
        raise InvalidInputError("invalid_value", message, param="deliver_at")
    return max(deliver_at or now, now)


def hash_event_data(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def compress_data(data: bytes) -> bytes:
    return zlib.compress(data)


def decompress_data(compressed_data: bytes) -> bytes:
    return zlib.decompress(compressed_data)


def encode_body(
    body_format: BodyFormat, event_id: str, event_type: str, data: bytes, published_at: datetime | None = None
) -> bytes:
    """Returns the request body: the envelope, or `data` alone if the format has no envelope."""
    return encode_envelope(body_format, event_id, event_type, data, published_at) if body_format.envelope else data


def encode_envelope(
    body_format: BodyFormat, event_id: str, event_type: str, data: bytes, published_at: datetime | None = None
) -> bytes:
    """Builds the envelope by concatenation, since `event_id` and `event_type` never need JSON escaping."""
    timestamp = (published_at or get_id_time(event_id)).isoformat(timespec="microseconds").replace("+00:00", "Z")
    prefix = f'{{"id":"{event_id}","type":"{event_type}","{body_format.time_field}":"{timestamp}","data":'
    return prefix.encode() + data + b"}"


def route_event(
    catalogue: Catalogue,
    endpoints: Iterable[Endpoint],
    event_type: str,
    get_envelope: Callable[[], bytes],
    channels: Collection[str],
) -> dict[str, ExclusionReason | None]:
    """Maps each endpoint id to its exclusion reason, or to None. `get_envelope` is called only for a filter."""
    get_parsed_envelope = cache(lambda: parse(get_envelope()))

    def get_exclusion_reason(endpoint: Endpoint) -> ExclusionReason | None:
        if not catalogue.matches_subscription(endpoint.event_types, event_type):
            return "not_subscribed"
        if endpoint.disabled:
            return "disabled"
        if endpoint.channels and set(endpoint.channels).isdisjoint(channels):
            return "filtered"
        if not endpoint.filter:
            return None
        filter_input = (
            get_parsed_envelope()["data"]
            if endpoint.filter_on_data
            else _alias_time_field(endpoint.filter, get_parsed_envelope())
        )
        return None if filters.matches_pattern(endpoint.filter, filter_input) else "filtered"

    return {endpoint.id: get_exclusion_reason(endpoint) for endpoint in endpoints}


def _alias_time_field(pattern: dict[str, Any], envelope: dict[str, Any]) -> dict[str, Any]:
    """Returns `envelope` with its timestamp added under each top-level field of `pattern` that it lacks.

    The pattern may have been saved under a format with another `time_field`, the only envelope field that can differ.
    """
    _, _, timestamp, _ = envelope.values()
    return dict.fromkeys(filters.get_top_level_fields(pattern), timestamp) | envelope


def find_pending_task(endpoint: Endpoint, event: Event, attempts: Sequence[Attempt]) -> Task | None:
    """Returns the first task or retry of `event` at `endpoint` that has no record in `attempts`, or None."""
    first_tasks = [event.build_first_task(endpoint)] if endpoint.id in event.endpoint_ids else []
    retry_tasks = [retry_task for attempt in attempts if (retry_task := attempt.build_retry_task())]
    recorded_ids = {attempt.id for attempt in attempts}
    return next((task for task in first_tasks + retry_tasks if task.id not in recorded_ids), None)
