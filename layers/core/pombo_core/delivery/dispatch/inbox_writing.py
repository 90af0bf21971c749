"""Adds the tasks of pull endpoints to their inboxes. The attempt is recorded when the consumer acknowledges it."""

from collections import defaultdict
from dataclasses import dataclass

from pombo_core.aws.calls import map_in_parallel
from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult, isolate_errors
from pombo_core.delivery.inbox_store import InboxStore
from pombo_core.model.attempt import Task, build_pulled_attempt
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings


@dataclass(frozen=True)
class InboxWriter:
    settings: Settings
    inbox_store: InboxStore
    clock: Clock

    def write_pull_tasks(self, batch: DispatchBatch, tasks: list[Task]) -> StepResult:
        """Returns the tasks of push endpoints, and attempts for pull tests and replays, whose callers are waiting."""
        pull_endpoint_ids = {endpoint.id for endpoint in batch.endpoints.values() if endpoint.type == "pull"}
        if not pull_endpoint_ids or "pull" not in self.settings.destinations:
            return StepResult(tasks)
        tasks_by_endpoint = defaultdict[str, list[Task]](list)
        for task in tasks:
            if task.endpoint_id in pull_endpoint_ids:
                tasks_by_endpoint[task.endpoint_id].append(task)
        push_tasks = [task for task in tasks if task.endpoint_id not in pull_endpoint_ids]
        inbox_results = map_in_parallel(self._add_to_inbox, tasks_by_endpoint.values())
        return StepResult.merge([StepResult(push_tasks), *inbox_results])

    def _add_to_inbox(self, tasks: list[Task]) -> StepResult:
        result = StepResult()
        with isolate_errors("add to an inbox", tasks, result.unfinished_ids):
            self.inbox_store.add(tasks)
            self.inbox_store.start_monitor(tasks[0].workspace_uid, tasks[0].endpoint_id)
            result.attempts = [
                build_pulled_attempt(self.settings, task, self.clock()) for task in tasks if task.is_manual
            ]
        return result
