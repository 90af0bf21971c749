"""A concurrent operation runs between any two AWS calls of a request or a dispatch."""

from itertools import count, takewhile

import pytest

from tests.reliability.fault_injection import PASSWORD, empty_scenario, find_signing_secrets, send_test_event
from tests.reliability.faults import CrashAfterCall, Fault


def build_race_faults(action):
    """Returns the faults that run `action` before each AWS call in turn."""

    class ConcurrentAction(Fault):
        def before(self):
            action()

    return [ConcurrentAction]


@pytest.mark.parametrize("first_change", ["edit", "rotation"])
def test_auth_edit_racing_a_rotation_applies_both_and_never_restores_the_leaked_secret(
    simulation_per_key_store, inject_faults, first_change
):
    simulation = simulation_per_key_store
    endpoint = simulation.create_endpoint("one")
    simulation.run_until_idle()
    path = f"/webhooks/{endpoint['id']}"
    new_secret = "whsec_" + "B" * 43 + "="
    changes = {
        "edit": lambda: simulation.owner.patch(path, {"auth": {"type": "bearer", "token": PASSWORD}}).expect_success(),
        "rotation": lambda: simulation.owner.post(
            f"{path}/rotate-secret", {"signing_secret": new_secret, "previous_secret_grace_hours": 0}
        ).expect_success(),
    }
    scenario = changes.pop(first_change)
    [second_change] = changes.values()

    def check(_):
        if not simulation.injected_fault:
            second_change()
        request = send_test_event(simulation, endpoint)
        assert find_signing_secrets(request, [endpoint["signing_secret"], new_secret]) == [new_secret]
        assert request.headers["authorization"] == f"Bearer {PASSWORD}"

    inject_faults(simulation, scenario, check, functions=["api"], faults=build_race_faults(second_change))


@pytest.mark.parametrize("change", ["create", "rotate", "publish"])
def test_change_racing_the_erasure_of_its_workspace_leaves_no_data(simulation_per_key_store, inject_faults, change):
    simulation = simulation_per_key_store
    endpoint = simulation.create_endpoint("one")
    simulation.run_until_idle()
    workspace_uid = next(row["uid"]["S"] for row in simulation.scan_rows("registry") if "uid" in row)
    event = {"workspace": "acme", "type": "email.sent", "data": {}}
    scenario = {
        "create": lambda: simulation.owner.post("/webhooks", {"url": "https://two.example/"}, key="key-1"),
        "rotate": lambda: simulation.owner.post(f"/webhooks/{endpoint['id']}/rotate-secret", key="key-1"),
        "publish": lambda: simulation.admin.post("/events", event, key="key-1"),
    }[change]

    def delete_workspace():
        simulation.admin.delete("/workspaces/acme").expect_success()
        simulation.run_pending()

    def check(response):
        assert response.status < 300 or response.status in (401, 404), response.text
        if simulation.injected_fault:
            assert (
                simulation.list_keyrings(),
                [row for row in simulation.scan_rows() if workspace_uid in str(row)],
            ) == ([], [])

    inject_faults(simulation, scenario, check, functions=["api"], faults=build_race_faults(delete_workspace))


@pytest.mark.parametrize("status", [200, 503, 410])
def test_dispatch_racing_the_deletion_of_its_endpoint_recreates_no_row(make_simulation, inject_faults, status):
    simulation = make_simulation(retry_schedule=[60])
    endpoint = simulation.create_endpoint("one", status, 200, rate_limit=100)
    simulation.run_until_idle()
    simulation.publish_event()

    def check(_):
        if simulation.injected_fault:
            remaining_rows = [row for row in simulation.scan_rows("registry", "attempts") if endpoint["id"] in str(row)]
            assert all(row["pk"]["S"].endswith("#activity") for row in remaining_rows)

    delete_faults = build_race_faults(
        lambda: (simulation.owner.delete(f"/webhooks/{endpoint['id']}").expect_success(), simulation.run_pending())
    )
    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"], faults=delete_faults)


@pytest.mark.parametrize("duplicate_status", [200, 503, 400])
@pytest.mark.parametrize("original_status", [200, 503, 400])
def test_scheduled_retry_is_made_when_two_dispatchers_get_different_responses_and_one_crashes(
    simulation, original_status, duplicate_status
):
    """Both received the same SQS message, so the surviving dispatcher's acknowledgement deletes it for both."""
    endpoint = simulation.create_endpoint("inconsistent", original_status, 200)
    simulation.run_until_idle()
    simulation.publish_event()
    simulation.paused_functions = {"tally"}
    restore_snapshot = simulation.take_snapshot()

    def run_race(calls_before_crash):
        """Starts a second dispatcher before the first one writes, and crashes it after `calls_before_crash` calls.

        Returns False if it completes in fewer calls.
        """
        duplicate_calls = []

        class CrashingDuplicate(Fault):
            def before(self):
                simulation.external.statuses["inconsistent"] = [duplicate_status, 200]
                simulation.intercept_calls(
                    ["dispatcher"], lambda index, _: CrashAfterCall if index + 1 == calls_before_crash else None
                )
                self.invocation.run_duplicate()
                duplicate_calls.extend(simulation.calls)
                simulation.intercept_calls(())

        restore_snapshot()
        simulation.intercept_calls(["dispatcher"], lambda _, call: None if call.is_read else CrashingDuplicate)
        simulation.run_until_idle()
        last_attempt = simulation.list_attempts(endpoint)[-1]
        assert last_attempt["next_attempt_at"] is None, (
            f"The retry is lost if the second dispatcher crashes after {duplicate_calls[-1]}."
        )
        assert (
            len({request.attempt_id for request in simulation.list_requests("inconsistent")}) == last_attempt["attempt"]
        )
        return len(duplicate_calls) == calls_before_crash

    assert len(list(takewhile(run_race, count(1)))) > 2
