"""Runs the real handlers against the stub, and simulates Lambda's queue and stream polling on an adjustable clock."""

import io
import json
import secrets
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import batched
from types import SimpleNamespace
from typing import Any, NamedTuple

import boto3
import msgspec
from botocore.awsrequest import AWSResponse

from benchmarks.meter import Invocation, Meter
from benchmarks.stub.process import Stub
from benchmarks.stub.services import QueuedMessage, count_sqs_units
from pombo_core.aws import schema
from pombo_core.aws.rows import Row
from pombo_core.model.ids import utc_now
from pombo_core.model.settings import Settings
from pombo_functions.api.main import Api
from pombo_functions.container import Container
from pombo_functions.dispatcher.main import Dispatcher
from pombo_functions.handler_support import Handler, Payload
from pombo_functions.publish import main as publish
from pombo_functions.tally import main as tally
from pombo_functions.worker import main as worker
from pombo_local.gateway import to_lambda_event
from pombo_local.server import Request

STREAM_SHARDS = 4
"""A new on-demand table has four partitions, and Lambda reads the stream shard of each one separately."""


class StreamRecord(NamedTuple):
    row: Row
    written_at: datetime


class Deployment:
    def __init__(self, stub: Stub, session: boto3.Session, **settings: Any) -> None:
        self.stub = stub
        self.session = session
        self.meter = Meter(session)
        self.settings = Settings(allow_networks=("127.0.0.0/8",), extra_ca=stub.ca_file.read_text(), **settings)
        self.units: Counter[str] = Counter()
        self.mean_window_batch_size = 1.0
        """The mean size of the batches that `run_for` receives from a queue with a batching window."""
        self._window_batch_count = 0
        self._clock_offset = timedelta()
        self._queues = defaultdict[str, list[tuple[datetime, QueuedMessage]]](list)
        self._streams = defaultdict[str, list[StreamRecord]](list)

        session.events.register("before-send.lambda.Invoke", self._invoke_dispatcher)
        self.environment = _build_resource_environment(secrets.token_hex(4))
        self.container = self.create_container()
        self.admin_key = secrets.token_hex(24)
        for name in schema.ROOT_SECRETS:
            arn = self.container.get_resource(name, "secret")
            self.container.aws_clients.get_client("secretsmanager").create_secret(Name=arn, SecretString=self.admin_key)
        self.dispatcher = Dispatcher(self.create_container())
        self.functions: dict[str, Handler] = {
            "api": Api(self.container),
            "dispatcher": self.dispatcher,
            "publish": publish.create_handler(self.container),
            "worker": worker.create_handler(self.container),
            "tally": tally.create_handler(self.container),
        }
        # The root key is verified through Secrets Manager and is not for routine use, so an admin key replaces it.
        self.admin_key = self.call_api("POST", "/keys", {"name": "benchmarks", "scopes": ["admin"]})["key"]

    def create_container(self) -> Container:
        """Returns a new container. The dispatcher needs its own, so that it does not share the API's caches."""
        return Container(self.settings, self.environment, self.session, self.now)

    def replace_dispatcher(self, dispatcher: Dispatcher) -> None:
        self.dispatcher.sender.close()
        self.functions["dispatcher"] = self.dispatcher = dispatcher

    def reset_state(self) -> None:
        """Clears the metered usage, and discards pending queue messages and stream records."""
        self.sync_from_stub()
        for collection in (self.meter.invocations, self.units, self._queues, self._streams):
            collection.clear()

    def now(self) -> datetime:
        return utc_now() + self._clock_offset

    def advance_clock(self, seconds: float) -> None:
        self._clock_offset += timedelta(seconds=seconds)

    def invoke(self, function_name: str, event: Payload) -> Any:
        with self.meter.measure_invocation(function_name):
            return self.functions[function_name](event, SimpleNamespace(aws_request_id=secrets.token_hex(18)))

    @property
    def last_invocation(self) -> Invocation:
        return self.meter.invocations[-1]

    def build_request(self, method: str, target: str, body: Any = None, **headers: str) -> Payload:
        """Returns the Lambda event that the HTTP API would send. A `body` that is not bytes is encoded as JSON."""
        path, _, query = target.partition("?")
        request_headers = {"authorization": f"Bearer {self.admin_key}", "content-type": "application/json"}
        request_headers |= {name.replace("_", "-"): value for name, value in headers.items()}
        encoded_body = body if isinstance(body, bytes) else b"" if body is None else msgspec.json.encode(body)
        return to_lambda_event(Request(method, path, query, list(request_headers.items()), encoded_body))

    def call_api(self, method: str, target: str, body: Any = None, **headers: str) -> Any:
        response = self.invoke("api", self.build_request(method, "/v1" + target, body, **headers))
        if response["statusCode"] >= 300:
            raise RuntimeError(f"{method} {target} returned status {response['statusCode']}: {response['body']}")
        return json.loads(response["body"])

    def add_workspace(self, workspace_id: str, urls: list[str]) -> list[str]:
        """Creates a workspace with one endpoint per URL, and returns the endpoint ids."""
        self.call_api("PUT", f"/workspaces/{workspace_id}", {})
        return [self.call_api("POST", "/webhooks", {"url": url}, x_workspace=workspace_id)["id"] for url in urls]

    def sync_from_stub(self) -> None:
        """Fetches queued messages, stream records and billed units from the stub."""
        activity, now = self.stub.fetch_activity(), self.now()
        self.units.update(activity.units)
        for url, message, delay in activity.sent_messages:
            self._queues[url.rpartition("-")[2]].append((now + timedelta(seconds=delay), message))
        for table, row in activity.inserted_rows:
            self._streams[table].append(StreamRecord(row, now))
        for timer in map(json.loads, activity.execution_inputs):
            self.units.update(count_sqs_units([job_message := QueuedMessage(timer["job"], has_group_id=True)]))
            self._queues["chores"].append((datetime.fromisoformat(timer["until"]), job_message))

    def run_for(self, duration: timedelta) -> None:
        """Advances the clock by `duration`, and processes queue messages and stream records as they become due.

        Each message gets its own invocation, unless its queue has a batching window. Stream records are processed when
        their stream's batching window ends.
        """
        end = self.now() + duration
        while True:
            self.sync_from_stub()
            due_sources = [
                (self._get_batch_ready_time(name), name) for name, messages in self._queues.items() if messages
            ]
            for table, records in self._streams.items():
                if stream := schema.TABLES[table]:
                    due_sources.append((records[0].written_at + timedelta(seconds=stream.window_seconds), table))
            due_at, name = min([*due_sources, (end, "")])
            self._clock_offset += max(due_at - self.now(), timedelta())
            if not name:
                return
            # Lambda runs invocations concurrently, so the clock is restored after each one that may advance it.
            clock_offset = self._clock_offset
            if name in schema.TABLES:
                self.process_stream(name)
            for event in self.receive_batches(name, self._get_next_batch_size(name)) if name in schema.QUEUES else []:
                self._window_batch_count += bool(schema.QUEUES[name].window_seconds)
                self._handle_batch(name, event)
                self.sync_from_stub()
                self._clock_offset = clock_offset

    def _get_next_batch_size(self, queue_name: str) -> int:
        """Returns 1 without a batching window. Otherwise sizes vary so that their mean is `mean_window_batch_size`."""
        if not schema.QUEUES[queue_name].window_seconds:
            return 1
        batch_count, mean_size = self._window_batch_count, self.mean_window_batch_size
        return int((batch_count + 1) * mean_size) - int(batch_count * mean_size)

    def _get_batch_ready_time(self, queue_name: str) -> datetime:
        """Returns the time when the next batch is full or its batching window ends, whichever is earlier."""
        due_times = sorted(due_at for due_at, _ in self._queues[queue_name])
        batch_size = self._get_next_batch_size(queue_name)
        window_end = due_times[0] + timedelta(seconds=schema.QUEUES[queue_name].window_seconds)
        return min([window_end, *due_times[batch_size - 1 : batch_size]])

    def receive_batches(self, queue_name: str, batch_size: int | None = None) -> list[Payload]:
        """Removes the due messages from the queue, and returns them as Lambda events of up to `batch_size` messages."""
        self.sync_from_stub()
        now, messages = self.now(), self._queues[queue_name]
        self._queues[queue_name] = [(due_at, message) for due_at, message in messages if due_at > now]
        due_messages = [message for due_at, message in messages if due_at <= now]
        batches = list(batched(due_messages, batch_size or schema.QUEUES[queue_name].batch_size))
        for batch in batches:
            # Lambda's poller is billed for one receive and one delete per batch. With a batching window, it makes one
            # receive per message.
            for received_messages in batched(batch, 1 if schema.QUEUES[queue_name].window_seconds else len(batch)):
                self.units.update(count_sqs_units(received_messages))
            self.units.update(count_sqs_units(batch, with_bodies=False))
        url = self.container.get_resource(queue_name, "queue")
        return [build_queue_event(url, [message.body for message in batch]) for batch in batches]

    def process_queue(self, queue_name: str, batch_size: int | None = None) -> bool:
        """Returns True if any message was due."""
        events = self.receive_batches(queue_name, batch_size)
        for event in events:
            self._handle_batch(queue_name, event)
        return bool(events)

    def read_stream(self, table: str) -> list[Payload]:
        self.sync_from_stub()
        stream = schema.TABLES[table]
        shards = defaultdict[int, list[StreamRecord]](list)
        assert stream
        for record in self._streams.pop(table, []):
            shards[zlib.crc32(record.row["pk"]["S"].encode()) % STREAM_SHARDS].append(record)
        return [build_stream_event(batch) for rows in shards.values() for batch in batched(rows, stream.batch_size)]

    def process_stream(self, table: str) -> bool:
        stream, events = schema.TABLES[table], self.read_stream(table)
        assert stream
        for event in events:
            self.invoke(stream.function, event)
        return bool(events)

    def _handle_batch(self, queue_name: str, event: Payload) -> None:
        if failures := self.invoke(schema.QUEUES[queue_name].function, event)["batchItemFailures"]:
            raise RuntimeError(f"The handler of queue {queue_name!r} reported {len(failures)} failed messages.")

    def _invoke_dispatcher(self, request: Any, **_: Any) -> Any:
        response_body = json.dumps(self.dispatcher(json.loads(request.body), None)).encode()
        headers: Any = {"content-length": str(len(response_body))}
        return AWSResponse(request.url, 200, headers, io.BytesIO(response_body))


