"""Monitors ordering groups, lists the events that block them, and skips such an event on request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import batched

from msgspec import Struct
from msgspec.structs import replace

from pombo_core.aws.audit_store import build_audit_writes
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.jobs import JobQueue, MonitorOrderingGroup
from pombo_core.aws.queue import MAX_DELAY_SECONDS
from pombo_core.aws.rows import Window
from pombo_core.delivery.ordering_store import FIRST_CHECK_DELAY_SECONDS, OrderingGroup, OrderingStore
from pombo_core.delivery.queues import DeliveryQueues, QueueEntry, get_overdue_timeout, select_queue
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.events.cancellation_store import CancellationStore, find_cancelled_or_erased_ids
from pombo_core.events.event_store import EventStore
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.model.access import Actor
from pombo_core.model.attempt import Task
from pombo_core.model.audit import AuditDetail
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import ConflictError
from pombo_core.model.event import Event
from pombo_core.model.ids import Clock, get_id_time

MAX_COUNTED_ENTRIES = 100
MAX_CHECK_INTERVAL_SECONDS = 120
"""The maximum time for which a cancelled event can block its ordering group."""
RELEASE_BATCH_SIZE = 200


class Blocker(Struct, frozen=True):
    """The head of an ordering group, which blocks the group's later events."""

    id: str
    """The ordering group's id."""
    pending_task: Task
    """The head event's next attempt."""
    ordering_key: str | None
    blocked_count: int
    """The number of entries after the head, up to `MAX_COUNTED_ENTRIES`."""


def enqueue_head(
    ordering_store: OrderingStore, delivery_queues: DeliveryQueues, endpoint: Endpoint, group: OrderingGroup
) -> None:
    """Unblocks and enqueues the group's head, if it is blocked."""
    unblocked_tasks = [
        entry.task
        for entry in ordering_store.list_first_entries(group)
        if entry.is_blocked and ordering_store.unblock_task(entry.task)
    ]
    delivery_queues.send(QueueEntry(task, select_queue(endpoint, "retry")) for task in unblocked_tasks)


