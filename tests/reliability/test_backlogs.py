"""A task in a long backlog is sent once, even if it is enqueued again."""

import time
from collections import Counter

import pytest

from pombo_core.aws import schema
from tests.reliability.fault_injection import assert_invariants, get_attempt_chains
from tests.reliability.faults import CrashAfterCall, DuplicateInvocation, Stall


@pytest.fixture
def one_message_per_dispatcher(monkeypatch):
    """Gives each message of the retry queue to a separate dispatcher, as can happen with many pollers."""
    monkeypatch.setitem(schema.QUEUES, "retry", schema.Queue("dispatcher", batch_size=1))


def publish_batch(simulation, count):
    batch = {"events": [{"workspace": "acme", "type": "email.sent", "data": n} for n in range(count)]}
    return [entry["id"] for entry in simulation.admin.post("/events/batch", batch).expect_success()["data"]]


def count_requests_by_event(simulation):
    return Counter(request.event_id for request in simulation.external.requests)


def stall_before_recording(simulation, event_id):
    simulation.inject_fault_once("dispatcher", Stall, lambda _: event_id in count_requests_by_event(simulation))


@pytest.mark.usefixtures("one_message_per_dispatcher")
def test_event_published_twice_with_one_key_behind_a_backlog_is_delivered_once(simulation):
    simulation.create_endpoint("limited", rate_limit=2)
    simulation.external.latencies["limited"] = 0.3
    event_ids = publish_batch(simulation, 50)
    [repeated_event_id] = {simulation.publish_event(key="repeated") for _ in range(2)}
    stall_before_recording(simulation, repeated_event_id)
    simulation.run_until_idle()
    assert count_requests_by_event(simulation) == Counter([*event_ids, repeated_event_id])
    assert get_attempt_chains(simulation) == {
        ("limited", event_id): [200] for event_id in count_requests_by_event(simulation)
    }
    assert_invariants(simulation)


@pytest.mark.usefixtures("one_message_per_dispatcher")
def test_task_added_to_the_backlog_by_a_dispatcher_that_then_crashed_is_delivered_once(simulation):
    """SQS redelivers the dispatcher's message, so the task is in the backlog twice."""
    simulation.create_endpoint("limited", rate_limit=0.5)
    earlier_event_ids = publish_batch(simulation, 20)
    simulation.run_pending()
    last_event_id = simulation.publish_event()
    records = simulation.receive_batch("retry")
    simulation.inject_fault_once("dispatcher", CrashAfterCall, lambda call: call.operation == "SendMessageBatch")
    assert simulation.process_batch("retry", records)
    # Shortens the visibility timeout, so that the message is redelivered before the backlog is drained.
    simulation.sqs.change_message_visibility(
        QueueUrl=simulation.get_resource("retry", "queue"),
        ReceiptHandle=records[0]["receiptHandle"],
        VisibilityTimeout=5,
    )
    stall_before_recording(simulation, last_event_id)
    simulation.run_until_idle()
    assert count_requests_by_event(simulation) == Counter([*earlier_event_ids, last_event_id])


def test_late_attempt_that_two_dispatchers_deliver_is_listed_and_counted_once(simulation):
    endpoint = simulation.create_endpoint("one")
    simulation.publish_event()
    simulation.advance_clock(60)
    simulation.inject_fault_once("dispatcher", DuplicateInvocation, lambda call: not call.is_read)
    simulation.run_until_idle()
    first_request, second_request = simulation.external.requests
    assert first_request.attempt_id == second_request.attempt_id
    assert [(attempt["id"], attempt["status"]) for attempt in simulation.list_attempts(endpoint)] == [
        (first_request.attempt_id, "delivered")
    ]
    assert simulation.owner.get("/webhooks/stats").expect_success()["totals"]["delivered"] == 1


def test_continuous_duplicate_publishes_do_not_delay_their_event(simulation):
    """The first request crashed before it enqueued anything, so only a copy of the task can be sent."""
    simulation.create_endpoint("one")
    simulation.inject_fault_once("api", CrashAfterCall, lambda call: call.operation == "PutItem")
    assert (
        simulation.admin.post("/events", {"workspace": "acme", "type": "email.sent", "data": {}}, key="k").status == 502
    )
    start_time = time.time()
    for _ in range(30):
        event_id = simulation.publish_event(key="k")
        simulation.run_for(10)
    simulation.run_until_idle()
    assert count_requests_by_event(simulation) == {event_id: 1}
    assert simulation.external.requests[0].received_at - start_time < 60