@contextmanager
def create_deployment(stub: Stub, **settings: Any) -> Iterator[Deployment]:
    deployment = Deployment(stub, boto3.Session(), **settings)
    try:
        yield deployment
    finally:
        deployment.dispatcher.sender.close()
        deployment.sync_from_stub()


def build_queue_event(url: str, bodies: list[str]) -> Payload:
    arn = f"arn:aws:sqs:us-east-1:000000000000:{url.rpartition('/')[2]}"
    attributes = {"ApproximateReceiveCount": "1"}
    common_fields = {"eventSourceARN": arn, "receiptHandle": "", "attributes": attributes, "messageAttributes": {}}
    return {"Records": [{"messageId": secrets.token_hex(16), "body": body, **common_fields} for body in bodies]}


def build_stream_event(records: Sequence[StreamRecord]) -> Payload:
    images = (
        {"NewImage": row, "ApproximateCreationDateTime": int(written_at.timestamp())} for row, written_at in records
    )
    return {"Records": [{"dynamodb": image} for image in images]}


def _build_resource_environment(prefix: str) -> dict[str, str]:
    queue_base_url = "https://sqs.us-east-1.amazonaws.com/000000000000"
    resources = {
        **{(name, "table"): f"{prefix}-{name}" for name in schema.TABLES},
        **{(name, "queue"): f"{queue_base_url}/{prefix}-{name}" for name in schema.QUEUES},
        **{(name, "dlq"): f"{queue_base_url}/{prefix}-{name}_dead" for name in schema.QUEUES},
        **{(name, "secret"): f"{prefix}/{name}" for name in schema.ROOT_SECRETS},
        ("wait", "machine"): f"arn:aws:states:us-east-1:000000000000:stateMachine:{prefix}-wait",
        ("keyring", "prefix"): f"{prefix}/endpoints/",
        ("dispatcher", "function"): "dispatcher",
        ("console", "url"): "https://hooks.example.com",
    }
    return {schema.get_variable_name(*name): value for name, value in resources.items()}
