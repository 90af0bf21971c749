"""Runs one step of a recovery: counts its events, plans and enqueues a page of them, or polls the page's results.

A *step* is one `RunRecoveryStep` job, which commits the new state together with the next step's job. A *page* is the
tasks for the next undelivered events, oldest first. An event that still has a pending task, such as a retry that is due
in an hour, gets no new one: the recovery *expedites* that task by enqueuing a copy without a delay.

The next page is planned only when every attempt of the current one is recorded. A recovery therefore runs at the
endpoint's own speed, never overloads a delivery queue, and stops when the endpoint is disabled again.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from msgspec.structs import replace

from pombo_core.aws.jobs import JobQueue, RunRecoveryStep
from pombo_core.aws.queue import MAX_DELAY_SECONDS
from pombo_core.aws.rows import Window
from pombo_core.catalogue.live_catalogue import LiveCatalogue
from pombo_core.delivery.ordering_store import OrderingStore
from pombo_core.delivery.queues import DeliveryQueues, QueueEntry, get_overdue_timeout, select_queue
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.events.cancellation_store import CancellationStore
from pombo_core.events.event_store import EventStore
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.model.attempt import Task
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.event import Event, find_pending_task
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings
from pombo_core.recovery.recovery_store import RecoveryStore
from pombo_core.recovery.state import RecoveryResults, RecoveryState

PAGE_SIZE = 500
PAGE_SECONDS = 60
"""Under a rate limit, a page has as many events as the limit allows in this time."""
MAX_PAGE_BYTES = 16 * 1024 * 1024
"""Limits the compressed event data that one step reads into memory."""
COUNT_BATCH_SIZE = 50_000
"""The number of event ids that one step reads to compute `RecoveryState.total`."""
STALL_TIMEOUT = timedelta(hours=1)
"""If a recovery has run no step for this long, its job is assumed to be lost."""


@dataclass(frozen=True)
class RecoveryRunner:
    settings: Settings
    catalogue: LiveCatalogue
    recovery_store: RecoveryStore
    endpoint_store: EndpointStore
    event_store: EventStore
    attempt_store: AttemptStore
    cancellation_store: CancellationStore
    ordering_store: OrderingStore
    delivery_queues: DeliveryQueues
    job_queue: JobQueue
    clock: Clock

    def run_step(self, job: RunRecoveryStep) -> None:
        old_state = self.recovery_store.find(job.workspace_uid, job.endpoint_id, job.recovery_id)
        endpoint = self.endpoint_store.find(job.workspace_uid, job.endpoint_id)
        if old_state is None or old_state.step != job.step or endpoint is None:
            return
        now = self.clock()
        recorded_attempts = list(
            self.attempt_store.find_by_tasks([*old_state.build_new_tasks(), *old_state.existing_tasks]).values()
        )
        state = replace(
            old_state.apply_attempts(recorded_attempts),
            last_step_at=now,
            queued_at=now if recorded_attempts else old_state.queued_at,
        )
        state, tasks, delay = (
            self._wait_for_page(state, endpoint) if state.in_flight_count else self._advance_recovery(state, endpoint)
        )
        # Only the step that commits enqueues its tasks. If it crashes in between, a later step finds them overdue.
        if self.recovery_store.commit_step(
            old_state, state, delay, retry_ids=RecoveryResults.from_attempts(recorded_attempts).retry_attempt_ids
        ):
            self.ordering_store.add_entries(task for task in tasks if task.run_id == state.id)
            self.delivery_queues.send(QueueEntry(task, select_queue(endpoint, "bulk")) for task in tasks)

    def _wait_for_page(self, state: RecoveryState, endpoint: Endpoint) -> tuple[RecoveryState, list[Task], float]:
        """Waits for the page's unrecorded tasks, and enqueues copies of them if they are overdue.

        Returns the new state, the tasks to enqueue, and the seconds until the next step.
        """
        now = self.clock()
        if state.due_at and state.due_at < self.event_store.retention_start:
            return replace(state.to_stopped("Its events expired.", now), missed_events={}, existing_tasks=[]), [], 0
        if endpoint.paused:
            return replace(state, queued_at=now), [], MAX_DELAY_SECONDS
        if state.queued_at and now - state.queued_at < get_overdue_timeout(endpoint) * 2 ** min(state.enqueue_count, 8):
            return state, [], _get_poll_delay(now - state.queued_at, endpoint)
        # If two dispatchers raced and one succeeded, the other's retry is dropped and never recorded.
        previous_attempts = self.attempt_store.find_many(
            state.workspace_uid,
            state.endpoint_id,
            (
                existing_task.previous_attempt_id
                for existing_task in state.existing_tasks
                if existing_task.previous_attempt_id
            ),
        )
        state = state.apply_attempts([attempt for attempt in previous_attempts if attempt.status == "delivered"])
        copies = [task.build_takeover_copy(now) for task in (*state.build_new_tasks(), *state.existing_tasks)]
        return replace(state, queued_at=now, enqueue_count=state.enqueue_count + 1), copies, 1

    def _advance_recovery(self, state: RecoveryState, endpoint: Endpoint) -> tuple[RecoveryState, list[Task], float]:
        """Ends the recovery, continues counting or plans the next page. Returns the same values as `_wait_for_page`."""
        now = self.clock()
        if state.status != "running":
            return state, [], 0
        # If the last page's failures may have disabled the endpoint, the recovery is stopped rather than completed.
        if state.scan_position >= state.until and not (endpoint.disabled and state.failed):
            return replace(state, status="completed", started_at=state.started_at or now, finished_at=now), [], 0
        if endpoint.disabled:
            return state.to_stopped("The endpoint was disabled.", now), [], 0
        oldest_id = min(self.recovery_store.list_running_ids(state.workspace_uid, state.endpoint_id), default=state.id)
        if oldest_id != state.id:
            # Two concurrent recoveries would both send the same missed event, so only the oldest runs.
            self._restart_if_stalled(self.recovery_store.find(state.workspace_uid, state.endpoint_id, oldest_id))
            return state, [], _get_poll_delay(now - state.created_at, endpoint)
        state = self._count_events(replace(state, started_at=state.started_at or now))
        if state.last_counted_event_id is not None:
            return state, [], 0
        state = self._plan_page(state, endpoint)
        expedited_tasks = [
            task.build_takeover_copy(now) for task in state.existing_tasks if _should_expedite(task, endpoint, now)
        ]
        return state, state.build_new_tasks() + expedited_tasks, 1 if state.in_flight_count else 0

    def _restart_if_stalled(self, state: RecoveryState | None) -> None:
        """Resends the job of a stalled recovery. If its job was discarded, it would block later ones forever."""
        if state and self.clock() - (state.last_step_at or state.created_at) > STALL_TIMEOUT:
            self.job_queue.send(RunRecoveryStep(state.workspace_uid, state.endpoint_id, state.id, state.step))

    def _count_events(self, state: RecoveryState) -> RecoveryState:
        """Adds the next `COUNT_BATCH_SIZE` events to `total`, which is used only to report progress."""
        if state.last_counted_event_id is None:
            return state
        remaining_ids = self.event_store.list_ids_after(
            state.workspace_uid, Window(COUNT_BATCH_SIZE, state.since, state.until), state.last_counted_event_id
        )
        event_ids = list(islice(remaining_ids, COUNT_BATCH_SIZE))
        last_id = event_ids[-1] if len(event_ids) == COUNT_BATCH_SIZE else None
        return replace(state, total=state.total + len(event_ids), last_counted_event_id=last_id)

    def _plan_page(self, state: RecoveryState, endpoint: Endpoint) -> RecoveryState:
        """Scans the next events, and returns the state whose page has those that the endpoint should still receive."""
        capacity = min(PAGE_SIZE, max(1, int((endpoint.rate_limit or PAGE_SIZE) * PAGE_SECONDS)))
        # Read enough events to fill the page, estimated from the fraction that needed sending so far.
        events, has_more = self._read_event_page(
            state, min(PAGE_SIZE, capacity * (state.scanned + 1) // (state.queued + 1))
        )
        attempts_by_event = self.attempt_store.list_by_events(
            state.workspace_uid, state.endpoint_id, [event.id for event in events]
        )
        settings = replace(self.settings, catalogue=self.catalogue.load_latest().catalogue)
        missed_events, existing_tasks, delivered_count = dict[str, str](), list[Task](), 0
        for index, event in enumerate(events):
            if len(missed_events) + len(existing_tasks) == capacity:
                events, has_more = events[:index], True
                break
            if any(attempt.status == "delivered" for attempt in attempts_by_event[event.id]):
                delivered_count += 1
            elif self.cancellation_store.is_cancelled_or_erased(
                endpoint.workspace_id, event
            ) or event.get_exclusion_reason(settings, endpoint):
                continue
            elif next_task := find_pending_task(endpoint, event, attempts_by_event[event.id]):
                existing_tasks.append(replace(next_task, trigger="recovery"))
            else:
                missed_events[event.id] = event.event_type
        now = self.clock()
        return replace(
            state,
            scan_position=events[-1].due_at if has_more else state.until,
            last_event_id=events[-1].id if events else state.last_event_id,
            scanned=state.scanned + len(events),
            already_delivered=state.already_delivered + delivered_count,
            queued=state.queued + len(missed_events) + len(existing_tasks),
            missed_events=missed_events,
            failed_before_event_ids=frozenset(
                event_id
                for event_id in missed_events
                if any(
                    attempt.failed_permanently and (attempt.was_sent or attempt.template_failed)
                    for attempt in attempts_by_event[event_id]
                )
            ),
            ordering_positions={
                event.id: position
                for event in events
                if event.id in missed_events and (position := event.get_ordering_position(endpoint))
            },
            existing_tasks=existing_tasks,
            due_at=now,
            queued_at=now,
            enqueue_count=0,
        )

    def _read_event_page(self, state: RecoveryState, limit: int) -> tuple[list[Event], bool]:
        """Returns up to `limit` events within `MAX_PAGE_BYTES`, and True if there may be more."""
        candidates = self.event_store.list_oldest_first(
            state.workspace_uid, Window(limit, state.scan_position, state.until)
        )
        events, total_bytes = [], 0
        for event in islice((event for event in candidates if event.id > state.last_event_id), limit):
            events.append(event)
            if (total_bytes := total_bytes + len(event.compressed_data)) > MAX_PAGE_BYTES:
                return events, True
        return events, len(events) == limit


def _should_expedite(task: Task, endpoint: Endpoint, now: datetime) -> bool:
    """True if the task is due in the future, or overdue. Any other is about to be sent, and a copy delays it."""
    return not now - get_overdue_timeout(endpoint) < task.due_at <= now


def _get_poll_delay(elapsed_time: timedelta, endpoint: Endpoint) -> float:
    """Returns the seconds until the next poll, which grow with `elapsed_time`."""
    # A pull endpoint's consumer may not poll for days.
    return min(max(elapsed_time.total_seconds() / 4, 1), MAX_DELAY_SECONDS if endpoint.type == "pull" else 30)
