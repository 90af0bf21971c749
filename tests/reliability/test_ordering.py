"""Ordered endpoints, and events with `deliver_at`."""

import random
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.reliability.fault_injection import empty_scenario, get_attempt_chains, retry_request
from tests.reliability.test_waiting import advance_stepwise, purge_queues


def publish_ordered_event(simulation, ordering_key=None, *, idempotency_key=None, **fields):
    event = {"workspace": "acme", "type": "email.sent", "data": {}, "ordering_key": ordering_key, **fields}
    return simulation.admin.post("/events", event, key=idempotency_key).expect_success()["id"]


def list_received_event_ids(simulation, event_ids=None):
    return [
        request.event_id
        for request in simulation.external.requests
        if event_ids is None or request.event_id in event_ids
    ]


def assert_in_order(simulation, event_ids):
    """Asserts that no event is attempted after a later event has been attempted."""
    indexes = [event_ids.index(event_id) for event_id in list_received_event_ids(simulation, event_ids)]
    assert indexes == sorted(indexes)
    assert set(indexes) == set(range(len(event_ids)))


def list_blocking_events(simulation, endpoint):
    return simulation.owner.list_all(f"/webhooks/{endpoint['id']}/blocking")


def test_event_is_blocked_by_retries_of_its_predecessor_and_other_keys_are_not(simulation):
    endpoint = simulation.create_endpoint("one", 503, 503, 200, ordered=True)
    first_event_id = publish_ordered_event(simulation, "a")
    second_event_id = publish_ordered_event(simulation, "a")
    other_event_id = publish_ordered_event(simulation, "b")
    advance_stepwise(simulation, 30)
    assert sorted(list_received_event_ids(simulation)) == [first_event_id, other_event_id]
    [blocking_event] = list_blocking_events(simulation, endpoint)
    assert (
        blocking_event["id"],
        blocking_event["ordering_key"],
        blocking_event["waiting"],
        blocking_event["attempt"],
    ) == (
        first_event_id,
        "a",
        1,
        2,
    )
    simulation.run_until_idle()
    assert (
        list_received_event_ids(simulation, [first_event_id, second_event_id])
        == [first_event_id] * 3 + [second_event_id] * 3
    )
    assert list_blocking_events(simulation, endpoint) == []
    assert not [row for row in simulation.scan_rows("events") if "lines" in row["pk"]["S"]]


def test_ordering_group_advances_without_delay_and_past_a_permanently_failed_event(simulation):
    simulation.create_endpoint("one", 400, ordered=True)
    events = [{"workspace": "acme", "type": "email.sent", "data": n} for n in range(25)]
    event_ids = [
        entry["id"] for entry in simulation.admin.post("/events/batch", {"events": events}).expect_success()["data"]
    ]
    simulation.run_pending()
    assert list_received_event_ids(simulation) == event_ids


@pytest.mark.parametrize("seed", range(4))
def test_order_is_preserved_when_messages_are_shuffled_duplicated_and_lost(make_simulation, seed):
    simulation = make_simulation(retry_schedule=[60, 1200])
    rng = random.Random(seed)
    simulation.create_endpoint(
        "one", *rng.choice([(200,), (503, 200), (503,)]), ordered=True, rate_limit=rng.choice([None, 1])
    )
    groups = {key: [] for key in ("a", "b", None)}
    for _ in range(3):
        for key in rng.choices(list(groups), k=3):
            groups[key].append(publish_ordered_event(simulation, key))
        queued_records = [
            (queue_name, record) for queue_name in ("first", "retry") for record in simulation.receive_batch(queue_name)
        ]
        for queue_name, record in rng.sample(queued_records, len(queued_records)):
            action = rng.choice(["process", "process", "duplicate", "drop"])
            if action == "duplicate":
                simulation.send_message(record["body"], queue_name)
            # Drops only a first attempt that has a successor, because only a successor detects the loss.
            if (
                action == "drop"
                and queue_name == "first"
                and any(event_id in record["body"] for group in groups.values() for event_id in group[:-1])
            ):
                simulation.sqs.delete_message(
                    QueueUrl=simulation.get_resource(queue_name, "queue"), ReceiptHandle=record["receiptHandle"]
                )
            else:
                simulation.process_batch(queue_name, [record])
    for _ in range(40):
        advance_stepwise(simulation, 600)
    for event_ids in groups.values():
        assert_in_order(simulation, event_ids)


