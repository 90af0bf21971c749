"""Stores the inboxes of pull endpoints, whose consumers read events through the API instead of receiving requests.

An *inbox* has a row, or *message*, for each task that the consumer has not acknowledged. The rows hold no event data.
While it has rows, a chain of `MonitorInbox` jobs, its *monitor*, removes those whose events have expired.
"""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from msgspec.structs import replace

from pombo_core.aws.database import Database
from pombo_core.aws.jobs import MonitorInbox, build_outbox_write
from pombo_core.aws.queue import MAX_DELAY_SECONDS
from pombo_core.aws.rows import KeyRange, RowKey, build_delete, build_put, decode_value
from pombo_core.delivery.job_chain_store import build_chain_marker_write, ensure_chain_running
from pombo_core.model.attempt import Task
from pombo_core.model.ids import Clock, get_id_lower_bound, get_id_time, get_shard_index

SHARD_COUNT = 2
MANUAL_ID_PREFIX, EVENT_ID_PREFIX = "man", "msg"
"""Prefixes of message ids. "man" sorts before "msg", so tests and replays are listed first."""


def build_message_id(task: Task) -> str:
    """Returns the sort key of the task's row. It sorts by event time and is the same for every copy of a task."""
    return (
        get_id_lower_bound(MANUAL_ID_PREFIX, task.due_at)
        if task.is_manual
        else get_id_lower_bound(EVENT_ID_PREFIX, get_id_time(task.event_id))
    ) + task.id[-16:]


def _build_shard_ranges(workspace_uid: str, endpoint_id: str) -> list[KeyRange]:
    return [KeyRange("attempts", f"{workspace_uid}#{endpoint_id}#inbox{shard}") for shard in range(SHARD_COUNT)]


def _build_monitor_range(workspace_uid: str, endpoint_id: str) -> KeyRange:
    """The range has one row while a chain of `MonitorInbox` jobs is running."""
    return KeyRange("attempts", f"{workspace_uid}#{endpoint_id}#watched-inbox")


def build_inbox_ranges(workspace_uid: str, endpoint_id: str) -> list[KeyRange]:
    return [*_build_shard_ranges(workspace_uid, endpoint_id), _build_monitor_range(workspace_uid, endpoint_id)]


def _build_message_key(workspace_uid: str, endpoint_id: str, message_id: str) -> RowKey:
    return _build_shard_ranges(workspace_uid, endpoint_id)[get_shard_index(message_id, SHARD_COUNT)].build_key(
        message_id
    )


class InboxStore:
    def __init__(self, database: Database, retention: timedelta, clock: Clock) -> None:
        self._database = database
        self._retention = retention
        self._clock = clock

    def add(self, tasks: Iterable[Task]) -> None:
        # A row expires after its event, so that a dispatcher can still record an `event_expired` attempt for it.
        expires_at = self._clock() + 2 * self._retention
        self._database.write_many(
            build_put(
                _build_message_key(task.workspace_uid, task.endpoint_id, build_message_id(task)),
                replace(task, copy=""),
                expires_at,
            )
            for task in tasks
        )

    def remove(self, tasks: Iterable[Task]) -> None:
        self._database.write_many(
            build_delete(_build_message_key(task.workspace_uid, task.endpoint_id, build_message_id(task)))
            for task in tasks
        )

    def find_many(self, workspace_uid: str, endpoint_id: str, message_ids: Iterable[str]) -> list[Task]:
        rows = self._database.get_many(
            _build_message_key(workspace_uid, endpoint_id, message_id) for message_id in message_ids
        )
        return sorted((decode_value(row, Task) for row in rows.values()), key=build_message_id)

    def list_oldest_first(
        self, workspace_uid: str, endpoint_id: str, after: str, before: str, expected_count: int
    ) -> Iterator[Task]:
        rows = self._database.query_merged(
            _build_shard_ranges(workspace_uid, endpoint_id), after + "-", before, expected_count, descending=False
        )
        return (decode_value(row, Task) for _, row in rows)

    def is_empty(self, workspace_uid: str, endpoint_id: str) -> bool:
        return next(self.list_oldest_first(workspace_uid, endpoint_id, "", "~", 1), None) is None

    def start_monitor(self, workspace_uid: str, endpoint_id: str) -> None:
        """Starts a chain of `MonitorInbox` jobs unless one is running. Call it after `add`."""
        job_write = build_outbox_write(MonitorInbox(workspace_uid, endpoint_id), MAX_DELAY_SECONDS)
        ensure_chain_running(
            self._database, _build_monitor_range(workspace_uid, endpoint_id).build_key("-"), job_write, self._clock()
        )

    def renew_monitor(self, workspace_uid: str, endpoint_id: str) -> None:
        self._database.write(
            build_chain_marker_write(_build_monitor_range(workspace_uid, endpoint_id).build_key("-"), self._clock())
        )

    def stop_monitor(self, workspace_uid: str, endpoint_id: str) -> None:
        self._database.write(build_delete(_build_monitor_range(workspace_uid, endpoint_id).build_key("-")))
