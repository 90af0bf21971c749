"""Checks failing endpoints on the worker's schedule: sends warnings, and removes stale index entries."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched

from pombo_core.aws.audit_store import build_audit_writes
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.jobs import NotifyFailing, build_outbox_write
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.endpoints.health_index_store import HealthIndexEntry, HealthIndexStore
from pombo_core.health.health_store import HealthStore
from pombo_core.health.transitions import compute_health_update
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.model.access import SYSTEM_ACTOR
from pombo_core.model.audit import AuditDetail
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings
from pombo_core.telemetry import log_internal_error

RUN_TIME_BUDGET = timedelta(seconds=20)
"""Entries that are not checked within this time wait for the next run."""
CHECK_INTERVAL = timedelta(hours=1)


@dataclass(frozen=True)
class HealthChecker:
    settings: Settings
    endpoint_store: EndpointStore
    health_store: HealthStore
    health_index_store: HealthIndexStore
    attempt_store: AttemptStore
    clock: Clock

    def run(self) -> None:
        deadline = self.clock() + RUN_TIME_BUDGET
        for entries in batched(self.health_index_store.list_due(self.clock()), 100):
            if self.clock() < deadline:
                map_in_parallel(self._check_entry, entries)

    def _check_entry(self, entry: HealthIndexEntry) -> None:
        try:
            endpoint = self.endpoint_store.find(entry.workspace_uid, entry.endpoint_id)
            if endpoint is None:
                self.health_index_store.remove_failing(entry)
            elif endpoint.is_failing:
                self.health_index_store.schedule_check(endpoint, self._warn_if_due(endpoint))
            else:
                self.health_store.remove_from_failing_index(endpoint)
        except Exception as error:
            log_internal_error(
                "could not check a failing endpoint; the next run will", error, endpoint_id=entry.endpoint_id
            )

    def _warn_if_due(self, endpoint: Endpoint) -> datetime:
        """Queues a warning if `endpoint` has been failing for `warn_after_hours`, and returns the next check's time.

        That time is at most `warn_after_hours` away, so that a failure period that starts later is not checked late.
        """
        now, failing_since = self.clock(), endpoint.health.failing_since
        warning_threshold = timedelta(hours=self.settings.warn_after_hours)
        next_check_at = now + min(CHECK_INTERVAL, warning_threshold or CHECK_INTERVAL)
        if failing_since is None or not warning_threshold or endpoint.health.warning_sent:
            return next_check_at
        if now < failing_since + warning_threshold:
            return min(next_check_at, failing_since + warning_threshold)
        # A dispatcher that read the endpoint before it started failing recorded its delivery only in the log.
        last_delivery = self.attempt_store.find_last_delivered(endpoint.workspace_uid, endpoint.id)
        if last_delivery and (health := compute_health_update(self.settings, endpoint.health, [last_delivery])):
            self.health_store.save(endpoint, health)
        else:
            self.health_store.mark_warned(
                endpoint,
                build_outbox_write(NotifyFailing(endpoint.workspace_uid, endpoint.id, failing_since, now)),
                *build_audit_writes(endpoint, "warned", SYSTEM_ACTOR, AuditDetail(since=failing_since), now),
            )
        # Check again on the next run, because the conditional write may have failed.
        return now
