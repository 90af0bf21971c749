"""Routes for Svix messages. A message is an event, and its `eventId` is the event's `reference`."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import partial
from typing import Annotated, Any, ClassVar

import msgspec
from pydantic import Field

from pombo.catalogue.data import MAX_DATA_BYTES, build_depth_error
from pombo.catalogue.entries import is_valid_type_name
from pombo.json_depth import DepthError, check_depth
from pombo_core.model.errors import InvalidInputError, NotFoundError, RejectedError, build_not_found_error
from pombo_core.model.event import Event
from pombo_core.model.type_filter import MAX_FILTER_TYPES
from pombo_core.publishing.publisher import Submission
from pombo_functions.svix import views
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.inputs import BodyTime, Name, Names, SvixBody, SvixQuery, TypeList, build_unsupported_error
from pombo_functions.svix.paging import Paginator, ReadRange, TimeRangeQuery
from pombo_functions.svix.routes.applications import NestedApplication, create_application_if_absent
from pombo_functions.svix.routing import Json, route

MESSAGE_PATH = "/app/<app_id>/msg/<msg_id>"
_TAGS_HINT = "Use channels, or keep the tags in the payload."
_JSON_HEADERS = {"content-type": "application/json"}
_SVIX_RETENTION = timedelta(days=90)
"""Svix's default and maximum retention. Some of its libraries send this value by default."""


class MessageIn(SvixBody):
    # A raw payload is JSON inside a string, where escapes can double its size.
    max_bytes = 2 * MAX_DATA_BYTES + 16384
    size_limit_text = "256 KiB of payload"
    raw_field = "payload"
    field_aliases: ClassVar[Mapping[str, str]] = {"data": "payload"}
    unsupported_fields: ClassVar[Mapping[str, str]] = {"tags": _TAGS_HINT}
    error_field_names: ClassVar[Mapping[str, str]] = {
        "type": "eventType",
        "data": "payload",
        "reference": "eventId",
        "deliver_at": "deliverAt",
        "id": "application",
    }

    event_type: str
    payload: bytes
    event_id: Name | None = None
    channels: Names | None = None
    deliver_at: BodyTime | None = None
    application: NestedApplication | None = None
    payload_retention_period: Annotated[int, Field(ge=1, le=36500)] | None = None
    payload_retention_hours: Annotated[int, Field(ge=1, le=24 * 36500)] | None = None
    transformations_params: dict[str, Any] | None = None

    def get_event_data(self) -> bytes:
        """Returns the raw payload if present, otherwise the payload. Either is delivered byte for byte."""
        params = dict(self.transformations_params or {})
        raw_payload = params.pop("rawPayload", None)
        if msgspec.json.encode(params.get("headers")).lower() in (b"null", msgspec.json.encode(_JSON_HEADERS)):
            params.pop("headers", None)
        if params:
            hint = "The only supported parameter is rawPayload, which is sent as application/json."
            raise build_unsupported_error(f"transformationsParams.{min(params)[:100]}", hint)
        if not self.payload.startswith(b"{"):
            raise InvalidInputError("invalid_value", "The payload must be a JSON object.", param="payload")
        return self.payload if raw_payload is None else _validate_raw_payload(raw_payload)

    def validate_retention(self, retention: timedelta) -> None:
        """Rejects a requested payload retention that the deployment's `retention` cannot satisfy.

        The requested value is a deletion deadline, so it must be at least `retention`. It can exceed `retention` only
        up to `_SVIX_RETENTION`.
        """
        retention_fields = (
            ("payloadRetentionPeriod", self.payload_retention_period, timedelta(days=1)),
            ("payloadRetentionHours", self.payload_retention_hours, timedelta(hours=1)),
        )
        for name, count, unit in retention_fields:
            if count is None or retention <= count * unit <= max(retention, _SVIX_RETENTION):
                continue
            hint = "expunge the message" if count * unit < retention else "raise retention_days"
            message = (
                f"{name} ({count}) cannot be met: every payload is retained for {retention.days} days. "
                f"Omit it, or {hint}."
            )
            raise InvalidInputError("unsupported_field", message, param=name)


class ContentQuery(SvixQuery):
    with_content: bool = True


class MessageQuery(TimeRangeQuery):
    unsupported_fields: ClassVar[Mapping[str, str]] = {"tag": _TAGS_HINT}

    with_content: bool = True
    channel: str | None = None
    event_types: TypeList | None = None

    def get_searchable_types(self, context: RequestContext) -> list[str]:
        """Returns the event types for DynamoDB to filter by, or [] if all rows must be read and filtered in Python."""
        type_names = self.event_types or []
        is_searchable = len(type_names) <= MAX_FILTER_TYPES and all(map(is_valid_type_name, type_names))
        return context.container.history_service.resolve_event_types(type_names) if type_names and is_searchable else []

    def matches_type(self, event_type: str) -> bool:
        return self.event_types is None or event_type.lower() in map(str.lower, self.event_types)

    def matches_event(self, event: Event) -> bool:
        return self.matches_type(event.event_type) and (self.channel is None or self.channel in event.channels)


@route("POST", "/app/<app_id>/msg", status=202, name="svix_create_message")
def create_message(context: RequestContext, query: ContentQuery, body: MessageIn) -> Json:
    body.validate_retention(context.settings.retention)
    submission = Submission(
        context.app_id,
        body.event_type,
        body.get_event_data(),
        context.idempotency_key,
        reference=body.event_id,
        channels=body.channels,
        deliver_at=body.deliver_at,
    )
    publish_message = partial(context.container.publisher.publish_or_repeat, submission, "first")
    result = publish_message()
    if isinstance(result, NotFoundError) and body.application:
        create_application_if_absent(context, body.application)
        result = publish_message()
    if isinstance(result, RejectedError):
        raise build_not_found_error("application") if isinstance(result, NotFoundError) else result
    return views.serialize_message(result.event, with_content=query.with_content)


@route("GET", "/app/<app_id>/msg", name="svix_list_messages")
def list_messages(context: RequestContext, query: MessageQuery) -> Json:
    def serialize_items(events: list[Event]) -> Iterator[Json | None]:
        return (
            views.serialize_message(event, with_content=query.with_content) if query.matches_event(event) else None
            for event in events
        )

    return Paginator(
        partial(read_events_in_range, context, query), lambda event: event.id, serialize_items, "evt"
    ).build_page(query, context.clock)


@route("GET", MESSAGE_PATH, name="svix_get_message")
def get_message(context: RequestContext, msg_id: str, query: ContentQuery) -> Json:
    return views.serialize_message(context.get_event(msg_id), with_content=query.with_content)


@route("DELETE", f"{MESSAGE_PATH}/content", status=204, name="svix_expunge_message")
def expunge_message(context: RequestContext, msg_id: str) -> None:
    context.container.event_eraser.erase(context.workspace, context.get_event(msg_id), context.actor)


def read_events_in_range(context: RequestContext, query: MessageQuery, read_range: ReadRange) -> Iterator[Event]:
    return context.container.timeline_service.list_events(
        context.workspace_uid, *read_range, query.get_searchable_types(context)
    )


def _validate_raw_payload(raw_payload: object) -> bytes:
    field_name = "transformationsParams.rawPayload"
    try:
        if isinstance(raw_payload, str):
            msgspec.json.decode(check_depth(raw_payload), type=msgspec.Raw)
            return raw_payload.encode()
    except DepthError:
        raise build_depth_error(field_name) from None
    except msgspec.DecodeError:
        pass
    raise InvalidInputError(
        "unsupported_field", f"{field_name} must be a string that contains valid JSON.", param=field_name
    )
