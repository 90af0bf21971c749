"""Stores events, sharded so that a busy workspace is not limited to one partition's throughput."""

import base64
import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import batched, chain, takewhile

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.rows import EXISTS, IS_NEW, KeyRange, Row, RowKey, Window, Write, build_put, decode_value
from pombo_core.aws.schema import SORT_KEY
from pombo_core.aws.search import build_type_substrings, search_rows
from pombo_core.events.format_store import FormatStore
from pombo_core.model.errors import build_not_found_error
from pombo_core.model.event import Event, ExclusionReason, compress_data
from pombo_core.model.ids import Clock, get_id_lower_bound, get_id_time, get_shard_index

SHARD_COUNT = 4


class _EventMetadata(Struct, omit_defaults=True):
    """The fields of an Event that are stored beside its data."""

    event_type: str = field(name="type")
    endpoint_ids: list[str] = field(name="endpoints")
    exclusion_reasons: dict[str, ExclusionReason] = field(default_factory=dict, name="withheld")
    format_name: str | None = field(default=None, name="format")
    reference: str | None = None
    channels: list[str] = []
    ordering_key: str | None = None
    published_at: datetime | None = None
    erased: bool = False
    is_example: bool = field(default=False, name="example")

    @classmethod
    def from_event(cls, event: Event) -> _EventMetadata:
        return cls(**{name: getattr(event, name) for name in cls.__struct_fields__})


class _CountingProjection(Struct):
    """The fields of `_EventMetadata` that `count_by_type` needs."""

    type: str
    published_at: datetime | None = None


def _build_published_ranges(workspace_uid: str) -> list[KeyRange]:
    return [KeyRange("events", f"{workspace_uid}#{shard}") for shard in range(SHARD_COUNT)]


def _build_test_range(workspace_uid: str) -> KeyRange:
    return KeyRange("events", f"{workspace_uid}#tests")


def _build_reference_ranges(workspace_uid: str) -> list[KeyRange]:
    return [KeyRange("events", f"{workspace_uid}#references#{shard}") for shard in range(SHARD_COUNT)]


def _build_reference_key(workspace_uid: str, reference: str) -> RowKey:
    digest = hashlib.sha256(reference.encode()).hexdigest()[:40]
    return _build_reference_ranges(workspace_uid)[get_shard_index(digest, SHARD_COUNT)].build_key(digest)


def _build_scheduled_range(workspace_uid: str) -> KeyRange:
    """Indexes scheduled events by publication time, because their ids encode the due time instead."""
    return KeyRange("events", f"{workspace_uid}#scheduled")


def build_event_ranges(workspace_uid: str) -> list[KeyRange]:
    return [
        *_build_published_ranges(workspace_uid),
        _build_test_range(workspace_uid),
        _build_scheduled_range(workspace_uid),
        *_build_reference_ranges(workspace_uid),
    ]


def build_event_key(workspace_uid: str, event_id: str, *, is_test: bool = False) -> RowKey:
    """Test events have a separate partition, which excludes them from event lists and recoveries."""
    return (
        _build_test_range(workspace_uid)
        if is_test
        else _build_published_ranges(workspace_uid)[get_shard_index(event_id, SHARD_COUNT)]
    ).build_key(event_id)


def decode_event(workspace_uid: str, row: Row) -> Event:
    return Event(
        workspace_uid,
        row[SORT_KEY]["S"],
        compressed_data=base64.b64decode(row["z"]["B"]),
        **asdict(decode_value(row, _EventMetadata)),
    )


