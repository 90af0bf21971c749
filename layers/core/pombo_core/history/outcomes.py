"""Derives the delivery outcome of an event at an endpoint from its attempts."""

from collections.abc import Sequence

from pombo.resources import Outcome
from pombo_core.events.cancellation import CANCELLED_ERROR
from pombo_core.history import legacy
from pombo_core.model.attempt import Attempt
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.event import Event, find_pending_task
from pombo_core.model.settings import Settings


def get_event_outcome(
    settings: Settings, event: Event, endpoint: Endpoint, attempts: Sequence[Attempt], *, cancelled: bool
) -> Outcome:
    if any(attempt.status == "delivered" for attempt in attempts):
        return "delivered"
    if cancelled and (attempts or endpoint.id in event.endpoint_ids):
        return "cancelled"
    if next_task := find_pending_task(endpoint, event, attempts):
        return "paused" if endpoint.paused else "retrying" if next_task.attempt_number > 1 else "waiting"
    if attempts:
        return "cancelled" if attempts[-1].error == CANCELLED_ERROR else "failed"
    recorded_reason: Outcome = event.exclusion_reasons.get(endpoint.id, "not_subscribed")
    return legacy.infer_exclusion_reason(settings, event, endpoint) or recorded_reason
