"""Finds the expired messages in an inbox, so that they are logged even if no consumer reads it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from pombo_core.aws.jobs import JobQueue, MonitorInbox
from pombo_core.aws.queue import MAX_DELAY_SECONDS
from pombo_core.delivery.inbox_store import EVENT_ID_PREFIX, MANUAL_ID_PREFIX, InboxStore
from pombo_core.delivery.queues import DeliveryQueues, QueueEntry
from pombo_core.model.attempt import Task
from pombo_core.model.ids import Clock, get_id_lower_bound

PAGE_SIZE = 1000


def move_inbox_tasks_to_queue(
    inbox_store: InboxStore, delivery_queues: DeliveryQueues, tasks: list[Task], now: datetime
) -> None:
    """Removes undeliverable `tasks` from the inbox, and enqueues copies so that a dispatcher records their errors."""
    delivery_queues.send(QueueEntry(task.build_takeover_copy(now), "retry") for task in tasks if not task.is_manual)
    inbox_store.remove(tasks)


@dataclass(frozen=True)
class InboxMonitor:
    inbox_store: InboxStore
    delivery_queues: DeliveryQueues
    job_queue: JobQueue
    retention: timedelta
    clock: Clock

    def check_inbox(self, job: MonitorInbox) -> None:
        workspace_uid, endpoint_id, now = job.workspace_uid, job.endpoint_id, self.clock()
        expired_tasks: list[Task] = []
        for id_prefix in (MANUAL_ID_PREFIX, EVENT_ID_PREFIX):
            tasks = self.inbox_store.list_oldest_first(
                workspace_uid, endpoint_id, id_prefix, get_id_lower_bound(id_prefix, now - self.retention), PAGE_SIZE
            )
            expired_tasks += islice(tasks, PAGE_SIZE)
        move_inbox_tasks_to_queue(self.inbox_store, self.delivery_queues, expired_tasks, now)
        if not self.inbox_store.is_empty(workspace_uid, endpoint_id):
            self.inbox_store.renew_monitor(workspace_uid, endpoint_id)
            self.job_queue.send(job, 1 if len(expired_tasks) >= PAGE_SIZE else MAX_DELAY_SECONDS)
            return
        self.inbox_store.stop_monitor(workspace_uid, endpoint_id)
        # A dispatcher may have added a task while the monitor row still existed.
        if not self.inbox_store.is_empty(workspace_uid, endpoint_id):
            self.inbox_store.start_monitor(workspace_uid, endpoint_id)
