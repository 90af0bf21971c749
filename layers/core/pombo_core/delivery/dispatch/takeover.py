"""Prevents a task that was enqueued twice from being sent twice.

A repeated publish, a redelivered message and a recovery each enqueue a task that may be enqueued already. The second
task is a *copy*: it has the original's id, and a non-empty `Task.copy` that sorts after the original's "". The original
can wait in a backlog indefinitely, so delaying the copy is not enough. The copy therefore takes the task over:

1. It writes a *hold*, a row with its `copy` value. Dispatchers then drop the task if its `copy` sorts before that.
2. It is postponed until `Hold.free_at`, by when a request that was already in flight has been recorded.
3. It is sent only if the task still has no attempt record.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pombo_core.aws.calls import map_in_parallel
from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult, isolate_errors
from pombo_core.delivery.queues import QueueEntry
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.model.attempt import Hold, Task
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings

NOT_YET_DUE_MARGIN = timedelta(seconds=5)
"""If a task is due more than this far in the future, no dispatcher can be sending its original."""


@dataclass(frozen=True)
class Takeover:
    settings: Settings
    attempt_store: AttemptStore
    clock: Clock

    def resolve_duplicates(self, batch: DispatchBatch, redelivered_ids: set[str]) -> StepResult:
        """Returns the batch's pending tasks that only this dispatcher may send. Postpones or drops the others."""
        # The dispatcher that received the message before may already have reserved a rate-limit slot for the task.
        possible_duplicate_ids = {
            pending_task.id
            for pending_task in batch.pending_tasks
            if pending_task.id in redelivered_ids and batch.endpoints[pending_task.endpoint_id].rate_limit
        }
        contested_tasks = {
            task.id: task
            for task in batch.pending_tasks
            if task.copy or task.id in batch.holds or task.id in possible_duplicate_ids
        }
        uncontested_tasks = [task for task in batch.pending_tasks if task.id not in contested_tasks]

        def resolve_task(task: Task) -> StepResult:
            hold, result = batch.holds.get(task.id), StepResult()
            if hold and hold.copy > task.copy:
                return result
            if task.id in possible_duplicate_ids:
                return StepResult(postponed_entries=[QueueEntry(task.build_takeover_copy(self.clock()), "retry")])
            with isolate_errors("acquire a hold", [task], result.unfinished_ids):
                delay = (self._acquire_hold(task, hold) - self.clock()).total_seconds()
                if delay > 0:
                    result.postponed_entries.append(QueueEntry(task, "retry", delay))
                else:
                    result.tasks.append(task)
            return result

        return StepResult.merge(
            [StepResult(uncontested_tasks), *map_in_parallel(resolve_task, contested_tasks.values())]
        )

    def _acquire_hold(self, task: Task, hold: Hold | None) -> datetime:
        """Replaces `hold` with one for `task.copy`, if necessary. Returns the time until which to postpone `task`."""
        if hold and hold.copy == task.copy:
            return hold.free_at
        now = self.clock()
        may_be_in_flight = hold is not None or task.due_at <= now + NOT_YET_DUE_MARGIN
        new_hold = Hold(task.copy, now + self.settings.max_attempt_duration if may_be_in_flight else now)
        # If another dispatcher changed the hold first, the task is loaded again after one second.
        return (
            new_hold.free_at
            if self.attempt_store.put_hold(task, new_hold, expected_hold=hold)
            else now + timedelta(seconds=1)
        )
