"""Detects the source of an ingest message from its structure, and parses its events."""

import hashlib
from collections.abc import Mapping

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from pombo_core.model.errors import InvalidInputError, RejectedError
from pombo_core.model.settings import Ingest
from pombo_core.operations.dead_letter_store import MAX_MESSAGE_BYTES, QueueMessage
from pombo_core.publishing import ses
from pombo_core.publishing.publisher import Submission
from pombo_functions.event_body import EventBody
from pombo_functions.inputs import Body

Entry = Submission | RejectedError


class _MessageBody(Body):
    max_bytes = MAX_MESSAGE_BYTES
    size_limit_text = "1 MiB"


class _EventBridgeEvent(msgspec.Struct, rename="kebab"):
    id: str
    source: str
    detail_type: Raw
    detail: Raw


def parse_entries(body: str, original_message_id: str, ingest_settings: Ingest) -> list[Entry]:
    """Returns a submission or a validation error for each event in `body`.

    Every submission has an idempotency key. The default is derived from `original_message_id`, the EventBridge event
    id, or the content of the SES record.
    """
    if body.startswith(ses.TOPIC_VALIDATION_PREFIX):
        return []
    raw_body = body.removeprefix("\N{BYTE ORDER MARK}").encode()
    try:
        fields = _MessageBody.parse_fields(raw_body)
        if "detail-type" in fields and "workspace" not in fields:
            return _parse_eventbridge_event(raw_body, ingest_settings)
        if _is_from_ses(fields):
            return _parse_ses_record(raw_body, ingest_settings)
        if not ingest_settings.queue:
            raise _build_source_disabled_error("Publishing directly to the queue requires `ingest.queue = true`.")
        return [_set_default_idempotency_key(EventBody.parse_submission(raw_body), f"sqs:{original_message_id}")]
    except RejectedError as error:
        return [error]


def list_unpublished_entries(ingest_settings: Ingest, message: QueueMessage) -> list[Entry]:
    """Returns the entries of `message`, except those that were published before it was dead-lettered."""
    entries = parse_entries(message.body, message.original_id, ingest_settings)
    return [
        entry
        for entry in entries
        if isinstance(entry, RejectedError) or entry.idempotency_key not in message.published_keys
    ]


def _is_from_ses(fields: Mapping[str, Raw]) -> bool:
    return any(name in fields for name in ("eventType", "notificationType", "mail")) and "workspace" not in fields


def _parse_eventbridge_event(raw_body: bytes, ingest_settings: Ingest) -> list[Entry]:
    try:
        event = msgspec.json.decode(raw_body, type=_EventBridgeEvent)
    except msgspec.DecodeError as error:
        raise InvalidInputError("invalid_value", f"The message is not a valid EventBridge event: {error}.") from None
    if event.source not in ingest_settings.event_sources:
        raise _build_source_disabled_error(
            f"`ingest.event_sources` does not list {event.source[:256]}. Add it to accept its events."
        )
    detail = bytes(event.detail)
    if event.source == ses.BUS_SOURCE:
        # SES's advisor notifications and CloudTrail records have the same `source`.
        return _parse_ses_record(detail, ingest_settings) if "mail" in _MessageBody.parse_fields(detail) else []
    return [
        _set_default_idempotency_key(
            EventBody.parse_submission(detail, type=event.detail_type), f"eventbridge:{event.id}"
        )
    ]


def _parse_ses_record(raw_body: bytes, ingest_settings: Ingest) -> list[Entry]:
    if ingest_settings.ses is None:
        raise _build_source_disabled_error("The message is an SES record. Add `[ingest.ses]` to the settings.")
    return [
        result if isinstance(result, RejectedError) else _to_submission(result)
        for result in ses.extract_mail_events(raw_body, ingest_settings.ses)
    ]


def _to_submission(event: ses.MailEvent) -> Submission:
    # SES can report an event more than once, through SNS and EventBridge. Duplicates share only their content.
    digest = hashlib.sha256(msgspec.json.encode(event)).hexdigest()[:32]
    return Submission(event.workspace_id, event.type, msgspec.json.encode(event.data), f"ses:{digest}")


def _set_default_idempotency_key(submission: Submission, default_key: str) -> Submission:
    return replace(submission, idempotency_key=submission.idempotency_key or default_key)


def _build_source_disabled_error(message: str) -> InvalidInputError:
    return InvalidInputError("source_not_enabled", message)
