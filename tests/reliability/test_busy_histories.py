"""Random operation sequences in which the queues are never empty, so the time of each request is unpredictable."""

import random
from collections import Counter, defaultdict

import pytest

from pombo_core.aws import schema
from tests.reliability.fault_injection import assert_invariants, get_attempt_chains, retry_request
from tests.reliability.faults import FAULTS, CrashAfterCall, Stall


class Customer:
    """A workspace with one rate-limited endpoint, on a host that all workspaces share."""

    def __init__(self, simulation, workspace, rng):
        self.simulation = simulation
        self.workspace = workspace
        self.rng = rng
        self.owner = simulation.create_workspace(workspace)
        self.event_ids = {}
        endpoint = self.owner.post("/webhooks", {"url": "https://shared.example/", "rate_limit": 0.3}).expect_success()
        self.path = f"/webhooks/{endpoint['id']}"

    def publish_events(self):
        for _ in range(self.rng.randint(1, 4)):
            self._publish_event(f"key {len(self.event_ids)}")

    def repeat_publish(self):
        self._publish_event(self.rng.choice([*self.event_ids][-4:] or ["first"]))

    def start_recovery(self):
        assert retry_request(self.simulation, lambda: self.owner.post(f"{self.path}/recover")).status in (202, 409)

    def stop_recovery(self):
        for recovery in self.list_recoveries()[:1]:
            self.owner.post(f"{self.path}/recoveries/{recovery['id']}/stop").expect_success()

    def list_recoveries(self):
        return self.owner.list_all(f"{self.path}/recoveries")

    def _publish_event(self, key):
        event_id = self.simulation.publish_event(self.workspace, workspace=self.workspace, key=key)
        assert self.event_ids.setdefault(key, event_id) == event_id


@pytest.mark.parametrize("seed", range(4))
def test_each_attempt_is_made_once_and_recovery_counts_are_consistent(make_simulation, monkeypatch, seed):
    monkeypatch.setitem(schema.QUEUES, "retry", schema.Queue("dispatcher", batch_size=1))
    simulation = make_simulation(retry_schedule=[20, 1200])
    rng = random.Random(seed)
    simulation.paused_functions = {"tally"}
    simulation.external.statuses["shared"] = [503, 503, 200]
    customers = [Customer(simulation, name, rng) for name in ("globex", "initech")]
    pending_crashes = [CrashAfterCall] * 3

    def select_fault(_, call):
        """Never crashes a process between a request and its attempt record, so no duplicate is permitted."""
        if call.operation == "SendMessageBatch" and pending_crashes and rng.random() < 0.1:
            return pending_crashes.pop()
        return Stall if not simulation.is_stalling and not call.is_read and rng.random() < 0.1 else None

    simulation.intercept_calls(["dispatcher", "worker"], select_fault)
    for _ in range(24):
        customer = rng.choice(customers)
        rng.choices(
            [customer.publish_events, customer.repeat_publish, customer.start_recovery, customer.stop_recovery],
            [3, 3, 2, 1],
        )[0]()
        simulation.run_for(rng.choice([0, 1, 5, 20]))
    simulation.run_for(600)
    simulation.intercept_calls(())
    simulation.run_until_idle()

    assert_invariants(simulation)
    assert set(Counter(request.event_id for request in simulation.external.requests).values()) == {3}
    for customer in customers:
        assert get_attempt_chains(simulation, customer.owner) == {
            ("shared", event_id): [503, 503, 200] for event_id in customer.event_ids.values()
        }
        for recovery in customer.list_recoveries():
            assert recovery["status"] != "running"
            assert (recovery["delivered"], recovery["failed"], recovery["retrying"]) == (recovery["queued"], 0, 0)


ORDERING_KEYS = ["a", "b", None]
STATUSES_BY_RECEIVER = {"healthy": [200], "flaky": [503, 200], "down": [503, 503]}
"""The response statuses for the attempts of one event, by receiver."""


class OrderingModel:
    """Models ordered endpoints: the events of each ordering key, in the order in which they were accepted."""

    def __init__(self, simulation, rng):
        self.simulation = simulation
        self.rng = rng
        self.event_ids = defaultdict(list)
        self.published_bodies = []

    def publish_event(self, ordering_key):
        body = {"workspace": "acme", "type": "email.sent", "data": {}, "ordering_key": ordering_key}
        self.published_bodies.append(body)
        self.event_ids[ordering_key].append(self._post_event(len(self.published_bodies) - 1))

    def repeat_publish(self):
        index = self.rng.randrange(len(self.published_bodies))
        assert self._post_event(index) in self.event_ids[self.published_bodies[index]["ordering_key"]]

    def _post_event(self, index):
        response = retry_request(
            self.simulation,
            lambda: self.simulation.admin.post("/events", self.published_bodies[index], key=f"key {index}"),
        )
        return response.expect_success()["id"]

    def assert_order(self, receiver):
        """Asserts the delivery order. An attempt that a fault duplicated counts at its first arrival."""
        received_event_ids = list(
            {request.attempt_id: request.event_id for request in self.simulation.list_requests(receiver)}.values()
        )
        for ordering_key, event_ids in self.event_ids.items():
            expected = [event_id for event_id in event_ids for _ in STATUSES_BY_RECEIVER[receiver]]
            assert [event_id for event_id in received_event_ids if event_id in event_ids] == expected, (
                f"wrong order for ordering key {ordering_key!r} at receiver {receiver!r}"
            )


@pytest.mark.parametrize("seed", range(3))
def test_order_within_each_ordering_key_is_preserved_under_random_faults(make_simulation, seed):
    simulation = make_simulation(retry_schedule=[20], disable_after=100)
    rng = random.Random(seed)
    for name, statuses in STATUSES_BY_RECEIVER.items():
        simulation.create_endpoint(name, *statuses, ordered=True, rate_limit=rng.choice([None, 1]))
    simulation.paused_functions = {"tally"}
    model = OrderingModel(simulation, rng)
    pending_faults = [*FAULTS, Stall] * 2

    def select_fault(_, call):
        fault = rng.choice(pending_faults) if pending_faults and rng.random() < 0.1 else None
        if fault and fault.applies_to(call) and not simulation.is_stalling:
            pending_faults.remove(fault)
            return fault
        return None

    simulation.intercept_calls(["api", "dispatcher", "worker"], select_fault)
    # At least 8 rounds, and more while faults remain unused, because each fault applies to only some calls.
    for round_index in range(40):
        if round_index >= 8 and not pending_faults:
            break
        model.publish_event(rng.choice(ORDERING_KEYS))
        if rng.random() < 0.3:
            model.repeat_publish()
        simulation.run_for(rng.choice([0, 0, 1, 25]))
    simulation.run_until_idle()
    simulation.intercept_calls(())
    # A late duplicate can leave an entry in its ordering group, which must not block the next event.
    for ordering_key in ORDERING_KEYS:
        model.publish_event(ordering_key)
    simulation.run_until_idle()

    assert not pending_faults, "a planned fault was never injected"
    for name in STATUSES_BY_RECEIVER:
        model.assert_order(name)
    event_ids = [event_id for group in model.event_ids.values() for event_id in group]
    assert get_attempt_chains(simulation) == {
        (name, event_id): statuses for name, statuses in STATUSES_BY_RECEIVER.items() for event_id in event_ids
    }
    assert not any(simulation.list_message_bodies(name, "dlq") for name in schema.QUEUES if name != "ingest")
    assert not [row for row in simulation.scan_rows("events") if "lines" in row["pk"]["S"]]
