"""Routes for reading events and erasing their data."""

from functools import partial
from typing import Annotated

from msgspec import Raw
from msgspec.structs import asdict
from pydantic import Field

from pombo import resources
from pombo.resources import Deleted, EndpointOutcome, EventDetail, Page
from pombo_core.model.errors import require_found
from pombo_core.model.event import Event
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import TypeQuery, build_page
from pombo_functions.api.routing import route


class EventQuery(TypeQuery):
    reference: Annotated[str | None, Field(description="Return only the event with this `reference`.")] = None


@route("GET", "/events", "read", name="list_events")
def list_events(context: RequestContext, query: EventQuery) -> Page[resources.Event]:
    """List the workspace's events"""
    history_service = context.container.history_service
    read_records = partial(
        history_service.list_events, context.workspace_uid, event_types=query.event_types, reference=query.reference
    )
    return build_page(context, query, read_records, partial(_serialize_event, context))


@route("GET", "/events/<id>", "read", name="get_event")
def get_event(context: RequestContext, id: str) -> EventDetail:
    """Read an event, with its delivery status at each endpoint"""
    event = context.container.history_service.get_event(context.workspace_uid, id)
    outcomes = context.container.history_service.get_outcomes(event, context.list_endpoints())
    return EventDetail(
        **asdict(_serialize_event(context, event)), endpoints=[EndpointOutcome(*pair) for pair in outcomes.items()]
    )


@route("DELETE", "/events/<id>/data", "erase", name="erase_event_data")
def erase_event_data(context: RequestContext, id: str) -> Deleted:
    """Cancel an event, and erase its data and the receivers' responses

    Its attempts stay in the log. This cannot be undone.
    """
    event = context.container.history_service.get_event(context.workspace_uid, id)
    context.container.event_eraser.erase(require_found(context.workspace, "workspace"), event, context.caller.actor)
    return Deleted("event_data", id, True)


def _serialize_event(context: RequestContext, event: Event) -> resources.Event:
    data = Raw(event.data if context.caller.can_see_content else b"null")
    ordering_key = event.ordering_key if context.caller.can_see_content else None
    deliver_at = event.due_at if event.published_at else None
    return resources.Event(
        event.id,
        event.event_type,
        event.timestamp,
        data,
        event.reference,
        event.channels,
        ordering_key,
        deliver_at,
        event.erased,
    )
