"""The `publish` function's handler. IAM has already authorised the caller, who can only publish."""

from typing import Any

import msgspec

from pombo.resources import Batch, ErrorAnswer, PublishedEvent
from pombo_core.aws.idempotency import IdempotentRequest
from pombo_core.model.errors import InvalidInputError, RejectedError, UnavailableError
from pombo_core.telemetry import log_internal_error, logger
from pombo_functions.api.errors import to_problem
from pombo_functions.container import Container
from pombo_functions.event_body import BatchBody, EventBody
from pombo_functions.handler_support import Handler, Payload, create_lambda_handler
from pombo_functions.inputs import Body
from pombo_functions.publish_requests import publish_event, publish_events


class Invocation(Body):
    """`event` and `batch` are HTTP request bodies as strings, because Lambda's JSON parsing reformats numbers."""

    event: str | None = None
    batch: str | None = None
    idempotency_key: str | None = None


def create_handler(container: Container) -> Handler:
    def handle_invocation(payload: Payload, context: Any) -> Payload:
        request_id = context.aws_request_id
        response: PublishedEvent | Batch | ErrorAnswer
        try:
            status, response = 202, _publish_payload(container, payload, request_id)
        except RejectedError as client_error:
            status, problem = to_problem(client_error, request_id)
            response = ErrorAnswer(problem)
        except Exception as error:
            log_internal_error("could not publish", error, request_id=request_id)
            # Raising increments Lambda's error metric. Lambda logs the exception, so this replaces the original
            # error, whose message could contain event data.
            raise UnavailableError("Publishing failed. Try again, with the same idempotency key.") from None
        logger.info("request", extra={"route": "publish_by_iam", "status": status, "request_id": request_id})
        return {"status": status, "body": msgspec.to_builtins(response)}

    return handle_invocation


def _publish_payload(container: Container, payload: object, request_id: str) -> PublishedEvent | Batch:
    match Invocation.from_values(payload) if isinstance(payload, dict) else None:
        case Invocation(event=str(body_text), batch=None, idempotency_key=idempotency_key):
            event_body = EventBody.from_fields(EventBody.parse_fields(body_text.encode()))
            return publish_event(container.publisher, event_body, idempotency_key)
        case Invocation(event=None, batch=str(body_text), idempotency_key=idempotency_key):
            batch_body = BatchBody.from_fields(BatchBody.parse_fields(body_text.encode()))
            # The operation is the route's name, so that a batch repeated over HTTP is deduplicated.
            idempotency_scope = container.idempotency_service.create_scope(
                None, IdempotentRequest(idempotency_key or None, "publish_batch", body_text.encode())
            )
            return publish_events(container.publisher, batch_body, idempotency_scope.key, request_id)
    raise InvalidInputError(
        "invalid_value",
        "The payload must be an object with either `event` or `batch`, as a JSON-encoded string.",
    )


handler = create_lambda_handler(create_handler, "sqs")