def test_ordering_group_resumes_after_all_its_messages_were_lost(simulation):
    simulation.create_endpoint("one", 503, ordered=True)
    event_ids = [publish_ordered_event(simulation) for _ in range(2)]
    simulation.run_pending()
    purge_queues(simulation)
    simulation.external.statuses["one"] = [200]
    simulation.advance_and_run(4000)
    event_ids.append(publish_ordered_event(simulation))
    simulation.run_until_idle()
    assert list_received_event_ids(simulation) == [event_ids[0], *event_ids]


def test_ordering_group_blocked_for_hours_has_one_monitor_job(simulation):
    simulation.create_endpoint("one", ordered=True, paused=True)
    for _ in range(4):
        publish_ordered_event(simulation)
        advance_stepwise(simulation, 4000)
    assert sum("WatchLine" in message.body for message in simulation.get_queue("chores")._messages) == 1


def test_owner_can_skip_the_blocking_event(simulation):
    endpoint = simulation.create_endpoint("one", 503, ordered=True)
    first_event_id = publish_ordered_event(simulation)
    second_event_id = publish_ordered_event(simulation)
    simulation.run_pending()
    path = f"/webhooks/{endpoint['id']}/blocking"
    assert simulation.owner.post(f"{path}/{second_event_id}/skip").error["code"] == "event_not_blocking"
    simulation.external.statuses["one"] = [200]
    assert simulation.owner.post(f"{path}/{first_event_id}/skip").status == 202
    simulation.run_pending()
    assert list_received_event_ids(simulation) == [first_event_id, second_event_id]
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {
        ("one", first_event_id): [503, "event_skipped"],
        ("one", second_event_id): [200],
    }
    assert simulation.get_endpoint(endpoint)["consecutive_failures"] == 0


def test_cancelled_event_stops_blocking_long_before_its_retry(make_simulation):
    simulation = make_simulation(retry_schedule=[7200])
    simulation.create_endpoint("one", 503, ordered=True)
    first_event_id = publish_ordered_event(simulation)
    second_event_id = publish_ordered_event(simulation)
    advance_stepwise(simulation, 600)
    simulation.admin.post("/cancellations", {"event_ids": [first_event_id]}).expect_success()
    advance_stepwise(simulation, 130)
    assert list_received_event_ids(simulation) == [first_event_id, second_event_id]


def test_disabling_ordering_releases_the_blocked_events(make_simulation):
    simulation = make_simulation(retry_schedule=[7200])
    endpoint = simulation.create_endpoint("one", 503, ordered=True)
    event_ids = [publish_ordered_event(simulation) for _ in range(3)]
    simulation.run_pending()
    simulation.owner.patch(f"/webhooks/{endpoint['id']}", {"ordered": False}).expect_success()
    advance_stepwise(simulation, 150)
    assert sorted(list_received_event_ids(simulation)) == event_ids


def test_repeated_publish_of_a_finished_event_blocks_its_group_only_briefly(simulation):
    simulation.create_endpoint("one", ordered=True)
    first_event_id = publish_ordered_event(simulation, idempotency_key="key-1")
    simulation.run_pending()
    publish_ordered_event(simulation, idempotency_key="key-1")
    second_event_id = publish_ordered_event(simulation)
    advance_stepwise(simulation, 10)
    assert list_received_event_ids(simulation) == [first_event_id, second_event_id]


@pytest.mark.parametrize("repeat_count", [1, 2, 3])
def test_blocked_event_is_delivered_however_often_its_publish_is_repeated(make_simulation, repeat_count):
    simulation = make_simulation(retry_schedule=[7200])
    simulation.create_endpoint("one", 503, 200, ordered=True)
    first_event_id = publish_ordered_event(simulation)
    second_event_id = publish_ordered_event(simulation, idempotency_key="key-1")
    for _ in range(repeat_count):
        advance_stepwise(simulation, 200)
        assert publish_ordered_event(simulation, idempotency_key="key-1") == second_event_id
    simulation.run_until_idle()
    assert list_received_event_ids(simulation) == [first_event_id, first_event_id, second_event_id, second_event_id]


