"""Under any dispatcher fault, each event is delivered or logged as failed, after one chain of attempts."""

import time
from itertools import pairwise

from pombo_core.aws import schema
from tests.reliability.fault_injection import (
    PASSWORD,
    empty_scenario,
    find_signing_secrets,
    get_attempt_chains,
    retry_request,
)
from tests.support.deployment import VISIBILITY_SECONDS
from tests.support.sources import disable_long_polling


def test_successes_are_recorded_and_signed(simulation_per_key_store, inject_faults):
    simulation = simulation_per_key_store
    secrets = {
        name: simulation.create_endpoint(name, auth={"type": "bearer", "token": PASSWORD})["signing_secret"]
        for name in "ab"
    }
    simulation.run_until_idle()
    event_ids = [simulation.publish_event(n) for n in range(2)]

    def check(_):
        assert get_attempt_chains(simulation) == {(name, event_id): [200] for name in "ab" for event_id in event_ids}
        last_request = simulation.external.requests[-1]
        simulation.advance_clock(last_request.received_at - time.time())
        assert find_signing_secrets(last_request, secrets.values()) == [secrets[last_request.receiver]]
        assert all(endpoint["last_delivery_at"] for endpoint in simulation.owner.list_all("/webhooks"))

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def prepare_retry_scenario(simulation):
    endpoint = simulation.create_endpoint("flaky", 503, 503, 200)
    simulation.run_until_idle()
    event_id = simulation.publish_event()

    def check(_):
        assert get_attempt_chains(simulation) == {("flaky", event_id): [503, 503, 200]}
        first_request_times = {
            request.attempt_id: request.received_at for request in reversed(simulation.external.requests)
        }
        delays = [later - earlier for earlier, later in pairwise(sorted(first_request_times.values()))]
        assert all(
            delay >= minimum_delay
            for delay, minimum_delay in zip(delays, simulation.settings.retry_schedule, strict=True)
        )
        latest_attempt = simulation.owner.get(
            f"/webhooks/{endpoint['id']}/deliveries/{max(first_request_times)}"
        ).expect_success()
        assert [attempt["attempt"] for attempt in latest_attempt["attempts"]] == [1, 2, 3]

    return empty_scenario, check


def test_sqs_retry_and_timer_retry_form_one_attempt_chain(make_simulation, inject_faults):
    simulation = make_simulation(retry_schedule=[60, 1500])
    inject_faults(simulation, *prepare_retry_scenario(simulation), functions=["dispatcher"])
    assert len(simulation.list_executions()) == 1


def test_final_failure_is_counted_once(make_simulation, inject_faults):
    simulation = make_simulation(retry_schedule=[60])
    endpoint = simulation.create_endpoint("down", 500)
    simulation.run_until_idle()
    event_id = simulation.publish_event()

    def check(_):
        assert get_attempt_chains(simulation) == {("down", event_id): [500, 500]}
        assert simulation.get_endpoint(endpoint)["consecutive_failures"] == 1
        assert simulation.list_operational_events() == ["event.failed"]

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def test_success_resets_the_failure_count(simulation, inject_faults):
    endpoint = simulation.create_endpoint("fixed", 400)
    simulation.publish_event()
    simulation.run_until_idle()
    simulation.external.statuses["fixed"] = [200]
    simulation.publish_event()

    def check(_):
        assert simulation.get_endpoint(endpoint)["consecutive_failures"] == 0

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def test_rate_limit_is_enforced_and_consumes_no_attempt(simulation, inject_faults):
    simulation.create_endpoint("limited", rate_limit=0.1)
    simulation.run_until_idle()
    start_time = time.time()
    event_ids = [simulation.publish_event(n) for n in range(2)]

    def check(_):
        assert get_attempt_chains(simulation) == {("limited", event_id): [200] for event_id in event_ids}
        assert all(request.received_at >= start_time + 10 * n for n, request in enumerate(simulation.external.requests))

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def test_task_of_a_slow_endpoint_survives_its_move_to_the_slow_queue(simulation, inject_faults):
    simulation.create_endpoint("slow")
    simulation.run_until_idle()
    simulation.external.latencies["slow"] = 4
    first_event_id = simulation.publish_event()

    def scenario():
        records = simulation.receive_batch("first")
        second_event_id = simulation.publish_event()
        simulation.process_batch("first", records)
        return second_event_id

    def check(second_event_id):
        assert get_attempt_chains(simulation) == {
            ("slow", event_id): [200] for event_id in (first_event_id, second_event_id)
        }

    inject_faults(simulation, scenario, check, functions=["dispatcher"])
    assert any("pombo-slow" in call for call in simulation.external.captured_output)


def test_redriven_dead_letter_is_delivered_once(simulation, inject_faults):
    disable_long_polling(simulation).create_endpoint("one")
    simulation.run_until_idle()
    event_id = simulation.publish_event()
    for _ in range(schema.MAX_RECEIVES + 1):
        simulation.receive_batch("first")
        simulation.advance_clock(VISIBILITY_SECONDS + 1)
    assert len(simulation.list_message_bodies("first", "dlq")) == 1

    def scenario():
        # An operator redrives again if the alarm persists: a message that a crashed invocation received stays invisible
        # until its visibility timeout expires.
        while simulation.list_message_bodies("first", "dlq"):
            retry_request(
                simulation, lambda: simulation.admin.post("/dead-letters/redrive", {"queue": "first"})
            ).expect_success()
            simulation.advance_and_run(60)

    def check(_):
        assert get_attempt_chains(simulation) == {("one", event_id): [200]}

    inject_faults(simulation, scenario, check, functions=["api"])


def test_replay_retried_with_one_idempotency_key_makes_one_attempt(simulation, inject_faults):
    endpoint = simulation.create_endpoint("one")
    event_id = simulation.publish_event()
    simulation.run_until_idle()
    path = f"/webhooks/{endpoint['id']}/deliveries/{simulation.list_attempts(endpoint)[0]['id']}/replay"

    def check(replay):
        assert get_attempt_chains(simulation) == {("one", event_id): [200, 200]}
        assert replay["id"] == simulation.external.requests[-1].attempt_id
        assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")] == ["replayed", "created"]

    def scenario():
        return retry_request(simulation, lambda: simulation.owner.post(path, key="key-1")).expect_success()

    inject_faults(simulation, scenario, check, functions=["api", "dispatcher"])
