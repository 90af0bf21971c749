"""Handles publish requests, for both the HTTP routes and the `publish` function."""

from msgspec.structs import replace

from pombo.resources import Batch, BatchEntry, PublishedEvent
from pombo_core.aws.idempotency_store import IdempotencyKey
from pombo_core.model.errors import InvalidInputError, RejectedError
from pombo_core.publishing.publisher import Publisher, PublishResult, Submission
from pombo_functions.api.errors import to_problem
from pombo_functions.event_body import BatchBody, EventBody


def publish_event(publisher: Publisher, body: EventBody, idempotency_key: str | None) -> PublishedEvent:
    effective_key = body.idempotency_key or idempotency_key
    if idempotency_key and idempotency_key != effective_key:
        message = "The event's `idempotency_key` differs from the request's idempotency key. Send only one of them."
        raise InvalidInputError("invalid_idempotency_key", message, param="idempotency_key")
    [result] = publisher.publish([replace(body.to_submission(), idempotency_key=effective_key)], "first")
    if isinstance(result, RejectedError):
        raise result
    event = result.event
    return PublishedEvent(event.id, body.workspace, event.event_type, event.timestamp, result.is_repeat)


def publish_events(publisher: Publisher, body: BatchBody, batch_key: IdempotencyKey | None, request_id: str) -> Batch:
    entries = body.parse_entries()
    submissions = [entry for entry in entries if isinstance(entry, Submission)]
    results = iter(publisher.publish(submissions, "bulk", batch_key))
    return Batch(
        [
            _to_batch_entry(next(results) if isinstance(parsed_entry, Submission) else parsed_entry, request_id)
            for parsed_entry in entries
        ]
    )


def _to_batch_entry(result: PublishResult | RejectedError, request_id: str) -> BatchEntry:
    if isinstance(result, RejectedError):
        return BatchEntry(error=to_problem(result, request_id)[1])
    return BatchEntry(result.event.id, result.event.event_type, result.event.timestamp, repeated=result.is_repeat)
