"""Stores each event type as a small record row, which every function reads, and a row with its schema and example."""

import base64
import zlib
from collections.abc import Sequence

import msgspec

from pombo_core.aws.database import Database
from pombo_core.aws.revision_store import RevisionStore
from pombo_core.aws.rows import IS_NEW, KeyRange, Row, RowKey, Write, build_delete, build_put, decode_value
from pombo_core.catalogue.overlay import EventTypeContent, EventTypeRecord

REVISION_TOPIC = "event_types"
_RECORD_RANGE = KeyRange("registry", "event-types")


def _build_record_key(name: str) -> RowKey:
    return _RECORD_RANGE.build_key(name.lower())


def _build_content_key(name: str) -> RowKey:
    return RowKey("registry", f"event-type#{name.lower()}")


def _decode_content(row: Row | None) -> EventTypeContent:
    if row is None:
        return EventTypeContent()
    return msgspec.json.decode(zlib.decompress(base64.b64decode(row["z"]["B"])), type=EventTypeContent)


class EventTypeStore:
    def __init__(self, database: Database, revision_store: RevisionStore) -> None:
        self._database = database
        self._revision_store = revision_store

    def list_all(self) -> list[EventTypeRecord]:
        return [decode_value(row, EventTypeRecord) for row in self._database.query_rows(_RECORD_RANGE)]

    def find(self, name: str) -> EventTypeRecord | None:
        row = self._database.get(_build_record_key(name))
        return decode_value(row, EventTypeRecord) if row else None

    def get_contents(self, names: Sequence[str]) -> list[EventTypeContent]:
        keys = [_build_content_key(name) for name in names]
        # Publishing functions read one type at a time, so using GetItem spares them the BatchGetItem permission.
        if len(keys) == 1:
            return [_decode_content(self._database.get(keys[0]))]
        rows = self._database.get_many(keys)
        return [_decode_content(rows.get(key)) for key in keys]

    def save(self, record: EventTypeRecord, content: EventTypeContent, expected_revision: str | None) -> bool:
        """Returns False if the stored revision differs from `expected_revision`, which is None for a new row."""
        write = build_put(_build_record_key(record.id), record, revision=record.revision)
        return self._commit(
            write.with_condition("revision = :read", read=expected_revision)
            if expected_revision
            else write.with_condition(IS_NEW),
            build_put(_build_content_key(record.id), None, z=zlib.compress(msgspec.json.encode(content))),
        )

    def remove(self, name: str) -> None:
        self._commit(build_delete(_build_record_key(name)), build_delete(_build_content_key(name)))

    def _commit(self, *writes: Write) -> bool:
        try:
            return self._database.commit(*writes, self._revision_store.build_change_write(REVISION_TOPIC))
        finally:
            self._revision_store.invalidate_cache()
