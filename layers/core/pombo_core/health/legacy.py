"""Handles health data from version 0.1.0, which had no health indexes and no separate attempt records."""

from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.endpoints import health_index_store
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.health.health_store import build_set_write, to_microseconds
from pombo_core.model.attempt import Attempt
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import Clock
from pombo_core.workspaces.backfill_store import REQUIRED_SCAN_COUNT, BackfillProgress, BackfillStore
from pombo_core.workspaces.workspace_store import WorkspaceStore

BACKFILL_TIME_BUDGET = timedelta(seconds=20)
"""After this long, the scan stops until the next scheduled run."""
SECOND_SCAN_DELAY = timedelta(hours=1)
"""During a deployment, version 0.1.0 can still disable an endpoint that the first scan has passed."""


def was_counted_when_recorded(failure: Attempt) -> bool:
    """True for a failure from version 0.1.0, which has no attempt record and is already in the failure count."""
    return not failure.has_record_row


@dataclass(frozen=True)
class HealthBackfill:
    """Adds the endpoints of version 0.1.0 to the health indexes, by scanning the registry twice.

    A new deployment never scans: `WorkspaceStore` marks the backfill complete before it creates the first workspace.
    """

    backfill_store: BackfillStore
    workspace_store: WorkspaceStore
    endpoint_store: EndpointStore
    database: Database
    clock: Clock

    def run(self) -> None:
        # Check this before reading the progress, or a first workspace created between the two reads would start a scan.
        if self.workspace_store.is_empty():
            return
        progress, deadline = self.backfill_store.get_progress(), self.clock() + BACKFILL_TIME_BUDGET
        while progress.completed_scans < REQUIRED_SCAN_COUNT and progress.not_before <= self.clock() < deadline:
            endpoints, last_key = self.endpoint_store.scan(progress.after)
            disabled_endpoints = [endpoint for endpoint in endpoints if endpoint.disabled]
            map_in_parallel(self._index_disabled, disabled_endpoints)
            if progress.completed_scans == 0:
                map_in_parallel(self._index_failing, filter(_needs_failing_backfill, endpoints))
            completed_progress = BackfillProgress(progress.completed_scans + 1, self.clock() + SECOND_SCAN_DELAY)
            progress = replace(progress, after=last_key) if last_key else completed_progress
            self.backfill_store.save_progress(progress)

    def _index_disabled(self, endpoint: Endpoint) -> None:
        # The version check is a no-op update, because the worker's role lacks dynamodb:ConditionCheckItem.
        version_check = build_set_write(endpoint, {"version": endpoint.version}).with_condition("version = :version")
        self.database.commit(version_check, health_index_store.build_add_write("disabled", endpoint))

    def _index_failing(self, endpoint: Endpoint) -> None:
        """Sets `failing_since` to the time of the last failure, because version 0.1.0 did not record the first."""
        assert endpoint.health.last_attempt_at
        values = {"failing_since": to_microseconds(endpoint.health.last_attempt_at), "on_failing_list": True}
        write = build_set_write(endpoint, values).with_condition(
            "last_status = :failed AND attribute_not_exists(failing_since)", failed="failed"
        )
        self.database.commit(write, health_index_store.build_add_write("failing", endpoint))


def _needs_failing_backfill(endpoint: Endpoint) -> bool:
    health = endpoint.health
    return health.last_status == "failed" and health.failing_since is None and not endpoint.disabled
