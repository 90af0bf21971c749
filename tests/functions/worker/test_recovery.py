from datetime import datetime
from itertools import pairwise

import pytest

from pombo_core.recovery import steps

FULL_RANGE = {"since": "2020-01-01"}


def set_enabled(deployment, endpoint, enabled):
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"enabled": enabled}).expect_success()


def start_recovery(deployment, endpoint, body=FULL_RANGE):
    response = deployment.owner.post(f"/webhooks/{endpoint['id']}/recover", body)
    assert (response.status, response.json["status"]) == (202, "running")
    return response.json


def run_recovery(deployment, endpoint, body=FULL_RANGE, seconds=2):
    """Runs a recovery to completion, and returns it."""
    started_recovery = start_recovery(deployment, endpoint, body)
    for _ in range(40):
        deployment.advance_and_run(seconds)
        recovery = deployment.owner.get(
            f"/webhooks/{endpoint['id']}/recoveries/{started_recovery['id']}"
        ).expect_success()
        if recovery["status"] != "running":
            return recovery
    pytest.fail("the recovery did not end")


def publish_while_disabled(deployment, endpoint, count):
    set_enabled(deployment, endpoint, False)
    event_ids = [deployment.publish_event(n) for n in range(count)]
    deployment.run_pending()
    set_enabled(deployment, endpoint, True)
    return event_ids


def list_received_event_ids(receiver, start_index=0):
    return sorted(request.headers["webhook-id"] for request in receiver.requests[start_index:])


def test_recovery_sends_what_was_never_received_and_nothing_else(deployment, make_receiver):
    receiver, neighbour_receiver = (
        make_receiver(200, 400, 400, 200, (503, {"Retry-After": "800"}), 200),
        make_receiver(400),
    )
    endpoint = deployment.create_endpoint(receiver, filter={"data": [{"anything-but": "filtered"}]})
    deployment.create_endpoint(neighbour_receiver)
    event_ids = []
    for _ in ("delivered", "failed for good", "failed and then replayed"):
        event_ids.append(deployment.publish_event(0))
        deployment.run_pending()
    deployment.owner.post(
        f"/webhooks/{endpoint['id']}/deliveries/{deployment.list_attempts(endpoint)[-1]['id']}/replay"
    ).expect_success()
    for data, event_type in [("still being retried", "email.sent"), ("filtered", "email.sent"), (0, "domain.deleted")]:
        event_ids.append(deployment.publish_event(data, type=event_type))
        deployment.run_pending()
    missed_event_ids, request_count, neighbour_request_count = (
        publish_while_disabled(deployment, endpoint, 2),
        len(receiver.requests),
        len(neighbour_receiver.requests),
    )

    recovery = run_recovery(deployment, endpoint)
    assert list_received_event_ids(receiver, request_count) == [event_ids[1], event_ids[3], *missed_event_ids]
    counts = {"total": 8, "scanned": 8, "skipped": 4, "already_delivered": 2, "queued": 4, "delivered": 4, "failed": 0}
    assert recovery == recovery | counts | {"retrying": 0, "progress": 1}
    assert len(neighbour_receiver.requests) == neighbour_request_count
    assert run_recovery(deployment, endpoint)["queued"] == 0


def test_events_that_await_a_retry_are_sent_now_and_once(deployment, make_receiver):
    receiver = make_receiver(503)
    endpoint = deployment.create_endpoint(receiver)
    event_ids = [deployment.publish_event(n) for n in range(12)]
    deployment.run_pending()
    receiver.set_responses(200)
    recovery = run_recovery(deployment, endpoint)
    assert (recovery["queued"], recovery["delivered"], list_received_event_ids(receiver, 12)) == (12, 12, event_ids)
    deployment.advance_and_run(200)
    assert len(receiver.requests) == 24
    log = deployment.list_attempts(endpoint)
    assert [
        (logged_attempt["trigger"], logged_attempt["attempt"], logged_attempt["status"]) for logged_attempt in log[12:]
    ] == [("recovery", 2, "delivered")] * 12
    assert not any(attempt["retry_pending"] for attempt in log)


