"""Runs random operation sequences on the real handlers and on a reference model, which must agree after every step."""

import json
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.reliability.fault_injection import (
    PASSWORD,
    assert_invariants,
    assert_no_secret_leaked,
    find_signing_secrets,
    get_attempt_chains,
)
from tests.support.deployment import DELIVERY_QUEUES

# The model counts in ticks. With any jitter, the first retry delay (in SQS) ends within one tick, and the second (in
# the state machine) within two.
TICK_SECONDS = 1000
RETRY_SCHEDULE = [800, 1700]
RETRY_DELAY_TICKS = [1, 2]
DISABLE_AFTER, MAX_ENDPOINTS = 2, 2

workspaces = st.sampled_from(["acme", "globex"])
statuses = st.sampled_from([500, 200, 400, 410])
key_stores = st.sampled_from(["secrets-manager", "sealed"])
indexes = st.integers(0, 11)


class PendingAttempt(NamedTuple):
    event_id: str
    attempt_number: int
    due_tick: int


@dataclass
class EndpointModel:
    name: str
    workspace: str
    id: str
    status: int
    secrets: list
    """Every secret that the endpoint has had, with the current one last."""
    grace_end_tick: float = 0
    enabled: bool = True
    failure_count: int = 0
    uncertain_failure_count: int = 0
    """Failures simultaneous with the disabling, which the failure count may or may not include."""
    failed_event_ids: set = field(default_factory=set)
    """Events that have failed permanently. Each counts once, however often it is recovered."""
    pending_attempts: list = field(default_factory=list)
    attempt_chains: dict = field(default_factory=lambda: defaultdict(list))

    def get_valid_secrets(self, current_tick):
        return self.secrets[-2:] if current_tick < self.grace_end_tick else self.secrets[-1:]

    def run_due_attempts(self, current_tick, sent_event_ids):
        """Makes the attempts that are due. Returns True if they disabled the endpoint."""
        due_attempts = [attempt for attempt in self.pending_attempts if attempt.due_tick <= current_tick]
        self.pending_attempts = [attempt for attempt in self.pending_attempts if attempt.due_tick > current_tick]
        was_enabled = self.enabled
        assert Counter(sent_event_ids) <= Counter(attempt.event_id for attempt in due_attempts if was_enabled), (
            "a request was sent before it was due"
        )
        for attempt in sorted(due_attempts, key=lambda attempt: attempt.event_id not in sent_event_ids):
            if attempt.event_id in sent_event_ids:
                self._record_response(attempt, current_tick)
            else:
                # The model does not define which simultaneous attempts are sent before one disables the endpoint.
                assert not self.enabled, "an attempt that was due was not made"
                self.attempt_chains[attempt.event_id].append("endpoint_disabled")
        return was_enabled and not self.enabled

    def _record_response(self, attempt, current_tick):
        self.attempt_chains[attempt.event_id].append(self.status)
        if self.status == 200:
            self.failure_count = 0
        elif self.status == 500 and attempt.attempt_number <= len(RETRY_DELAY_TICKS):
            self.pending_attempts.append(
                PendingAttempt(
                    attempt.event_id,
                    attempt.attempt_number + 1,
                    current_tick + RETRY_DELAY_TICKS[attempt.attempt_number - 1],
                )
            )
        elif self.status == 410 or attempt.event_id not in self.failed_event_ids:
            self.failed_event_ids.add(attempt.event_id)
            self._count_failure()

    def _count_failure(self):
        if self.enabled:
            self.failure_count += 1
            self.enabled = self.status != 410 and self.failure_count < DISABLE_AFTER
        else:
            self.uncertain_failure_count += 1


