"""Stores one row with a revision id for each topic that functions cache, such as the cancellations.

A function reads the row at most every two seconds, and reloads only the topics that changed.
"""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta

from pombo_core.aws.database import Database
from pombo_core.aws.rows import Row, RowKey, Write, build_update
from pombo_core.model.ids import EPOCH, Clock, generate_id

MAX_REVISION_AGE = timedelta(seconds=2)
_REVISIONS_KEY = RowKey("registry", "revisions")


class RevisionStore:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._row: Row = {}
        self._read_at = EPOCH

    def build_change_write(self, topic: str) -> Write:
        """Builds the write that gives `topic` a new revision, for the transaction that changes its data."""
        return build_update(_REVISIONS_KEY, f"SET {topic} = :revision", revision=generate_id("rev", self._clock()))

    def get(self, topic: str, max_age: timedelta = MAX_REVISION_AGE) -> str | None:
        """Returns the revision id, which encodes the time of the topic's last change, or None if it never changed."""
        if self._is_stale(now := self._clock(), max_age):
            self._row, self._read_at = self._database.get(_REVISIONS_KEY) or {}, now
        return self._row[topic]["S"] if topic in self._row else None

    def read_with_revisions(self, keys: list[RowKey], max_age: timedelta = MAX_REVISION_AGE) -> Mapping[RowKey, Row]:
        """Reads `keys`, and refreshes the revisions in the same call if they are older than `max_age`."""
        now = self._clock()
        if not self._is_stale(now, max_age):
            return self._database.get_many(keys)
        rows = self._database.get_many([_REVISIONS_KEY, *keys])
        self._row, self._read_at = rows.get(_REVISIONS_KEY, {}), now
        return rows

    def invalidate_cache(self) -> None:
        """Forces the next read, so that this function instance sees its own change immediately."""
        self._read_at = EPOCH

    def _is_stale(self, now: datetime, max_age: timedelta) -> bool:
        return not self._read_at <= now < self._read_at + max_age


class RevisionedCache[T]:
    """Caches a value, and reloads it when the topic's revision changes.

    It is `initial_value` until the first change.
    """

    def __init__(
        self,
        revision_store: RevisionStore,
        topic: str,
        load: Callable[[], T],
        initial_value: T,
        max_age: timedelta = MAX_REVISION_AGE,
    ) -> None:
        self._revision_store, self._topic, self._load, self._max_age = revision_store, topic, load, max_age
        self._entry: tuple[str | None, T] = None, initial_value

    def get(self, max_age: timedelta | None = None) -> T:
        if (revision := self._revision_store.get(self._topic, max_age or self._max_age)) != self._entry[0]:
            self._entry = revision, self._load()
        return self._entry[1]