@dataclass(frozen=True)
class OrderingService:
    database: Database
    ordering_store: OrderingStore
    endpoint_store: EndpointStore
    event_store: EventStore
    attempt_store: AttemptStore
    cancellation_store: CancellationStore
    delivery_queues: DeliveryQueues
    job_queue: JobQueue
    clock: Clock

    def list_blockers(self, endpoint: Endpoint, window: Window) -> Iterator[Blocker]:
        groups = self.ordering_store.list_monitored_groups(endpoint.workspace_uid, endpoint.id, window)
        for batch in batched(groups, window.limit + 1):
            yield from (
                blocker for blocker in self._build_blockers(endpoint.workspace_uid, batch) if blocker.blocked_count
            )

    def skip_event(self, endpoint: Endpoint, event: Event, actor: Actor) -> Blocker:
        """Enqueues a copy of the head's task that a dispatcher records as skipped, which unblocks the next entry."""
        blocker = next(
            self._build_blockers(
                endpoint.workspace_uid, [OrderingGroup(endpoint.workspace_uid, endpoint.id, event.ordering_group_id)]
            ),
            None,
        )
        if blocker is None or blocker.pending_task.event_id != event.id:
            raise ConflictError(
                "event_not_blocking", f"Event {event.id} is not the head of an ordering group, so it blocks no other."
            )
        now, detail = self.clock(), AuditDetail(event_id=event.id, event_type=event.event_type)
        self.database.commit(*build_audit_writes(endpoint, "event_skipped", actor, detail, now))
        self.delivery_queues.send(
            [QueueEntry(replace(blocker.pending_task.build_takeover_copy(now), is_skipped=True), "first")]
        )
        return blocker

    def check_group(self, job: MonitorOrderingGroup) -> None:
        """Runs one check of a group's monitor, which detects a head whose message is lost or event is cancelled."""
        group = OrderingGroup(job.workspace_uid, job.endpoint_id, job.group_id)
        endpoint = self.endpoint_store.find(job.workspace_uid, job.endpoint_id)
        if endpoint is None:
            return
        if not self._has_blocked_entries(group):
            self.ordering_store.stop_monitor(group)
            # A dispatcher may have blocked a task while the monitor row still existed.
            if self._has_blocked_entries(group):
                self.ordering_store.start_monitor(group)
            return
        self.ordering_store.renew_monitor(group)
        if endpoint.ordered:
            self.job_queue.send(*self._check_head(endpoint, group, job))
        else:
            self._release_group(endpoint, group)
            self.job_queue.send(job, 1)

    def _check_head(
        self, endpoint: Endpoint, group: OrderingGroup, job: MonitorOrderingGroup
    ) -> tuple[MonitorOrderingGroup, float]:
        """Enqueues the head if it is blocked, overdue or cancelled, or removes it if it is finished.

        Returns the next job and its delay in seconds.
        """
        now = self.clock()
        for task, is_blocked, _ in self.ordering_store.list_first_entries(group):
            # An expired event's attempt records have expired too, so they cannot show whether it was finished.
            is_expired = not is_blocked and get_id_time(task.event_id) < self.event_store.retention_start
            pending_task = None if is_expired else self._find_pending_tasks([task])[0]
            if pending_task is None:
                self.ordering_store.remove_entries([task])
            if pending_task is None or is_blocked:
                enqueue_head(self.ordering_store, self.delivery_queues, endpoint, group)
            elif pending_task.id != job.head_attempt_id or job.since is None:
                # The head has made progress since the previous check, so restart its overdue timeout.
                return replace(job, head_attempt_id=pending_task.id, since=now), FIRST_CHECK_DELAY_SECONDS
            elif find_cancelled_or_erased_ids(self.cancellation_store, self.event_store, endpoint, [pending_task]) or (
                not endpoint.paused and now - max(pending_task.due_at, job.since) > get_overdue_timeout(endpoint)
            ):
                self.delivery_queues.send(
                    [QueueEntry(pending_task.build_takeover_copy(now), select_queue(endpoint, "retry"))]
                )
                return replace(job, since=now), MAX_CHECK_INTERVAL_SECONDS
            else:
                max_delay = MAX_DELAY_SECONDS if endpoint.paused else MAX_CHECK_INTERVAL_SECONDS
                return job, min((now - job.since) / timedelta(seconds=1) + 1, max_delay)
        return job, 1

    def _release_group(self, endpoint: Endpoint, group: OrderingGroup) -> None:
        """Enqueues the blocked tasks of an endpoint that is no longer ordered."""
        entries = self.ordering_store.list_first_entries(group, RELEASE_BATCH_SIZE)
        now, queue_name = self.clock(), select_queue(endpoint, "retry")
        self.delivery_queues.send(
            QueueEntry(entry.task.build_takeover_copy(now), queue_name) for entry in entries if entry.was_blocked
        )
        self.ordering_store.remove_entries(entry.task for entry in entries)

    def _has_blocked_entries(self, group: OrderingGroup) -> bool:
        head_entries = self.ordering_store.list_first_entries(group, 2)
        return len(head_entries) == 2 or any(entry.was_blocked for entry in head_entries)

    def _find_pending_tasks(self, first_tasks: Sequence[Task]) -> list[Task | None]:
        """Returns the next unrecorded attempt of each task's event, or None if its last attempt has no retry."""
        tasks: list[Task | None] = list(first_tasks)
        records = self.attempt_store.find_by_tasks(first_tasks)
        while records:
            retries = {attempt_id: record.build_retry_task() for attempt_id, record in records.items()}
            tasks = [retries.get(task.id, task) if task else None for task in tasks]
            records = self.attempt_store.find_by_tasks(filter(None, retries.values()))
        return tasks

    def _build_blockers(self, workspace_uid: str, groups: Sequence[OrderingGroup]) -> Iterator[Blocker]:
        entry_lists = [
            entries
            for entries in map_in_parallel(
                lambda group: self.ordering_store.list_first_entries(group, MAX_COUNTED_ENTRIES + 1), groups
            )
            if entries
        ]
        pending_tasks = self._find_pending_tasks([entries[0].task for entries in entry_lists])
        events = self.event_store.find_many(workspace_uid, (task.event_id for task in pending_tasks if task))
        ordering_keys = {event.id: event.ordering_key for event in events}
        for entries, task in zip(entry_lists, pending_tasks, strict=True):
            if task:
                yield Blocker(
                    OrderingGroup.from_task(entries[0].task).id,
                    task,
                    ordering_keys.get(task.event_id),
                    len(entries) - 1,
                )
