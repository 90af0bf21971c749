"""Under any fault, disabling, recovery and rollups each complete exactly once."""

from collections import Counter
from random import Random

from tests.reliability.fault_injection import empty_scenario, get_attempt_chains, retry_request
from tests.reliability.faults import DuplicateInvocation
from tests.support.statistics import assert_counts, list_rollup_rows, seed_attempts, use_small_rollups


def prepare_disabling_scenario(simulation):
    for name in ("ana", "bo"):
        simulation.create_member(name)
    endpoint = simulation.create_endpoint("down", 400)
    simulation.run_until_idle()
    event_ids = [simulation.publish_event(n) for n in range(2)]

    def check(_):
        current_endpoint = simulation.get_endpoint(endpoint)
        attempt_chains = get_attempt_chains(simulation)
        assert (
            current_endpoint["enabled"],
            current_endpoint["disabled_by"],
            current_endpoint["consecutive_failures"],
        ) == (False, "system", 2)
        assert attempt_chains == {("down", event_id): [400] for event_id in event_ids}
        assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")] == [
            "auto_disabled",
            "created",
        ]
        mail_counts = Counter(
            address for mail in simulation.list_sent_mail() for address in mail.destinations["ToAddresses"]
        )
        assert set(mail_counts) == {"ana@example.com", "bo@example.com"}
        assert set(simulation.list_operational_events()) == {"event.failed", "endpoint.disabled"}

        # SES and EventBridge have no idempotency key, so a fault in the worker can duplicate a call.
        if not simulation.injected_fault or simulation.injected_fault[0].function == "dispatcher":
            assert (mail_counts.total(), len(simulation.list_operational_events())) == (2, 3)
        elif simulation.injected_fault[1] is not DuplicateInvocation:
            assert min(mail_counts.values()) == 1, "one fault must duplicate the email of at most one member"

    return empty_scenario, check


def test_endpoint_is_disabled_once_and_every_member_is_notified(make_simulation, inject_faults):
    simulation = make_simulation(disable_after=2)
    inject_faults(simulation, *prepare_disabling_scenario(simulation), functions=["dispatcher", "worker"])


def test_recovery_sends_only_missed_events_and_each_once(simulation, inject_faults):
    endpoint = simulation.create_endpoint("one")
    path = f"/webhooks/{endpoint['id']}"
    received_event_id = simulation.publish_event()
    simulation.run_pending()
    pending_event_id = simulation.publish_event()
    simulation.owner.patch(path, {"enabled": False}).expect_success()
    missed_event_id = simulation.publish_event()
    simulation.run_until_idle()
    simulation.owner.patch(path, {"enabled": True}).expect_success()

    def scenario():
        return retry_request(
            simulation, lambda: simulation.owner.post(f"{path}/recover", {"since": "2027-03-01"}, key="key-1")
        ).expect_success()

    def check(started_recovery):
        [recovery] = simulation.owner.list_all(f"{path}/recoveries")
        assert (recovery["id"], recovery["status"]) == (started_recovery["id"], "completed")
        assert (recovery["scanned"], recovery["queued"], recovery["delivered"], recovery["failed"]) == (3, 2, 2, 0)
        expected = {received_event_id: [200], pending_event_id: ["endpoint_disabled", 200], missed_event_id: [200]}
        assert get_attempt_chains(simulation) == {("one", event_id): chain for event_id, chain in expected.items()}

    inject_faults(simulation, scenario, check, functions=["api", "worker"])


def test_each_attempt_is_counted_once_even_if_recorded_late(simulation, inject_faults, monkeypatch):
    use_small_rollups(monkeypatch)
    endpoint = simulation.create_endpoint("healthy")
    rng = Random(1)
    attempts = seed_attempts(simulation, endpoint, 12, 1, rng)
    simulation.run_until_idle()
    attempts += seed_attempts(simulation, endpoint, 1, 0.5, rng) + seed_attempts(simulation, endpoint, 6, 0.001, rng)

    def check(_):
        assert list_rollup_rows(simulation, 1)
        assert_counts(simulation.owner.get("/webhooks/stats").expect_success(), attempts)

    inject_faults(simulation, empty_scenario, check, functions=["tally", "worker"])