def test_imminent_first_attempt_is_awaited_and_not_duplicated(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    event_id, records = deployment.publish_event(), deployment.receive_batch("first")
    path = f"/webhooks/{endpoint['id']}/recoveries/{start_recovery(deployment, endpoint)['id']}"
    deployment.advance_and_run(30)
    assert (deployment.owner.get(path).expect_success()["status"], receiver.requests) == ("running", [])
    deployment.process_batch("first", records)
    deployment.advance_and_run(30)
    assert (deployment.owner.get(path).expect_success()["delivered"], list_received_event_ids(receiver)) == (
        1,
        [event_id],
    )


def test_attempt_whose_message_was_lost_is_recovered(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    event_id = deployment.publish_event()
    deployment.sqs.purge_queue(QueueUrl=deployment.get_resource("first", "queue"))
    deployment.advance_and_run(600)
    assert (run_recovery(deployment, endpoint)["delivered"], list_received_event_ids(receiver)) == (1, [event_id])


def test_range_starts_at_endpoint_creation_unless_another_start_is_given(deployment, receiver):
    earlier_event_id = deployment.publish_event()
    endpoint = deployment.create_endpoint(receiver)
    later_event_ids = publish_while_disabled(deployment, endpoint, 1)
    assert (run_recovery(deployment, endpoint, {})["since"], list_received_event_ids(receiver)) == (
        endpoint["created_at"],
        later_event_ids,
    )
    run_recovery(deployment, endpoint)
    assert list_received_event_ids(receiver, 1) == [earlier_event_id]


def test_progress_counts_events_regardless_of_their_time_distribution(deployment, receiver, monkeypatch):
    monkeypatch.setattr(steps, "PAGE_SIZE", 4)
    monkeypatch.setattr(steps, "COUNT_BATCH_SIZE", 3)
    endpoint = deployment.create_endpoint(receiver)
    publish_while_disabled(deployment, endpoint, 8)
    deployment.advance_clock(86400)
    started_recovery = start_recovery(deployment, endpoint)
    assert (started_recovery["started_at"], started_recovery["total"]) == (None, None)
    deployment.run_pending()
    deployment.advance_and_run(1.1)
    recovery = deployment.owner.get(f"/webhooks/{endpoint['id']}/recoveries/{started_recovery['id']}").expect_success()
    assert (recovery["total"], recovery["progress"]) == (8, recovery["delivered"] / 8)
    assert recovery["delivered"] >= 4
    assert recovery["started_at"]


def test_stopped_recovery_sends_no_further_page_and_lets_the_next_one_run(deployment, receiver, monkeypatch):
    monkeypatch.setattr(steps, "PAGE_SIZE", 2)
    endpoint = deployment.create_endpoint(receiver, rate_limit=0.1)
    event_ids = publish_while_disabled(deployment, endpoint, 6)
    path = f"/webhooks/{endpoint['id']}/recoveries/{start_recovery(deployment, endpoint)['id']}"
    deployment.run_pending()
    assert deployment.owner.post(f"{path}/stop").expect_success()["status"] == "stopped"
    for _ in range(5):
        deployment.advance_and_run(20)
    recovery = deployment.owner.post(f"{path}/stop").expect_success()
    assert (recovery["status"], recovery["delivered"], list_received_event_ids(receiver)) == (
        "stopped",
        2,
        event_ids[:2],
    )
    activity_types = [entry["type"] for entry in deployment.owner.list_all("/webhooks/activity")]
    assert activity_types.count("recovery_stopped") == 1
    assert (run_recovery(deployment, endpoint, seconds=11)["delivered"], list_received_event_ids(receiver)) == (
        4,
        event_ids,
    )


def test_results_follow_later_retries(make_deployment, make_receiver):
    deployment = make_deployment(retry_schedule=[60, 60])
    endpoint = deployment.create_endpoint(
        make_receiver(lambda handler: [200, 500, 500][handler.server.requests[-1].json["data"]])
    )
    publish_while_disabled(deployment, endpoint, 3)
    path = f"/webhooks/{endpoint['id']}/recoveries/{run_recovery(deployment, endpoint)['id']}"

    def get_results():
        return [deployment.owner.get(path).expect_success()[name] for name in ("delivered", "retrying", "failed")]

    assert get_results() == [1, 2, 0]
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"url": make_receiver(200, 500).url}).expect_success()
    for expected in ([2, 1, 0], [2, 0, 1]):
        deployment.advance_and_run(67)
        deployment.advance_and_run(5)
        assert get_results() == expected


