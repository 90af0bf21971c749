"""A recovery's stored state, and the counts of its results."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from pombo.resources import RecoveryStatus
from pombo_core.model.attempt import Attempt, Task
from pombo_core.model.ids import get_id_time


class RecoveryResults(Struct, frozen=True):
    """The outcomes of some of a recovery's attempts."""

    delivered: int = 0
    failed: int = 0
    retry_attempt_ids: list[str] = []
    """The ids of the retries that are still pending."""

    @classmethod
    def from_attempts(cls, attempts: Sequence[Attempt]) -> RecoveryResults:
        retry_attempt_ids = [retry_task.id for attempt in attempts if (retry_task := attempt.build_retry_task())]
        delivered_count = sum(attempt.status == "delivered" for attempt in attempts)
        return cls(delivered_count, len(attempts) - delivered_count - len(retry_attempt_ids), retry_attempt_ids)


class RecoveryState(Struct, frozen=True):
    """The progress of one recovery over the events from `since` to `until`. `steps.py` defines steps and pages."""

    workspace_uid: str = field(name="uid")
    endpoint_id: str = field(name="endpoint")
    id: str
    since: datetime
    until: datetime
    scan_position: datetime = field(name="position")
    """Events from this time on are still to be scanned."""
    last_event_id: str = field(default="", name="last_event")
    """The last event that was scanned, since several can have the time `scan_position`."""
    step: int = 0
    """The number of the next step. A job with another number is a duplicate, and is ignored."""
    status: RecoveryStatus = "running"
    started_at: datetime | None = None
    total: int = 0
    """The number of events in the time range, as far as they have been counted."""
    last_counted_event_id: str | None = field(default="", name="counted_through")
    """The last event that `total` includes, or None once it includes all."""
    scanned: int = 0
    """The number of events that have been compared with the endpoint's attempts."""
    already_delivered: int = 0
    """The number of scanned events that had been delivered before."""
    queued: int = 0
    """The number of scanned events that were added to a page. Each then counts as delivered, failed or retrying."""
    delivered: int = 0
    failed: int = 0
    retrying: int = 0
    missed_events: dict[str, str] = field(default_factory=dict, name="awaited")
    """Event id to type, for the page's events that had no pending task, and whose new task is not yet recorded."""
    failed_before_event_ids: frozenset[str] = field(default=frozenset(), name="failed_before")
    """The ids in `missed_events` that had failed permanently before this recovery."""
    ordering_positions: dict[str, str] = field(default_factory=dict, name="lines")
    """The ordering position of each of `missed_events`, at an ordered endpoint."""
    due_at: datetime | None = field(default=None, name="due")
    """The due time of the tasks for `missed_events`."""
    existing_tasks: list[Task] = field(default_factory=list, name="resumed")
    """The page's unrecorded tasks that were already pending before the recovery, such as retries."""
    queued_at: datetime | None = None
    """When the page was last enqueued, or one of its attempts was found recorded. The overdue timeout starts here."""
    enqueue_count: int = field(default=0, name="times_queued")
    """How many times the page was enqueued again because it was overdue. Each doubles the timeout."""
    last_step_at: datetime | None = field(default=None, name="stepped_at")
    stopped_reason: str | None = None
    finished_at: datetime | None = None

    @property
    def created_at(self) -> datetime:
        return get_id_time(self.id)

    @property
    def in_flight_count(self) -> int:
        return len(self.missed_events) + len(self.existing_tasks)

    @property
    def is_active(self) -> bool:
        """True while running. A stopped recovery stays active until its last page is recorded."""
        return self.status == "running" or self.in_flight_count > 0

    @property
    def events_in_range(self) -> int | None:
        """The number of events in the time range, or None until all are counted."""
        if self.status == "completed":
            return self.scanned
        return max(self.total, self.scanned) if self.last_counted_event_id is None else None

    @property
    def progress(self) -> float:
        if self.status == "completed":
            return 1
        return min((self.scanned - self.in_flight_count) / self.events_in_range, 0.999) if self.events_in_range else 0

    def build_new_tasks(self) -> list[Task]:
        """Builds the tasks for `missed_events`. Their ids are deterministic, so later steps can find their records."""
        build_task = partial(
            Task,
            self.workspace_uid,
            self.endpoint_id,
            due_at=self.due_at or self.since,
            trigger="recovery",
            run_id=self.id,
        )
        return [
            build_task(
                event_id,
                event_type,
                failed_before=event_id in self.failed_before_event_ids,
                ordering_position=self.ordering_positions.get(event_id),
            )
            for event_id, event_type in self.missed_events.items()
        ]

    def apply_attempts(self, attempts: Sequence[Attempt]) -> RecoveryState:
        """Returns the state with `attempts` counted and their events removed from the current page."""
        completed_event_ids = {attempt.task.event_id for attempt in attempts}
        results = RecoveryResults.from_attempts(attempts)
        return replace(
            self,
            missed_events={
                event_id: event_type
                for event_id, event_type in self.missed_events.items()
                if event_id not in completed_event_ids
            },
            existing_tasks=[task for task in self.existing_tasks if task.event_id not in completed_event_ids],
            delivered=self.delivered + results.delivered,
            failed=self.failed + results.failed,
            retrying=self.retrying + len(results.retry_attempt_ids),
        )

    def to_stopped(self, reason: str, now: datetime) -> RecoveryState:
        return replace(self, status="stopped", stopped_reason=reason, finished_at=now)
