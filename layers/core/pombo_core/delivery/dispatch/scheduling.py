"""Schedules postponed tasks and retries, in a delivery queue, a backlog or a timer."""

from dataclasses import dataclass
from datetime import datetime

from pombo_core.delivery.backlog_store import BacklogStore
from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult, isolate_errors
from pombo_core.delivery.queues import DeliveryQueues, QueueEntry, select_queue_after_delay
from pombo_core.delivery.timer_store import TimerStore
from pombo_core.delivery.waiting_task_store import WaitingTask
from pombo_core.model.attempt import Attempt, Task
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings


@dataclass(frozen=True)
class TaskScheduler:
    settings: Settings
    delivery_queues: DeliveryQueues
    timer_store: TimerStore
    backlog_store: BacklogStore
    clock: Clock

    def postpone_tasks(self, batch: DispatchBatch, result: StepResult) -> set[str]:
        """Schedules the postponed, backlog and early tasks of `result`. Returns the ids of unfinished tasks."""
        unfinished_ids = set[str]()
        if queue_entries := [*batch.skipped_retries.values(), *result.postponed_entries]:
            received_tasks = [*batch.skipped_retries, *(entry.task for entry in result.postponed_entries)]
            with isolate_errors("postpone", received_tasks, unfinished_ids):
                self.delivery_queues.send(queue_entries, batch.event_cache.compressed_data)
        if result.backlog_tasks:
            with isolate_errors("add to a backlog", result.backlog_tasks, unfinished_ids):
                self.backlog_store.add(result.backlog_tasks)
                for workspace_uid, endpoint_id in sorted(
                    {(task.workspace_uid, task.endpoint_id) for task in result.backlog_tasks}
                ):
                    self.backlog_store.ensure_draining(workspace_uid, endpoint_id)
        return unfinished_ids | self._schedule_tasks(batch, {task: (task, task.due_at) for task in result.early_tasks})

    def schedule_retries(
        self, batch: DispatchBatch, new_records: list[Attempt], existing_records: list[Attempt]
    ) -> set[str]:
        """Returns the ids of the tasks whose retries could not be scheduled."""
        now = self.clock()
        retries = {
            attempt.task: (retry, retry.due_at) for attempt in new_records if (retry := attempt.build_retry_task())
        }
        # The dispatcher that wrote an existing record has probably scheduled its retry. So this one is a copy,
        # delayed long enough that it will usually find that retry recorded.
        copy_delay = self.settings.max_attempt_duration
        retries |= {
            attempt.task: (existing_retry.build_takeover_copy(now), max(existing_retry.due_at, now) + copy_delay)
            for attempt in existing_records
            if (existing_retry := attempt.build_retry_task())
        }
        return self._schedule_tasks(batch, retries)

    def _schedule_tasks(self, batch: DispatchBatch, schedule_by_source: dict[Task, tuple[Task, datetime]]) -> set[str]:
        """`schedule_by_source` maps a task of this batch to the task to schedule and its due time.

        Waiting tasks carry no event data, so that no data outlives its workspace.
        """
        now, queue_entries, waiting_tasks = self.clock(), dict[Task, QueueEntry](), dict[Task, WaitingTask]()
        for source_task, (task, due_at) in schedule_by_source.items():
            queue_name = select_queue_after_delay(batch.endpoints[task.endpoint_id], task)
            delay = (due_at - now).total_seconds()
            if delay <= self.timer_store.max_delay_seconds:
                queue_entries[source_task] = QueueEntry(task, queue_name, delay)
            else:
                waiting_tasks[source_task] = WaitingTask(task, queue_name, due_at)
        unfinished_ids = set[str]()
        if queue_entries:
            with isolate_errors("queue for later", queue_entries, unfinished_ids):
                self.delivery_queues.send(queue_entries.values())
        if waiting_tasks:
            with isolate_errors("start a timer", waiting_tasks, unfinished_ids):
                self.timer_store.add(list(waiting_tasks.values()))
        return unfinished_ids
