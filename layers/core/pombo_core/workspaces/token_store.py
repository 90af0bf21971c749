"""Stores portal logouts, and which workspaces each operator token has accessed. Tokens themselves are not stored."""

from datetime import datetime

from pombo_core.aws.database import Database
from pombo_core.aws.rows import IS_NEW, RowKey, Write, build_put
from pombo_core.workspaces.workspace_store import build_workspace_exists_check


def _build_logout_key(workspace_uid: str, session_id: str) -> RowKey:
    return RowKey("registry", workspace_uid, f"logout#{session_id}")


class TokenStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record_issuance(self, *idempotency_writes: Write) -> None:
        self._database.commit(*idempotency_writes)

    def is_logged_out(self, workspace_uid: str, session_id: str) -> bool:
        return self._database.get(_build_logout_key(workspace_uid, session_id)) is not None

    def record_logout(self, workspace_uid: str, session_id: str, expires_at: datetime) -> None:
        self._database.commit(
            build_workspace_exists_check(workspace_uid),
            build_put(_build_logout_key(workspace_uid, session_id), None, expires_at),
        )

    def record_visit(self, workspace_uid: str, token_id: str, expires_at: datetime | None, audit_write: Write) -> None:
        """Commits `audit_write` only on the token's first visit to the workspace."""
        self._database.commit(
            build_workspace_exists_check(workspace_uid),
            build_put(RowKey("registry", workspace_uid, f"visit#{token_id}"), None, expires_at).with_condition(IS_NEW),
            audit_write,
        )