def test_range_includes_since_and_excludes_until(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    event_ids = publish_while_disabled(deployment, endpoint, 4)
    times = [event["timestamp"] for event in deployment.owner.list_all("/events")][::-1]
    run_recovery(deployment, endpoint, {"since": times[1], "until": times[3]})
    assert list_received_event_ids(receiver) == event_ids[1:3]


def test_recovery_runs_page_by_page_and_a_second_recovery_is_queued(deployment, receiver, monkeypatch):
    monkeypatch.setattr(steps, "PAGE_SIZE", 4)
    endpoint = deployment.create_endpoint(receiver)
    event_ids = publish_while_disabled(deployment, endpoint, 12)
    path = f"/webhooks/{endpoint['id']}"
    assert (
        deployment.owner.post(f"{path}/recover", FULL_RANGE, key="k").expect_success()
        == deployment.owner.post(f"{path}/recover", FULL_RANGE, key="k").expect_success()
    )
    run_recovery(deployment, endpoint)
    assert list_received_event_ids(receiver) == event_ids
    assert [
        (recovery["scanned"], recovery["queued"]) for recovery in deployment.owner.list_all(f"{path}/recoveries")
    ] == [(12, 0), (12, 12)]


def test_job_whose_message_was_lost_is_resumed_by_the_next(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    event_ids = publish_while_disabled(deployment, endpoint, 2)
    deployment.advance_and_run(1000)
    worker = deployment.functions["worker"]
    deployment.functions["worker"] = lambda *_: None
    deployment.owner.post(f"/webhooks/{endpoint['id']}/recover", FULL_RANGE).expect_success()
    deployment.advance_and_run(4000)
    deployment.functions["worker"] = worker
    assert (run_recovery(deployment, endpoint)["status"], list_received_event_ids(receiver)) == ("completed", event_ids)


def test_recovery_obeys_the_rate_limit(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, rate_limit=0.04)
    event_ids = publish_while_disabled(deployment, endpoint, 5)
    run_recovery(deployment, endpoint, seconds=13)
    times = sorted(datetime.fromisoformat(attempt["sent_at"]) for attempt in deployment.list_attempts(endpoint))
    assert list_received_event_ids(receiver) == event_ids
    assert min((later - earlier).total_seconds() for earlier, later in pairwise(times)) > 24


def test_event_that_fails_again_counts_once_toward_disabling(deployment, make_receiver):
    endpoint = deployment.create_endpoint(make_receiver(400))
    deployment.publish_event()
    deployment.run_pending()
    publish_while_disabled(deployment, endpoint, 1)
    assert [run_recovery(deployment, endpoint)["failed"] for _ in range(3)] == [2, 2, 2]
    assert deployment.get_endpoint(endpoint)["consecutive_failures"] == 1  # enabling reset the first event's failure


@pytest.mark.parametrize("event_count", [2, 6])
def test_recovery_stops_when_the_endpoint_is_disabled_again(deployment, make_receiver, monkeypatch, event_count):
    monkeypatch.setattr(steps, "PAGE_SIZE", 2)
    receiver = make_receiver(410)
    endpoint = deployment.create_endpoint(receiver)
    publish_while_disabled(deployment, endpoint, event_count)
    assert (run_recovery(deployment, endpoint)["status"], len(receiver.requests)) == ("stopped", 2)
    assert deployment.owner.post(f"/webhooks/{endpoint['id']}/recover", FULL_RANGE).error["code"] == "endpoint_disabled"


def test_enabling_can_recover_missed_events_in_the_same_request(make_deployment, make_receiver):
    deployment, receiver = make_deployment(disable_after=2), make_receiver(400)
    endpoint = deployment.create_endpoint(receiver, event_types=["email.sent"])
    deployment.publish_event(
        type="email.opened"
    )  # Published long before the outage, when the endpoint was not subscribed to its type.
    event_ids = []
    for _ in range(3):
        deployment.advance_clock(86400)
        event_ids.append(deployment.publish_event())
        deployment.run_pending()
    receiver.set_responses(200)
    path = f"/webhooks/{endpoint['id']}"
    assert deployment.owner.patch(path, {"recover": True}).error["param"] == "recover"
    for _ in range(2):
        assert deployment.owner.patch(path, {"enabled": True, "recover": True, "event_types": ["*"]}).expect_success()[
            "enabled"
        ]
    deployment.advance_and_run(2)
    assert (list_received_event_ids(receiver, 2), len(deployment.owner.list_all(f"{path}/recoveries"))) == (
        event_ids,
        1,
    )
