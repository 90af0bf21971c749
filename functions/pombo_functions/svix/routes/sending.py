"""Routes for resending, recovering and sending examples. Each enqueues the work and responds immediately."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field

from pombo_core.catalogue.overlay import list_latest_examples
from pombo_core.model.errors import MalformedRequestError, require_found
from pombo_core.model.ids import get_id_time
from pombo_functions.inputs import validate_time_range
from pombo_functions.svix import views
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.inputs import BodyTime, SvixBody
from pombo_functions.svix.routes.endpoints import ENDPOINT_PATH
from pombo_functions.svix.routes.messages import MESSAGE_PATH, MessageIn
from pombo_functions.svix.routing import Json, route

PING_EVENT_TYPE = "svix.ping"


class RecoverIn(SvixBody):
    since: BodyTime
    until: BodyTime | None = None


class ExampleIn(SvixBody):
    max_bytes = MessageIn.max_bytes
    size_limit_text = MessageIn.size_limit_text
    error_field_names: ClassVar[Mapping[str, str]] = {"event_type": "eventType", "data": "payload"}

    event_type: str
    example_index: Annotated[int, Field(ge=0)] | None = None
    # With a `dict` annotation, pydantic would strip whitespace from the keys.
    payload: Any = None


@route("POST", f"{MESSAGE_PATH}/endpoint/<endpoint_id>/resend", status=202, name="svix_resend")
def resend_message(context: RequestContext, msg_id: str, endpoint_id: str) -> Json:
    event = context.get_event(msg_id)
    if event.erased:
        raise MalformedRequestError(
            "missing_payload", "The message's payload was expunged, so it cannot be sent again."
        )
    context.container.manual_send_service.enqueue_replay(
        context.get_endpoint(endpoint_id), event, actor=context.actor, idempotency_scope=context.idempotency_scope
    )
    return {}


@route("POST", f"{ENDPOINT_PATH}/recover", status=202, name="svix_recover")
def start_recovery(context: RequestContext, endpoint_id: str, body: RecoverIn) -> Json:
    validate_time_range(body.since, body.until)
    endpoint = context.get_endpoint(endpoint_id)
    # Svix recovers only failed messages, which excludes those published before the endpoint was created.
    since = max(body.since, get_id_time(endpoint.id))
    until = body.until and max(body.until, since)
    state = context.container.recovery_service.start_recovery(
        endpoint, since, until, context.actor, context.idempotency_scope
    )
    return {"id": state.id, "status": "running", "task": "endpoint.recover", "updatedAt": state.created_at}


@route("POST", f"{ENDPOINT_PATH}/send-example", name="svix_send_example")
def send_example(context: RequestContext, endpoint_id: str, body: ExampleIn) -> Json:
    endpoint = context.get_endpoint(endpoint_id)
    type_name, examples = _get_examples(context, body.event_type)
    data = next(iter(examples[body.example_index or 0 :]), None) if body.payload is None else body.payload
    if data is None:
        raise MalformedRequestError(
            "invalid_scheme",
            f"{type_name} has no example at index {body.example_index or 0}. Add one to its schema's `examples`.",
        )
    event = context.container.manual_send_service.enqueue_example(
        endpoint, type_name, data, actor=context.actor, idempotency_scope=context.idempotency_scope
    )
    return views.serialize_message(event, with_content=False)


def _get_examples(context: RequestContext, type_name: str) -> tuple[str, list[Any]]:
    if type_name.lower() == PING_EVENT_TYPE:
        return PING_EVENT_TYPE, [{"success": True}]
    record = require_found(context.container.event_type_service.find(type_name), "event type")
    [content] = context.container.event_type_service.get_contents([record])
    return record.id, list_latest_examples(content.schema_versions) or [content.example]
