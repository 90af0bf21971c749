"""Long delays are stored in rows: pauses, long retry delays and large rate-limit backlogs."""

import time
from itertools import pairwise

from pombo_core.aws import schema
from pombo_core.delivery import timer_service
from tests.reliability.fault_injection import empty_scenario, get_attempt_chains, retry_request
from tests.reliability.test_faults_races import build_race_faults

FUNCTIONS = list(schema.TIMEOUT_SECONDS)


def set_paused(simulation, endpoint, paused=True):
    return simulation.owner.patch(f"/webhooks/{endpoint['id']}", {"paused": paused})


def advance_stepwise(simulation, seconds):
    """Advances the clock by `seconds`. Unlike `simulation.run_for`, also runs the work that is due at the end."""
    end_time = time.time() + seconds
    simulation.run_pending()
    while (due_time := simulation.get_next_due_time()) is not None and due_time < end_time:
        simulation.advance_and_run(max(due_time - time.time(), 0) + 0.002)
    simulation.advance_and_run(max(end_time - time.time(), 0))


def test_one_day_pause_makes_no_aws_call_and_then_every_event_is_delivered_once(simulation):
    endpoint = simulation.create_endpoint("one", 503, 200)
    retrying_event_id = simulation.publish_event()
    simulation.run_pending()
    assert set_paused(simulation, endpoint).expect_success()["paused"]
    simulation.external.statuses["one"] = [200]
    event_ids = [simulation.publish_event(n) for n in range(30)]
    advance_stepwise(simulation, 3600)
    assert simulation.owner.get(f"/events/{event_ids[0]}").expect_success()["endpoints"][0]["outcome"] == "paused"

    simulation.intercept_calls(FUNCTIONS)
    advance_stepwise(simulation, 86400)
    assert (simulation.calls, len(simulation.external.requests)) == ([], 1)

    set_paused(simulation, endpoint, False).expect_success()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", retrying_event_id): [503, 200]} | {
        ("one", event_id): [200] for event_id in event_ids
    }
    assert len(simulation.external.requests) == 32
    assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")] == [
        "resumed",
        "paused",
        "created",
    ]


def test_paused_endpoint_accepts_test_sends_but_no_recovery(simulation):
    path = f"/webhooks/{simulation.create_endpoint('one', paused=True)['id']}"
    assert simulation.owner.post(f"{path}/test").expect_success()["delivery"]["status"] == "delivered"
    assert simulation.owner.post(f"{path}/recover").error["code"] == "endpoint_paused"


def test_resumed_events_are_sent_at_the_rate_limit(simulation):
    endpoint = simulation.create_endpoint("one", rate_limit=0.01, paused=True)
    event_ids = [simulation.publish_event(n) for n in range(25)]
    simulation.run_until_idle()
    set_paused(simulation, endpoint, False).expect_success()
    start_time = time.time()
    simulation.run_until_idle()
    requests = simulation.external.requests
    assert [request.event_id for request in requests] == event_ids
    assert min(later.received_at - earlier.received_at for earlier, later in pairwise(requests)) > 99.9
    assert requests[-1].received_at - start_time < 2500


def test_events_that_expire_during_a_pause_are_logged(make_simulation):
    simulation = make_simulation(retention_days=1)
    endpoint = simulation.create_endpoint("one", paused=True)
    event_id = simulation.publish_event()
    advance_stepwise(simulation, 90_000)
    set_paused(simulation, endpoint, False).expect_success()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): ["event_expired"]}


def test_events_that_expire_during_a_pause_do_not_count_as_failures(make_simulation):
    simulation = make_simulation(retention_days=1)
    endpoint = simulation.create_endpoint("one", paused=True)
    simulation.publish_event()
    advance_stepwise(simulation, 90_000)
    set_paused(simulation, endpoint, False).expect_success()
    advance_stepwise(simulation, 60)
    fetched_endpoint = simulation.get_endpoint(endpoint)
    assert (
        fetched_endpoint["consecutive_failures"],
        fetched_endpoint["failing_since"],
        len(simulation.list_attempts(endpoint)),
    ) == (0, None, 1)


def test_task_that_returns_to_the_backlog_while_its_row_is_being_deleted_is_not_lost(simulation, inject_faults):
    endpoint = simulation.create_endpoint("one", paused=True)
    event_id = simulation.publish_event()
    simulation.run_until_idle()
    set_paused(simulation, endpoint, False).expect_success()

    def pause_again():
        set_paused(simulation, endpoint).expect_success()
        if records := simulation.receive_batch("bulk"):
            simulation.process_batch("bulk", records)

    def check(_):
        set_paused(simulation, endpoint, False).expect_success()
        simulation.run_until_idle()
        assert get_attempt_chains(simulation) == {("one", event_id): [200]}
        assert len(simulation.external.requests) == 1

    inject_faults(simulation, empty_scenario, check, functions=["worker"], faults=build_race_faults(pause_again))


