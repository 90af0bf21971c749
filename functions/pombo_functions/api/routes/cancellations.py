"""Routes for cancelling the delivery of events."""

from datetime import datetime
from typing import Annotated

from msgspec.structs import replace
from pydantic import Field

from pombo.resources import Cancellation, Deleted, Page
from pombo_core.model.access import Actor
from pombo_core.model.ids import get_id_time
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import PageQuery, build_page
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, CaseInsensitive, Time
lazy from pombo_core.events import cancellation


class CancellationBody(Body):
    max_bytes = 256 * 1024
    size_limit_text = "256 KiB"

    event_ids: Annotated[
        list[Annotated[str, CaseInsensitive]] | None,
        Field(min_length=1, max_length=1000, description="The events to cancel. Send either this or `since`."),
    ] = None
    since: Annotated[Time | None, Field(description="The start of the publish time range, inclusive.")] = None
    until: Annotated[
        Time | None, Field(description="The end of the range, exclusive. Defaults to now, and may be in the future.")
    ] = None
    types: Annotated[
        list[str] | None,
        Field(
            min_length=1,
            max_length=200,
            description="Event types, or wildcards such as `invoice.*`. Defaults to all types.",
        ),
    ] = None
    workspaces: Annotated[
        list[str] | None, Field(min_length=1, max_length=1000, description="Workspace ids. Defaults to all workspaces.")
    ] = None
    dry_run: Annotated[bool, Field(description="If true, count the matching events without cancelling them.")] = False


@route("POST", "/cancellations", "operate", status=201, name="create_cancellation")
def create_cancellation(context: RequestContext, body: CancellationBody) -> Cancellation:
    """Cancel the delivery of events

    The cancellation takes effect within 5 seconds. After that, no retry, backlog, recovery or replay sends the
    events. Completed deliveries are not affected.
    """
    cancellation_service = context.container.cancellation_service
    actor = context.caller.actor
    selection = cancellation_service.build_selection(
        body.event_ids or [], body.since, body.until, body.types or [], body.workspaces or []
    )
    if not body.dry_run:
        return _serialize_cancellation(
            context, cancellation_service.cancel(selection, actor, context.idempotency_scope)
        )
    count = cancellation_service.count_events(selection)
    resource = _build_resource(context, "dry_run", selection, actor, context.clock())
    return replace(
        resource,
        dry_run=True,
        count=count.event_count,
        workspace_count=count.workspace_count,
        count_complete=count.is_complete,
    )


@route("GET", "/cancellations", "operate", name="list_cancellations")
def list_cancellations(context: RequestContext, query: PageQuery) -> Page[Cancellation]:
    """List cancellations"""
    return build_page(
        context,
        query,
        context.container.cancellation_service.list_newest_first,
        lambda record: _serialize_cancellation(context, record),
    )


@route("GET", "/cancellations/<id>", "operate", name="get_cancellation")
def get_cancellation(context: RequestContext, id: str) -> Cancellation:
    """Read a cancellation"""
    return _serialize_cancellation(context, context.container.cancellation_service.get(id))


@route("DELETE", "/cancellations/<id>", "operate", name="delete_cancellation")
def delete_cancellation(context: RequestContext, id: str) -> Deleted:
    """Delete a cancellation

    A recovery can then send its events. Events whose attempt was not yet due are sent automatically.
    """
    context.container.cancellation_service.delete(id, context.caller.actor)
    return Deleted("cancellation", id, True)


def _serialize_cancellation(context: RequestContext, record: cancellation.Cancellation) -> Cancellation:
    return _build_resource(context, record.id, record.selection, record.actor, get_id_time(record.id))


def _build_resource(
    context: RequestContext,
    cancellation_id: str,
    selection: cancellation.EventSelection,
    actor: Actor,
    created_at: datetime,
) -> Cancellation:
    return Cancellation(
        id=cancellation_id,
        event_ids=sorted(selection.event_ids),
        since=selection.since,
        until=selection.until,
        types=list(selection.event_types),
        workspaces=sorted(selection.workspace_ids),
        actor=views.serialize_actor(context, actor),
        created_at=created_at,
    )
