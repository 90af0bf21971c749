"""Routes for publishing events."""

from pombo.resources import Batch, PublishedEvent
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route
from pombo_functions.event_body import BatchBody, EventBody
from pombo_functions.publish_requests import publish_event, publish_events


@route("POST", "/events", "publish", status=202, name="publish")
def publish(context: RequestContext, body: EventBody) -> PublishedEvent:
    """Publish an event

    A repeated request with the same idempotency key, within 24 hours, returns the same id with `repeated` true.
    """
    return publish_event(context.container.publisher, body, context.idempotency_key)


@route("POST", "/events/batch", "publish", status=202, name="publish_batch")
def publish_batch(context: RequestContext, body: BatchBody) -> Batch:
    """Publish up to 100 events

    The response has an id or an error for each event, in request order.
    """
    return publish_events(context.container.publisher, body, context.idempotency_scope.key, context.request_id)
