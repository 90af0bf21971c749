"""Adds, scans and redrives the messages of the dead-letter queues."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched
from typing import TYPE_CHECKING, Any

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.schema import ORIGIN_ATTRIBUTE
from pombo_core.model.ids import EPOCH, Clock

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

MAX_MESSAGE_BYTES = 1024 * 1024
"""SQS's limit, for the body and the attributes together."""
MAX_REASON_LENGTH = 1000
_ATTRIBUTE_RESERVE_BYTES = 16 * 1024

REASON_ATTRIBUTE = "pombo.reason"
PUBLISHED_ATTRIBUTE = "pombo.published"
FIRST_SENT_ATTRIBUTE = "pombo.first_sent"
_EVENTBRIDGE_REASON_ATTRIBUTE = "ERROR_MESSAGE"
_INVALID_SQS_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class QueueMessage:
    id: str
    receipt_handle: str
    body: str
    system_attributes: Mapping[str, str]
    attributes: Mapping[str, str]

    @classmethod
    def from_lambda_record(cls, record: Mapping[str, Any]) -> QueueMessage:
        """Parses a record of a Lambda SQS event."""
        string_attributes = {
            name: value.get("stringValue") or "" for name, value in record["messageAttributes"].items()
        }
        return cls(
            record["messageId"], record["receiptHandle"], record["body"], record["attributes"], string_attributes
        )

    @classmethod
    def from_sqs_message(cls, message: Mapping[str, Any]) -> QueueMessage:
        """Parses a message of a ReceiveMessage response."""
        string_attributes = {
            name: value.get("StringValue", "") for name, value in message.get("MessageAttributes", {}).items()
        }
        return cls(
            message["MessageId"], message["ReceiptHandle"], message["Body"], message["Attributes"], string_attributes
        )

    @property
    def sent_at(self) -> datetime:
        return EPOCH + timedelta(milliseconds=int(self.system_attributes["SentTimestamp"]))

    @property
    def first_sent_at(self) -> datetime:
        """The time of the original send. A redrive resets `sent_at`, and with it SQS's 14-day retention."""
        unix_seconds = self.attributes.get(FIRST_SENT_ATTRIBUTE, "")
        return (
            EPOCH + timedelta(seconds=int(unix_seconds)) if re.fullmatch("[0-9]{1,10}", unix_seconds) else self.sent_at
        )

    @property
    def was_rejected(self) -> bool:
        """True if the message has a rejection reason, or is too large to carry one and thus too large to publish."""
        return (
            REASON_ATTRIBUTE in self.attributes
            or len(self.body.encode()) > MAX_MESSAGE_BYTES - _ATTRIBUTE_RESERVE_BYTES
        )

    @property
    def reason(self) -> str | None:
        return self.attributes.get(REASON_ATTRIBUTE) or self.attributes.get(_EVENTBRIDGE_REASON_ATTRIBUTE)

    @property
    def original_id(self) -> str:
        """The message id of the first send. SQS keeps the id when it moves a message, but each send assigns another."""
        return self.attributes.get(ORIGIN_ATTRIBUTE) or self.id

    @property
    def published_keys(self) -> list[str]:
        """The idempotency keys of the message's events that were accepted while others were rejected.

        They are stored here because a dead letter outlives an idempotency record.
        """
        return self.attributes.get(PUBLISHED_ATTRIBUTE, "").split()


