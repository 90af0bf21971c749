"""An endpoint's backlog: tasks that wait because it is paused, or because their rate-limit slots are minutes away.

A chain of `DrainBacklog` jobs (see `job_chain_store.py`) moves the tasks back to the delivery queues. The chain's
marker row stores its id, so that a chain that has been replaced stops. The marker times out after an hour, and the next
task to arrive then starts a new chain, in case the old one was lost.
"""

import secrets
from collections.abc import Callable, Iterable
from datetime import timedelta

from pombo_core.aws.database import Database
from pombo_core.aws.jobs import DrainBacklog, build_outbox_write
from pombo_core.aws.rows import KeyRange, RowKey, Write, build_delete
from pombo_core.delivery.job_chain_store import build_chain_marker_write, is_chain_running, require_no_running_chain
from pombo_core.delivery.waiting_task_store import (
    WaitingTask,
    build_release_marker_key,
    build_waiting_range,
    build_waiting_write,
    release_waiting_tasks,
)
from pombo_core.endpoints.endpoint_store import build_endpoint_key, decode_endpoint
from pombo_core.model.attempt import Task
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import Clock, utc_now


def build_backlog_range(workspace_uid: str, endpoint_id: str) -> KeyRange:
    return KeyRange("attempts", f"{workspace_uid}#{endpoint_id}#backlog")


def build_drain_key(workspace_uid: str, endpoint_id: str) -> RowKey:
    return RowKey("registry", workspace_uid, f"drain#{endpoint_id}")


def _build_task_range(workspace_uid: str, endpoint_id: str) -> KeyRange:
    return build_waiting_range(build_backlog_range(workspace_uid, endpoint_id).pk)


def build_drain_writes(endpoint: Endpoint) -> list[Write]:
    """Builds the writes that start a chain of `DrainBacklog` jobs, which replaces any running chain."""
    job = DrainBacklog(endpoint.workspace_uid, endpoint.id, secrets.token_hex(8))
    return [
        build_chain_marker_write(build_drain_key(endpoint.workspace_uid, endpoint.id), utc_now(), chain=job.chain_id),
        build_outbox_write(job),
    ]


class BacklogStore:
    def __init__(self, database: Database, retention: timedelta, clock: Clock) -> None:
        self._database = database
        self._retention = retention
        self._clock = clock

    def add(self, tasks: Iterable[Task]) -> None:
        ranged_tasks = [(_build_task_range(task.workspace_uid, task.endpoint_id), task) for task in tasks]
        now = self._clock()
        # During a release, a task may still have a row that is about to be deleted. A copy has a different row key.
        markers = self._database.get_many(build_release_marker_key(key_range) for key_range, _ in ranged_tasks)
        ranged_tasks = [
            (key_range, task.build_takeover_copy(now) if build_release_marker_key(key_range) in markers else task)
            for key_range, task in ranged_tasks
        ]
        # A row expires after its event, so that a dispatcher can still record an `event_expired` attempt for it.
        self._database.write_many(
            build_waiting_write(key_range, WaitingTask(task), now + 2 * self._retention)
            for key_range, task in ranged_tasks
        )

    def ensure_draining(self, workspace_uid: str, endpoint_id: str) -> None:
        """Starts a chain unless one is running. Call it after `add`. It rereads `paused`, which may have changed."""
        keys = (build_endpoint_key(workspace_uid, endpoint_id), build_drain_key(workspace_uid, endpoint_id))
        now = self._clock()
        endpoint_row, drain_row = map(self._database.get_many(keys).get, keys)
        if (
            endpoint_row
            and not is_chain_running(drain_row, now)
            and not (endpoint := decode_endpoint(endpoint_row)).paused
        ):
            marker_write, job_write = build_drain_writes(endpoint)
            self._database.commit(require_no_running_chain(marker_write, now), job_write)

    def is_current_chain(self, job: DrainBacklog) -> bool:
        row = self._database.get(build_drain_key(job.workspace_uid, job.endpoint_id))
        return row is not None and row["chain"]["S"] == job.chain_id

    def end_chain(self, job: DrainBacklog) -> None:
        self._database.write(
            build_delete(build_drain_key(job.workspace_uid, job.endpoint_id)).with_condition(
                "chain = :chain", chain=job.chain_id
            )
        )

    def is_empty(self, workspace_uid: str, endpoint_id: str) -> bool:
        return next(self._database.query_rows(_build_task_range(workspace_uid, endpoint_id), page_size=1), None) is None

    def release_tasks(self, endpoint: Endpoint, limit: int, enqueue: Callable[[list[Task]], None]) -> int:
        key_range = _build_task_range(endpoint.workspace_uid, endpoint.id)
        return release_waiting_tasks(
            self._database,
            key_range,
            limit,
            self._clock(),
            lambda waiting_tasks: enqueue([waiting_task.task for waiting_task in waiting_tasks]),
        )
