"""Stores keyrings in the registry, encrypted with AES-GCM.

The row key is the associated data, which binds each keyring to its workspace and endpoint.
"""

import hmac
import secrets
from functools import cache

import msgspec
from cachetools.func import ttl_cache
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.root_secrets import ROOT_CACHE_SECONDS, RootSecret
from pombo_core.aws.rows import EXISTS, Row, RowKey, Write, build_delete, build_put, decode_value
from pombo_core.endpoints.keyring_store import KeyringUnreadableError
from pombo_core.model.endpoint import Keyring, KeyringRef

_KEYRING_PREFIX = "keyring#"


class _SealedKeyring(msgspec.Struct):
    root_version: str = msgspec.field(name="root")
    """The version of the root secret."""
    nonce: bytes
    ciphertext: bytes = msgspec.field(name="box")


def _build_keyring_key(ref: KeyringRef) -> RowKey:
    return RowKey("registry", ref.workspace_uid, f"{_KEYRING_PREFIX}{ref.endpoint_id}#{ref.id}")


class SealedBackend:
    def __init__(self, database: Database, root_secret: RootSecret) -> None:
        self._database = database
        self._root_secret = root_secret
        self._get_current_version = ttl_cache(ttl=ROOT_CACHE_SECONDS)(lambda: root_secret.get_current()[0])
        self._get_cipher = cache(
            lambda version: AESGCM(hmac.digest(root_secret.get_by_version(version).encode(), b"keyring", "sha256"))
        )

    def put(self, ref: KeyringRef, keyring: Keyring) -> None:
        self._database.write(
            self._build_seal_write(_build_keyring_key(ref), msgspec.json.encode(keyring), self._get_current_version())
        )

    def get(self, ref: KeyringRef) -> Keyring:
        row = self._database.get(_build_keyring_key(ref))
        if row is None:
            raise KeyringUnreadableError(ref.id)
        return msgspec.json.decode(self._decrypt_row(row), type=Keyring)

    def delete(self, ref: KeyringRef) -> None:
        self._database.write(build_delete(_build_keyring_key(ref)))

    def reseal_page(self, after: RowKey | None) -> RowKey | None:
        """Re-encrypts one page of keyrings under the current root key, and returns the next page's start key."""
        version, _ = self._root_secret.get_current()
        rows, last_key = self._database.scan("registry", _KEYRING_PREFIX, after)
        stale_rows = [row for row in rows if decode_value(row, _SealedKeyring).root_version != version]
        writes = [
            self._build_seal_write(RowKey.from_row("registry", row), self._decrypt_row(row), version).with_condition(
                EXISTS
            )
            for row in stale_rows
        ]
        map_in_parallel(self._database.write, writes)
        return last_key

    def _build_seal_write(self, key: RowKey, plaintext: bytes, version: str) -> Write:
        nonce = secrets.token_bytes(12)
        return build_put(
            key,
            _SealedKeyring(
                version, nonce, self._get_cipher(version).encrypt(nonce, plaintext, _build_associated_data(key))
            ),
        )

    def _decrypt_row(self, row: Row) -> bytes:
        sealed_keyring = decode_value(row, _SealedKeyring)
        return self._get_cipher(sealed_keyring.root_version).decrypt(
            sealed_keyring.nonce, sealed_keyring.ciphertext, _build_associated_data(RowKey.from_row("registry", row))
        )


def _build_associated_data(key: RowKey) -> bytes:
    return f"{key.pk} {key.sk}".encode()
