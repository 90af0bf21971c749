"""Stores idempotency records: the first request with a key stores a small value, and a repeated request reads it.

A record's attribute `ends` is its expiry in Unix seconds. It is checked here, because DynamoDB's TTL deletes rows late.
"""

import hashlib
import hmac
from datetime import timedelta
from typing import NamedTuple

from msgspec import Struct

from pombo_core.aws.database import Database
from pombo_core.aws.rows import (
    IS_NEW,
    KeyRange,
    Row,
    RowKey,
    Write,
    build_delete,
    build_put,
    decode_number,
    decode_value,
)
from pombo_core.model.errors import ConflictError, InvalidInputError
from pombo_core.model.ids import Clock, get_shard_index

RECORD_TTL = timedelta(hours=24)
MAX_KEY_LENGTH = 255
SHARD_COUNT = 4


def build_idempotency_ranges(owner: str) -> list[KeyRange]:
    return [KeyRange("events", f"{owner}#claims#{shard}") for shard in range(SHARD_COUNT)]


class IdempotencyKey(NamedTuple):
    row_key: RowKey
    fingerprint: str
    """A hash of the request body, which detects the reuse of a key for a different request."""

    @classmethod
    def from_request(cls, workspace_uid: str | None, operation: str, key: str, request_body: bytes) -> IdempotencyKey:
        if len(key) > MAX_KEY_LENGTH:
            raise InvalidInputError(
                "invalid_idempotency_key",
                f"The idempotency key has {len(key)} characters. Use at most {MAX_KEY_LENGTH}.",
                param="idempotency_key",
            )
        digest = hashlib.sha256(f"{operation}\n{key}".encode()).hexdigest()[:40]
        # A body can contain a guessable password, so its hash is an HMAC under the idempotency key, which is not
        # stored.
        fingerprint = hmac.digest(key.encode(), request_body, "sha256").hex()[:32]
        return cls(
            build_idempotency_ranges(workspace_uid or "operator")[get_shard_index(digest, SHARD_COUNT)].build_key(
                digest
            ),
            fingerprint,
        )


class KeyAlreadyUsedError(Exception):
    """Another request with the same key committed first."""


class KeyReusedError(ConflictError):
    """The key's first request had another body."""

    def __init__(self, row: Row) -> None:
        super().__init__(
            "idempotency_key_reused",
            "This idempotency key was used with another body in the last 24 hours. Use a new key for a new request.",
            param="idempotency_key",
        )
        self._row = row

    def get_stored_value[Value: Struct](self, value_type: type[Value]) -> Value:
        """Returns the value that the first request stored."""
        return decode_value(self._row, value_type)


class IdempotencyStore:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock

    def build_create_write(self, key: IdempotencyKey, value: Struct) -> Write:
        """Builds the record for the operation's transaction, so that a crash cannot consume the key without effect."""
        now = self._clock()
        expiry_seconds = int((now + RECORD_TTL).timestamp())
        write = build_put(key.row_key, value, now + RECORD_TTL, fingerprint=key.fingerprint, ends=expiry_seconds)
        return write.with_condition(f"{IS_NEW} OR ends < :now", KeyAlreadyUsedError(), now=int(now.timestamp()))

    def get_or_create[Value: Struct](self, key: IdempotencyKey, value: Value) -> Value:
        """Returns `value` itself if this request is the first, and otherwise what the first one stored."""
        existing_row = self._database.write(self.build_create_write(key, value))
        return _decode_verified_value(existing_row, key, type(value)) if existing_row else value

    def find[Value: Struct](self, key: IdempotencyKey, value_type: type[Value]) -> Value | None:
        row = self._database.get(key.row_key)
        if row is None or decode_number(row, "ends") < int(self._clock().timestamp()):
            return None
        return _decode_verified_value(row, key, value_type)

    def delete(self, key: IdempotencyKey) -> None:
        self._database.write_many([build_delete(key.row_key)])


def _decode_verified_value[Value: Struct](row: Row, key: IdempotencyKey, value_type: type[Value]) -> Value:
    if row["fingerprint"]["S"] != key.fingerprint:
        raise KeyReusedError(row)
    return decode_value(row, value_type)
