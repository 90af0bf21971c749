"""Stores API keys as hashes. Each has two identical rows: one by hash, and one in its owner's list."""

import hashlib
from collections.abc import Iterator
from datetime import timedelta

from msgspec import Struct, field
from msgspec.structs import replace

from pombo_core.aws.database import Database
from pombo_core.aws.revision_store import RevisionStore
from pombo_core.aws.rows import IS_NEW, KeyRange, RowKey, Window, Write, build_delete, build_put, decode_value
from pombo_core.workspaces.workspace_store import build_workspace_exists_check


class KeyRecord(Struct, frozen=True):
    workspace_uid: str | None = field(name="uid")
    """None for an operator key."""
    id: str
    name: str
    scopes: list[str]
    digest: str
    revoked: bool = False


def hash_api_key(key: str) -> str:
    """Returns the SHA-256 of `key` in hex. Keys are long and random, so a slow password hash is unnecessary."""
    return hashlib.sha256(key.encode()).hexdigest()


def _build_digest_key(digest: str) -> RowKey:
    return RowKey("registry", f"key#{digest}")


def _build_owner_range(workspace_uid: str | None) -> KeyRange:
    return KeyRange("registry", workspace_uid or "operator", "key#")


class KeyStore:
    def __init__(self, database: Database, revision_store: RevisionStore) -> None:
        self._database = database
        self._revision_store = revision_store

    def find_by_digest(self, digest: str) -> KeyRecord | None:
        """Reads the key and refreshes the cached revisions in one DynamoDB call, which saves one read per publish."""
        key = _build_digest_key(digest)
        row = self._revision_store.read_with_revisions([key], max_age=timedelta(seconds=1)).get(key)
        return decode_value(row, KeyRecord) if row else None

    def find(self, workspace_uid: str | None, key_id: str) -> KeyRecord | None:
        row = self._database.get(_build_owner_range(workspace_uid).build_key(key_id))
        return decode_value(row, KeyRecord) if row else None

    def list_newest_first(self, workspace_uid: str | None, window: Window) -> Iterator[KeyRecord]:
        return (
            decode_value(row, KeyRecord)
            for row in self._database.query_newest_first([_build_owner_range(workspace_uid)], "key", window)
        )

    def add(self, record: KeyRecord, *extra_writes: Write) -> bool:
        return self._database.commit(
            *extra_writes,
            *([build_workspace_exists_check(record.workspace_uid)] if record.workspace_uid else []),
            build_put(_build_digest_key(record.digest), record).with_condition(IS_NEW),
            build_put(_build_owner_range(record.workspace_uid).build_key(record.id), record),
        )

    def revoke(self, record: KeyRecord) -> None:
        # Keep a revoked operator key's hash, or the initial admin key would get a new record on its next use.
        digest_key = _build_digest_key(record.digest)
        self._database.commit(
            build_delete(digest_key) if record.workspace_uid else build_put(digest_key, replace(record, revoked=True)),
            build_delete(_build_owner_range(record.workspace_uid).build_key(record.id)),
        )