def test_repeat_of_a_delivered_event_is_not_logged_as_expired_when_its_key_is_next_used(make_simulation):
    simulation = make_simulation(retention_days=1)
    endpoint = simulation.create_endpoint("one", ordered=True)
    for _ in range(2):
        publish_ordered_event(simulation, idempotency_key="key-1")
        simulation.run_until_idle()
    simulation.advance_and_run(90_000)
    later_event_id = publish_ordered_event(simulation)
    advance_stepwise(simulation, 10)
    assert list_received_event_ids(simulation, [later_event_id]) == [later_event_id]
    simulation.run_until_idle()
    assert [attempt["event_id"] for attempt in simulation.list_attempts(endpoint)] == [later_event_id]


def test_skip_during_an_in_flight_attempt_skips_its_retry(make_simulation):
    simulation = make_simulation(retry_schedule=[7200])
    endpoint = simulation.create_endpoint("one", 503, ordered=True)
    first_event_id = publish_ordered_event(simulation)
    second_event_id = publish_ordered_event(simulation)
    records = simulation.receive_batch("first")
    simulation.owner.post(f"/webhooks/{endpoint['id']}/blocking/{first_event_id}/skip").expect_success()
    simulation.process_batch("first", records)
    advance_stepwise(simulation, 15)
    assert list_received_event_ids(simulation) == [first_event_id, second_event_id]


def test_skip_of_a_retry_survives_faults(make_simulation, inject_faults):
    simulation = make_simulation(retry_schedule=[7200])
    endpoint = simulation.create_endpoint("one", 503, ordered=True)
    event_id = publish_ordered_event(simulation)
    records = simulation.receive_batch("first")
    simulation.owner.post(f"/webhooks/{endpoint['id']}/blocking/{event_id}/skip").expect_success()
    simulation.process_batch("first", records)

    def check(_):
        assert get_attempt_chains(simulation) == {("one", event_id): [503, "event_skipped"]}

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def test_pause_and_recovery_keep_the_order(simulation):
    endpoint = simulation.create_endpoint("one", 503, 200, ordered=True, enabled=False)
    path = f"/webhooks/{endpoint['id']}"
    event_ids = [publish_ordered_event(simulation) for _ in range(3)]
    simulation.owner.patch(path, {"enabled": True}).expect_success()
    simulation.owner.post(f"{path}/recover").expect_success()
    simulation.run_pending()
    simulation.owner.patch(path, {"paused": True}).expect_success()
    event_ids += [publish_ordered_event(simulation) for _ in range(2)]
    advance_stepwise(simulation, 1000)
    simulation.owner.patch(path, {"paused": False}).expect_success()
    simulation.run_until_idle()
    assert list_received_event_ids(simulation) == [event_id for event_id in event_ids for _ in range(2)]


