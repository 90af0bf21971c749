"""Creates, lists and revokes API keys. A `workspace_uid` of None selects the operator's keys."""

import secrets
from collections.abc import Callable, Iterable, Iterator

from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.aws.rows import Window
from pombo_core.model.errors import require_found
from pombo_core.model.ids import Clock, generate_id, is_id
from pombo_core.workspaces.key_store import KeyRecord, KeyStore, hash_api_key

KEY_PREFIX = "pombo_"


class KeyService:
    def __init__(self, key_store: KeyStore, on_revoke: Callable[[], None], clock: Clock) -> None:
        self._key_store = key_store
        self._on_revoke = on_revoke
        self._clock = clock

    def create(
        self, workspace_uid: str | None, name: str, scopes: Iterable[str], idempotency_scope: IdempotencyScope
    ) -> tuple[KeyRecord, str]:
        """Returns the record, and the key itself, which is not stored."""
        idempotency_scope.reject_if_secret_shown()
        key = f"{KEY_PREFIX}{'ws' if workspace_uid else 'op'}_{secrets.token_hex(24)}"
        key_id = generate_id("key", self._clock())
        record = KeyRecord(workspace_uid, key_id, name or key_id, sorted(set(scopes)), hash_api_key(key))
        repeat_message = (
            f"An earlier try of this request made the key {key_id}, and it cannot be shown again. "
            "If you lost it, revoke it and make another."
        )
        self._key_store.add(record, *idempotency_scope.build_secret_shown_writes(repeat_message))
        return record, key

    def list_newest_first(self, workspace_uid: str | None, window: Window) -> Iterator[KeyRecord]:
        return self._key_store.list_newest_first(workspace_uid, window)

    def revoke(self, workspace_uid: str | None, key_id: str) -> None:
        self._key_store.revoke(
            require_found(self._key_store.find(workspace_uid, key_id) if is_id("key", key_id) else None, "key")
        )
        self._on_revoke()
