"""Stores waiting tasks in table rows, for timers and backlogs. To *release* them is to move them to a queue."""

from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import islice

from msgspec import Struct, field
from msgspec.structs import replace

from pombo_core.aws.database import Database
from pombo_core.aws.rows import IS_NEW, KeyRange, RowKey, Write, build_delete, build_put, decode_value
from pombo_core.aws.schema import DeliveryQueueName
from pombo_core.model.attempt import Task


class WaitingTask(Struct, frozen=True, omit_defaults=True):
    task: Task
    queue_name: DeliveryQueueName = field(default="retry", name="lane")
    until: datetime | None = None
    """The time at which a timer's task is due. None in a backlog."""


def build_waiting_range(partition: str) -> KeyRange:
    """Rows in the returned range sort by the due time of their tasks."""
    return KeyRange("attempts", partition, "task#")


def build_waiting_write(key_range: KeyRange, waiting_task: WaitingTask, expires_at: datetime) -> Write:
    return build_put(key_range.build_key(waiting_task.task.id + waiting_task.task.copy), waiting_task, expires_at)


def build_release_marker_key(key_range: KeyRange) -> RowKey:
    return RowKey(key_range.table, key_range.pk, "releasing")


def release_waiting_tasks(
    database: Database, key_range: KeyRange, limit: int, now: datetime, enqueue: Callable[[list[WaitingTask]], None]
) -> int:
    """Enqueues the tasks of the first `limit` rows, deletes those rows, and returns their count.

    A marker row exists during the release. If it exists already, another worker is releasing these rows or has crashed,
    and may have enqueued any of the tasks. This call then enqueues copies (see `dispatch/takeover.py`).
    """
    marker_key = build_release_marker_key(key_range)
    is_exclusive = database.write(build_put(marker_key, None, at=now.isoformat()).with_condition(IS_NEW)) is None
    rows = list(islice(database.query_rows(key_range, page_size=limit), limit))
    waiting_tasks: Iterable[WaitingTask] = (decode_value(row, WaitingTask) for row in rows)
    enqueue(
        [
            waiting_task if is_exclusive else replace(waiting_task, task=waiting_task.task.build_takeover_copy(now))
            for waiting_task in waiting_tasks
        ]
    )
    database.write_many(build_delete(RowKey.from_row(key_range.table, row)) for row in rows)
    database.write(build_delete(marker_key))
    return len(rows)
