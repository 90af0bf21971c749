"""Many processes write one row, or start the same work, concurrently."""

from collections import Counter

import pytest

from tests.reliability.fault_injection import assert_invariants, get_attempt_chains
from tests.reliability.faults import Fault, TransactionConflict

RECOVERY_RANGE = {"since": "2027-03-01"}


def publish_while_disabled(simulation, endpoint, count):
    path = f"/webhooks/{endpoint['id']}"
    simulation.owner.patch(path, {"enabled": False}).expect_success()
    event_ids = [simulation.publish_event(n) for n in range(count)]
    simulation.owner.patch(path, {"enabled": True}).expect_success()
    simulation.run_until_idle()
    return event_ids


def is_transaction(call):
    return call.operation == "TransactWriteItems"


def test_recovery_that_commits_after_a_concurrent_one_has_enqueued_its_tasks_sends_no_duplicate(simulation):
    endpoint = simulation.create_endpoint("one")
    event_ids = publish_while_disabled(simulation, endpoint, 3)
    path = f"/webhooks/{endpoint['id']}"

    def run_recovery_steps():
        """Runs only the recovery's steps. The tasks that they enqueue stay unsent, as if the dispatchers lagged."""
        for _ in range(3):
            simulation.run_streams()
            simulation.process_batch("chores", simulation.receive_batch("chores"))

    class ConcurrentRecovery(Fault):
        def before(self):
            simulation.owner.post(f"{path}/recover", RECOVERY_RANGE).expect_success()
            run_recovery_steps()
            assert simulation.list_message_bodies("bulk")

    simulation.inject_fault_once("api", ConcurrentRecovery, is_transaction)
    simulation.owner.post(f"{path}/recover", RECOVERY_RANGE).expect_success()
    run_recovery_steps()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): [200] for event_id in event_ids}
    recoveries = simulation.owner.list_all(f"{path}/recoveries")
    assert [(recovery["status"], recovery["delivered"]) for recovery in recoveries] == [
        ("completed", 0),
        ("completed", 3),
    ]


def test_concurrent_recoveries_do_not_exceed_the_limit(simulation):
    endpoint = simulation.create_endpoint("one")
    event_ids = publish_while_disabled(simulation, endpoint, 2)
    path = f"/webhooks/{endpoint['id']}"
    statuses = []
    pending_requests = list(range(13))

    class ConcurrentRequest(Fault):
        """Makes all requests read the endpoint's recoveries before any of them commits."""

        def before(self):
            if pending_requests:
                pending_requests.pop()
                statuses.append(simulation.owner.post(f"{path}/recover", RECOVERY_RANGE).status)

    simulation.intercept_calls(["api"], lambda _, call: ConcurrentRequest if is_transaction(call) else None)
    ConcurrentRequest(None).before()
    assert Counter(statuses) == {202: 10, 409: 3}
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): [200] for event_id in event_ids}


def lock_endpoint_row(simulation, endpoint, is_locked):
    """Fails every write to the endpoint's row with a transaction conflict while `is_locked()` is true."""

    class RowConflict(TransactionConflict):
        def prepare(self, operation, params):
            super().prepare(operation, params)
            self._writes_endpoint_row = f"'endpoint#{endpoint['id']}'" in repr(params)

        def before(self):
            return super().before() if self._writes_endpoint_row and is_locked() else None

    simulation.intercept_calls(
        ["dispatcher"], lambda _, call: RowConflict if TransactionConflict.applies_to(call) else None
    )


def test_fifty_dispatchers_that_conflict_on_the_endpoint_row_send_no_duplicate(simulation):
    endpoint = simulation.create_endpoint("rejecting")
    batches = []
    for n in range(50):
        batches.append((simulation.publish_event(n), 400 if n % 10 == 9 else 200, simulation.receive_batch("first")))
    lock_flag = [True]
    lock_endpoint_row(simulation, endpoint, lambda: lock_flag)
    for _, status, records in batches:
        simulation.external.statuses["rejecting"] = [status]
        simulation.process_batch("first", records)
    lock_flag.clear()
    simulation.run_until_idle()
    assert len(simulation.external.requests) == 50
    assert get_attempt_chains(simulation) == {("rejecting", event_id): [status] for event_id, status, _ in batches}
    assert simulation.list_operational_events() == ["event.failed"] * 5
    assert simulation.get_endpoint(endpoint)["consecutive_failures"] == 1
    assert_invariants(simulation)


@pytest.mark.parametrize("status", [400, 410])
def test_failure_that_predates_re_enabling_an_endpoint_is_not_counted(make_simulation, status):
    simulation = make_simulation(disable_after=1)
    endpoint = simulation.create_endpoint("fixed", status)
    path = f"/webhooks/{endpoint['id']}"
    simulation.publish_event()
    lock_endpoint_row(simulation, endpoint, lambda: True)
    assert simulation.process_batch("first", simulation.receive_batch("first"))
    simulation.intercept_calls(())
    simulation.publish_event()
    simulation.run_pending()
    assert not simulation.get_endpoint(endpoint)["enabled"]
    simulation.owner.patch(path, {"enabled": True}).expect_success()
    simulation.run_until_idle()
    current_endpoint = simulation.get_endpoint(endpoint)
    assert (current_endpoint["enabled"], current_endpoint["consecutive_failures"]) == (True, 0)
