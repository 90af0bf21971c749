"""Stores the ordering groups of endpoints that have `ordered` set.

An *ordering group* is the unfinished events of one `ordering_key` at one endpoint. Each has an *entry*, a row with its
first task, until it is delivered or has no retry left. A task's `ordering_position` is its entry's sort key: the
ordering key's hash, then the event's publish time.

Only the first entry, the *head*, may be attempted. A dispatcher that receives a later task *blocks* it: it sets the
entry's attribute `parked` and drops the message. The task is enqueued again when it becomes the head. While a group has
blocked tasks, a chain of `MonitorOrderingGroup` jobs, its *monitor*, checks that the head makes progress.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.jobs import MonitorOrderingGroup, build_outbox_write
from pombo_core.aws.rows import (
    EXISTS,
    IS_NEW,
    KeyRange,
    RowKey,
    Window,
    build_delete,
    build_put,
    build_update,
    decode_value,
)
from pombo_core.aws.schema import SORT_KEY
from pombo_core.delivery.job_chain_store import build_chain_marker_write, ensure_chain_running
from pombo_core.model.attempt import Task
from pombo_core.model.ids import Clock, get_shard_index

SHARD_COUNT = 4
FIRST_CHECK_DELAY_SECONDS = 5


class OrderingGroup(NamedTuple):
    workspace_uid: str
    endpoint_id: str
    id: str

    @classmethod
    def from_task(cls, task: Task) -> OrderingGroup:
        assert task.ordering_position
        return cls(task.workspace_uid, task.endpoint_id, task.ordering_position.partition("#")[0])

    @property
    def key_range(self) -> KeyRange:
        return _build_shard_ranges(self.workspace_uid, self.endpoint_id)[
            get_shard_index(self.id, SHARD_COUNT)
        ]._replace(prefix=f"{self.id}#")


class GroupEntry(NamedTuple):
    task: Task
    is_blocked: bool
    was_blocked: bool
    """True if the task was ever blocked. Its original message is then gone, and only unblocking enqueues it."""


def _build_shard_ranges(workspace_uid: str, endpoint_id: str) -> list[KeyRange]:
    return [KeyRange("events", f"{workspace_uid}#{endpoint_id}#lines{shard}") for shard in range(SHARD_COUNT)]


def _build_monitor_range(workspace_uid: str, endpoint_id: str) -> KeyRange:
    """The range has a row for each ordering group that has blocked tasks, and therefore a monitor job."""
    return KeyRange("events", f"{workspace_uid}#{endpoint_id}#watched-lines")


def build_ordering_ranges(workspace_uid: str, endpoint_id: str) -> list[KeyRange]:
    return [*_build_shard_ranges(workspace_uid, endpoint_id), _build_monitor_range(workspace_uid, endpoint_id)]


def _build_entry_key(task: Task) -> RowKey:
    assert task.ordering_position
    return OrderingGroup.from_task(task).key_range.build_key(task.ordering_position.partition("#")[2])


class OrderingStore:
    def __init__(self, database: Database, retention: timedelta, clock: Clock) -> None:
        self._database = database
        self._retention = retention
        self._clock = clock

    def add_entries(self, tasks: Iterable[Task]) -> None:
        """Adds an entry for each task that has an `ordering_position`. Call it before enqueuing the tasks."""
        writes = [
            (task.copy, build_put(_build_entry_key(task), task, self._get_expiry(task)))
            for task in tasks
            if task.ordering_position
        ]
        self._database.write_many(write for copy, write in writes if not copy)
        # A copy may be dropped, so it must not overwrite a blocked task's entry, the only record of that task.
        map_in_parallel(self._database.write, (write.with_condition(IS_NEW) for copy, write in writes if copy))

    def remove_entries(self, tasks: Iterable[Task]) -> None:
        self._database.write_many(build_delete(_build_entry_key(task)) for task in tasks)

    def list_first_entries(self, group: OrderingGroup, limit: int = 1) -> list[GroupEntry]:
        rows = islice(self._database.query_rows(group.key_range, page_size=limit), limit)
        return [
            GroupEntry(decode_value(row, Task), row.get("parked") == {"BOOL": True}, "parked" in row) for row in rows
        ]

    def block_task(self, task: Task) -> bool:
        """Returns False if the task no longer has an entry."""
        return (
            self._database.write(
                build_put(_build_entry_key(task), task, self._get_expiry(task), parked=True).with_condition(EXISTS)
            )
            is None
        )

    def unblock_task(self, task: Task) -> bool:
        """Returns True if this call unblocked the task. The caller must then enqueue it."""
        write = build_update(_build_entry_key(task), "SET parked = :no", no=False).with_condition(
            "parked = :yes", yes=True
        )
        return self._database.write(write) is None

    def start_monitor(self, group: OrderingGroup) -> None:
        job_write = build_outbox_write(
            MonitorOrderingGroup(group.workspace_uid, group.endpoint_id, group.id), FIRST_CHECK_DELAY_SECONDS
        )
        ensure_chain_running(
            self._database,
            _build_monitor_range(group.workspace_uid, group.endpoint_id).build_key(group.id),
            job_write,
            self._clock(),
        )

    def renew_monitor(self, group: OrderingGroup) -> None:
        self._database.write(
            build_chain_marker_write(
                _build_monitor_range(group.workspace_uid, group.endpoint_id).build_key(group.id), self._clock()
            )
        )

    def stop_monitor(self, group: OrderingGroup) -> None:
        self._database.write(
            build_delete(_build_monitor_range(group.workspace_uid, group.endpoint_id).build_key(group.id))
        )

    def list_monitored_groups(self, workspace_uid: str, endpoint_id: str, window: Window) -> Iterator[OrderingGroup]:
        rows = self._database.query_rows(
            _build_monitor_range(workspace_uid, endpoint_id),
            high=window.before or "~",
            descending=True,
            page_size=window.limit + 1,
        )
        return (OrderingGroup(workspace_uid, endpoint_id, row[SORT_KEY]["S"]) for row in rows)

    def _get_expiry(self, task: Task) -> datetime:
        # A row expires after its event, so that a dispatcher can still record an `event_expired` attempt for it.
        return max(task.due_at, self._clock()) + 2 * self._retention
