"""Sends messages to an SQS queue, and retries the entries that a successful SendMessageBatch reports as failed."""

import math
from collections.abc import Sequence
from itertools import batched
from typing import TYPE_CHECKING, Any, NamedTuple

from pombo_core.aws.calls import map_in_parallel, retry_unprocessed

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

MAX_DELAY_SECONDS = 900


class OutgoingMessage(NamedTuple):
    body: str
    """Must be ASCII, since SQS rejects some valid JSON, and under 100 KB, so that any ten fit in one batch."""
    group_id: str | None
    """The fair-queue tenant. SQS treats a message without a group as a separate tenant."""
    delay: float = 0
    """In seconds. It is rounded up, and capped at `MAX_DELAY_SECONDS`."""


def send_messages(client: SQSClient, url: str, messages: Sequence[OutgoingMessage]) -> None:
    def send_batch(batch: Sequence[OutgoingMessage]) -> Sequence[OutgoingMessage]:
        entries: list[Any] = [
            {
                "Id": str(index),
                "MessageBody": message.body,
                "DelaySeconds": min(max(math.ceil(message.delay), 0), MAX_DELAY_SECONDS),
                **({"MessageGroupId": message.group_id} if message.group_id else {}),
            }
            for index, message in enumerate(batch)
        ]
        failed_entries = client.send_message_batch(QueueUrl=url, Entries=entries).get("Failed", [])
        return [batch[int(entry["Id"])] for entry in failed_entries]

    map_in_parallel(lambda batch: retry_unprocessed(send_batch, batch), batched(messages, 10))
