"""Routes for managing the catalogue of event types."""

import hashlib
from collections.abc import Sequence
from itertools import batched
from typing import Annotated, Any

from pydantic import Field

from pombo.catalogue.entries import MAX_DESCRIPTION_LENGTH, MAX_LABEL_LENGTH
from pombo.resources import Deleted, EventCatalogue, EventType, Page
from pombo_core.aws.rows import Window
from pombo_core.model.errors import InvalidInputError, NotFoundError, TooLargeError
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import MAX_PAGE_BYTES, PageQuery, build_page, get_response_size
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, Query
lazy from pombo_core.catalogue.overlay import EventTypeContent, EventTypeRecord

_IncludeSchemas = Annotated[bool, Field(description="If false, omit `schema` and `example`, which can be large.")]


class EventTypeBody(Body):
    max_bytes = 2 * 1024 * 1024
    size_limit_text = "2 MiB"

    label: Annotated[
        str, Field(max_length=MAX_LABEL_LENGTH, description="A display name. Defaults to the type name.")
    ] = ""
    description: Annotated[str, Field(max_length=MAX_DESCRIPTION_LENGTH)] = ""
    default: Annotated[bool, Field(description="If true, a subscription to `*` includes this type.")] = True
    deprecated: Annotated[
        bool, Field(description="Marks the type as deprecated. It can still be published and subscribed to.")
    ] = False
    # Aliased because `BaseModel.schema` is a method. With a `dict` type, pydantic would strip whitespace from the keys.
    json_schema: Annotated[
        Any, Field(alias="schema", description="A JSON Schema, which the `data` of every event must satisfy.")
    ] = None
    example: Annotated[Any, Field(description="The `data` of a test send.")] = None


class EventTypesQuery(PageQuery):
    schemas: _IncludeSchemas = True
    archived: Annotated[bool, Field(description="If true, include archived types.")] = False


class CatalogueQuery(Query):
    schemas: _IncludeSchemas = True


@route("PUT", "/event-types/<type>", "write_types", name="put_event_type")
def put_event_type(context: RequestContext, type: str, body: EventTypeBody) -> EventType:
    """Create or replace an event type

    A new type can be published and subscribed to immediately. Other changes take effect within 5 seconds.
    An omitted field takes its value from the catalogue in the settings, or else its default.
    An archived type is restored.
    """
    provided_fields = body.model_dump(by_alias=True, exclude_unset=True)
    return _serialize_event_types(
        context, [context.container.event_type_service.put(type, provided_fields, context.caller.actor)]
    )[0]


@route("GET", "/event-types", "read_types", name="list_event_types")
def list_event_types(context: RequestContext, query: EventTypesQuery) -> Page[EventType]:
    """List event types

    The types defined in the settings come first, followed by the others sorted by name.
    """

    def read_event_types(window: Window) -> list[EventType]:
        records = _list_visible_types(context)
        positions = [None, *map(_get_cursor_position, records)]
        if window.before not in positions:
            raise InvalidInputError(
                "invalid_cursor",
                "The event type at `cursor` is no longer in the list. Omit `cursor` to restart from the first page.",
                param="cursor",
            )
        remaining_records = [
            record for record in records[positions.index(window.before) :] if query.archived or not record.archived
        ]
        return _serialize_event_types(context, remaining_records[: window.limit + 1], include_content=query.schemas)

    return build_page(context, query, read_event_types, lambda event_type: event_type, _get_cursor_position)


@route("GET", "/event-types/<type>", "read_types", name="get_event_type")
def get_event_type(context: RequestContext, type: str) -> EventType:
    """Read an event type, even if it is archived"""
    record = context.container.event_type_service.get(type)
    if not context.caller.can_see_event_type(record.feature_flag):
        raise NotFoundError("event_type_not_found", "There is no such event type.")
    return _serialize_event_types(context, [record])[0]


@route("DELETE", "/event-types/<type>", "write_types", name="delete_event_type")
def delete_event_type(context: RequestContext, type: str) -> Deleted:
    """Archive an event type

    Within 5 seconds it can no longer be published or newly subscribed to. Its existing events are still delivered
    and remain readable.
    """
    return Deleted("event_type", context.container.event_type_service.archive(type, context.caller.actor).id, True)


def build_catalogue(context: RequestContext, query: CatalogueQuery) -> EventCatalogue:
    """Returns all unarchived event types that are visible to the caller, without pagination."""
    records = [record for record in _list_visible_types(context) if not record.archived]
    event_types: list[EventType] = []
    remaining_bytes = MAX_PAGE_BYTES
    for batch in batched(records, 50):
        serialized_batch = _serialize_event_types(context, batch, include_content=query.schemas)
        event_types += serialized_batch
        if (remaining_bytes := remaining_bytes - get_response_size(serialized_batch)) < 0:
            message = (
                "The catalogue is too large for one response. Add schemas=false, or page through GET /v1/event-types."
            )
            raise TooLargeError("catalogue_too_large", message, param="schemas")
    return EventCatalogue("catalogue", event_types, context.settings.catalogue.open, context.settings.max_endpoints)


def _list_visible_types(context: RequestContext) -> list[EventTypeRecord]:
    return [
        record
        for record in context.container.event_type_service.list_all()
        if context.caller.can_see_event_type(record.feature_flag)
    ]


def _get_cursor_position(event_type: EventTypeRecord | EventType) -> str:
    """Returns a hash of the type name, because the name can exceed the length limit of a cursor."""
    return hashlib.sha256(event_type.id.lower().encode()).hexdigest()[:20]


def _serialize_event_types(
    context: RequestContext, records: Sequence[EventTypeRecord], *, include_content: bool = True
) -> list[EventType]:
    contents = (
        context.container.event_type_service.get_contents(records)
        if include_content
        else [EventTypeContent()] * len(records)
    )
    can_write_types = context.caller.has_permission("write_types")
    return [
        EventType(
            record.id,
            record.label,
            record.description,
            record.default,
            content.schema,
            content.example,
            deprecated=record.deprecated,
            archived=record.archived,
            has_schema=record.has_schema,
            has_example=record.has_example,
            updated_at=record.updated_at,
            updated_by=record.updated_by.id if record.updated_by and can_write_types else None,
        )
        for record, content in zip(records, contents, strict=True)
    ]
