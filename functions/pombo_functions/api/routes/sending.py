"""Routes for test sends and replays, which return the attempt's result."""

from typing import Annotated

from pydantic import Field

from pombo.resources import Replay, TestSend
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routes.deliveries import serialize_delivery
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body


class TestBody(Body):
    event_type: Annotated[str | None, Field(description="Send this type's example instead of webhook.test.")] = None


@route("POST", "/webhooks/<id>/test", "write", name="test_webhook")
def test_webhook(context: RequestContext, id: str, body: TestBody) -> TestSend:
    """Send a test event, and return the result

    This makes one attempt, even to a disabled endpoint, and a failure cannot disable the endpoint.
    An example is sent regardless of the endpoint's subscriptions, with the header `X-<Brand>-Test: true`.
    """
    endpoint = context.get_endpoint(id)
    attempt = context.container.manual_send_service.send_test(
        endpoint, actor=context.caller.actor, idempotency_scope=context.idempotency_scope, event_type=body.event_type
    )
    delivery_resource = serialize_delivery(
        context, context.container.history_service.build_log_entry(endpoint, attempt)
    )
    return TestSend(attempt.id, id, attempt.task.event_id, delivery_resource)


@route("POST", "/webhooks/<id>/deliveries/<delivery>/replay", "write", name="replay_delivery")
def replay_delivery(context: RequestContext, id: str, delivery: str) -> Replay:
    """Replay an attempt's event, and return the result

    This makes one attempt, with a new idempotency key, so that the receiver processes the event again.
    """
    endpoint = context.get_endpoint(id)
    attempt = context.container.manual_send_service.send_replay(
        endpoint, delivery, actor=context.caller.actor, idempotency_scope=context.idempotency_scope
    )
    delivery_resource = serialize_delivery(
        context, context.container.history_service.build_log_entry(endpoint, attempt)
    )
    return Replay(attempt.id, id, delivery, attempt.task.event_id, attempt.task.event_type, delivery_resource)
