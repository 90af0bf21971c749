"""Routes for listing and skipping the events that block an ordered endpoint."""

from functools import partial

from pombo.resources import BlockingEvent, Page
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import PageQuery, build_page
from pombo_functions.api.routing import route
lazy from pombo_core.delivery.ordering_service import Blocker


@route("GET", "/webhooks/<id>/blocking", "read", name="list_blocking_events")
def list_blocking_events(context: RequestContext, id: str, query: PageQuery) -> Page[BlockingEvent]:
    """List the events that block other events at an ordered endpoint

    The list has one event for each blocked ordering key, in no particular order.
    """
    read_records = partial(context.container.ordering_service.list_blockers, context.get_endpoint(id))
    return build_page(context, query, read_records, partial(_serialize_blocking_event, context))


@route("POST", "/webhooks/<id>/blocking/<event>/skip", "write", status=202, name="skip_blocking_event")
def skip_blocking_event(context: RequestContext, id: str, event: str) -> BlockingEvent:
    """Skip an event, which unblocks the later events with its ordering key

    Its next attempt is logged as `event_skipped` and not sent. A recovery can still send it.
    """
    endpoint = context.get_endpoint(id)
    blocking_event = context.container.history_service.get_event(context.workspace_uid, event)
    return _serialize_blocking_event(
        context, context.container.ordering_service.skip_event(endpoint, blocking_event, context.caller.actor)
    )


def _serialize_blocking_event(context: RequestContext, blocker: Blocker) -> BlockingEvent:
    task = blocker.pending_task
    ordering_key = blocker.ordering_key if context.caller.can_see_content else None
    return BlockingEvent(
        task.event_id,
        task.endpoint_id,
        task.event_type,
        ordering_key,
        blocker.blocked_count,
        task.attempt_number,
        task.due_at,
    )
