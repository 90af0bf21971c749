"""Admits only the head of each ordering group, and enqueues the next entry when the head is finished.

`ordering_store.py` defines ordering groups, entries and heads.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pombo_core.aws.calls import map_in_parallel
from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult, isolate_errors
from pombo_core.delivery.ordering_store import OrderingGroup, OrderingStore
from pombo_core.delivery.queues import DeliveryQueues
from pombo_core.model.attempt import Attempt, Task
from pombo_core.model.endpoint import Endpoint
lazy from pombo_core.delivery.ordering_service import enqueue_head


@dataclass(frozen=True)
class OrderingTracker:
    ordering_store: OrderingStore
    delivery_queues: DeliveryQueues

    def block_non_head_tasks(self, batch: DispatchBatch, tasks: list[Task]) -> StepResult:
        """Blocks each first attempt that is behind its ordering group's head, and returns the other tasks."""
        tasks_by_group = _group_by_ordering_group(
            task
            for task in tasks
            if task.ordering_position and task.attempt_number == 1 and batch.endpoints[task.endpoint_id].ordered
        )
        if not tasks_by_group:
            return StepResult(tasks)
        ordered_task_ids = {task.id for group_tasks in tasks_by_group.values() for task in group_tasks}
        unordered_tasks = [task for task in tasks if task.id not in ordered_task_ids]

        def admit_group(group: OrderingGroup) -> StepResult:
            result = StepResult()
            with isolate_errors("check an ordering group", tasks_by_group[group], result.unfinished_ids):
                result.tasks = self._admit_head_tasks(batch.endpoints[group.endpoint_id], group, tasks_by_group[group])
            return result

        return StepResult.merge([StepResult(unordered_tasks), *map_in_parallel(admit_group, tasks_by_group)])

    def advance_groups(self, batch: DispatchBatch, attempts: Sequence[Attempt]) -> set[str]:
        """Removes the entry of each attempt that has no retry, and enqueues the new head.

        Returns the ids of the tasks that hit an internal error.
        """
        finished_by_group = _group_by_ordering_group(
            attempt.task for attempt in attempts if attempt.task.ordering_position and attempt.next_attempt_at is None
        )

        def advance_group(group: OrderingGroup) -> set[str]:
            unfinished_ids = set[str]()
            with isolate_errors("advance an ordering group", finished_by_group[group], unfinished_ids):
                self.ordering_store.remove_entries(finished_by_group[group])
                enqueue_head(self.ordering_store, self.delivery_queues, batch.endpoints[group.endpoint_id], group)
            return unfinished_ids

        return set[str]().union(*map_in_parallel(advance_group, finished_by_group))

    def _admit_head_tasks(self, endpoint: Endpoint, group: OrderingGroup, tasks: list[Task]) -> list[Task]:
        # "~" sorts after every position, so an empty group blocks no task.
        head_position = min(
            (entry.task.ordering_position or "" for entry in self.ordering_store.list_first_entries(group)), default="~"
        )
        later_tasks = [task for task in tasks if (task.ordering_position or "") > head_position]
        blocked_ids = {
            task.id
            for task, is_blocked in zip(
                later_tasks, map_in_parallel(self.ordering_store.block_task, later_tasks), strict=True
            )
            if is_blocked
        }
        if blocked_ids:
            self.ordering_store.start_monitor(group)
            # The head may have finished before these tasks were blocked, in which case nothing else would enqueue them.
            enqueue_head(self.ordering_store, self.delivery_queues, endpoint, group)
        return [task for task in tasks if task.id not in blocked_ids]


def _group_by_ordering_group(tasks: Iterable[Task]) -> dict[OrderingGroup, list[Task]]:
    tasks_by_group = defaultdict[OrderingGroup, list[Task]](list)
    for task in tasks:
        tasks_by_group[OrderingGroup.from_task(task)].append(task)
    return tasks_by_group
