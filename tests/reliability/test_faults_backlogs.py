"""Under any fault, each attempt of a delayed, taken-over or expedited task is made and counted once."""

from tests.reliability.fault_injection import empty_scenario, get_attempt_chains, retry_request
from tests.reliability.faults import FAULTS, Stall

FAULTS_WITH_STALL = [*FAULTS, Stall]
RECOVERY_RANGE = {"since": "2027-03-01"}


def get_recovery_results(simulation, endpoint):
    [recovery] = simulation.owner.list_all(f"/webhooks/{endpoint['id']}/recoveries")
    return recovery["status"], recovery["queued"], recovery["delivered"], recovery["failed"], recovery["retrying"]


def test_repeated_publish_takes_over_a_task_in_the_backlog(simulation, inject_faults):
    simulation.create_endpoint("limited", rate_limit=0.05)
    simulation.run_until_idle()
    earlier_event_id = simulation.publish_event()
    [repeated_event_id] = {simulation.publish_event(key="repeated") for _ in range(2)}
    simulation.run_pending()

    def check(_):
        assert get_attempt_chains(simulation) == {
            ("limited", earlier_event_id): [200],
            ("limited", repeated_event_id): [200],
        }

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"], faults=FAULTS_WITH_STALL)


def test_late_attempts_are_listed_and_counted_once(make_simulation, inject_faults):
    simulation = make_simulation(retry_schedule=[60])
    simulation.create_endpoint("healthy")
    simulation.create_endpoint("flaky", 503, 200)
    simulation.run_until_idle()
    event_id = simulation.publish_event()
    simulation.advance_clock(120)

    def check(_):
        assert get_attempt_chains(simulation) == {("healthy", event_id): [200], ("flaky", event_id): [503, 200]}
        assert (
            min(attempt["created_at"] for attempt in simulation.owner.list_all("/webhooks/deliveries"))
            > "2027-03-01T12:22"
        )
        totals = simulation.owner.get("/webhooks/stats").expect_success()["totals"]
        assert (totals["delivered"], totals["failed"]) == (2, 1)

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"], faults=FAULTS_WITH_STALL)


def test_recovery_expedites_a_retry_and_tracks_the_next_one(make_simulation, inject_faults):
    simulation = make_simulation(retry_schedule=[3600, 10])
    endpoint = simulation.create_endpoint("flaky", 503, 503, 200)
    event_id = simulation.publish_event()
    simulation.run_for(1000)
    simulation.owner.post(f"/webhooks/{endpoint['id']}/recover", RECOVERY_RANGE).expect_success()

    def check(_):
        assert get_attempt_chains(simulation) == {("flaky", event_id): [503, 503, 200]}
        assert [attempt["trigger"] for attempt in simulation.list_attempts(endpoint)] == [
            "publish",
            "recovery",
            "recovery",
        ]
        assert get_recovery_results(simulation, endpoint) == ("completed", 1, 1, 0, 0)

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher", "worker"], faults=FAULTS_WITH_STALL)


def test_stopped_recovery_counts_every_event_that_it_sent(simulation, inject_faults):
    endpoint = simulation.create_endpoint("limited", rate_limit=0.01)
    path = f"/webhooks/{endpoint['id']}"
    simulation.owner.patch(path, {"enabled": False}).expect_success()
    first_event_id, *_ = [simulation.publish_event(n) for n in range(3)]
    simulation.owner.patch(path, {"enabled": True}).expect_success()
    simulation.run_until_idle()
    recovery = simulation.owner.post(f"{path}/recover", RECOVERY_RANGE).expect_success()
    simulation.run_pending()

    def scenario():
        return retry_request(
            simulation, lambda: simulation.owner.post(f"{path}/recoveries/{recovery['id']}/stop")
        ).expect_success()

    def check(_):
        attempt_chains = get_attempt_chains(simulation)
        assert attempt_chains["limited", first_event_id] == [200]
        assert len(attempt_chains) < 3
        assert get_recovery_results(simulation, endpoint) == ("stopped", len(attempt_chains), len(attempt_chains), 0, 0)
        assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")].count(
            "recovery_stopped"
        ) == 1

    inject_faults(simulation, scenario, check, functions=["api"], faults=FAULTS_WITH_STALL)