def test_large_backlog_passes_through_the_queue_once_and_follows_a_raised_limit(simulation):
    endpoint = simulation.create_endpoint("one", rate_limit=0.01)
    event_ids = [simulation.publish_event(n) for n in range(60)]
    simulation.intercept_calls(["dispatcher"])
    advance_stepwise(simulation, 3000)
    assert len(simulation.external.requests) in (30, 31)
    assert sum(call.entry_count for call in simulation.calls if call.operation == "SendMessageBatch") < 10
    simulation.owner.patch(f"/webhooks/{endpoint['id']}", {"rate_limit": 100}).expect_success()
    advance_stepwise(simulation, 900)
    assert sorted(request.event_id for request in simulation.external.requests) == event_ids


def test_high_rate_limit_is_sharded_across_limiters_and_enforced(simulation):
    simulation.create_endpoint("one", rate_limit=100)
    events = [{"workspace": "acme", "type": "email.sent", "data": n} for n in range(100)]
    for _ in range(4):
        simulation.admin.post("/events/batch", {"events": events}).expect_success()
    simulation.run_until_idle()
    request_times = sorted(request.received_at for request in simulation.external.requests)
    assert len(request_times) == 400
    assert all(later - earlier > 0.97 for earlier, later in zip(request_times, request_times[101:], strict=False))
    assert len([row for row in simulation.scan_rows("registry") if row["sk"]["S"].startswith("pace#")]) == 2


def test_one_execution_fires_the_timers_of_many_events_on_time(make_simulation, monkeypatch):
    monkeypatch.setattr(timer_service, "PAGE_SIZE", 3)
    simulation = make_simulation(retry_schedule=[1800])
    endpoint = simulation.create_endpoint("one", 503, 200)
    event_ids = [simulation.publish_event(n) for n in range(20)]
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): [503, 200] for event_id in event_ids}
    assert len(simulation.list_executions()) == 1
    attempts = simulation.list_attempts(endpoint)
    assert {attempt["next_attempt_at"] for attempt in attempts[:20]} == {retry["created_at"] for retry in attempts[20:]}
    assert not [row for row in simulation.scan_rows("attempts") if row["pk"]["S"].startswith("waits#")]


def purge_queues(simulation):
    """Empties the queues, as when a new deployment with new queues adopts the tables."""
    for name in schema.QUEUES:
        simulation.get_queue(name)._messages.clear()


def test_timer_fires_although_its_execution_was_lost(make_simulation):
    simulation = make_simulation(retry_schedule=[7200])
    simulation.create_endpoint("one", 503, 200)
    event_id = simulation.publish_event()
    simulation.run_pending()
    simulation.external.completed_executions.update(simulation.list_executions())
    for _ in range(28):
        simulation.run_scheduled_worker()
        advance_stepwise(simulation, schema.REDRIVE_INTERVAL_SECONDS)
    assert get_attempt_chains(simulation) == {("one", event_id): [503, 200]}
    first_request, second_request = simulation.external.requests
    assert second_request.received_at - first_request.received_at >= 7200


def test_backlog_drains_again_after_its_job_was_lost(simulation):
    simulation.create_endpoint("one", rate_limit=0.01)
    backlog_event_ids = [simulation.publish_event(n) for n in range(20)][-5:]
    simulation.run_pending()
    purge_queues(simulation)
    simulation.advance_and_run(4000)
    later_event_ids = [simulation.publish_event(n) for n in range(8)]
    simulation.run_until_idle()
    assert {*backlog_event_ids, *later_event_ids} <= {request.event_id for request in simulation.external.requests}


def test_timer_survives_faults_in_the_worker(make_simulation, inject_faults):
    simulation = make_simulation(retry_schedule=[1800])
    simulation.create_endpoint("one", 503, 200)
    simulation.run_until_idle()
    event_id = simulation.publish_event()

    def check(_):
        assert get_attempt_chains(simulation) == {("one", event_id): [503, 200]}

    inject_faults(simulation, empty_scenario, check, functions=["worker"])


def test_pausing_and_resuming_survive_faults(simulation, inject_faults):
    endpoint = simulation.create_endpoint("one", paused=True, rate_limit=1)
    simulation.run_until_idle()
    event_ids = [simulation.publish_event(n) for n in range(2)]

    def scenario():
        simulation.run_pending()
        retry_request(simulation, lambda: set_paused(simulation, endpoint, False)).expect_success()

    def check(_):
        assert get_attempt_chains(simulation) == {("one", event_id): [200] for event_id in event_ids}

    inject_faults(simulation, scenario, check, functions=["api", "dispatcher", "worker"])


def test_task_added_to_the_backlog_after_it_was_drained_is_still_sent(simulation, inject_faults):
    endpoint = simulation.create_endpoint("one", paused=True)
    simulation.run_until_idle()
    event_id = simulation.publish_event()

    def resume():
        set_paused(simulation, endpoint, False).expect_success()
        simulation.run_pending()

    def check(_):
        assert get_attempt_chains(simulation) == ({("one", event_id): [200]} if simulation.injected_fault else {})

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"], faults=build_race_faults(resume))
