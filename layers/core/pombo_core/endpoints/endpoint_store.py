"""Stores endpoints. Health has separate attributes, so that a dispatcher and an edit never overwrite each other."""

import hashlib
from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from pombo_core.aws.database import Database
from pombo_core.aws.rows import (
    EXISTS,
    IS_NEW,
    Row,
    RowKey,
    Write,
    build_delete,
    build_put,
    build_update,
    decode_number,
    decode_value,
)
from pombo_core.aws.schema import SORT_KEY
from pombo_core.endpoints import health_index_store
from pombo_core.endpoints.certificate_expiry_store import build_expiry_writes
from pombo_core.model.endpoint import Endpoint, Health
from pombo_core.model.errors import ConflictError, build_not_found_error
from pombo_core.model.ids import EPOCH, MICROSECOND
from pombo_core.model.labels import build_reference_conflict
from pombo_core.workspaces.workspace_store import WorkspaceRecord, build_home_key, build_home_range

_VERSION_UNCHANGED = "version = :read"


def build_endpoint_key(workspace_uid: str, endpoint_id: str) -> RowKey:
    return build_home_range(workspace_uid).build_key(endpoint_id)


def decode_endpoint(row: Row) -> Endpoint:
    health = Health(
        failure_count=decode_number(row, "failures"),
        last_attempt_at=_decode_time(row, "last_at"),
        last_status=row.get("last_status", {}).get("S"),
        is_slow=row.get("slow", {}).get("BOOL", False),
        failing_since=_decode_time(row, "failing_since"),
        warning_sent="warned_for" in row and row["warned_for"] == row.get("failing_since"),
        on_failing_list="on_failing_list" in row,
    )
    return replace(decode_value(row, Endpoint), health=health)


def _decode_time(row: Row, name: str) -> datetime | None:
    return EPOCH + decode_number(row, name) * MICROSECOND if name in row else None


def build_endpoint_limit_error(limit: int) -> ConflictError:
    return ConflictError(
        "endpoint_limit_reached", f"The workspace has reached its limit of {limit} endpoints. Delete one first."
    )


def build_create_writes(endpoint: Endpoint, limit: int) -> list[Write]:
    return [
        build_update(build_home_key(endpoint.workspace_uid), "ADD endpoints :one", one=1).with_condition(
            f"{EXISTS} AND (attribute_not_exists(endpoints) OR endpoints < :most)",
            build_endpoint_limit_error(limit),
            most=limit,
        ),
        build_put(
            build_endpoint_key(endpoint.workspace_uid, endpoint.id), endpoint, version=endpoint.version, failures=0
        ),
        *build_index_writes(None, endpoint),
    ]


def build_index_writes(old_endpoint: Endpoint | None, new_endpoint: Endpoint | None) -> list[Write]:
    """Builds the index writes for a transaction that creates, updates or deletes an endpoint."""
    return [
        *_build_reference_writes(old_endpoint, new_endpoint),
        *_build_health_index_writes(old_endpoint, new_endpoint),
        *build_expiry_writes(old_endpoint, new_endpoint),
    ]


def _build_health_index_writes(old_endpoint: Endpoint | None, new_endpoint: Endpoint | None) -> list[Write]:
    if old_endpoint and not new_endpoint:
        return [
            health_index_store.build_remove_write("failing", old_endpoint.id),
            health_index_store.build_remove_write("disabled", old_endpoint.id),
        ]
    if new_endpoint and new_endpoint.disabled:
        return [health_index_store.build_add_write("disabled", new_endpoint)]
    return (
        [health_index_store.build_remove_write("disabled", old_endpoint.id)]
        if old_endpoint and old_endpoint.disabled
        else []
    )


def _build_reference_writes(old_endpoint: Endpoint | None, new_endpoint: Endpoint | None) -> list[Write]:
    old_key, new_key = _build_reference_key(old_endpoint), _build_reference_key(new_endpoint)
    if old_key == new_key:
        return []
    delete_writes = [build_delete(old_key)] if old_key else []
    return delete_writes + (
        [build_put(new_key, None).with_condition(IS_NEW, build_reference_conflict("endpoint"))] if new_key else []
    )