class QueueScan:
    """Iterates once over a dead-letter queue, in batches. A received message is invisible to other readers."""

    def __init__(self, sqs: SQSClient, url: str, time_budget: timedelta, clock: Clock) -> None:
        self._sqs = sqs
        self._url = url
        self._time_budget = time_budget
        self._clock = clock
        self._receipt_handles: dict[str, str] = {}
        self.reached_end = False

    def __iter__(self) -> Iterator[list[QueueMessage]]:
        deadline = self._clock() + self._time_budget
        while self._clock() < deadline:
            if not (messages := self._receive_messages()):
                self.reached_end = True
                return
            self._receipt_handles |= {message.id: message.receipt_handle for message in messages}
            yield messages

    @property
    def skipped_count(self) -> int:
        """The number of messages received and not deleted."""
        return len(self._receipt_handles)

    def delete(self, message: QueueMessage) -> None:
        self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=message.receipt_handle)
        self._receipt_handles.pop(message.id, None)

    def release_messages(self) -> None:
        def reset_visibility(receipt_handles: Sequence[str]) -> None:
            # Failed entries are ignored, because their messages become visible when the visibility timeout expires.
            entries: list[Any] = [
                {"Id": str(index), "ReceiptHandle": receipt_handle, "VisibilityTimeout": 0}
                for index, receipt_handle in enumerate(receipt_handles)
            ]
            self._sqs.change_message_visibility_batch(QueueUrl=self._url, Entries=entries)

        map_in_parallel(reset_visibility, batched(self._receipt_handles.values(), 10))

    def _receive_messages(self) -> list[QueueMessage]:
        response = self._sqs.receive_message(
            QueueUrl=self._url,
            MaxNumberOfMessages=10,
            # With short polling, SQS samples its servers, and can return nothing although the queue has messages.
            WaitTimeSeconds=1,
            VisibilityTimeout=2 * self._time_budget.seconds,
            MessageSystemAttributeNames=["All"],
            MessageAttributeNames=["All"],
        )
        return [QueueMessage.from_sqs_message(message) for message in response.get("Messages", [])]


class DeadLetterStore:
    def __init__(
        self, sqs: SQSClient, source_urls: Mapping[str, str], dead_letter_urls: Mapping[str, str], clock: Clock
    ) -> None:
        self._sqs = sqs
        self._source_urls = source_urls
        self._dead_letter_urls = dead_letter_urls
        self._clock = clock

    @property
    def queue_names(self) -> list[str]:
        return list(self._dead_letter_urls)

    def add_rejected(self, queue_name: str, message: QueueMessage, reason: str, published_keys: Iterable[str]) -> str:
        """Sends a rejected message to the dead-letter queue, and returns the dead letter's id."""
        sanitized_reason = _INVALID_SQS_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", reason[:MAX_REASON_LENGTH])
        return self._send_message(
            self._dead_letter_urls[queue_name], message, {REASON_ATTRIBUTE: sanitized_reason}, published_keys
        )

    def redrive_message(self, queue_name: str, message: QueueMessage) -> None:
        """Sends `message` to its source queue as a new message, which resets its receive count."""
        self._send_message(
            self._source_urls[queue_name], message, {FIRST_SENT_ATTRIBUTE: str(int(message.first_sent_at.timestamp()))}
        )

    def count_messages(self, queue_name: str) -> int:
        response = self._sqs.get_queue_attributes(
            QueueUrl=self._dead_letter_urls[queue_name],
            AttributeNames=["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"],
        )
        return sum(map(int, response["Attributes"].values()))

    @contextmanager
    def open_scan(self, queue_name: str, time_budget: timedelta) -> Iterator[QueueScan]:
        """On exit, the messages that were not deleted become visible again."""
        scan = QueueScan(self._sqs, self._dead_letter_urls[queue_name], time_budget, self._clock)
        try:
            yield scan
        finally:
            scan.release_messages()

    def _send_message(
        self, url: str, message: QueueMessage, extra_attributes: Mapping[str, str], published_keys: Iterable[str] = ()
    ) -> str:
        string_attributes = {
            ORIGIN_ATTRIBUTE: message.original_id,
            PUBLISHED_ATTRIBUTE: " ".join([*message.published_keys, *published_keys]),
            **extra_attributes,
        }
        group_parameters: dict[str, Any] = {
            name: value for name, value in message.system_attributes.items() if name == "MessageGroupId"
        }
        attributes = _build_fitting_attributes(string_attributes, MAX_MESSAGE_BYTES - len(message.body.encode()))
        response = self._sqs.send_message(
            QueueUrl=url, MessageBody=message.body, MessageAttributes=attributes, **group_parameters
        )
        return response["MessageId"]


def _build_fitting_attributes(string_attributes: Mapping[str, str], available_bytes: int) -> dict[str, Any]:
    """Builds the SQS message attributes that fit in `available_bytes`. The rest are dropped to keep the body whole."""
    attributes = {}
    for name, text in string_attributes.items():
        size = len(f"{name}String{text}".encode())
        if text and size <= available_bytes:
            attributes[name] = {"DataType": "String", "StringValue": text}
            available_bytes -= size
    return attributes
