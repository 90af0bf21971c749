"""Retries after a failure, and the dispatcher's handling of duplicate messages."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import pairwise

import pytest
import trustme

from pombo_functions.dispatcher.main import Dispatcher
from tests.support.deployment import DELIVERY_QUEUES
from tests.support.receiver import hang_until_closed


def get_planned_delay(attempt):
    return (
        datetime.fromisoformat(attempt["next_attempt_at"]) - datetime.fromisoformat(attempt["sent_at"])
    ).total_seconds()


def test_redirect_is_recorded_as_failed_and_not_followed(deployment, make_receiver, receiver):
    endpoint = deployment.create_endpoint(make_receiver((301, {"Location": receiver.url})))
    deployment.publish_event()
    deployment.run_pending()
    [attempt] = deployment.list_attempts(endpoint)
    assert (attempt["status"], attempt["response_code"], attempt["next_attempt_at"]) == ("failed", 301, None)
    assert receiver.requests == []


def test_dns_failure_is_a_logged_attempt_and_is_retried(deployment, receiver):
    endpoint = deployment.create_endpoint(f"http://late.example:{receiver.server_port}/")
    deployment.publish_event()
    deployment.run_pending()
    deployment.dns["late.example"] = ["127.0.0.1"]
    deployment.advance_and_run(70)
    assert [(attempt["status"], attempt["error"]) for attempt in deployment.list_attempts(endpoint)] == [
        ("failed", "dns: late.example could not be resolved"),
        ("delivered", None),
    ]


def test_delivery_over_tls_needs_a_trusted_root(make_deployment, make_receiver, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    deployment = make_deployment()
    endpoint = deployment.create_endpoint(make_receiver(certificate=authority.issue_cert("127.0.0.1")))
    deployment.publish_event()
    deployment.run_pending()
    deployment.configure(extra_ca_file=str(tmp_path / "ca.pem"))
    deployment.advance_and_run(70)
    assert [(attempt["error"] or "ok").partition(":")[0] for attempt in deployment.list_attempts(endpoint)] == [
        "tls",
        "ok",
    ]


def test_retry_after_extends_the_delay(deployment, make_receiver):
    receiver = make_receiver((429, {"Retry-After": "120"}), 200)
    deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    deployment.advance_and_run(100)
    assert len(receiver.requests) == 1
    deployment.advance_and_run(22)
    assert len(receiver.requests) == 2


def test_thirty_retries_follow_their_schedule(make_deployment, make_receiver):
    schedule = [100 + 20 * step for step in range(30)]
    deployment = make_deployment(retry_schedule=schedule)
    endpoint = deployment.create_endpoint(make_receiver(503))
    deployment.publish_event()
    deployment.run_pending()
    for delay_seconds in schedule:
        deployment.advance_and_run(delay_seconds * 1.1 + 2)

    log = deployment.list_attempts(endpoint)
    assert [attempt["attempt"] for attempt in log] == list(range(1, 32))
    for delay_seconds, attempt, next_attempt in zip(schedule, log, log[1:], strict=False):
        assert (
            delay_seconds <= get_planned_delay(attempt) - attempt["duration_ms"] / 1000 <= delay_seconds * 1.1 + 0.001
        )
        assert attempt["next_attempt_at"] <= next_attempt["created_at"] <= next_attempt["sent_at"]


def test_same_message_twice_in_one_batch_and_in_two_makes_one_chain(make_deployment, make_receiver):
    deployment, receiver = make_deployment(retry_schedule=[60, 1000, 60]), make_receiver(500)
    endpoint = deployment.create_endpoint(receiver)
    deployment.publish_event()
    [record] = deployment.receive_batch("first")
    for records in ([record, record | {"messageId": "copy"}], [record]):
        assert deployment.functions["dispatcher"]({"Records": records}, None) == {"batchItemFailures": []}
    for _ in range(4):
        deployment.advance_and_run(1200)

    assert [attempt["attempt"] for attempt in deployment.list_attempts(endpoint)] == [1, 2, 3, 4]
    assert (len(receiver.requests), len(deployment.list_executions())) == (4, 1)
    assert deployment.get_endpoint(endpoint)["consecutive_failures"] == 1


def test_retry_is_dropped_when_a_concurrent_dispatcher_succeeded(deployment, make_receiver):
    other_dispatcher = Dispatcher(deployment.containers["ingest"])

    def run_other_dispatcher_first(_):
        other_dispatcher({"Records": records}, None)
        return 200

    receiver = make_receiver(run_other_dispatcher_first, 500)
    endpoint = deployment.create_endpoint(receiver)
    deployment.publish_event()
    records = deployment.receive_batch("first")
    deployment.process_batch("first", records)
    other_dispatcher.sender.close()
    deployment.advance_and_run(70)
    assert (len(receiver.requests), [attempt["status"] for attempt in deployment.list_attempts(endpoint)]) == (
        2,
        ["delivered"],
    )


def test_unreadable_message_fails_alone(deployment, receiver):
    deployment.create_endpoint(receiver)
    deployment.sqs.send_message(QueueUrl=deployment.get_resource("first", "queue"), MessageBody="not ours")
    deployment.publish_event()
    records = deployment.receive_batch("first")
    assert deployment.process_batch("first", records) == [records[0]["messageId"]]
    assert len(receiver.requests) == 1


def test_endpoints_of_an_event_are_attempted_in_parallel(deployment, make_receiver):
    barrier = threading.Barrier(10)
    receiver = make_receiver(lambda _: barrier.wait(4) * 0 + 200)
    for _ in range(10):
        deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    assert [attempt["status"] for attempt in deployment.owner.list_all("/webhooks/deliveries")] == ["delivered"] * 10


def test_endpoint_that_hangs_moves_to_the_slow_queue_until_it_is_fast_again(make_deployment, make_receiver):
    deployment, receiver = make_deployment(timeout_seconds=1, retry_schedule=[]), make_receiver(hang_until_closed, 200)
    endpoint = deployment.create_endpoint(receiver)
    deployment.publish_event()
    records = deployment.receive_batch("first")
    deployment.publish_event()
    deployment.process_batch("first", records)
    deployment.publish_event()
    deployment.process_batch("first", deployment.receive_batch("first"))
    assert ([deployment.count_messages(queue_name) for queue_name in DELIVERY_QUEUES], len(receiver.requests)) == (
        [0, 0, 0, 2, 0],
        1,
    )

    deployment.run_pending()
    deployment.publish_event()
    assert [deployment.count_messages(queue_name) for queue_name in DELIVERY_QUEUES] == [1, 0, 0, 0, 0]
    assert [attempt["error"] for attempt in deployment.list_attempts(endpoint)] == [
        "timeout: no answer within 1 s",
        None,
        None,
    ]


@pytest.mark.parametrize("delay_seconds", [60, 7200])
@pytest.mark.parametrize(
    ("options", "queue_name"), [({}, "batched"), ({"ordered": True}, "slow"), ({"rate_limit": 5}, "slow")]
)
def test_retry_to_a_slow_endpoint_is_batched_unless_its_time_matters(
    make_deployment, make_receiver, options, queue_name, delay_seconds
):
    deployment, queues = make_deployment(timeout_seconds=1, retry_schedule=[60, delay_seconds]), []
    endpoint = deployment.create_endpoint(make_receiver(hang_until_closed, hang_until_closed, 200), **options)
    deployment.publish_event()
    deployment.run_pending()
    # The first retry was scheduled for an endpoint that was not yet known to be slow.
    deployment.advance_and_run(70)
    process_batch = deployment.process_batch

    def record_queue(queue, records):
        queues.append(queue)
        return process_batch(queue, records)

    deployment.process_batch = record_queue
    deployment.advance_and_run(delay_seconds * 1.2)
    assert [queue for queue in queues if queue in DELIVERY_QUEUES] == [queue_name]
    assert [attempt["status"] for attempt in deployment.list_attempts(endpoint)] == ["failed", "failed", "delivered"]


def test_endpoint_is_diverted_while_its_first_request_still_hangs(make_deployment, make_receiver):
    marked_slow = threading.Event()

    def publish_once_marked(_):
        assert marked_slow.wait(10)
        deployment.publish_event()
        return 200

    deployment = make_deployment(timeout_seconds=3)
    deployment.create_endpoint(make_receiver(publish_once_marked))
    deployment.containers["dispatcher"].aws_clients.get_client("dynamodb").meta.events.register(
        "after-call.dynamodb.UpdateItem", lambda **_: marked_slow.set()
    )
    deployment.publish_event()
    deployment.process_batch("first", deployment.receive_batch("first"))
    assert [deployment.count_messages(queue_name) for queue_name in DELIVERY_QUEUES] == [0, 0, 0, 1, 0]


def test_retry_uses_the_current_endpoint_settings(deployment, make_receiver, receiver):
    moved_endpoint, unsubscribed_endpoint = (
        deployment.create_endpoint(make_receiver(500)),
        deployment.create_endpoint(make_receiver(500)),
    )
    deployment.publish_event()
    deployment.run_pending()
    deployment.owner.patch(f"/webhooks/{moved_endpoint['id']}", {"url": receiver.url}).expect_success()
    deployment.owner.patch(f"/webhooks/{unsubscribed_endpoint['id']}", {"event_types": ["domain.*"]}).expect_success()
    deployment.advance_and_run(70)
    assert (len(receiver.requests), deployment.list_attempts(unsubscribed_endpoint)[-1]["error"]) == (
        1,
        "event_not_subscribed",
    )


def test_endpoint_deleted_while_queued_or_mid_request_is_not_recreated(deployment, make_receiver):
    def delete_endpoint(_):
        deployment.owner.delete(f"/webhooks/{mid_request_endpoint['id']}").expect_success()
        return 410

    unused_receiver = make_receiver()
    queued_endpoint, mid_request_endpoint = (
        deployment.create_endpoint(unused_receiver),
        deployment.create_endpoint(make_receiver(delete_endpoint)),
    )
    deployment.publish_event()
    deployment.owner.delete(f"/webhooks/{queued_endpoint['id']}").expect_success()
    deployment.run_pending()
    deployment.advance_and_run(1000)

    assert (unused_receiver.requests, deployment.owner.list_all("/webhooks"), deployment.scan_rows("attempts")) == (
        [],
        [],
        [],
    )
    assert (deployment.list_keyrings(), sum(map(deployment.count_messages, DELIVERY_QUEUES))) == ([], 0)


def test_rate_limit_spaces_requests_and_consumes_no_attempt(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, rate_limit=0.1)
    event_ids = {deployment.publish_event() for _ in range(6)}
    deployment.run_pending()
    assert (len(receiver.requests), deployment.receive_batch("retry")) == (1, [])
    for _ in range(8):
        deployment.advance_and_run(11)

    log = deployment.list_attempts(endpoint)
    times = sorted(datetime.fromisoformat(attempt["sent_at"]) for attempt in log)
    assert {(attempt["event_id"], attempt["attempt"]) for attempt in log} == {(event_id, 1) for event_id in event_ids}
    assert min((later - earlier).total_seconds() for earlier, later in pairwise(times)) > 9


def test_slots_of_dropped_tasks_do_not_delay_new_tasks(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, rate_limit=0.01)
    for _ in range(20):
        deployment.publish_event()
    deployment.run_pending()
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"enabled": False}).expect_success()
    deployment.advance_and_run(901)
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"enabled": True}).expect_success()
    fresh_event_id = deployment.publish_event()
    deployment.run_pending()
    assert receiver.requests[-1].json["id"] == fresh_event_id


def test_raised_rate_limit_frees_the_backlog_within_fifteen_minutes(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, rate_limit=0.01)
    for _ in range(20):
        deployment.publish_event()
    deployment.run_pending()
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"rate_limit": 1000}).expect_success()
    deployment.advance_and_run(901)
    assert len(receiver.requests) == 20


def test_rate_limit_is_shared_by_concurrent_dispatchers(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, rate_limit=0.01)
    dispatchers, batches = [Dispatcher(deployment.containers["ingest"]) for _ in range(4)], []
    for _ in dispatchers:
        deployment.publish_event()
        batches.append({"Records": deployment.receive_batch("retry")})
    with ThreadPoolExecutor() as executor:
        responses = list(executor.map(lambda dispatcher, batch: dispatcher(batch, None), dispatchers, batches))
    for dispatcher in dispatchers:
        dispatcher.sender.close()
    assert (responses, len(deployment.list_attempts(endpoint))) == ([{"batchItemFailures": []}] * 4, 1)
