"""Stores cancellations and the time of the last erasure. Functions cache both, and see a change within 2 s.

An *erasure* deletes one event's data on request. Queue messages may still carry that data, so a dispatcher reads the
row of any event that was published before the last erasure.
"""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from itertools import batched

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import MAX_TRANSACTION_WRITES, Database
from pombo_core.aws.revision_store import MAX_REVISION_AGE, RevisionedCache, RevisionStore
from pombo_core.aws.rows import KeyRange, Window, Write, build_delete, build_put, decode_value
from pombo_core.aws.schema import TIMEOUT_SECONDS
from pombo_core.events.cancellation import Cancellation, is_cancelled
from pombo_core.events.event_store import EventStore
from pombo_core.model.attempt import Task
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.event import Event
from pombo_core.model.ids import CLOCK_SKEW, Clock, get_id_time

_CANCELLATION_RANGE = KeyRange("registry", "cancellations")
_CANCELLATIONS_TOPIC, _ERASURES_TOPIC = "cancellations", "erasures"
_MAX_ERASURE_DURATION = timedelta(seconds=TIMEOUT_SECONDS["api"]) + CLOCK_SKEW
"""An erasure can commit this long after the time in its revision, and so replace the revision of a later one."""


class CancellationStore:
    def __init__(self, database: Database, revision_store: RevisionStore, clock: Clock) -> None:
        self._database, self._revision_store, self._clock = database, revision_store, clock
        self._cache = RevisionedCache[list[Cancellation]](
            revision_store, _CANCELLATIONS_TOPIC, lambda: list(self.list_newest_first(Window())), []
        )

    def list_cached(self, max_age: timedelta | None = None) -> list[Cancellation]:
        return self._cache.get(max_age)

    def is_cancelled_or_erased(self, workspace_id: str, event: Event) -> bool:
        """True if the event was erased or cancelled, and so must not be sent."""
        return event.erased or is_cancelled(
            self.list_cached(), workspace_id, event.id, event.event_type, event.timestamp
        )

    def get_erasure_cutoff(self, max_age: timedelta = MAX_REVISION_AGE) -> datetime | None:
        """Returns the latest publication time that an erased event can have, or None if there has been no erasure."""
        revision = self._revision_store.get(_ERASURES_TOPIC, max_age)
        return get_id_time(revision) + _MAX_ERASURE_DURATION if revision else None

    def find(self, cancellation_id: str) -> Cancellation | None:
        row = self._database.get(_CANCELLATION_RANGE.build_key(cancellation_id))
        return (
            cancellation
            if row and (cancellation := decode_value(row, Cancellation)).expires_at > self._clock()
            else None
        )

    def list_newest_first(self, window: Window) -> Iterator[Cancellation]:
        cancellations = (
            decode_value(row, Cancellation)
            for row in self._database.query_newest_first([_CANCELLATION_RANGE], "cnl", window)
        )
        return (cancellation for cancellation in cancellations if cancellation.expires_at > self._clock())

    def add(self, cancellation: Cancellation, *extra_writes: Write) -> None:
        self._commit_change(
            _CANCELLATIONS_TOPIC,
            build_put(_CANCELLATION_RANGE.build_key(cancellation.id), cancellation, cancellation.expires_at),
            *extra_writes,
        )

    def remove(self, cancellation: Cancellation, *extra_writes: Write) -> None:
        self._commit_change(
            _CANCELLATIONS_TOPIC, build_delete(_CANCELLATION_RANGE.build_key(cancellation.id)), *extra_writes
        )

    def commit_erasure(self, *writes: Write) -> None:
        """Commits `writes` with a new erasure revision, so that dispatchers ignore event data in older messages."""
        self._commit_change(_ERASURES_TOPIC, *writes)

    def _commit_change(self, topic: str, *writes: Write) -> None:
        first_batch, *other_batches = batched(
            [self._revision_store.build_change_write(topic), *writes], MAX_TRANSACTION_WRITES
        )
        self._database.commit(*first_batch)
        self._revision_store.invalidate_cache()
        # The writes that did not fit in the first transaction are all audit entries.
        map_in_parallel(lambda audit_batch: self._database.commit(*audit_batch), other_batches)


def find_cancelled_or_erased_ids(
    cancellation_store: CancellationStore, event_store: EventStore, endpoint: Endpoint, tasks: Collection[Task]
) -> set[str]:
    """Returns the ids of the cancelled or erased events among `tasks`.

    Only events that were published before the last erasure are read.
    """
    if not tasks:
        return set()
    cancellations, erasure_cutoff = cancellation_store.list_cached(), cancellation_store.get_erasure_cutoff()
    cancelled_ids = {
        candidate.event_id
        for candidate in tasks
        if is_cancelled(
            cancellations, endpoint.workspace_id, candidate.event_id, candidate.event_type, candidate.event_time
        )
    }
    possibly_erased_ids = {task.event_id for task in tasks if erasure_cutoff and task.event_time <= erasure_cutoff}
    return cancelled_ids | {
        event.id
        for event in event_store.find_many(endpoint.workspace_uid, possibly_erased_ids - cancelled_ids)
        if event.erased
    }
