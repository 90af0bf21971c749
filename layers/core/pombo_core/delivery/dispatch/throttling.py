"""Builds the outbound requests, and postpones the tasks that cannot be sent now.

A task is postponed if its endpoint is paused, is slow (see `queues.py`) or has reached its rate limit, or if the
endpoint's keyring, which stores its signing secrets and credentials, is unreadable.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from pombo_core.aws.calls import iterate_with_backoff, map_in_parallel
from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult, isolate_errors
from pombo_core.delivery.queues import QueueEntry, select_queue
from pombo_core.delivery.rate_limit_store import RateLimitStore, group_by_limiter
from pombo_core.destinations.interface import OutboundRequest
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.endpoints.keyring_store import KeyringStore, KeyringUnreadableError
from pombo_core.events.format_store import FormatStore
from pombo_core.model.attempt import Task, build_unsent_attempt
from pombo_core.model.endpoint import Endpoint, Keyring
from pombo_core.model.errors import UnavailableError
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings
from pombo_core.telemetry import log_internal_error
lazy from pombo_core.delivery.rate_limiting import get_slot_delay_seconds

MAX_KEYRING_RETRIES = 12
"""The delay doubles from one second up to the SQS maximum, so these retries take about 45 minutes."""


def postpone_paused_and_slow_tasks(batch: DispatchBatch, tasks: Iterable[Task], *, from_slow_queue: bool) -> StepResult:
    """Routes tasks of paused endpoints to the backlog and of slow ones to the slow queue, except tests and replays."""
    result = StepResult()
    for task in tasks:
        endpoint = batch.endpoints[task.endpoint_id]
        if endpoint.paused and not task.is_manual:
            result.backlog_tasks.append(replace(task, slot_at=None))
        elif endpoint.health.is_slow and not from_slow_queue and not task.is_manual:
            result.postponed_entries.append(QueueEntry(task, "slow"))
        else:
            result.tasks.append(task)
    return result


@dataclass(frozen=True)
class Throttler:
    settings: Settings
    endpoint_store: EndpointStore
    keyring_store: KeyringStore
    format_store: FormatStore
    rate_limit_store: RateLimitStore
    clock: Clock

    def admit_tasks(
        self, batch: DispatchBatch, tasks: list[Task], rendered_bodies: Mapping[str, bytes], *, from_slow_queue: bool
    ) -> tuple[StepResult, list[OutboundRequest]]:
        """Returns the result for the tasks that are not sent now, and a request for each of the others.

        `rendered_bodies` has the output of templates, by task id.
        """
        now = self.clock()
        admitted = postpone_paused_and_slow_tasks(batch, tasks, from_slow_queue=from_slow_queue)
        postponed = StepResult(postponed_entries=admitted.postponed_entries, backlog_tasks=admitted.backlog_tasks)
        tasks_by_endpoint = defaultdict[str, list[Task]](list)
        for task in admitted.tasks:
            tasks_by_endpoint[task.endpoint_id].append(task)

        def build_request(
            task: Task, endpoint: Endpoint, keyring: Keyring, send_at: datetime | None
        ) -> OutboundRequest:
            body = rendered_bodies.get(task.id) or batch.event_cache.get_body(self.settings, task)
            return OutboundRequest(task, endpoint, keyring, self.format_store.get(task.format_name), body, send_at)

        def prepare_requests(endpoint: Endpoint) -> tuple[StepResult, list[OutboundRequest]]:
            endpoint_tasks, result = tasks_by_endpoint[endpoint.id], StepResult()
            with isolate_errors("prepare requests", endpoint_tasks, result.unfinished_ids):
                if not (keyring := self._try_get_keyring(endpoint, endpoint_tasks)):
                    return self._postpone_for_keyring(endpoint_tasks, now), []
                slots = self._acquire_slots(endpoint, endpoint_tasks, result)
                return result, [build_request(task, endpoint, keyring, send_at) for task, send_at in slots]
            return result, []

        # A thread is worth its CPU cost only for an endpoint that needs an AWS call.
        io_bound_endpoints, prepared = [], []
        for endpoint in map(batch.endpoints.__getitem__, tasks_by_endpoint):
            if endpoint.rate_limit or not self.keyring_store.is_cached(endpoint.keyring_ref):
                io_bound_endpoints.append(endpoint)
            else:
                prepared.append(prepare_requests(endpoint))
        prepared += map_in_parallel(prepare_requests, io_bound_endpoints)
        outbound_requests = [request for _, requests in prepared for request in requests]
        return StepResult.merge([postponed, *(result for result, _ in prepared)]), outbound_requests

    def wait_for_keyrings(self, tasks: Iterable[Task]) -> None:
        """Retries with backoff until each task's keyring is readable, since a new secret is eventually consistent."""
        for task in tasks:
            for _ in iterate_with_backoff():
                with suppress(KeyringUnreadableError):
                    if endpoint := self.endpoint_store.find(task.workspace_uid, task.endpoint_id):
                        self.keyring_store.get(endpoint.keyring_ref)
                    break

    def _try_get_keyring(self, endpoint: Endpoint, tasks: list[Task]) -> Keyring | None:
        try:
            return self.keyring_store.get(endpoint.keyring_ref)
        except Exception as error:
            # Around a rotation, a keyring can be unreadable for a few seconds, which is not an internal error.
            if not isinstance(error, KeyringUnreadableError) or any(task.keyring_retry_count >= 3 for task in tasks):
                log_internal_error("could not read a keyring", error, endpoint_id=endpoint.id)
            return None

    def _postpone_for_keyring(self, tasks: list[Task], now: datetime) -> StepResult:
        """An unreadable keyring is not the receiver's failure, so it fails a task only after `MAX_KEYRING_RETRIES`."""
        result = StepResult()
        for task in tasks:
            if task.is_manual:
                result.unfinished_ids.add(task.id)
            elif task.keyring_retry_count < MAX_KEYRING_RETRIES:
                result.postponed_entries.append(
                    QueueEntry(
                        replace(task, keyring_retry_count=task.keyring_retry_count + 1),
                        "retry",
                        2**task.keyring_retry_count,
                    )
                )
            else:
                result.attempts.append(build_unsent_attempt(self.settings, task, "signing_key_unreadable", now))
        return result

    def _acquire_slots(
        self, endpoint: Endpoint, tasks: list[Task], result: StepResult
    ) -> list[tuple[Task, datetime | None]]:
        """Returns the tasks to send now, with their send times under a rate limit. Adds the others to `result`."""
        if endpoint.rate_limit is None or all(task.is_manual for task in tasks):
            return [(task, None) for task in tasks]
        queue_name, admitted_tasks = select_queue(endpoint, "retry"), list[tuple[Task, datetime | None]]()
        for limiter_index, limiter_tasks in group_by_limiter(endpoint, tasks).items():
            try:
                allocation = self.rate_limit_store.acquire_slots(endpoint, limiter_index, limiter_tasks)
            except UnavailableError:
                # The limiter's row is contended. A random delay costs less than failing the messages.
                delay = random.uniform(1, 10)
                result.postponed_entries.extend(QueueEntry(task, queue_name, delay) for task in limiter_tasks)
                continue
            now = self.clock()
            result.postponed_entries.extend(
                QueueEntry(task, queue_name, max(get_slot_delay_seconds(task, now), 1)) for task in allocation.delayed
            )
            result.backlog_tasks += allocation.backlog
            admitted_tasks += allocation.ready
        return admitted_tasks
