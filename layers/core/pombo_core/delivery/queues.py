"""Sends tasks to the dispatcher through the five delivery queues.

Each queue has its own dispatchers, so that one kind of work cannot delay another:

| queue   | tasks                                                                                         |
| ------- | --------------------------------------------------------------------------------------------- |
| first   | first attempts of individually published events, which need the lowest latency                |
| bulk    | batch publishes, recoveries and released backlogs                                             |
| retry   | retries, other postponed tasks, and tasks of rate-limited endpoints                           |
| slow    | tasks of a *slow* endpoint: one whose last request took over `slow_threshold_seconds`         |
| batched | retries to slow endpoints, which Lambda collects for up to 20 s into one invocation           |
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import batched
from typing import TYPE_CHECKING, NamedTuple

from pombo_core.aws import queue
from pombo_core.aws.schema import DeliveryQueueName
from pombo_core.model.attempt import Task, TaskMessage
from pombo_core.model.endpoint import Endpoint

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

MAX_TASKS_PER_MESSAGE = 10
"""Together with the queues' batch sizes, this bounds a dispatcher's open sockets."""
MAX_INLINE_BYTES = 44_000
"""Keeps a message within the 64 KB that SQS bills as one request. A dispatcher reads other data from the table."""
IDLE_TIMEOUT = timedelta(minutes=1)
"""A function instance treats a workspace as idle if it has published nothing through it for this long."""


class QueueEntry(NamedTuple):
    """A task to enqueue."""

    task: Task
    queue_name: DeliveryQueueName
    delay: float = 0
    """In seconds."""


def select_queue(endpoint: Endpoint, default_queue: DeliveryQueueName) -> DeliveryQueueName:
    if endpoint.health.is_slow:
        return "slow"
    return "retry" if endpoint.rate_limit else default_queue


def select_queue_after_delay(endpoint: Endpoint, task: Task) -> DeliveryQueueName:
    """Selects "batched" for retries to slow endpoints, so that one dispatcher waits for many at once.

    Batching delays a task, so it is not used for a task that has an ordering group or a rate limit.
    """
    if endpoint.health.is_slow and task.attempt_number > 1 and not task.ordering_position and not endpoint.rate_limit:
        return "batched"
    return select_queue(endpoint, "retry")


class DeliveryQueues:
    def __init__(self, sqs: SQSClient, urls: Mapping[str, str]) -> None:
        self._sqs = sqs
        self._urls = urls

    def send(
        self,
        queue_entries: Iterable[QueueEntry],
        compressed_data: Mapping[str, bytes] | None = None,
        idle_workspace_uids: Container[str] = (),
    ) -> None:
        """Enqueues the tasks. Messages carry the `compressed_data` that fits, by event id, which saves a table read.

        A message's `MessageGroupId` is its workspace, so that SQS fair queuing keeps one workspace from delaying
        others. It is omitted for `idle_workspace_uids`, because SQS charges 25% more for a message that has one.
        """
        grouped_tasks = defaultdict[tuple[DeliveryQueueName, str, int], list[Task]](list)
        for task, queue_name, delay in queue_entries:
            grouped_tasks[queue_name, task.workspace_uid, math.ceil(delay)].append(task)
        messages_by_queue = defaultdict[DeliveryQueueName, list[queue.OutgoingMessage]](list)
        for (queue_name, workspace_uid, delay), tasks in grouped_tasks.items():
            group_id = None if workspace_uid in idle_workspace_uids else workspace_uid
            messages_by_queue[queue_name] += (
                queue.OutgoingMessage(message.to_json(), group_id, delay)
                for message in _build_messages(tasks, compressed_data or {})
            )
        for queue_name, batch in messages_by_queue.items():
            queue.send_messages(self._sqs, self._urls[queue_name], batch)


def _build_messages(tasks: list[Task], compressed_data: Mapping[str, bytes]) -> Iterator[TaskMessage]:
    for batch in batched(tasks, MAX_TASKS_PER_MESSAGE):
        message, available_bytes = TaskMessage(list(batch)), MAX_INLINE_BYTES
        for event_id in {task.event_id for task in message.tasks} & compressed_data.keys():
            if len(compressed_data[event_id]) <= available_bytes:
                message.compressed_data[event_id] = compressed_data[event_id]
                available_bytes -= len(compressed_data[event_id])
        yield message


def get_overdue_timeout(endpoint: Endpoint) -> timedelta:
    """Returns how long a task may be overdue before it counts as lost. A rate limit can delay it much longer."""
    return timedelta(minutes=60 if endpoint.rate_limit else 5)
