"""Renders the bodies for endpoints that have a template, and stores them before anything is sent."""

import random
from collections import defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult, isolate_errors
from pombo_core.delivery.dispatch.throttling import postpone_paused_and_slow_tasks
from pombo_core.delivery.queues import QueueEntry
from pombo_core.history.body_store import BodyStore, hash_body
from pombo_core.model.attempt import Task, build_template_failure_attempt
from pombo_core.model.event import decompress_data, encode_envelope
from pombo_core.model.formats import BodyFormat
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings
lazy from pombo_core.endpoints.templates.bodies import render_template

WORKSPACE_CPU_BUDGET_SECONDS = 0.2
"""The CPU time that one workspace's templates get in a batch. Its further tasks go to the slow queue."""
BATCH_CPU_BUDGET_SECONDS = 2
"""The CPU time for all templates in a batch. In the slow queue, one workspace may use all of it."""


@dataclass(frozen=True)
class BodyRenderer:
    settings: Settings
    body_store: BodyStore
    clock: Clock

    def render_bodies(
        self, batch: DispatchBatch, tasks: list[Task], *, from_slow_queue: bool
    ) -> tuple[StepResult, dict[str, bytes]]:
        """Returns a result with a failed attempt for each template error, and the rendered bodies by task id."""
        templated_endpoint_ids = {endpoint.id for endpoint in batch.endpoints.values() if endpoint.template is not None}
        if not templated_endpoint_ids and not any(task.rendered_body_id for task in tasks):
            return StepResult(tasks), {}
        templated_tasks = [task for task in tasks if task.endpoint_id in templated_endpoint_ids]
        result, rendered_bodies = self._render_tasks(batch, templated_tasks, from_slow_queue)

        # A retry or a postponed task usually renders the same body as before, which is stored already. It then has
        # the same `rendered_body_id`, so it equals its item in `templated_tasks`.
        new_bodies = {task: rendered_bodies[task] for task in rendered_bodies.keys() - templated_tasks}
        with isolate_errors("store rendered bodies", new_bodies, result.unfinished_ids):
            self.body_store.save(new_bodies)
        # A task that was enqueued again may refer to a body from a template that has since been removed.
        result.tasks = [
            replace(task, rendered_body_id=None) for task in tasks if task.endpoint_id not in templated_endpoint_ids
        ]
        result.tasks += [task for task in rendered_bodies if task.id not in result.unfinished_ids]
        return result, {task.id: body for task, body in rendered_bodies.items()}

    def _render_tasks(
        self, batch: DispatchBatch, tasks: list[Task], from_slow_queue: bool
    ) -> tuple[StepResult, dict[Task, bytes]]:
        admitted = postpone_paused_and_slow_tasks(batch, tasks, from_slow_queue=from_slow_queue)
        result = StepResult(postponed_entries=admitted.postponed_entries, backlog_tasks=admitted.backlog_tasks)
        rendered_bodies = dict[Task, bytes]()
        cpu_seconds = defaultdict[str, float](float)
        for task in admitted.tasks:
            if sum(cpu_seconds.values()) > BATCH_CPU_BUDGET_SECONDS or (
                cpu_seconds[task.workspace_uid] > WORKSPACE_CPU_BUDGET_SECONDS and not from_slow_queue
            ):
                result.postponed_entries.append(QueueEntry(task, "slow"))
                continue
            with isolate_errors("render a template", [task], result.unfinished_ids):
                data = decompress_data(batch.event_cache.compressed_data[task.event_id])
                envelope = encode_envelope(BodyFormat(), task.event_id, task.event_type, data, task.published_at)
                output = render_template(batch.endpoints[task.endpoint_id].template, envelope)
                cpu_seconds[task.workspace_uid] += output.cpu_seconds
                if output.error:
                    result.attempts.append(
                        build_template_failure_attempt(self.settings, task, output.error, self.clock(), random.random())
                    )
                else:
                    rendered_bodies[replace(task, rendered_body_id=hash_body(output.body))] = output.body
        return result, rendered_bodies