class EventStore:
    """Reads enforce the retention period themselves, because DynamoDB's TTL can delete rows days late."""

    def __init__(self, database: Database, format_store: FormatStore, retention: timedelta, clock: Clock) -> None:
        self._database, self._format_store, self._retention, self._clock = database, format_store, retention, clock

    @property
    def retention_start(self) -> datetime:
        return self._clock() - self._retention

    def is_due(self, event: Event) -> bool:
        return event.published_at is None or event.due_at <= self._clock()

    def save(self, events: Iterable[Event]) -> None:
        self._format_store.save_current()
        self._database.write_many(map(self._build_put_write, events))

    def save_if_absent(self, event: Event) -> None:
        """Saves the event of a repeated publish, without restoring data that was erased since the first request."""
        self._format_store.save_current()
        self._database.write(self._build_put_write(event).with_condition(IS_NEW))

    def index_scheduled(self, events: Iterable[Event]) -> None:
        """Adds an index row for each scheduled event, keyed by its publication time and its id's random suffix."""
        self._database.write_many(
            build_put(
                _build_scheduled_range(event.workspace_uid).build_key(
                    get_id_lower_bound("evt", event.published_at) + event.id[-16:]
                ),
                None,
                self._get_expiry(event),
                event_id=event.id,
            )
            for event in events
            if event.published_at
        )

    def build_erase_write(self, event: Event) -> Write:
        erased_event = replace(event, compressed_data=compress_data(b"null"), erased=True)
        return self._build_put_write(erased_event).with_condition(EXISTS, build_not_found_error("event"))

    def save_with_reference(self, event: Event, reference: str, *extra_writes: Write) -> Event | None:
        """Stores the event and reserves `reference` in one transaction, so that neither exists without the other.

        If another unexpired event has the reference, stores nothing and returns that event without its data.
        """
        self._format_store.save_current()
        expires_at = self._get_expiry(event)
        reference_write = build_put(
            _build_reference_key(event.workspace_uid, reference),
            _EventMetadata.from_event(event),
            expires_at,
            event_id=event.id,
            ends=int(expires_at.timestamp()),
        )
        # The reference is free if it has no row, is already this event's, or belongs to an expired event.
        reference_write = reference_write.with_condition(
            f"{IS_NEW} OR event_id = :own OR event_id < :oldest_kept OR ends < :now",
            own=event.id,
            oldest_kept=get_id_lower_bound("evt", self.retention_start),
            now=int(self._clock().timestamp()),
        )
        failure = self._database.try_commit(*extra_writes, reference_write, self._build_put_write(event))
        if failure is None:
            return None
        if failure.write.failure_error:
            raise failure.write.failure_error
        return Event(
            event.workspace_uid,
            failure.row["event_id"]["S"],
            compressed_data=b"",
            **asdict(decode_value(failure.row, _EventMetadata)),
        )

    def find_by_reference(self, workspace_uid: str, reference: str) -> Event | None:
        row = self._database.get(_build_reference_key(workspace_uid, reference))
        return self.find(workspace_uid, row["event_id"]["S"]) if row else None

    def find(self, workspace_uid: str, event_id: str, *, is_test: bool = False) -> Event | None:
        if get_id_time(event_id) < self.retention_start:
            return None
        row = self._database.get(build_event_key(workspace_uid, event_id, is_test=is_test))
        return decode_event(workspace_uid, row) if row else None

    def find_many(self, workspace_uid: str, event_ids: Iterable[str]) -> list[Event]:
        rows = self._database.get_many(
            build_event_key(workspace_uid, event_id)
            for event_id in event_ids
            if get_id_time(event_id) >= self.retention_start
        )
        return [decode_event(workspace_uid, row) for row in rows.values()]

    def count_by_type(self, workspace_uid: str, window: Window, deadline: datetime) -> Counter[str]:
        """Counts the events published in `window`, regardless of due time. Counting stops at `deadline`."""
        low, high = window.clamp_start(self.retention_start).get_bounds("evt")

        def read_unscheduled_types(shard: KeyRange) -> Iterator[list[str]]:
            for projections in self._database.query_value_pages(shard, low, high, _CountingProjection):
                yield [projection.type for projection in projections if projection.published_at is None]

        def read_scheduled_types() -> Iterator[list[str]]:
            event_ids = (
                row["event_id"]["S"]
                for row in self._database.query_rows(_build_scheduled_range(workspace_uid), *window.get_bounds("evt"))
            )
            for batch in batched(event_ids, 100):
                yield [event.event_type for event in self.find_many(workspace_uid, batch)]

        def count_types(pages: Iterator[list[str]]) -> Counter[str]:
            return Counter(chain.from_iterable(takewhile(lambda _: self._clock() < deadline, pages)))

        return sum(
            map_in_parallel(
                count_types,
                [read_scheduled_types(), *map(read_unscheduled_types, _build_published_ranges(workspace_uid))],
            ),
            Counter(),
        )

    def list_newest_first(self, workspace_uid: str, window: Window) -> Iterator[Event]:
        rows = self._database.query_newest_first(
            _build_published_ranges(workspace_uid), "evt", window.clamp_start(self.retention_start)
        )
        return (decode_event(workspace_uid, row) for row in rows)

    def search_by_types(
        self, workspace_uid: str, window: Window, event_types: Sequence[str], after: str | None = None
    ) -> Iterator[Event]:
        """Newest first, or oldest first from `after`. Iterating can raise SearchPausedError."""
        window = window.clamp_start(self.retention_start)
        rows = search_rows(
            self._database,
            _build_published_ranges(workspace_uid),
            "evt",
            window,
            build_type_substrings(event_types),
            self._clock,
            after,
        )
        return (decode_event(workspace_uid, row) for row in rows)

    def list_oldest_first(self, workspace_uid: str, window: Window) -> Iterator[Event]:
        low, high = window.clamp_start(self.retention_start).get_bounds("evt")
        rows = self._database.query_merged(
            _build_published_ranges(workspace_uid), low, high, window.limit, descending=False
        )
        return (decode_event(workspace_uid, row) for _, row in rows)

    def list_ids_after(self, workspace_uid: str, window: Window, after: str) -> Iterator[str]:
        """Returns the ids in `window` that sort after the id `after`, oldest first."""
        low, high = window.clamp_start(self.retention_start).get_bounds("evt")
        shards = (
            self._database.query_rows(shard, max(low, after + "-"), high, keys_only=True)
            for shard in _build_published_ranges(workspace_uid)
        )
        return heapq.merge(*((row[SORT_KEY]["S"] for row in rows) for rows in shards))

    def _get_expiry(self, event: Event) -> datetime:
        return event.due_at + self._retention

    def _build_put_write(self, event: Event) -> Write:
        return build_put(
            build_event_key(event.workspace_uid, event.id, is_test=event.is_test),
            _EventMetadata.from_event(event),
            self._get_expiry(event),
            z=event.compressed_data,
        )
