import json
import threading
import uuid
from contextlib import closing
from types import SimpleNamespace

import pytest

from pombo_core.aws import schema
from pombo_core.aws.schema import get_variable_name
from pombo_core.model.settings import Settings
from pombo_core.operations.failed_timer_store import FailedTimerStore
from pombo_functions.container import Container
from pombo_local import pollers
from pombo_local.emulator import run_emulator
from pombo_local.functions import MAX_PAYLOAD_BYTES, FunctionError
from pombo_local.pollers import PollerRunner, QueuePoller, SchedulePoller, StreamPoller
from pombo_local.provision import provision_resources


class FakePool:
    function_name = "dispatcher"
    size = 7

    def __init__(self):
        self.batches = []
        self.handler = lambda records: None

    def invoke(self, event):
        assert len(event) <= MAX_PAYLOAD_BYTES
        self.batches.append(json.loads(event)["Records"])
        return json.dumps(self.handler(self.batches[-1])).encode()


def raise_function_error(records):
    raise FunctionError("Runtime.ExitError", "gone")


def build_batch_failures(*message_ids):
    return {"batchItemFailures": [{"itemIdentifier": message_id} for message_id in message_ids]}


@pytest.fixture(scope="module")
def emulator_session():
    with run_emulator() as emulator:
        yield emulator.create_session()


@pytest.fixture
def queue_poller(emulator_session, monkeypatch):
    monkeypatch.setattr(pollers, "REDELIVERY_DELAY_SECONDS", 0)
    monkeypatch.setattr(pollers, "LONG_POLL_SECONDS", 0)
    with closing(emulator_session.client("sqs")) as sqs:
        yield QueuePoller(sqs, sqs.create_queue(QueueName=uuid.uuid4().hex)["QueueUrl"], 10, FakePool())


def send_messages(queue_poller, *bodies):
    return [queue_poller.sqs.send_message(QueueUrl=queue_poller.url, MessageBody=body)["MessageId"] for body in bodies]


def list_received_batches(queue_poller):
    return [
        [(record["body"], record["attributes"]["ApproximateReceiveCount"]) for record in batch]
        for batch in queue_poller.pool.batches
    ]


def test_only_messages_reported_as_failed_are_redelivered(queue_poller):
    _, second_id = send_messages(queue_poller, "a", "b")
    queue_poller.pool.handler = lambda records: (
        build_batch_failures(second_id) if len(records) == 2 else build_batch_failures()
    )
    for _ in range(3):
        queue_poller.poll()
    assert list_received_batches(queue_poller) == [[("a", "1"), ("b", "1")], [("b", "2")]]
    attributes = queue_poller.sqs.get_queue_attributes(QueueUrl=queue_poller.url, AttributeNames=["All"])["Attributes"]
    assert attributes["ApproximateNumberOfMessagesNotVisible"] == "0"


@pytest.mark.parametrize("handler", [raise_function_error, lambda records: build_batch_failures("made-up")])
def test_crash_or_invalid_identifier_redelivers_whole_batch(queue_poller, handler):
    send_messages(queue_poller, "a", "b")
    queue_poller.pool.handler = handler
    for _ in range(2):
        with pytest.raises(FunctionError):
            queue_poller.poll()
    assert list_received_batches(queue_poller)[1] == [("a", "2"), ("b", "2")]


def test_batch_is_limited_to_lambda_payload_size(queue_poller):
    send_messages(queue_poller, *["x" * 1_000_000] * 8)
    queue_poller.poll()
    assert [len(batch) for batch in queue_poller.pool.batches] == [6, 2]


def test_more_batches_are_received_while_all_pollers_are_busy(queue_poller, monkeypatch):
    monkeypatch.setattr(pollers, "LONG_POLL_SECONDS", 1)
    queue_poller.batch_size, barrier = 1, threading.Barrier(queue_poller.pool.size + 1, timeout=60)
    queue_poller.pool.handler = lambda records: build_batch_failures() if barrier.wait() else None
    send_messages(queue_poller, *"abcdefg")
    initial_threads, polling = set(threading.enumerate()), PollerRunner(pytest.fail)
    polling.start_queue_poller(queue_poller)
    try:
        barrier.wait()
    finally:
        polling.stop_event.set()
    for thread in set(threading.enumerate()) - initial_threads:
        thread.join(60)
    assert len(queue_poller.pool.batches) == queue_poller.pool.size > pollers.INITIAL_CONCURRENCY


def test_stream_delivers_new_matching_rows_and_retries_failed_batch_unchanged(emulator_session):
    table = provision_resources(emulator_session)[get_variable_name("registry", "table")]
    with (
        closing(emulator_session.client("dynamodb")) as dynamodb,
        closing(emulator_session.client("dynamodbstreams")) as streams,
    ):
        poller = StreamPoller(streams, table, schema.TABLES["registry"], FakePool())

        def put_row(key, value=b"\xff"):
            dynamodb.put_item(TableName=table, Item={"pk": {"S": key}, "sk": {"S": "-"}, "v": {"B": value}})

        put_row("chore#1")
        put_row("chore#1", b"changed")
        put_row("other")
        poller.pool.handler = raise_function_error
        with pytest.raises(FunctionError):
            poller.poll()
        put_row("chore#2")
        poller.pool.handler = lambda records: None
        for _ in range(3):
            poller.poll()

    failed_batch, retried_batch, next_batch = poller.pool.batches
    assert failed_batch == retried_batch
    assert [record["dynamodb"]["NewImage"] for record in retried_batch + next_batch] == [
        {"pk": {"S": key}, "sk": {"S": "-"}, "v": {"B": "/w=="}} for key in ("chore#1", "chore#2")
    ]


def test_schedule_invokes_worker_once_per_period(monkeypatch):
    now, events = [0], []
    monkeypatch.setattr(pollers, "time", SimpleNamespace(monotonic=lambda: now[0]))
    schedule = SchedulePoller(SimpleNamespace(invoke=events.append))
    for _ in range(3):
        now[0] += schedule.poll()
    assert (now, list(map(json.loads, events))) == ([3 * schema.REDRIVE_INTERVAL_SECONDS], [schema.REDRIVE_EVENT] * 2)


def test_scheduled_redrive_runs_on_the_emulator():
    with run_emulator() as emulator:
        emulator_session = emulator.create_session()
        container = Container(Settings(), provision_resources(emulator_session), emulator_session)
        job = json.dumps({"chore": "Reseal"})
        container.aws_clients.get_client("sqs").send_message(
            QueueUrl=container.get_resource("chores", "dlq"), MessageBody=job
        )
        container.redrive_service.run(container.clock())
        messages = container.aws_clients.get_client("sqs").receive_message(
            QueueUrl=container.get_resource("chores", "queue")
        )["Messages"]
        assert [message["Body"] for message in messages] == [job]
        failed_timer_store = FailedTimerStore(
            container.aws_clients.get_client("stepfunctions"),
            container.get_resource("wait", "machine"),
            container.clock,
        )
        assert failed_timer_store.redrive_page() == 0
