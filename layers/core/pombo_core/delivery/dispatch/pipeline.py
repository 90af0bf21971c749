"""Runs the dispatcher's steps in order, passing each step the tasks that the previous one returned.

SQS delivers a message at least once, so every step is safe to repeat. A task's id is deterministic and is also the key
of its attempt record, so a redelivered task that has a record is not sent again.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pombo_core.delivery.dispatch.batch import StepResult
from pombo_core.delivery.dispatch.completion import AttemptCompleter
from pombo_core.delivery.dispatch.filtering import TaskFilter
from pombo_core.delivery.dispatch.health_tracking import HealthTracker
from pombo_core.delivery.dispatch.inbox_writing import InboxWriter
from pombo_core.delivery.dispatch.loading import BatchLoader
from pombo_core.delivery.dispatch.ordering import OrderingTracker
from pombo_core.delivery.dispatch.rendering import BodyRenderer
from pombo_core.delivery.dispatch.scheduling import TaskScheduler
from pombo_core.delivery.dispatch.sending import Sender
from pombo_core.delivery.dispatch.takeover import Takeover
from pombo_core.delivery.dispatch.throttling import Throttler
from pombo_core.model.attempt import Task, TaskMessage


@dataclass(frozen=True)
class DispatchPipeline:
    batch_loader: BatchLoader
    takeover: Takeover
    task_filter: TaskFilter
    ordering_tracker: OrderingTracker
    body_renderer: BodyRenderer
    inbox_writer: InboxWriter
    throttler: Throttler
    attempt_completer: AttemptCompleter
    health_tracker: HealthTracker
    task_scheduler: TaskScheduler

    def run(
        self,
        sender: Sender,
        messages: Iterable[TaskMessage],
        *,
        from_slow_queue: bool = False,
        redelivered_tasks: Collection[Task] = (),
    ) -> set[str]:
        """Dispatches the tasks in `messages`, and returns the ids of those whose messages SQS must redeliver.

        A crash between any two AWS calls is safe. `from_slow_queue` is True for the "slow" and "batched" queues.
        `redelivered_tasks` are the tasks that another dispatcher may already have received.
        """
        batch = self.batch_loader.load_batch(messages)
        deduplicated = self.takeover.resolve_duplicates(batch, {task.id for task in redelivered_tasks})
        filtered = self.task_filter.filter_tasks(batch, deduplicated.tasks)
        ordered = self.ordering_tracker.block_non_head_tasks(batch, filtered.tasks)
        rendered, bodies = self.body_renderer.render_bodies(batch, ordered.tasks, from_slow_queue=from_slow_queue)
        push_only = self.inbox_writer.write_pull_tasks(batch, rendered.tasks)
        throttled, requests = self.throttler.admit_tasks(
            batch, push_only.tasks, bodies, from_slow_queue=from_slow_queue
        )

        result = StepResult.merge([deduplicated, filtered, ordered, rendered, push_only, throttled])
        result.unfinished_ids |= self.task_scheduler.postpone_tasks(batch, result)
        requests = [self.task_filter.add_cancellation_check(batch, request) for request in requests]
        result.attempts += sender.send(requests, self.health_tracker.mark_slow)
        return self.attempt_completer.complete_attempts(batch, result, self.task_scheduler)

    def run_immediately(self, sender: Sender, message: TaskMessage) -> None:
        """Runs a test or a replay. It cannot be postponed to a queue, so this waits until its keyring is readable."""
        self.throttler.wait_for_keyrings(message.tasks)
        self.run(sender, [message])
