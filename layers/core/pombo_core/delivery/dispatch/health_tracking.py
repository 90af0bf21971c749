"""Updates endpoints' health from their attempts, and disables endpoints that keep failing.

This runs after the attempts are recorded, so a failed write to an endpoint's row never causes a second request.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

from msgspec.structs import replace

from pombo_core.aws.calls import iterate_with_backoff, map_in_parallel
from pombo_core.aws.jobs import NotifyDisabled, build_outbox_write
from pombo_core.delivery.dispatch.batch import DispatchBatch, isolate_errors
from pombo_core.health.health_store import MAX_FAILURES_PER_WRITE, HealthStore
from pombo_core.health.transitions import (
    compute_health_update,
    find_disable_reason,
    get_disable_threshold,
    has_expired_while_paused,
    list_counted_failures,
)
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.model.access import SYSTEM_ACTOR
from pombo_core.model.attempt import Attempt
from pombo_core.model.audit import AuditDetail
from pombo_core.model.endpoint import DisabledState, Endpoint, Health
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings
lazy from pombo_core.aws.audit_store import build_audit_writes
lazy from pombo_core.health.operational_events import build_operational_event_writes


@dataclass(frozen=True)
class HealthTracker:
    settings: Settings
    health_store: HealthStore
    attempt_store: AttemptStore
    clock: Clock

    def mark_slow(self, endpoints: list[Endpoint]) -> None:
        """Lets other dispatchers route these endpoints' tasks to the slow queue before a timeout is recorded."""
        with isolate_errors("mark endpoints slow", [], set()):
            map_in_parallel(
                self.health_store.mark_slow,
                {endpoint.id: endpoint for endpoint in endpoints if not endpoint.health.is_slow}.values(),
            )

    def update_health(
        self, batch: DispatchBatch, new_records: list[Attempt], existing_records: list[Attempt]
    ) -> set[str]:
        """Updates the health of each attempt's endpoint. Returns the ids of the tasks that hit an internal error."""
        unfinished_ids = set[str]()
        attempts_by_endpoint = defaultdict[str, list[Attempt]](list)
        for attempt in new_records + existing_records:
            if not has_expired_while_paused(self.settings, batch.endpoints[attempt.task.endpoint_id], attempt):
                attempts_by_endpoint[attempt.task.endpoint_id].append(attempt)
        # Consecutive deliveries do not each update the endpoint's row, so a redelivered failure can appear newer than
        # the last delivery when it is not. The attempt log has the exact time.
        for endpoint_id in {attempt.task.endpoint_id for attempt in existing_records if attempt.status == "failed"}:
            if (endpoint := batch.endpoints[endpoint_id]).health.last_status == "delivered":
                endpoint_attempts = attempts_by_endpoint.pop(endpoint_id, [])
                with isolate_errors(
                    "read an endpoint's last delivery", [attempt.task for attempt in endpoint_attempts], unfinished_ids
                ):
                    last_delivery = self.attempt_store.find_last_delivered(endpoint.workspace_uid, endpoint_id)
                    attempts_by_endpoint[endpoint_id] = (
                        [*endpoint_attempts, last_delivery] if last_delivery else endpoint_attempts
                    )
        changes = [
            (
                batch.endpoints[endpoint_id],
                compute_health_update(self.settings, batch.endpoints[endpoint_id].health, attempts),
                attempts,
            )
            for endpoint_id, attempts in attempts_by_endpoint.items()
        ]
        existing_ids = {attempt.id for attempt in existing_records}

        def write_change(change: tuple[Endpoint, Health | None, list[Attempt]]) -> set[str]:
            endpoint, health, attempts = change
            failed_ids = set[str]()
            with isolate_errors("update an endpoint's health", [attempt.task for attempt in attempts], failed_ids):
                if health:
                    self.health_store.save(endpoint, health)
                for failures in batched(list_counted_failures(attempts), MAX_FAILURES_PER_WRITE):
                    self._count_failures(endpoint, failures, existing_ids)
            return failed_ids

        required_changes = [
            (endpoint, health, attempts)
            for endpoint, health, attempts in changes
            if health or any(attempt.failed_permanently for attempt in attempts)
        ]
        return unfinished_ids.union(*map_in_parallel(write_change, required_changes))

    def _count_failures(self, stale_endpoint: Endpoint, failures: Sequence[Attempt], existing_ids: set[str]) -> None:
        """Adds each of `failures` to the endpoint's failure count once, and disables the endpoint at the threshold."""
        for _ in iterate_with_backoff():
            # Reread the failure count, since it decides on disabling and other dispatchers change it too.
            endpoint, counted_failures = self.health_store.get(stale_endpoint)
            if endpoint is None or endpoint.disabled:
                return
            new_failures = [
                attempt
                for attempt in failures
                if attempt.matches_current_address(endpoint)
                and not counted_failures.contains(attempt, is_existing_record=attempt.id in existing_ids)
            ]
            if not new_failures:
                return
            if reason := find_disable_reason(self.settings, endpoint.health, new_failures):
                if self._disable_endpoint(endpoint, new_failures, reason):
                    return
            elif self.health_store.add_failures(
                endpoint,
                new_failures,
                failure_limit=get_disable_threshold(self.settings, endpoint.health, new_failures),
            ):
                self.health_store.prune_markers(endpoint, counted_failures)
                return

    def _disable_endpoint(self, endpoint: Endpoint, failures: list[Attempt], reason: str) -> bool:
        now = self.clock()
        notification = NotifyDisabled(
            endpoint.workspace_uid,
            endpoint.workspace_id,
            endpoint.id,
            endpoint.masked_address,
            endpoint.description,
            reason,
            now,
        )
        return self.health_store.disable_endpoint(
            replace(endpoint, disabled=DisabledState("system", now, reason)),
            failures,
            *build_audit_writes(endpoint, "auto_disabled", SYSTEM_ACTOR, AuditDetail(reason=reason), now),
            build_outbox_write(notification),
            *build_operational_event_writes(self.settings, endpoint, "endpoint.disabled", reason=reason),
        )
