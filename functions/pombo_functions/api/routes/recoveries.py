"""Routes for starting, reading and stopping recoveries."""

from functools import partial
from typing import Annotated

from pydantic import Field

from pombo.resources import Page, Recovery
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import PageQuery, build_page
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, Time, validate_time_range
lazy from pombo_core.recovery.state import RecoveryState


class RecoveryBody(Body):
    since: Annotated[
        Time | None,
        Field(description="The start of the publish time range, inclusive. Defaults to the endpoint's creation time."),
    ] = None
    until: Annotated[Time | None, Field(description="The end of the range, exclusive. Defaults to now.")] = None


@route("POST", "/webhooks/<id>/recover", "write", status=202, name="recover")
def start_recovery(context: RequestContext, id: str, body: RecoveryBody) -> Recovery:
    """Start a recovery, which sends an endpoint the undelivered events of a time range

    Events keep their ids, and delivered events are skipped. An event with a pending retry is sent now instead.
    """
    endpoint = context.get_endpoint(id)
    validate_time_range(body.since, body.until)
    return _serialize_recovery(
        context.container.recovery_service.start_recovery(
            endpoint, body.since, body.until, context.caller.actor, context.idempotency_scope
        )
    )


@route("GET", "/webhooks/<id>/recoveries", "read", name="list_recoveries")
def list_recoveries(context: RequestContext, id: str, query: PageQuery) -> Page[Recovery]:
    """List an endpoint's recoveries"""
    return build_page(
        context,
        query,
        partial(context.container.recovery_service.list_newest_first, context.get_endpoint(id)),
        _serialize_recovery,
    )


@route("GET", "/webhooks/<id>/recoveries/<recovery>", "read", name="get_recovery")
def get_recovery(context: RequestContext, id: str, recovery: str) -> Recovery:
    """Read a recovery's progress"""
    return _serialize_recovery(context.container.recovery_service.get(context.get_endpoint(id), recovery))


@route("POST", "/webhooks/<id>/recoveries/<recovery>/stop", "write", name="stop_recovery")
def stop_recovery(context: RequestContext, id: str, recovery: str) -> Recovery:
    """Stop a recovery

    The events that it has already queued, at most 500, are still sent. A finished recovery is not changed.
    """
    return _serialize_recovery(
        context.container.recovery_service.stop_recovery(context.get_endpoint(id), recovery, context.caller.actor)
    )


def _serialize_recovery(state: RecoveryState) -> Recovery:
    return Recovery(
        id=state.id,
        endpoint_id=state.endpoint_id,
        status=state.status,
        since=state.since,
        until=state.until,
        progress=round(state.progress, 3),
        total=state.events_in_range,
        scanned=state.scanned,
        skipped=state.scanned - state.queued,
        already_delivered=state.already_delivered,
        queued=state.queued,
        delivered=state.delivered,
        failed=state.failed,
        retrying=state.retrying,
        stopped_reason=state.stopped_reason,
        created_at=state.created_at,
        started_at=state.started_at or (state.created_at if state.scanned or state.status == "completed" else None),
        finished_at=state.finished_at,
    )