class DeliveryStateMachine(RuleBasedStateMachine):
    def __init__(self, simulation, owners, processed_messages):
        super().__init__()
        self.simulation = simulation
        self.owners = owners
        self.processed_messages = processed_messages
        self.current_tick = 0
        self.created_endpoint_count = 0
        self.notification_count = 0
        self.checked_request_count = 0
        self.endpoints = []
        self.event_ids = defaultdict(list)
        self.event_ids_by_key = {}

    def select_endpoint(self, index):
        endpoint = self.endpoints[index % len(self.endpoints)]
        return endpoint, self.owners[endpoint.workspace], f"/webhooks/{endpoint.id}"

    @initialize(status=statuses, key_store=key_stores)
    def set_up(self, status, key_store):
        self.deploy(key_store)
        self.create_endpoint("acme", status)
        self.publish_event("acme", None)

    @rule(key_store=key_stores)
    def deploy(self, key_store):
        config = {"retry_schedule": RETRY_SCHEDULE, "disable_after": DISABLE_AFTER, "max_endpoints": MAX_ENDPOINTS}
        self.simulation.configure(key_store=key_store, **config)

    @rule(workspace=workspaces, status=statuses)
    def create_endpoint(self, workspace, status):
        self.created_endpoint_count += 1
        name = f"receiver{self.created_endpoint_count}"
        body = {"url": f"https://{name}.example/", "headers": {"X-Key": PASSWORD}}
        response = self.owners[workspace].post("/webhooks", body)
        if sum(endpoint.workspace == workspace for endpoint in self.endpoints) == MAX_ENDPOINTS:
            assert response.status == 409
        else:
            self.endpoints.append(
                EndpointModel(
                    name,
                    workspace,
                    response.expect_success()["id"],
                    status,
                    [response.expect_success()["signing_secret"]],
                )
            )

    @precondition(lambda self: self.endpoints)
    @rule(index=indexes, grace_hours=st.sampled_from([1, 0, 24]))
    def rotate_secret(self, index, grace_hours):
        endpoint, owner, path = self.select_endpoint(index)
        rotation = owner.post(f"{path}/rotate-secret", {"previous_secret_grace_hours": grace_hours}).expect_success()
        endpoint.secrets.append(rotation["signing_secret"])
        endpoint.grace_end_tick = self.current_tick + grace_hours * 3600 / TICK_SECONDS

    @precondition(lambda self: self.endpoints)
    @rule(index=indexes)
    def toggle_enabled(self, index):
        endpoint, owner, path = self.select_endpoint(index)
        endpoint.enabled = not endpoint.enabled
        if endpoint.enabled:
            endpoint.failure_count = endpoint.uncertain_failure_count = 0
        owner.patch(path, {"enabled": endpoint.enabled}).expect_success()

    @precondition(lambda self: len(self.endpoints) > 1)
    @rule(index=indexes)
    def delete_endpoint(self, index):
        endpoint, owner, path = self.select_endpoint(index)
        assert [
            other_owner.delete(path).status for other_owner in self.owners.values() if other_owner is not owner
        ] == [404]
        owner.delete(path).expect_success()
        self.endpoints.remove(endpoint)

    @precondition(lambda self: self.endpoints)
    @rule(index=indexes, status=statuses)
    def set_receiver_status(self, index, status):
        self.select_endpoint(index)[0].status = status

    @rule(workspace=workspaces, key=st.sampled_from([None, "a", "b"]))
    def publish_event(self, workspace, key):
        event_id = self.simulation.publish_event(workspace, workspace=workspace, key=key)
        if (workspace, key) in self.event_ids_by_key:
            assert event_id == self.event_ids_by_key[workspace, key]
            return
        assert all(event_id not in event_ids for event_ids in self.event_ids.values())
        self.event_ids_by_key |= {(workspace, key): event_id} if key else {}
        self.event_ids[workspace].append(event_id)
        for endpoint in self.endpoints:
            if endpoint.workspace == workspace and endpoint.enabled:
                endpoint.pending_attempts.append(PendingAttempt(event_id, 1, self.current_tick))

    @precondition(lambda self: self.processed_messages)
    @rule(index=indexes, copy_count=st.integers(1, 2))
    def redeliver_message(self, index, copy_count):
        for _ in range(copy_count):
            self.simulation.send_message(*reversed(self.processed_messages[-1 - index % len(self.processed_messages)]))

    @precondition(lambda self: self.endpoints)
    @rule(index=indexes)
    def start_recovery(self, index):
        endpoint, owner, path = self.select_endpoint(index)
        self.advance_ticks(0)
        response = owner.post(f"{path}/recover", {"since": "2027-03-01"})
        assert response.status == (202 if endpoint.enabled else 409)
        pending_event_ids = {attempt.event_id for attempt in endpoint.pending_attempts}
        if endpoint.enabled:
            endpoint.pending_attempts = [
                attempt._replace(due_tick=self.current_tick) for attempt in endpoint.pending_attempts
            ]
        for event_id in self.event_ids[endpoint.workspace] if endpoint.enabled else []:
            if event_id not in pending_event_ids and 200 not in endpoint.attempt_chains.get(event_id, ()):
                endpoint.pending_attempts.append(PendingAttempt(event_id, 1, self.current_tick))
        self.advance_ticks(0)
        self.simulation.advance_and_run(2)

    @rule(ticks=st.sampled_from([1, 0, 2, 4]))
    def advance_ticks(self, ticks):
        simulation = self.simulation
        simulation.external.statuses = {endpoint.name: [endpoint.status] for endpoint in self.endpoints}
        self.current_tick += ticks
        simulation.advance_and_run(ticks * TICK_SECONDS)
        requests = simulation.external.requests[self.checked_request_count :]
        self.checked_request_count = len(simulation.external.requests)
        assert {request.receiver for request in requests} <= set(simulation.external.statuses)
        for endpoint in self.endpoints:
            endpoint_requests = [request for request in requests if request.receiver == endpoint.name]
            self.notification_count += endpoint.run_due_attempts(
                self.current_tick, [request.event_id for request in endpoint_requests]
            )
            for request in endpoint_requests:
                assert json.loads(request.body)["data"] == endpoint.workspace
                assert find_signing_secrets(request, endpoint.secrets) == endpoint.get_valid_secrets(self.current_tick)
        self.assert_logs_match()

    def assert_logs_match(self):
        for workspace, owner in self.owners.items():
            workspace_endpoints = [endpoint for endpoint in self.endpoints if endpoint.workspace == workspace]
            assert get_attempt_chains(self.simulation, owner) == {
                (endpoint.name, event_id): chain
                for endpoint in workspace_endpoints
                for event_id, chain in endpoint.attempt_chains.items()
            }
        assert len(self.simulation.list_sent_mail()) == self.notification_count

    @invariant()
    def assert_endpoints_match(self):
        listed_endpoints = {
            listed_endpoint["id"]: listed_endpoint
            for owner in self.owners.values()
            for listed_endpoint in owner.list_all("/webhooks")
        }
        assert {
            endpoint_id: listed_endpoint["enabled"] for endpoint_id, listed_endpoint in listed_endpoints.items()
        } == {model.id: model.enabled for model in self.endpoints}
        for endpoint in self.endpoints:
            assert (
                0
                <= listed_endpoints[endpoint.id]["consecutive_failures"] - endpoint.failure_count
                <= endpoint.uncertain_failure_count
            )

    def run_to_completion(self):
        """Publishes one more event to each remaining workspace an hour later, and runs all pending work."""
        self.advance_ticks(4)
        for index, endpoint in enumerate(self.endpoints):
            if not endpoint.enabled:
                self.toggle_enabled(index)
        for workspace in self.owners:
            self.publish_event(workspace, None)
        while any(endpoint.pending_attempts for endpoint in self.endpoints):
            self.advance_ticks(2)
        self.simulation.run_until_idle()
        assert len(self.simulation.external.requests) == self.checked_request_count
        self.assert_logs_match()
        assert_invariants(self.simulation)
        assert_no_secret_leaked(self.simulation)

    def teardown(self):
        # Hypothesis also calls this after a failed step, whose error must be the one reported.
        if sys.exception() is None:
            self.run_to_completion()


def test_handlers_agree_with_the_model(simulation, monkeypatch):
    owners = {"acme": simulation.owner, "globex": simulation.create_workspace("globex")}
    for workspace in owners:
        simulation.create_member("ana", workspace=workspace)
    simulation.paused_functions = {"tally"}
    processed_messages = []
    process_batch = simulation.process_batch
    restore_snapshot = simulation.take_snapshot()

    def process_and_record(queue, records):
        processed_messages.extend((queue, record["body"]) for record in records if queue in DELIVERY_QUEUES)
        return process_batch(queue, records)

    def create_state_machine():
        restore_snapshot()
        processed_messages.clear()
        return DeliveryStateMachine(simulation, owners, processed_messages)

    monkeypatch.setattr(simulation, "process_batch", process_and_record)
    base_settings = settings(max_examples=30, stateful_step_count=30, derandomize=True, deadline=None)
    run_state_machine_as_test(
        create_state_machine, settings=settings(base_settings, suppress_health_check=list(HealthCheck))
    )
