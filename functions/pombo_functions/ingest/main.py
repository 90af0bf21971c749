"""The `ingest` function's handler. It publishes a batch of messages and dead-letters the rejected ones."""

from dataclasses import dataclass, field
from typing import Any

from pombo_core.model.errors import RejectedError
from pombo_core.operations.dead_letter_store import QueueMessage
from pombo_core.publishing.publisher import Publisher, Submission
from pombo_core.telemetry import log_internal_error, logger
from pombo_functions.container import Container
from pombo_functions.handler_support import Handler, Payload, create_lambda_handler, report_batch_failures
from pombo_functions.ingest.sources import list_unpublished_entries


@dataclass
class _MessageOutcome:
    message: QueueMessage
    published_keys: list[str] = field(default_factory=list)
    """The idempotency keys of the message's accepted events."""
    client_errors: list[RejectedError] = field(default_factory=list)


def create_handler(container: Container) -> Handler:
    publisher = container.publisher

    def process_messages(messages: list[QueueMessage]) -> list[QueueMessage]:
        """Returns the messages that SQS must redeliver."""
        try:
            outcomes = _publish_messages(container, publisher, messages)
        except Exception as error:
            log_internal_error("could not publish", error, message_ids=[message.id for message in messages])
            if len(messages) == 1:
                return messages
            # Every event has an idempotency key, so each message can be retried alone to isolate the error.
            return [failed_message for message in messages for failed_message in process_messages([message])]
        return [
            outcome.message
            for outcome in outcomes
            if outcome.client_errors and not _send_to_dead_letter_queue(container, outcome)
        ]

    def handle_batch(event: Payload, context: Any) -> Payload:
        messages = [QueueMessage.from_lambda_record(record) for record in event["Records"]]
        return report_batch_failures(message.id for message in process_messages(messages))

    return handle_batch


def _publish_messages(
    container: Container, publisher: Publisher, messages: list[QueueMessage]
) -> list[_MessageOutcome]:
    outcomes = [_MessageOutcome(message) for message in messages]
    submissions: list[tuple[_MessageOutcome, Submission]] = []
    for outcome in outcomes:
        for entry in list_unpublished_entries(container.settings.ingest, outcome.message):
            if isinstance(entry, RejectedError):
                outcome.client_errors.append(entry)
            else:
                submissions.append((outcome, entry))

    results = publisher.publish([submission for _, submission in submissions], "first")
    for (outcome, submission), result in zip(submissions, results, strict=True):
        if isinstance(result, RejectedError):
            outcome.client_errors.append(_add_workspace_to_error(result, submission))
        elif submission.idempotency_key:
            outcome.published_keys.append(submission.idempotency_key)
    event_ids = [result.event.id for result in results if not isinstance(result, RejectedError)]
    logger.info("ingested", extra={"messages": len(messages), "event_ids": event_ids})
    return outcomes


def _add_workspace_to_error(client_error: RejectedError, submission: Submission) -> RejectedError:
    """Appends the workspace id, because an SES record does not show which workspace it was mapped to."""
    return RejectedError(client_error.code, f"{client_error.message} (workspace {submission.workspace_id[:128]})")


def _send_to_dead_letter_queue(container: Container, outcome: _MessageOutcome) -> bool:
    """Returns True if the rejected message was stored, so that it can be deleted from the ingest queue."""
    reason = " ".join(f"{client_error.code}: {client_error.message}" for client_error in outcome.client_errors)
    try:
        dead_letter_id = container.dead_letter_store.add_rejected(
            "ingest", outcome.message, reason, outcome.published_keys
        )
    except Exception as error:
        log_internal_error("could not keep a refused message", error, message_id=outcome.message.id)
        return False
    # The error message can quote event data, so only the error code is logged.
    error_codes = [client_error.code for client_error in outcome.client_errors]
    log_fields = {"message_id": outcome.message.id, "dead_letter": dead_letter_id, "codes": error_codes}
    logger.warning("refused", extra={"environment": container.settings.environment, **log_fields})
    return True


handler = create_lambda_handler(create_handler, "sqs")
