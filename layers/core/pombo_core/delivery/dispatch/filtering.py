"""Rejects the tasks that may no longer be sent, and separates those that are not yet due."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from msgspec.structs import replace

from pombo_core.aws.revision_store import MAX_REVISION_AGE
from pombo_core.catalogue.live_catalogue import LiveCatalogue
from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult
from pombo_core.delivery.dispatch.loading import BatchLoader
from pombo_core.destinations.interface import OutboundRequest
from pombo_core.events.cancellation import CANCELLED_ERROR, is_cancelled
from pombo_core.events.cancellation_store import CancellationStore
from pombo_core.model.attempt import EXPIRED_ERROR, SKIPPED_ERROR, Task, build_unsent_attempt
from pombo_core.model.event import ExclusionReason, route_event
from pombo_core.model.ids import Clock, get_id_time
from pombo_core.model.settings import Settings

FINAL_CHECK_MAX_AGE = timedelta(seconds=4)
"""Maximum age of cached cancellations and erasures at send time. They must take effect within five seconds."""
_ERROR_BY_EXCLUSION_REASON: dict[ExclusionReason, str] = {
    "disabled": "endpoint_disabled",
    "not_subscribed": "event_not_subscribed",
    "filtered": "event_filtered",
}


@dataclass(frozen=True)
class TaskFilter:
    settings: Settings
    catalogue: LiveCatalogue
    cancellation_store: CancellationStore
    batch_loader: BatchLoader
    clock: Clock

    def filter_tasks(self, batch: DispatchBatch, tasks: Iterable[Task]) -> StepResult:
        """Returns the tasks that may be attempted, the early tasks, and an unsent attempt for each rejected task."""
        now, result = self.clock(), StepResult()
        for task in tasks:
            # Only a scheduled event has `published_at`, and its id encodes its `deliver_at`.
            is_early = task.published_at and get_id_time(task.event_id) > now
            # A scheduled event waits even if it is cancelled, since the cancellation may be deleted before it is due.
            # The exception is a copy that was enqueued to remove the event from its ordering group.
            may_end_now = not is_early or (task.ordering_position and task.copy)
            if may_end_now and (error := self._get_cancelled_or_skipped_error(batch, task)):
                result.attempts.append(build_unsent_attempt(self.settings, task, error, now))
            elif is_early:
                result.early_tasks.append(task)
            elif error := self._get_expired_or_excluded_error(batch, task, now):
                result.attempts.append(build_unsent_attempt(self.settings, task, error, now))
            else:
                result.tasks.append(task)
        return result

    def add_cancellation_check(self, batch: DispatchBatch, outbound_request: OutboundRequest) -> OutboundRequest:
        """Lets the sender check again for a cancellation or an erasure, since seconds may pass before it sends."""
        return outbound_request._replace(
            is_cancelled=partial(self._is_cancelled, batch, outbound_request.task, FINAL_CHECK_MAX_AGE)
        )

    def _is_cancelled(self, batch: DispatchBatch, task: Task, max_age: timedelta) -> bool:
        if self.batch_loader.is_erased(batch, task, max_age):
            return True
        workspace_id = batch.endpoints[task.endpoint_id].workspace_id
        cancellations = [] if task.is_test_event else self.cancellation_store.list_cached(max_age)
        return bool(cancellations) and is_cancelled(
            cancellations, workspace_id, task.event_id, task.event_type, task.event_time
        )

    def _get_cancelled_or_skipped_error(self, batch: DispatchBatch, task: Task) -> str | None:
        if self._is_cancelled(batch, task, MAX_REVISION_AGE):
            return CANCELLED_ERROR
        return SKIPPED_ERROR if task.is_skipped else None

    def _get_expired_or_excluded_error(self, batch: DispatchBatch, task: Task, now: datetime) -> str | None:
        """Routes the event again, because the endpoint's settings may have changed since it was published."""
        endpoint = batch.endpoints[task.endpoint_id]
        if (
            task.event_id not in batch.event_cache.compressed_data
            or get_id_time(task.event_id) < now - self.settings.retention
        ):
            return EXPIRED_ERROR
        if task.is_test_event:
            return None  # A test is sent even to a disabled endpoint, so that its owner can verify a fix.
        if task.is_manual:
            endpoint = replace(endpoint, filter=None, channels=[])
        if endpoint.type == "pull":
            endpoint = replace(endpoint, disabled=None)  # Its messages wait in the inbox until it is enabled.
        catalogue = self.catalogue.get_for_subscription(endpoint.event_types, task.event_type)
        event = batch.event_cache.events.get(task.event_id)
        channels = event.channels if event else []
        get_envelope = partial(batch.event_cache.build_envelope, self.settings, task)
        exclusion_reason = route_event(catalogue, [endpoint], task.event_type, get_envelope, channels)[endpoint.id]
        return _ERROR_BY_EXCLUSION_REASON[exclusion_reason] if exclusion_reason else None