def _build_reference_key(endpoint: Endpoint | None) -> RowKey | None:
    """Returns the key of the row that makes `endpoint.reference` unique in its workspace, or None without one."""
    if endpoint is None or endpoint.reference is None:
        return None
    return RowKey(
        "registry", endpoint.workspace_uid, f"reference#{hashlib.sha256(endpoint.reference.encode()).hexdigest()[:40]}"
    )


def build_update_write(old_endpoint: Endpoint, new_endpoint: Endpoint, *, cleared_at: datetime | None = None) -> Write:
    """The write requires the version of `old_endpoint`. With `cleared_at`, it also resets the failure count."""
    new_endpoint = replace(new_endpoint, version=old_endpoint.version + 1, health=Health())
    values = {"d": new_endpoint, "version": new_endpoint.version} | (
        {"failures": 0, "cleared_at": (cleared_at - EPOCH) // MICROSECOND} if cleared_at else {}
    )
    assignments = ", ".join(f"{name} = :{name}" for name in values)
    expression = f"SET {assignments}" + (
        " REMOVE failing_since" if old_endpoint.is_reactivated_by(new_endpoint) else ""
    )
    return build_update(
        build_endpoint_key(old_endpoint.workspace_uid, old_endpoint.id), expression, **values
    ).with_condition(_VERSION_UNCHANGED, read=old_endpoint.version)


def build_delete_write(endpoint: Endpoint) -> Write:
    return build_delete(build_endpoint_key(endpoint.workspace_uid, endpoint.id)).with_condition(
        _VERSION_UNCHANGED, read=endpoint.version
    )


def build_decrement_count_write(workspace_uid: str) -> Write:
    return build_update(build_home_key(workspace_uid), "ADD endpoints :less", less=-1).with_condition(
        EXISTS, build_not_found_error("workspace")
    )


class EndpointStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, workspace_uid: str, endpoint_id: str) -> Endpoint | None:
        row = self._database.get(build_endpoint_key(workspace_uid, endpoint_id))
        return decode_endpoint(row) if row else None

    def list_by_workspace(self, workspace_uid: str) -> list[Endpoint] | None:
        """Returns the workspace's endpoints, oldest first, or None if the workspace does not exist."""
        rows = list(self._database.query_rows(build_home_range(workspace_uid)))
        if not rows or rows[0][SORT_KEY]["S"] != build_home_key(workspace_uid).sk:
            return None
        return [decode_endpoint(row) for row in rows[1:]]

    def list_with_workspaces(
        self, entries: Iterable[health_index_store.HealthIndexEntry]
    ) -> list[tuple[Endpoint, WorkspaceRecord]]:
        """Returns the endpoints of `entries` that still exist, in order, each with its workspace."""
        keys = [
            (build_endpoint_key(entry.workspace_uid, entry.endpoint_id), build_home_key(entry.workspace_uid))
            for entry in entries
        ]
        rows = self._database.get_many(key for key_pair in keys for key in key_pair)
        return [
            (decode_endpoint(rows[endpoint_key]), decode_value(rows[home_key], WorkspaceRecord))
            for endpoint_key, home_key in keys
            if endpoint_key in rows and home_key in rows
        ]

    def scan(self, after: RowKey | None) -> tuple[list[Endpoint], RowKey | None]:
        """Returns one page of all workspaces' endpoints, and the next page's start key."""
        rows, last_key = self._database.scan("registry", build_endpoint_key("", "wh").sk, after)
        return [decode_endpoint(row) for row in rows], last_key

    def list_orphaned(self, workspace_uid: str) -> list[Endpoint]:
        """Returns the remaining endpoints of a deleted workspace, whose home row no longer exists."""
        return [decode_endpoint(row) for row in self._database.query_rows(build_home_range(workspace_uid), low="wh")]
