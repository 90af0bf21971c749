"""Routes for listing, redriving and discarding dead letters."""

from typing import Annotated

from pydantic import Field

from pombo.resources import DeadLetter, DeadLetters, Deleted, Redrive
from pombo_core.aws.schema import QUEUES
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import MAX_PAGE_BYTES, get_response_size
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, CaseInsensitive, Query, Time

QueueName = Annotated[
    str | None, CaseInsensitive, Field(description=f"One of {', '.join(QUEUES)}. Defaults to all queues.")
]


class QueueQuery(Query):
    queue: QueueName = None


class DeadLetterQuery(QueueQuery):
    limit: Annotated[int, Field(ge=1, le=100, description="The maximum number of messages to return.")] = 50


class RedriveBody(Body):
    queue: QueueName = None
    before: Annotated[
        Time | None, Field(description="Redrive only messages from before this time. Defaults to now.")
    ] = None


@route("GET", "/dead-letters", "operate", name="list_dead_letters")
def list_dead_letters(context: RequestContext, query: DeadLetterQuery) -> DeadLetters:
    """List dead letters

    The messages stay in the dead-letter queue. SQS has no pagination, so the response has up to `limit` messages,
    newest first, truncated to fit 6 MB.
    """
    messages, counts = context.container.dead_letter_service.sample_messages(query.queue, query.limit)
    data = []
    remaining_bytes = MAX_PAGE_BYTES
    for queue_name, message in messages:
        dead_letter = DeadLetter(message.id, queue_name, message.sent_at, message.reason, message.body)
        if (remaining_bytes := remaining_bytes - get_response_size(dead_letter)) < 0:
            break
        data.append(dead_letter)
    return DeadLetters(data, counts)


@route("POST", "/dead-letters/redrive", "operate", name="redrive_dead_letters")
def redrive_dead_letters(context: RequestContext, body: RedriveBody) -> Redrive:
    """Redrive dead letters to their source queues

    Messages that failed with an internal error are redriven automatically within five minutes. This route redrives
    them immediately, and rejected events too. A call runs for at most 15 seconds. While `has_more` is true, call
    again with the response's `before`, so that messages that are rejected again are not redriven twice.
    """
    return Redrive(*context.container.dead_letter_service.redrive(body.queue, body.before, context.idempotency_scope))


@route("DELETE", "/dead-letters/<id>", "operate", name="discard_dead_letter")
def discard_dead_letter(context: RequestContext, id: str, query: QueueQuery) -> Deleted:
    """Discard a dead letter

    The message is deleted from the dead-letter queue without being processed.
    """
    message_id = id.strip().lower()
    context.container.dead_letter_service.discard(query.queue, message_id)
    return Deleted("dead_letter", message_id, True)
