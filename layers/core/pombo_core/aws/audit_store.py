"""Stores the audit log. An entry has one row in the workspace's list and one in its endpoint's, and has no TTL."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec.structs import replace

from pombo.resources import ActivityType
from pombo_core.aws.database import Database
from pombo_core.aws.rows import KeyRange, Window, Write, build_delete, build_put, decode_value
from pombo_core.model.access import Actor
from pombo_core.model.attempt import Attempt, Task
from pombo_core.model.audit import AuditDetail, AuditEntry
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import derive_id, generate_id


def build_audit_range(workspace_uid: str, prefix: str = "") -> KeyRange:
    return KeyRange("registry", f"{workspace_uid}#activity", prefix)


def build_audit_writes(
    endpoint: Endpoint, activity_type: ActivityType, actor: Actor, detail: AuditDetail, created_at: datetime
) -> list[Write]:
    # The id of an entry about an attempt derives from the attempt id, so a repeated request adds no second entry.
    entry_id = (
        derive_id("act", created_at, detail.delivery_id) if detail.delivery_id else generate_id("act", created_at)
    )
    return _build_entry_writes(
        endpoint.workspace_uid,
        AuditEntry(entry_id, endpoint.id, endpoint.label, activity_type, actor, detail, created_at),
    )


def build_workspace_audit_write(
    workspace_uid: str, activity_type: ActivityType, actor: Actor, detail: AuditDetail, created_at: datetime
) -> Write:
    """Builds the write for an audit entry that has no endpoint."""
    entry = AuditEntry(generate_id("act", created_at), None, None, activity_type, actor, detail, created_at)
    return build_put(build_audit_range(workspace_uid, "all#").build_key(entry.id), entry)


def _build_entry_writes(workspace_uid: str, entry: AuditEntry) -> list[Write]:
    return [
        build_put(build_audit_range(workspace_uid, f"{scope}#").build_key(entry.id), entry)
        for scope in ("all", entry.endpoint_id)
    ]


class AuditStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_newest_first(
        self, workspace_uid: str, endpoint_ids: Iterable[str] | None, window: Window
    ) -> Iterator[AuditEntry]:
        ranges = [
            build_audit_range(workspace_uid, f"{scope}#")
            for scope in (["all"] if endpoint_ids is None else endpoint_ids)
        ]
        return (decode_value(row, AuditEntry) for row in self._database.query_newest_first(ranges, "act", window))

    def delete_task_entry(self, task: Task) -> None:
        """Deletes the audit entry of a test or replay whose request was never sent."""
        entry_id = derive_id("act", task.due_at, task.id)
        self._database.commit(
            *(
                build_delete(build_audit_range(task.workspace_uid, f"{scope}#").build_key(entry_id))
                for scope in ("all", task.endpoint_id)
            )
        )

    def add_result(self, attempt: Attempt) -> None:
        """Adds the result to the audit entry of a test or replay, which was written before the request was sent."""
        task = attempt.task
        row = self._database.get(
            build_audit_range(task.workspace_uid, "all#").build_key(derive_id("act", task.due_at, task.id))
        )
        if row and (entry := decode_value(row, AuditEntry)).detail.status is None:
            detail = replace(entry.detail, status=attempt.status, response_code=attempt.status_code)
            self._database.commit(*_build_entry_writes(task.workspace_uid, replace(entry, detail=detail)))
