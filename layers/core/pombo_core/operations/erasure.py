"""Erases all data of a deleted endpoint or workspace, in as many jobs as needed."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import islice

from msgspec.structs import replace

from pombo_core.aws.audit_store import build_audit_range
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.idempotency_store import build_idempotency_ranges
from pombo_core.aws.jobs import IN_FLIGHT_TIMEOUT_SECONDS, EraseEndpoint, EraseWorkspace, JobQueue
from pombo_core.aws.rows import KeyRange, RowKey, Window
from pombo_core.delivery.backlog_store import build_backlog_range, build_drain_key
from pombo_core.delivery.inbox_store import build_inbox_ranges
from pombo_core.delivery.ordering_store import build_ordering_ranges
from pombo_core.delivery.rate_limit_store import build_rate_limit_range
from pombo_core.endpoints.commits import EndpointCommitter
from pombo_core.endpoints.endpoint_store import build_endpoint_key
from pombo_core.endpoints.keyring_store import KeyringStore
from pombo_core.events.event_store import build_event_ranges
from pombo_core.history.attempt_store import build_attempt_ranges
from pombo_core.history.body_store import build_body_range
from pombo_core.history.rollup_store import build_rollup_range
from pombo_core.model.ids import Clock
from pombo_core.recovery.recovery_store import build_recovery_range
from pombo_core.workspaces.key_store import KeyStore
from pombo_core.workspaces.workspace_store import WorkspaceRecord, WorkspaceStore, build_home_key, build_workspace_range

JOB_TIME_BUDGET = timedelta(seconds=45)
"""After this long, a job queues itself again for the remaining rows, well before the function times out."""
_KEY_BATCH_SIZE = 200


class ErasureService:
    def __init__(
        self,
        database: Database,
        workspace_store: WorkspaceStore,
        keyring_store: KeyringStore,
        key_store: KeyStore,
        endpoint_committer: EndpointCommitter,
        job_queue: JobQueue,
        clock: Clock,
    ) -> None:
        self._database = database
        self._keyring_store = keyring_store
        self._key_store = key_store
        self._endpoint_committer = endpoint_committer
        self._job_queue = job_queue
        self._clock = clock
        self._workspace_store = workspace_store

    def delete_workspace(self, workspace: WorkspaceRecord) -> None:
        """Invalidates the workspace's credentials and deletes its endpoints. A queued job erases its other rows."""
        self._workspace_store.unlink(workspace)
        self._endpoint_committer.delete_all(workspace.uid)

    def erase_endpoint(self, job: EraseEndpoint) -> None:
        workspace_uid, endpoint_id = job.workspace_uid, job.endpoint_id
        if self._was_restored(build_endpoint_key(workspace_uid, endpoint_id)):
            return
        self._keyring_store.delete(job.keyring)
        self._database.delete(build_drain_key(workspace_uid, endpoint_id))
        self._erase_ranges(
            job,
            [
                *build_attempt_ranges(workspace_uid, endpoint_id),
                build_body_range(workspace_uid, endpoint_id),
                build_rollup_range(workspace_uid, endpoint_id),
                build_recovery_range(workspace_uid, endpoint_id),
                build_rate_limit_range(workspace_uid, endpoint_id),
                build_backlog_range(workspace_uid, endpoint_id),
                *build_ordering_ranges(workspace_uid, endpoint_id),
                *build_inbox_ranges(workspace_uid, endpoint_id),
            ],
        )

    def erase_workspace(self, job: EraseWorkspace) -> None:
        workspace_uid = job.workspace_uid
        if self._was_restored(build_home_key(workspace_uid)):
            return
        # Delete endpoints and API keys first, because only their rows reference the keyrings, attempts and key hashes.
        self._endpoint_committer.delete_all(workspace_uid)
        keys = list(islice(self._key_store.list_newest_first(workspace_uid, Window(_KEY_BATCH_SIZE)), _KEY_BATCH_SIZE))
        map_in_parallel(self._key_store.revoke, keys)
        if len(keys) == _KEY_BATCH_SIZE:
            self._job_queue.send(job)
        else:
            ranges = [
                build_workspace_range(workspace_uid),
                build_audit_range(workspace_uid),
                *build_event_ranges(workspace_uid),
                *build_idempotency_ranges(workspace_uid),
            ]
            self._erase_ranges(job, ranges)

    def _was_restored(self, key: RowKey) -> bool:
        """True if the row exists. The transaction that queued the job deleted it, so it must come from a backup."""
        return self._database.get(key) is not None

    def _erase_ranges(self, job: EraseEndpoint | EraseWorkspace, ranges: Iterable[KeyRange]) -> None:
        deadline = self._clock() + JOB_TIME_BUDGET
        for key_range in ranges:
            while self._database.delete_page(key_range):
                if self._clock() > deadline:
                    self._job_queue.send(job)
                    return
        if not job.is_last_pass:
            # An invocation that was in flight during the deletion can still write rows, so run a second pass.
            self._job_queue.send(replace(job, is_last_pass=True), IN_FLIGHT_TIMEOUT_SECONDS)