def test_order_survives_faults(make_simulation, inject_faults):
    simulation = make_simulation(retry_schedule=[60])
    simulation.create_endpoint("one", 503, 200, ordered=True)
    simulation.run_until_idle()
    event_ids = [publish_ordered_event(simulation) for _ in range(2)]

    def check(_):
        assert get_attempt_chains(simulation) == {("one", event_id): [503, 200] for event_id in event_ids}
        distinct_attempts = list(
            dict.fromkeys((request.event_id, request.attempt_id) for request in simulation.external.requests)
        )
        assert [event_id for event_id, _ in distinct_attempts] == sorted(event_ids * 2)

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def get_future_timestamp(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


@pytest.mark.parametrize("delay_seconds", [-60, 10, 901, 29 * 86400])
def test_scheduled_event_is_sent_on_time_and_its_retention_starts_then(make_simulation, delay_seconds):
    simulation = make_simulation(retention_days=1)
    endpoint = simulation.create_endpoint("one")
    start_time = time.time()
    event_id = publish_ordered_event(simulation, deliver_at=get_future_timestamp(delay_seconds))
    fetched_event = simulation.owner.get(f"/events/{event_id}").expect_success()
    assert (fetched_event["endpoints"][0]["outcome"], fetched_event["deliver_at"] is None) == (
        "waiting",
        delay_seconds < 0,
    )
    simulation.run_until_idle()
    [request] = simulation.external.requests
    assert 0 <= request.received_at - start_time - max(delay_seconds, 0) < 3
    assert abs(datetime.fromisoformat(fetched_event["timestamp"]).timestamp() - start_time) < 1
    assert fetched_event["timestamp"].removesuffix("Z") in request.body.decode()
    simulation.advance_and_run(80_000)
    simulation.owner.post(f"/webhooks/{endpoint['id']}/deliveries/{request.attempt_id}/replay").expect_success()
    assert simulation.external.requests[-1].body == request.body


def test_deliver_at_more_than_thirty_days_ahead_is_rejected(simulation):
    event = {"workspace": "acme", "type": "email.sent", "data": {}, "deliver_at": get_future_timestamp(31 * 86400)}
    assert simulation.admin.post("/events", event).error["param"] == "deliver_at"


def test_cancellation_matches_a_scheduled_event_by_its_publish_time(simulation):
    simulation.create_endpoint("one")
    since = get_future_timestamp(0)
    event_id = publish_ordered_event(simulation, deliver_at=get_future_timestamp(86400))
    simulation.run_pending()
    assert simulation.admin.post("/cancellations", {"since": since, "dry_run": True}).expect_success()["count"] == 1
    simulation.admin.post("/cancellations", {"since": since}).expect_success()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): ["event_cancelled"]}


def test_scheduled_event_is_delivered_if_its_cancellation_is_deleted_in_time(simulation):
    simulation.create_endpoint("one")
    cancellation = simulation.admin.post(
        "/cancellations", {"since": get_future_timestamp(0), "until": get_future_timestamp(60)}
    ).expect_success()
    event_id = publish_ordered_event(simulation, deliver_at=get_future_timestamp(86400))
    simulation.run_pending()
    simulation.admin.delete(f"/cancellations/{cancellation['id']}").expect_success()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): [200]}


@pytest.mark.parametrize(("enabled", "chain"), [(True, [200]), (False, ["endpoint_disabled"])])
def test_scheduled_event_uses_the_endpoint_status_at_its_due_time(simulation, enabled, chain):
    path = f"/webhooks/{simulation.create_endpoint('one', enabled=False)['id']}"
    publish_ordered_event(simulation)
    event_id = publish_ordered_event(simulation, deliver_at=get_future_timestamp(86400))
    simulation.run_pending()
    simulation.owner.patch(path, {"enabled": enabled}).expect_success()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): chain}


def test_scheduled_event_cannot_be_replayed_before_its_time(simulation):
    endpoint = simulation.create_endpoint("one", ordered=True)
    path = f"/webhooks/{endpoint['id']}"
    event_id = publish_ordered_event(simulation, deliver_at=get_future_timestamp(86400))
    simulation.run_pending()
    simulation.owner.post(f"{path}/blocking/{event_id}/skip").expect_success()
    advance_stepwise(simulation, 60)
    [skipped_attempt] = simulation.list_attempts(endpoint)
    replay_response = simulation.owner.post(f"{path}/deliveries/{skipped_attempt['id']}/replay")
    assert (replay_response.status, replay_response.error["code"], simulation.count_messages("retry")) == (
        409,
        "event_not_due",
        0,
    )


def test_scheduled_event_survives_faults(simulation, inject_faults):
    simulation.create_endpoint("one", ordered=True)
    simulation.run_until_idle()
    start_time = time.time()
    event = {"workspace": "acme", "type": "email.sent", "data": {}, "deliver_at": get_future_timestamp(3600)}

    def scenario():
        response = retry_request(simulation, lambda: simulation.admin.post("/events", event, key="key-1"))
        return response.expect_success()["id"]

    def check(event_id):
        assert get_attempt_chains(simulation) == {("one", event_id): [200]}
        assert simulation.external.requests[0].received_at >= start_time + 3600

    inject_faults(simulation, scenario, check, functions=["api", "dispatcher"])
