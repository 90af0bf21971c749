"""Emulates Lambda's event source mappings: invokes functions with queue messages and table stream records."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from pombo_core.aws import schema
from pombo_local.emulator import ACCOUNT_ID, REGION
from pombo_local.functions import MAX_PAYLOAD_BYTES, FunctionError, FunctionPool

if TYPE_CHECKING:
    from mypy_boto3_dynamodbstreams import DynamoDBStreamsClient
    from mypy_boto3_sqs import SQSClient

LONG_POLL_SECONDS = 20
INITIAL_CONCURRENCY = 5
SCALING_INTERVAL_SECONDS = 0.2
STREAM_POLL_SECONDS = 0.25
ERROR_BACKOFF_SECONDS = 1
REDELIVERY_DELAY_SECONDS = 5
"""The delay before a failed invocation's messages are redelivered. On AWS it is the visibility timeout (minutes)."""

Record = Mapping[str, Any]


@dataclass
class QueuePoller:
    sqs: SQSClient
    url: str
    batch_size: int
    pool: FunctionPool
    receiving_threads: set[int] = field(default_factory=set)
    """The threads that are waiting for messages."""

    def poll(self) -> float:
        """Process one batch, and return the seconds to wait before the next poll."""
        self.receiving_threads.add(threading.get_ident())
        try:
            messages = self.sqs.receive_message(
                QueueUrl=self.url,
                MaxNumberOfMessages=self.batch_size,
                WaitTimeSeconds=LONG_POLL_SECONDS,
                VisibilityTimeout=schema.TIMEOUT_SECONDS[self.pool.function_name] + REDELIVERY_DELAY_SECONDS,
                MessageSystemAttributeNames=["All"],
                MessageAttributeNames=["All"],
            ).get("Messages", [])
        finally:
            self.receiving_threads.remove(threading.get_ident())
        for batch in _split_into_batches([self._to_lambda_record(message) for message in messages], self.batch_size):
            self._handle_batch(batch)
        return 0

    def _handle_batch(self, records: list[Record]) -> None:
        receipt_handles = {record["messageId"]: record["receiptHandle"] for record in records}
        failed_ids = set(receipt_handles)
        try:
            failed_ids = _parse_failed_ids(self.pool.invoke(_encode_event(records)), set(receipt_handles))
        finally:
            delete_entries: list[Any] = [
                {"Id": message_id, "ReceiptHandle": receipt_handles[message_id]}
                for message_id in receipt_handles.keys() - failed_ids
            ]
            retry_entries: list[Any] = [
                {
                    "Id": message_id,
                    "ReceiptHandle": receipt_handles[message_id],
                    "VisibilityTimeout": REDELIVERY_DELAY_SECONDS,
                }
                for message_id in failed_ids
            ]
            if delete_entries:
                self.sqs.delete_message_batch(QueueUrl=self.url, Entries=delete_entries)
            if retry_entries:
                self.sqs.change_message_visibility_batch(QueueUrl=self.url, Entries=retry_entries)

    def _to_lambda_record(self, message: Mapping[str, Any]) -> Record:
        return {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": message["Body"],
            "attributes": message["Attributes"],
            "messageAttributes": {
                name: {key[0].lower() + key[1:]: value for key, value in attribute.items()}
                for name, attribute in message.get("MessageAttributes", {}).items()
            },
            "md5OfBody": message["MD5OfBody"],
            "eventSource": "aws:sqs",
            "eventSourceARN": f"arn:aws:sqs:{REGION}:{ACCOUNT_ID}:{self.url.rpartition('/')[2]}",
            "awsRegion": REGION,
        }


def _parse_failed_ids(response: bytes, batch_ids: set[str]) -> set[str]:
    failures = (msgspec.json.decode(response) or {}).get("batchItemFailures") or []
    failed_ids = {failure.get("itemIdentifier") for failure in failures}
    if not failed_ids <= batch_ids:
        raise FunctionError("InvalidResponse", "batchItemFailures names a message that is not in the batch.")
    return failed_ids


