"""Runs the jobs that move waiting tasks from timers and backlogs back to the delivery queues."""

from dataclasses import dataclass

from msgspec.structs import replace

from pombo_core.aws.jobs import DrainBacklog, FireTimers, JobQueue, ScheduledJob
from pombo_core.delivery.backlog_store import BacklogStore
from pombo_core.delivery.queues import DeliveryQueues, QueueEntry, select_queue
from pombo_core.delivery.rate_limit_store import RateLimitStore
from pombo_core.delivery.rate_limiting import get_slot_delay_seconds
from pombo_core.delivery.timer_store import SHARD_COUNT, TimerStore
from pombo_core.delivery.waiting_task_store import WaitingTask
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.model.attempt import Task
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import Clock

PAGE_SIZE = 1000


@dataclass(frozen=True)
class TimerService:
    endpoint_store: EndpointStore
    timer_store: TimerStore
    backlog_store: BacklogStore
    rate_limit_store: RateLimitStore
    delivery_queues: DeliveryQueues
    job_queue: JobQueue
    clock: Clock

    def fire_timers(self, job: FireTimers) -> None:
        def enqueue(waiting_tasks: list[WaitingTask]) -> None:
            now = self.clock()
            self.delivery_queues.send(
                QueueEntry(
                    waiting_task.task, waiting_task.queue_name, ((waiting_task.until or now) - now).total_seconds()
                )
                for waiting_task in waiting_tasks
            )

        shards = range(SHARD_COUNT) if job.shard is None else [job.shard]
        full_shards = [
            shard
            for shard in shards
            if self.timer_store.release_tasks(job.period_start, shard, PAGE_SIZE, enqueue) == PAGE_SIZE
        ]
        self.job_queue.send_many(ScheduledJob(replace(job, shard=shard)) for shard in full_shards)

    def fire_missed_timers(self) -> None:
        """Fires timers that have no Step Functions execution, as in a new deployment that reuses existing tables."""
        self.job_queue.send_many(map(ScheduledJob, self.timer_store.list_missed_jobs()))

    def drain_backlog(self, job: DrainBacklog) -> None:
        endpoint = self.endpoint_store.find(job.workspace_uid, job.endpoint_id)
        if endpoint is None:
            return
        if self.backlog_store.is_current_chain(job):
            if not endpoint.paused and (delay := self._release_backlog_page(endpoint)) is not None:
                self.job_queue.send(job, delay)
                return
            self.backlog_store.end_chain(job)
        # A dispatcher may have added a task while this chain's marker row still existed.
        if not self.backlog_store.is_empty(job.workspace_uid, job.endpoint_id):
            self.backlog_store.ensure_draining(job.workspace_uid, job.endpoint_id)

    def _release_backlog_page(self, endpoint: Endpoint) -> float | None:
        """Returns the seconds until the next page can be released, or None if the backlog is empty."""
        if endpoint.rate_limit is None or endpoint.disabled:
            queue_name = select_queue(endpoint, "bulk")
            released_count = self.backlog_store.release_tasks(
                endpoint,
                PAGE_SIZE,
                lambda tasks: self.delivery_queues.send(
                    QueueEntry(released_task, queue_name) for released_task in tasks
                ),
            )
            return 1 if released_count == PAGE_SIZE else None

        limiter_index, capacity, delay = self.rate_limit_store.get_available_capacity(endpoint)
        if not capacity:
            return delay

        def enqueue(tasks: list[Task]) -> None:
            reserved_tasks = self.rate_limit_store.reserve_slots(endpoint, limiter_index, tasks)
            queue_name, now = select_queue(endpoint, "retry"), self.clock()
            self.delivery_queues.send(
                QueueEntry(task, queue_name, get_slot_delay_seconds(task, now)) for task in reserved_tasks
            )

        limit = min(capacity, PAGE_SIZE)
        return 0 if self.backlog_store.release_tasks(endpoint, limit, enqueue) == limit else None
