"""Lists events and attempts in either time order, and finds the attempts of events and the events of attempts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from pombo.resources import Status
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.rows import Window
from pombo_core.events.event_store import EventStore
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.model.attempt import Attempt
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.event import Event
from pombo_core.model.ids import get_id_time, is_id


@dataclass(frozen=True)
class TimelineService:
    """Lists are newest first if `after` is None, and otherwise oldest first from `after`, which may be "".

    With `event_types`, a list has only those types, and iterating can raise SearchPausedError.
    """

    event_store: EventStore
    attempt_store: AttemptStore

    def find_event(self, workspace_uid: str, id_or_reference: str) -> Event | None:
        """Finds an event or test event by id, or else an event by reference."""
        event = is_id("evt", id_or_reference) and (
            self.event_store.find(workspace_uid, id_or_reference)
            or self.event_store.find(workspace_uid, id_or_reference, is_test=True)
        )
        return event or self.event_store.find_by_reference(workspace_uid, id_or_reference)

    def list_events(
        self, workspace_uid: str, window: Window, after: str | None, event_types: Sequence[str]
    ) -> Iterator[Event]:
        if event_types:
            return self.event_store.search_by_types(workspace_uid, window, event_types, after)
        if after is None:
            return self.event_store.list_newest_first(workspace_uid, window)
        remaining_window = window.clamp_start(get_id_time(after)) if after else window
        return (
            event for event in self.event_store.list_oldest_first(workspace_uid, remaining_window) if event.id > after
        )

    def list_failed_or_late_events(self, endpoint: Endpoint, window: Window, after: str | None) -> Iterator[Event]:
        """Includes every event that was attempted at the endpoint and not delivered, and skips most others."""
        low, high = window.clamp_start(self.event_store.retention_start).get_bounds("evt")
        low, descending = max(low, f"{after or ''}-"), after is None
        event_ids = self.attempt_store.list_failed_or_late_event_ids(
            endpoint.workspace_uid, endpoint.id, low, high, descending=descending
        )
        for batch in batched(event_ids, 100):
            yield from sorted(
                self.event_store.find_many(endpoint.workspace_uid, batch),
                key=lambda event: event.id,
                reverse=descending,
            )

    def list_attempts(
        self, endpoint: Endpoint, status: Status | None, window: Window, after: str | None, event_types: Sequence[str]
    ) -> Iterator[Attempt]:
        """The attempts may lack their response, which `load_responses` adds."""
        if event_types:
            return self.attempt_store.search_by_types(
                endpoint.workspace_uid, [endpoint.id], status, window, event_types, after
            )
        if after is None:
            return self.attempt_store.list_newest_first(endpoint.workspace_uid, [endpoint.id], status, window)
        low, high = window.clamp_start(self.event_store.retention_start).get_bounds("dlv")
        return self.attempt_store.list_oldest_first(
            endpoint.workspace_uid, endpoint.id, max(low, after + "-"), high, status
        )

    def load_responses(self, endpoint: Endpoint, attempts: Sequence[Attempt]) -> list[Attempt]:
        record_ids = (attempt.id for attempt in attempts if attempt.has_record_row)
        records = {
            record.id: record
            for record in self.attempt_store.find_many(endpoint.workspace_uid, endpoint.id, record_ids)
        }
        return [records.get(attempt.id, attempt) for attempt in attempts]

    def list_event_attempts(self, event: Event, endpoints: Iterable[Endpoint]) -> list[Attempt]:
        return self.attempt_store.list_by_event(
            event.workspace_uid, [endpoint.id for endpoint in endpoints], event.id, None, Window()
        )

    def get_attempts_by_event(self, endpoint: Endpoint, events: Sequence[Event]) -> dict[str, list[Attempt]]:
        """Returns the attempts by event id, oldest first."""
        return self.attempt_store.list_by_events(endpoint.workspace_uid, endpoint.id, [event.id for event in events])

    def get_attempt_events(self, workspace_uid: str, attempts: Sequence[Attempt]) -> dict[str, Event]:
        """Returns the unexpired events of `attempts`, by event id."""
        test_event_ids = {attempt.task.event_id for attempt in attempts if attempt.task.is_test_event}
        events = [
            *self.event_store.find_many(
                workspace_uid, {attempt.task.event_id for attempt in attempts} - test_event_ids
            ),
            *map_in_parallel(lambda event: self.event_store.find(workspace_uid, event, is_test=True), test_event_ids),
        ]
        return {event.id: event for event in events if event}
