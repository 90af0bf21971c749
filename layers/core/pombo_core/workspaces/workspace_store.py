"""Stores workspaces and their request counts.

A workspace has three rows: one by workspace id, one in the list of all workspaces, and a *home row* that sorts directly
before its endpoints.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.aws.database import Database, commit_groups
from pombo_core.aws.jobs import EraseWorkspace, EraseWorkspaceDeadLetters, build_outbox_write
from pombo_core.aws.rows import (
    EXISTS,
    IS_NEW,
    KeyRange,
    RowKey,
    Window,
    Write,
    build_condition_check,
    build_delete,
    build_put,
    build_update,
    decode_number,
    decode_value,
)
from pombo_core.model.errors import build_not_found_error
from pombo_core.model.ids import generate_id, utc_now
lazy from pombo_core.workspaces.backfill_store import BackfillStore

_WORKSPACE_RANGE = KeyRange("registry", "workspaces")


class WorkspaceRecord(Struct, frozen=True, omit_defaults=True):
    uid: str
    id: str
    name: str
    metadata: dict[str, str] = {}
    """The home row omits `metadata` and `edited_at`, because every publish reads it."""
    edited_at: datetime | None = None


def build_workspace_range(workspace_uid: str) -> KeyRange:
    """Returns the range of all rows in the workspace's registry partition."""
    return KeyRange("registry", workspace_uid)


def build_home_range(workspace_uid: str) -> KeyRange:
    """Returns the range of the workspace's home row and its endpoints, which a publish reads in one query."""
    return KeyRange("registry", workspace_uid, "endpoint#")


def build_home_key(workspace_uid: str) -> RowKey:
    return build_home_range(workspace_uid).build_key("")


def build_workspace_exists_check(workspace_uid: str) -> Write:
    """Builds a condition check that stops a transaction from adding rows to a deleted workspace."""
    return build_condition_check(build_home_key(workspace_uid)).with_condition(
        EXISTS, build_not_found_error("workspace")
    )


def _build_id_key(workspace_id: str) -> RowKey:
    return RowKey("registry", f"workspace#{workspace_id}")


def _build_save_writes(new_record: WorkspaceRecord, old_record: WorkspaceRecord | None) -> list[Write]:
    id_write = build_put(_build_id_key(new_record.id), new_record, uid=new_record.uid)
    return [
        id_write.with_condition("d = :read", read=old_record) if old_record else id_write.with_condition(IS_NEW),
        build_put(_WORKSPACE_RANGE.build_key(new_record.uid), new_record),
        build_update(build_home_key(new_record.uid), "SET d = :d", d=replace(new_record, metadata={}, edited_at=None)),
    ]


class WorkspaceStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._has_checked_backfill = False

    def find(self, workspace_id: str) -> WorkspaceRecord | None:
        return self._read_record(_build_id_key(workspace_id))

    def find_many(self, workspace_ids: Iterable[str]) -> dict[str, WorkspaceRecord]:
        """Returns the existing workspaces by id."""
        records = (
            decode_value(row, WorkspaceRecord)
            for row in self._database.get_many(map(_build_id_key, workspace_ids)).values()
        )
        return {record.id: record for record in records}

    def find_by_uid(self, workspace_uid: str) -> WorkspaceRecord | None:
        return self._read_record(build_home_key(workspace_uid))

    def list_newest_first(self, window: Window) -> Iterator[WorkspaceRecord]:
        return (
            decode_value(row, WorkspaceRecord)
            for row in self._database.query_newest_first([_WORKSPACE_RANGE], "ws", window)
        )

    def list_pages(self, window: Window) -> Iterator[list[WorkspaceRecord]]:
        """Yields pages of workspaces, newest first. It uses less CPU per row than `list_newest_first`."""
        low, high = window.get_bounds("ws")
        pages = self._database.query_value_pages(
            _WORKSPACE_RANGE, low, high, WorkspaceRecord, descending=True, page_size=window.limit + 1
        )
        return ([record for record in page if record.uid != high] for page in pages)

    def list_oldest_first(self, window: Window, after: str = "") -> Iterator[WorkspaceRecord]:
        low, high = window.get_bounds("ws")
        rows = self._database.query_rows(_WORKSPACE_RANGE, max(low, after + "-"), high, page_size=window.limit + 1)
        return (decode_value(row, WorkspaceRecord) for row in rows)

    def is_empty(self) -> bool:
        return next(self._database.query_rows(_WORKSPACE_RANGE, page_size=1, keys_only=True), None) is None

    def create(self, record: WorkspaceRecord, *extra_writes: Write) -> bool:
        """Returns False if `record.id` is taken."""
        self._skip_backfill_if_empty()
        return self._database.commit(*extra_writes, *_build_save_writes(record, None))

    def create_many(self, records: Iterable[WorkspaceRecord]) -> bool:
        """Returns False if a workspace id is taken. Some of the other `records` may then have been created."""
        self._skip_backfill_if_empty()
        return commit_groups(self._database, [_build_save_writes(record, None) for record in records])

    def save(
        self, workspace_id: str, name: str | None, now: datetime, metadata: dict[str, str] | None = None
    ) -> WorkspaceRecord:
        for _ in iterate_with_backoff():
            old_record = self.find(workspace_id)
            if old_record is None:
                self._skip_backfill_if_empty()
            new_record = (
                replace(old_record, name=name or old_record.name)
                if old_record
                else WorkspaceRecord(generate_id("ws", now), workspace_id, name or workspace_id)
            )
            new_record = new_record if metadata is None else replace(new_record, metadata=metadata)
            new_record = replace(new_record, edited_at=now) if old_record and new_record != old_record else new_record
            if self._database.commit(*_build_save_writes(new_record, old_record)):
                break
        return new_record

    def unlink(self, record: WorkspaceRecord) -> None:
        """Deletes the workspace's three rows, and queues the jobs that erase its data."""
        self._database.commit(
            build_delete(_build_id_key(record.id)).with_condition(
                "uid = :uid", build_not_found_error("workspace"), uid=record.uid
            ),
            build_delete(_WORKSPACE_RANGE.build_key(record.uid)),
            build_delete(build_home_key(record.uid)),
            build_outbox_write(EraseWorkspace(record.uid)),
            build_outbox_write(EraseWorkspaceDeadLetters(record.uid, record.id, utc_now())),
        )

    def _skip_backfill_if_empty(self) -> None:
        """Marks the backfill complete if there is no workspace, and thus no endpoint of version 0.1.0.

        Call this before creating a workspace. It queries only once per process.
        """
        if not self._has_checked_backfill and self.is_empty():
            BackfillStore(self._database).mark_complete()
        self._has_checked_backfill = True

    def _read_record(self, key: RowKey) -> WorkspaceRecord | None:
        row = self._database.get(key)
        return decode_value(row, WorkspaceRecord) if row else None


class RequestCountStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def try_increment(self, workspace_uid: str, request_kind: str, period_start: int, limit: int) -> bool:
        """Counts one request in the period from `period_start`. Returns False if the count is already at `limit`."""
        key = RowKey("registry", workspace_uid, f"requests#{request_kind}")
        # The condition uses `>=`, so that an instance whose clock is behind increments the newer period's count.
        increment_write = build_update(key, "ADD spent :one", one=1).with_condition(
            "began >= :began AND spent < :most", began=period_start, most=limit
        )
        reset_write = build_update(key, "SET began = :began, spent = :one", began=period_start, one=1).with_condition(
            f"{IS_NEW} OR began < :began"
        )
        for _ in iterate_with_backoff():
            row = self._database.write(increment_write)
            if row and decode_number(row, "began") >= period_start:
                return False
            if row is None or self._database.write(reset_write) is None:
                break
        return True
