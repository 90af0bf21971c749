"""Computes an endpoint's health from its attempts, and decides when to disable it."""

from collections.abc import Sequence
from datetime import timedelta

from pombo_core.model.attempt import EXPIRED_ERROR, Attempt
from pombo_core.model.endpoint import FAILING_WRITE_INTERVAL, HEALTHY_WRITE_INTERVAL, Endpoint, Health
from pombo_core.model.ids import get_id_time
from pombo_core.model.settings import Settings
lazy from pombo_core.health import legacy


def has_expired_while_paused(settings: Settings, endpoint: Endpoint, attempt: Attempt) -> bool:
    """True if the event expired while `endpoint` was paused, which does not count as a failure.

    `endpoint.edited_at` approximates the time at which it was resumed.
    """
    if attempt.error != EXPIRED_ERROR:
        return False
    expired_at = get_id_time(attempt.task.event_id) + settings.retention
    return endpoint.paused or (endpoint.edited_at is not None and expired_at < endpoint.edited_at)


def compute_health_update(settings: Settings, health: Health, attempts: Sequence[Attempt]) -> Health | None:
    """Returns the health after `attempts`, or None if the change is too small to write.

    This only resets `failure_count`. `list_counted_failures` selects the attempts that increment it.
    """
    new_attempts = [
        candidate
        for candidate in attempts
        if candidate.affects_health and (health.last_attempt_at is None or candidate.ended_at > health.last_attempt_at)
    ]
    if not new_attempts:
        return None
    last_attempt = max(new_attempts, key=lambda attempt: attempt.ended_at)
    delivered_at = max((attempt.ended_at for attempt in new_attempts if attempt.status == "delivered"), default=None)
    durations = [attempt.duration_ms / 1000 for attempt in new_attempts if attempt.duration_ms is not None]
    new_health = Health(
        failure_count=0 if delivered_at else health.failure_count,
        last_attempt_at=last_attempt.ended_at,
        last_status=last_attempt.status,
        is_slow=max(durations) > settings.slow_threshold_seconds if durations else health.is_slow,
        cleared_at=delivered_at,
    )
    write_interval = HEALTHY_WRITE_INTERVAL if last_attempt.status == "delivered" else FAILING_WRITE_INTERVAL
    is_recent = health.last_attempt_at is not None and last_attempt.ended_at - health.last_attempt_at < write_interval
    is_unchanged = (new_health.failure_count, new_health.last_status, new_health.is_slow) == (
        health.failure_count,
        health.last_status,
        health.is_slow,
    )
    # False if a failure period has just started, or if a delivery ended one that started over a minute earlier.
    is_failing_since_current = last_attempt.status == "delivered" or (
        health.failing_since is not None
        and (delivered_at or health.failing_since) - health.failing_since < FAILING_WRITE_INTERVAL
    )
    return None if is_recent and is_unchanged and is_failing_since_current else new_health


def list_counted_failures(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Returns the attempts that increment the count of permanently failed events, oldest first."""
    delivered_at = max((attempt.ended_at for attempt in attempts if attempt.status == "delivered"), default=None)

    def is_new_failure(attempt: Attempt) -> bool:
        return not attempt.task.failed_before and (delivered_at is None or attempt.ended_at > delivered_at)

    permanent_failures = (
        failure
        for failure in attempts
        if failure.failed_permanently and failure.affects_health and not legacy.was_counted_when_recorded(failure)
    )
    counted_failures = (failure for failure in permanent_failures if failure.is_gone or is_new_failure(failure))
    return sorted(counted_failures, key=lambda attempt: attempt.ended_at)


def get_disable_threshold(settings: Settings, health: Health, failures: Sequence[Attempt]) -> int | None:
    """Returns the lowest stored failure count at which `failures` disable the endpoint, or None if they cannot."""
    eligible_counts = [
        count for count, attempt in enumerate(failures, start=1) if _can_disable(settings, health, attempt)
    ]
    return settings.disable_after - eligible_counts[-1] if eligible_counts else None


def find_disable_reason(settings: Settings, health: Health, failures: Sequence[Attempt]) -> str | None:
    """Returns the reason to disable the endpoint after `failures`, or None if it stays enabled."""
    for failure_count, attempt in enumerate(failures, start=health.failure_count + 1):
        last_error = f"HTTP {attempt.status_code}" if attempt.status_code is not None else attempt.error
        if attempt.is_gone:
            return f"The endpoint answered {last_error}, which says that it is gone for good."
        if _can_disable(settings, health, attempt) and failure_count >= settings.disable_after:
            events_text = "An event" if failure_count == 1 else f"{failure_count} events in a row"
            hours = settings.disable_min_hours
            duration_text = f", after {hours:g} hours or more of only failures" if hours else ""
            return f"{events_text} could not be delivered{duration_text}. The last attempt reported: {last_error}"
    return None


def _can_disable(settings: Settings, health: Health, failure: Attempt) -> bool:
    """True if the request was sent and the endpoint has been failing for at least `disable_min_hours`."""
    failing_duration = max(failure.ended_at - (health.failing_since or failure.ended_at), timedelta())
    return failure.was_sent and failing_duration >= timedelta(hours=settings.disable_min_hours)
