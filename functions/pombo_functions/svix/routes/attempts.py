"""Routes for attempts, and for a message's delivery status at an endpoint."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Annotated, Literal

from pydantic import BeforeValidator

from pombo_core.model.attempt import Attempt
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import require_found
from pombo_core.model.event import Event, find_pending_task
from pombo_functions.svix import views
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.inputs import SvixQuery
from pombo_functions.svix.paging import PageQuery, Paginator, ReadRange, create_in_memory_reader
from pombo_functions.svix.routes.endpoints import ENDPOINT_PATH
from pombo_functions.svix.routes.messages import MESSAGE_PATH, MessageQuery, read_events_in_range
from pombo_functions.svix.routing import Json, route
from pombo_functions.svix.views import Status

EXPUNGED = "EXPUNGED"
_get_position = attrgetter("position")
_get_id = attrgetter("id")
_ParseInteger = BeforeValidator(
    lambda raw_value: int(raw_value) if raw_value.isascii() and raw_value.isdigit() else raw_value
)


class ExpandedStatusesQuery(SvixQuery):
    expanded_statuses: bool = False
    """True if the client supports the status CANCELED."""

    def to_client_status(self, status: Status) -> Status:
        return Status.FAIL if status == Status.CANCELED and not self.expanded_statuses else status


class StatusFilterQuery(MessageQuery, ExpandedStatusesQuery):
    status: Annotated[Literal[0, 1, 2, 3, 4], _ParseInteger] | None = None


class AttemptQuery(StatusFilterQuery):
    status_code_class: Annotated[Literal[0, 100, 200, 300, 400, 500], _ParseInteger] | None = None
    with_msg: bool = False

    def matches_attempt(self, attempt: Attempt) -> bool:
        return (
            self.status in (None, self.to_client_status(_get_attempt_status(attempt)))
            and self.status_code_class in (None, (attempt.status_code or 0) // 100 * 100)
            and self.matches_type(attempt.task.event_type)
        )


class MessageAttemptQuery(AttemptQuery):
    endpoint_id: str | None = None


@route("GET", "/app/<app_id>/attempt/endpoint/<endpoint_id>", name="svix_list_endpoint_attempts")
def list_endpoint_attempts(context: RequestContext, endpoint_id: str, query: AttemptQuery) -> Json:
    endpoint = context.get_endpoint(endpoint_id)
    timeline_service = context.container.timeline_service

    def read_attempts(read_range: ReadRange) -> Iterator[Attempt]:
        event_types = query.get_searchable_types(context)
        if query.status is None:
            return timeline_service.list_attempts(endpoint, None, *read_range, event_types)
        is_delivered = Status(query.status) == Status.SUCCESS
        return timeline_service.list_attempts(
            endpoint, "delivered" if is_delivered else "failed", *read_range, event_types
        )

    def serialize_items(attempts: list[Attempt]) -> Iterable[Json | None]:
        matching_attempts = [attempt for attempt in attempts if query.matches_attempt(attempt)]
        if query.with_content:
            matching_attempts = timeline_service.load_responses(endpoint, matching_attempts)
        serialized_by_id = _serialize_attempts(
            context,
            query,
            [endpoint],
            matching_attempts,
            timeline_service.get_attempt_events(context.workspace_uid, matching_attempts),
        )
        return [serialized_by_id.get(attempt.id) for attempt in attempts]

    return Paginator(read_attempts, _get_position, serialize_items, "dlv").build_page(query, context.clock)


@route("GET", "/app/<app_id>/attempt/msg/<msg_id>", name="svix_list_message_attempts")
def list_message_attempts(context: RequestContext, msg_id: str, query: MessageAttemptQuery) -> Json:
    event = context.get_event(msg_id)
    endpoints = [context.get_endpoint(query.endpoint_id)] if query.endpoint_id else context.list_endpoints()
    matching_attempts = list(
        filter(query.matches_attempt, context.container.timeline_service.list_event_attempts(event, endpoints))
    )

    def serialize_items(attempts: list[Attempt]) -> Iterable[Json | None]:
        serialized_by_id = _serialize_attempts(context, query, endpoints, attempts, {event.id: event})
        return [serialized_by_id.get(attempt.id) for attempt in attempts]

    return Paginator(
        create_in_memory_reader(matching_attempts, _get_position, "dlv"), _get_position, serialize_items, "dlv"
    ).build_page(query, context.clock)


@route("GET", f"{MESSAGE_PATH}/attempt/<attempt_id>", name="svix_get_attempt")
def get_attempt(context: RequestContext, msg_id: str, attempt_id: str, query: ExpandedStatusesQuery) -> Json:
    event = context.get_event(msg_id)
    endpoints = context.list_endpoints()
    attempt = _get_attempt_record(context, event, endpoints, attempt_id)
    unfiltered_query = AttemptQuery(expanded_statuses=query.expanded_statuses)
    return _serialize_attempts(context, unfiltered_query, endpoints, [attempt], {event.id: event})[attempt.id]


@route("DELETE", f"{MESSAGE_PATH}/attempt/<attempt_id>/content", status=204, name="svix_expunge_attempt")
def expunge_attempt(context: RequestContext, msg_id: str, attempt_id: str) -> None:
    attempt = _get_attempt_record(context, context.get_event(msg_id), context.list_endpoints(), attempt_id)
    context.container.event_eraser.replace_response_body(attempt, EXPUNGED)


@route("GET", f"{ENDPOINT_PATH}/msg", name="svix_list_attempted_messages")
def list_attempted_messages(context: RequestContext, endpoint_id: str, query: StatusFilterQuery) -> Json:
    endpoint = context.get_endpoint(endpoint_id)

    def read_events(read_range: ReadRange) -> Iterator[Event]:
        if query.status in (None, Status.SUCCESS):
            return read_events_in_range(context, query, read_range)
        return context.container.timeline_service.list_failed_or_late_events(endpoint, *read_range)

    def serialize_items(events: list[Event]) -> Iterator[Json | None]:
        attempts_by_event = context.container.timeline_service.get_attempts_by_event(
            endpoint, list(filter(query.matches_event, events))
        )
        for event in events:
            status_fields = _build_status_fields(context, query, endpoint, event, attempts_by_event.get(event.id, []))
            is_match = status_fields and query.status in (None, status_fields["status"])
            yield views.serialize_message(event, with_content=query.with_content) | status_fields if is_match else None

    return Paginator(read_events, _get_id, serialize_items, "evt").build_page(query, context.clock)


@route("GET", f"{MESSAGE_PATH}/endpoint", name="svix_list_attempted_endpoints")
def list_attempted_endpoints(context: RequestContext, msg_id: str, query: PageQuery) -> Json:
    event = context.get_event(msg_id)
    endpoints = context.list_endpoints()
    attempts = context.container.timeline_service.list_event_attempts(event, endpoints)

    def serialize_items(batch: list[Endpoint]) -> Iterator[Json | None]:
        for endpoint in batch:
            endpoint_attempts = [attempt for attempt in reversed(attempts) if attempt.task.endpoint_id == endpoint.id]
            status_fields = _build_status_fields(context, ExpandedStatusesQuery(), endpoint, event, endpoint_attempts)
            if status_fields.get("status") == Status.SENDING:
                # On this route, Svix returns the latest attempt's status even if `nextAttempt` is set.
                status_fields |= Status.FAIL.to_fields()
            yield views.serialize_endpoint(endpoint) | status_fields if status_fields else None

    return Paginator(
        create_in_memory_reader(endpoints, _get_id), _get_id, serialize_items, "wh", ascending=True
    ).build_page(query, context.clock)


def _get_attempt_record(
    context: RequestContext, event: Event, endpoints: Sequence[Endpoint], attempt_id: str
) -> Attempt:
    attempts = context.container.timeline_service.list_event_attempts(event, endpoints)
    return require_found(next((attempt for attempt in attempts if attempt.id == attempt_id), None), "attempt")


def _get_attempt_status(attempt: Attempt) -> Status:
    if attempt.status == "delivered":
        return Status.SUCCESS
    return Status.FAIL if attempt.was_sent or attempt.template_failed else Status.CANCELED


def _build_status_fields(
    context: RequestContext, query: ExpandedStatusesQuery, endpoint: Endpoint, event: Event, attempts: Sequence[Attempt]
) -> Json:
    """Returns `status`, `statusText` and `nextAttempt` for `event` at `endpoint`, or {} if `attempts` is empty."""
    if not attempts:
        return {}
    outcome = context.container.history_service.get_outcome(event, endpoint, attempts)
    final_status = {"delivered": Status.SUCCESS, "failed": Status.FAIL, "cancelled": Status.CANCELED}.get(outcome)
    next_task = find_pending_task(endpoint, event, attempts) if final_status is None else None
    return query.to_client_status(Status.SENDING if final_status is None else final_status).to_fields() | {
        "nextAttempt": next_task and next_task.due_at
    }


def _serialize_attempts(
    context: RequestContext,
    query: AttemptQuery,
    endpoints: Sequence[Endpoint],
    attempts: Sequence[Attempt],
    events: Mapping[str, Event],
) -> dict[str, Json]:
    """Returns the serialised attempts by id. If `query.channel` is set, only those whose event matches `query`."""
    current_urls = {endpoint.id: endpoint.address for endpoint in endpoints}
    serialized_by_id = {}
    for entry in context.container.history_service.build_log_entries(endpoints, attempts):
        attempt = entry.attempt
        task = attempt.task
        event = events.get(task.event_id)
        if query.channel is None or (event and query.matches_event(event)):
            serialized_by_id[attempt.id] = {
                "id": attempt.id,
                "msgId": task.event_id,
                "endpointId": task.endpoint_id,
                "url": entry.url or current_urls[task.endpoint_id],
                "response": _format_response_body(attempt, event) if query.with_content else "{}",
                "responseStatusCode": attempt.status_code or 0,
                "responseDurationMs": attempt.duration_ms or 0,
                **query.to_client_status(_get_attempt_status(attempt)).to_fields(),
                "triggerType": int(task.trigger in ("replay", "recovery")),
                "timestamp": attempt.logged_at,
                **(
                    {"msg": views.serialize_message(event, with_content=query.with_content)}
                    if query.with_msg and event
                    else {}
                ),
            }
    return serialized_by_id


def _format_response_body(attempt: Attempt, event: Event | None) -> str:
    if attempt.status_code is None and attempt.response_body is None:
        return attempt.error or ""
    # A receiver's response may quote the payload, so it is returned only while the payload is retained.
    return EXPUNGED if event is None or event.erased else attempt.response_body or ""