class StreamPoller:
    """Reads the stream's single shard in order. A failed batch is retried unchanged."""

    def __init__(
        self, streams_client: DynamoDBStreamsClient, table_name: str, stream: schema.Stream, pool: FunctionPool
    ) -> None:
        self.pool = pool
        self._streams_client = streams_client
        self._stream = stream
        self._stream_arn = streams_client.list_streams(TableName=table_name)["Streams"][0]["StreamArn"]
        [shard] = streams_client.describe_stream(StreamArn=self._stream_arn)["StreamDescription"]["Shards"]
        self._shard_id = shard["ShardId"]
        self._position: dict[str, Any] = {"ShardIteratorType": "TRIM_HORIZON"}
        self._iterator: str | None = None
        self._pending_batches: list[list[Record]] = []

    def poll(self) -> float:
        """Process the new records, and return the seconds to wait before the next poll."""
        if not self._pending_batches:
            records = [
                self._to_lambda_record(change) for change in self._read_changes() if self._matches_filter(change)
            ]
            self._pending_batches = list(_split_into_batches(records, self._stream.batch_size))
        while self._pending_batches:
            self.pool.invoke(_encode_event(self._pending_batches[0]))
            del self._pending_batches[0]
        return STREAM_POLL_SECONDS

    def _read_changes(self) -> list[Any]:
        # An iterator can expire, as when a laptop sleeps. Clear it, so that the read after an error gets a new one.
        iterator, self._iterator = self._iterator, None
        if iterator is None:
            iterator = self._streams_client.get_shard_iterator(
                StreamArn=self._stream_arn, ShardId=self._shard_id, **self._position
            )["ShardIterator"]
        page = self._streams_client.get_records(ShardIterator=iterator)
        self._iterator = page["NextShardIterator"]
        if changes := page["Records"]:
            sequence_number = changes[-1]["dynamodb"]["SequenceNumber"]
            self._position = {"ShardIteratorType": "AFTER_SEQUENCE_NUMBER", "SequenceNumber": sequence_number}
        return changes

    def _matches_filter(self, change: Record) -> bool:
        key: str = change["dynamodb"]["Keys"][self._stream.key]["S"]
        return change["eventName"] == "INSERT" and key.startswith(self._stream.prefix)

    def _to_lambda_record(self, change: Record) -> Record:
        stream_record = change["dynamodb"]
        created_at = int(stream_record["ApproximateCreationDateTime"].timestamp())
        return {
            **change,
            "dynamodb": {**stream_record, "ApproximateCreationDateTime": created_at},
            "eventSourceARN": self._stream_arn,
        }


class SchedulePoller:
    """Invokes the worker periodically, like the stack's EventBridge rule."""

    def __init__(self, pool: FunctionPool) -> None:
        self.pool = pool
        self._due_at = time.monotonic() + schema.REDRIVE_INTERVAL_SECONDS

    def poll(self) -> float:
        if time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + schema.REDRIVE_INTERVAL_SECONDS
            self.pool.invoke(msgspec.json.encode(schema.REDRIVE_EVENT))
        return self._due_at - time.monotonic()


Poller = QueuePoller | StreamPoller | SchedulePoller


@dataclass(frozen=True)
class PollerRunner:
    """Runs pollers in background threads until `stop_event` is set."""

    warn: Callable[[str], None]
    stop_event: threading.Event = field(default_factory=threading.Event)

    def start_poller(self, poller: StreamPoller | SchedulePoller) -> None:
        _start_thread(self._run_poll_loop, poller)

    def start_queue_poller(self, poller: QueuePoller) -> None:
        """Like Lambda, start with five concurrent batches, and add five per second while all threads are busy."""
        initial_thread_count = min(INITIAL_CONCURRENCY, poller.pool.size)
        for _ in range(initial_thread_count):
            _start_thread(self._run_poll_loop, poller)
        _start_thread(self._scale_threads, poller, poller.pool.size - initial_thread_count)

    def _scale_threads(self, poller: QueuePoller, max_extra_threads: int) -> None:
        extra_threads: list[threading.Thread] = []
        while not self.stop_event.wait(SCALING_INTERVAL_SECONDS):
            extra_threads = [thread for thread in extra_threads if thread.is_alive()]
            if not poller.receiving_threads and len(extra_threads) < max_extra_threads:
                extra_threads.append(_start_thread(self._run_poll_loop, poller, lambda: bool(poller.receiving_threads)))

    def _run_poll_loop(self, poller: Poller, should_exit: Callable[[], bool] = lambda: False) -> None:
        while not self.stop_event.wait(self._poll_once(poller)) and not should_exit():
            pass

    def _poll_once(self, poller: Poller) -> float:
        try:
            return poller.poll()
        except (FunctionError, BotoCoreError, ClientError) as error:
            self.warn(f"{poller.pool.function_name} failed, and will be retried. {error}")
            return ERROR_BACKOFF_SECONDS


def _start_thread(target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


def _encode_event(records: list[Record]) -> bytes:
    return msgspec.json.encode({"Records": records})


def _split_into_batches(records: list[Record], batch_size: int) -> Iterator[list[Record]]:
    """Split `records` into batches within `batch_size` and Lambda's payload limit."""
    batch: list[Record] = []
    batch_bytes = empty_batch_bytes = len(_encode_event([]))
    for record in records:
        record_bytes = len(msgspec.json.encode(record)) + len(",")
        if batch and (len(batch) == batch_size or batch_bytes + record_bytes > MAX_PAYLOAD_BYTES):
            yield batch
            batch, batch_bytes = [], empty_batch_bytes
        batch.append(record)
        batch_bytes += record_bytes
    if batch:
        yield batch
