"""Routes for reading attempts, which the API calls deliveries."""

from functools import partial
from typing import Annotated

from msgspec import Raw
from msgspec.structs import asdict

from pombo.resources import Delivery, DeliveryDetail, Page, Refusal, Status
from pombo_core.model.endpoint import Endpoint
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import TypeQuery, build_page
from pombo_functions.api.routing import route
from pombo_functions.inputs import CaseInsensitive, IdList
lazy from pombo_core.history.history_service import LogEntry


class DeliveryQuery(TypeQuery):
    status: Annotated[Status | None, CaseInsensitive] = None
    event_id: Annotated[str | None, CaseInsensitive] = None


class WorkspaceDeliveryQuery(DeliveryQuery):
    endpoint_ids: IdList = None


@route("GET", "/webhooks/deliveries", "read", name="list_workspace_deliveries")
def list_workspace_deliveries(context: RequestContext, query: WorkspaceDeliveryQuery) -> Page[Delivery]:
    """List the attempts of all endpoints"""
    return _build_delivery_page(context, context.list_endpoints(query.endpoint_ids), query)


@route("GET", "/webhooks/<id>/deliveries", "read", name="list_deliveries")
def list_deliveries(context: RequestContext, id: str, query: DeliveryQuery) -> Page[Delivery]:
    """List an endpoint's attempts"""
    return _build_delivery_page(context, [context.get_endpoint(id)], query)


@route("GET", "/webhooks/<id>/deliveries/<delivery>", "read", name="get_delivery")
def get_delivery(context: RequestContext, id: str, delivery: str) -> DeliveryDetail:
    """Read an attempt, with its payload, the receiver's response, and the event's latest 200 attempts"""
    detail = context.container.history_service.get_attempt_detail(context.get_endpoint(id), delivery)
    can_see_content = context.caller.can_see_content
    attempt = detail.entry.attempt
    replay_error = detail.replay_rejection
    return DeliveryDetail(
        **asdict(serialize_delivery(context, detail.entry)),
        payload=Raw(detail.payload if can_see_content and detail.payload else b"null"),
        response_body=attempt.response_body if can_see_content else None,
        response_truncated=attempt.is_truncated,
        redirect_location=attempt.redirect_location if can_see_content else None,
        attempts=[serialize_delivery(context, entry) for entry in detail.timeline],
        replay_refusal=Refusal(replay_error.code, replay_error.message) if replay_error else None,
    )


def _build_delivery_page(context: RequestContext, endpoints: list[Endpoint], query: DeliveryQuery) -> Page[Delivery]:
    read_records = partial(
        context.container.history_service.list_log_entries,
        context.workspace_uid,
        endpoints,
        query.status,
        query.event_id,
        event_types=query.event_types,
    )
    return build_page(
        context, query, read_records, partial(serialize_delivery, context), lambda entry: entry.attempt.position
    )


def serialize_delivery(context: RequestContext, entry: LogEntry) -> Delivery:
    attempt = entry.attempt
    task = attempt.task
    return Delivery(
        id=task.id,
        endpoint_id=task.endpoint_id,
        event_id=task.event_id,
        event_type=task.event_type,
        trigger=task.trigger,
        status=attempt.status,
        sent=attempt.was_sent,
        url=entry.url and views.serialize_url(context, entry.url),
        response_code=attempt.status_code,
        duration_ms=attempt.duration_ms or 0,
        attempt=task.attempt_number,
        max_attempts=attempt.max_attempts,
        error=attempt.error,
        created_at=attempt.logged_at,
        sent_at=attempt.sent_at,
        next_attempt_at=attempt.next_attempt_at,
        retry_pending=entry.retry_pending,
    )
