"""Reads the endpoints, attempt records and events of a batch of tasks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from pombo_core.aws.revision_store import RevisionStore
from pombo_core.aws.rows import Row, RowKey
from pombo_core.delivery.dispatch.batch import DispatchBatch, EventCache
from pombo_core.delivery.queues import QueueEntry
from pombo_core.endpoints.endpoint_store import build_endpoint_key, decode_endpoint
from pombo_core.events.cancellation_store import CancellationStore
from pombo_core.events.event_store import build_event_key, decode_event
from pombo_core.history import attempt_store
from pombo_core.model.attempt import Attempt, Hold, Task, TaskMessage
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import Clock


@dataclass(frozen=True)
class BatchLoader:
    revision_store: RevisionStore
    cancellation_store: CancellationStore
    clock: Clock

    def load_batch(self, messages: Iterable[TaskMessage]) -> DispatchBatch:
        """Reads the stored state of the tasks in `messages`, usually in one DynamoDB call."""
        tasks, event_cache = set[Task](), EventCache()
        for message in messages:
            tasks.update(message.tasks)
            event_cache.compressed_data |= message.compressed_data
        endpoint_keys = {task.endpoint_id: build_endpoint_key(task.workspace_uid, task.endpoint_id) for task in tasks}
        record_keys = (key for task in tasks for key in attempt_store.build_dispatch_keys(task))
        tasks_without_data = [task for task in tasks if task.event_id not in event_cache.compressed_data]
        rows = self._read_events(event_cache, tasks_without_data, [*endpoint_keys.values(), *record_keys])
        endpoints = {
            endpoint_id: decode_endpoint(rows[key]) for endpoint_id, key in endpoint_keys.items() if key in rows
        }

        # A message carries only the event's data. The event's row is also needed to match an endpoint's `channels`,
        # or if the data may have been erased after the message was sent.
        erasure_cutoff = self.cancellation_store.get_erasure_cutoff()
        if tasks_needing_event := [
            task
            for task in tasks
            if task.endpoint_id in endpoints
            and (endpoints[task.endpoint_id].channels or (erasure_cutoff and task.event_time <= erasure_cutoff))
            and task.event_id not in event_cache.read_times
        ]:
            self._read_events(event_cache, tasks_needing_event)
        return _build_batch(tasks, endpoints, event_cache, rows)

    def is_erased(self, batch: DispatchBatch, task: Task, max_age: timedelta) -> bool:
        """True if the task's event is erased. Rereads the batch's events if the cached row is older than `max_age`."""
        erasure_cutoff = self.cancellation_store.get_erasure_cutoff(max_age)
        if erasure_cutoff and task.event_time <= erasure_cutoff:
            read_at = batch.event_cache.read_times.get(task.event_id)
            if read_at is None or read_at < self.clock() - max_age:
                self._read_events(
                    batch.event_cache,
                    [task, *(other_task for other_task in batch.tasks if other_task.event_time <= erasure_cutoff)],
                )
        event = batch.event_cache.events.get(task.event_id)
        return event is not None and event.erased

    def _read_events(
        self, event_cache: EventCache, tasks: list[Task], extra_keys: Iterable[RowKey] = ()
    ) -> Mapping[RowKey, Row]:
        """Reads the events of `tasks` into `event_cache`. Returns their rows and the rows of `extra_keys`."""
        now = self.clock()
        tasks_by_key = {
            build_event_key(task.workspace_uid, task.event_id, is_test=task.is_test_event): task for task in tasks
        }
        rows = self.revision_store.read_with_revisions([*extra_keys, *tasks_by_key])
        for key, task in tasks_by_key.items():
            event_cache.read_times[task.event_id] = now
            if key in rows:
                event = event_cache.events[task.event_id] = decode_event(task.workspace_uid, rows[key])
                event_cache.compressed_data[task.event_id] = event.compressed_data
        return rows


def _build_batch(
    tasks: set[Task], endpoints: Mapping[str, Endpoint], event_cache: EventCache, rows: Mapping[RowKey, Row]
) -> DispatchBatch:
    """Separates pending from recorded tasks. Drops those whose endpoint is deleted or previous attempt succeeded."""
    holds: dict[str, Hold] = {}
    skipped_retries: dict[Task, QueueEntry] = {}
    existing_records: dict[str, Attempt] = {}
    pending_tasks: dict[str, Task] = {}
    for task in sorted(tasks, key=lambda task: (task.id, task.copy)):
        if task.endpoint_id not in endpoints or attempt_store.was_previous_attempt_delivered(rows, task):
            continue
        if record := attempt_store.find_record_in_rows(rows, task.workspace_uid, task.endpoint_id, task.id):
            # Only the copy that wrote the record repeats the steps after recording. SQS redelivers its message until
            # they succeed, so other copies can be dropped.
            if record.task.copy == task.copy:
                existing_records[task.id] = record
            elif task.is_skipped and (retry := record.build_retry_task()):
                skipped_retries[task] = QueueEntry(replace(retry, copy=task.copy, is_skipped=True), "retry")
            continue
        if event := event_cache.events.get(task.event_id):
            task = replace(task, format_name=task.format_name or event.format_name, published_at=event.published_at)
        # Of several copies in one batch, keep the oldest; if the task has a hold, keep the newest.
        pending_tasks.setdefault(task.id, task)
        if hold := attempt_store.find_hold_in_rows(rows, task):
            holds[task.id] = hold
            pending_tasks[task.id] = task
    return DispatchBatch(
        tasks,
        endpoints,
        event_cache,
        list(pending_tasks.values()),
        holds,
        list(existing_records.values()),
        skipped_retries,
    )
