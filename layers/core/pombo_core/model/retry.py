"""Classifies the outcome of an attempt, and computes the time of its retry."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Literal

from msgspec import Struct

from pombo_core.model.settings import Settings

MAX_JITTER = 0.1
MAX_RETRY_AFTER_SECONDS = 7200
MAX_LOCATION_LENGTH = 2048

Classification = Literal["delivered", "retry", "rejected", "gone"]
"""`rejected` ends the event's attempts. `gone` disables the endpoint as well."""


class AttemptOutcome(Struct, frozen=True):
    """The result of an attempt. Without an HTTP response, `status_code` is None and `error` describes any failure."""

    status_code: int | None = None
    error: str | None = None
    body: bytes = b""
    retry_after: str | None = None
    redirect_location: str | None = None
    """The `Location` header of a redirect: printable ASCII, of `MAX_LOCATION_LENGTH` characters at most."""
    is_truncated: bool = False
    """True if the response body was longer than `body`."""
    classification: Classification | None = None
    """If None, `classify_outcome` derives it from `status_code` and the settings."""

    @property
    def is_delivered(self) -> bool:
        return self.classification == "delivered" if self.status_code is None else 200 <= self.status_code < 300


def classify_outcome(settings: Settings, outcome: AttemptOutcome) -> Classification:
    """Classifies `outcome` by its status code, according to `retry_on` and `disable_on`."""
    if outcome.status_code is None:
        return outcome.classification or "retry"
    if outcome.is_delivered:
        return "delivered"
    if outcome.status_code in settings.disabling_status_codes:
        return "gone"
    return "retry" if outcome.status_code in settings.retryable_status_codes else "rejected"


def get_next_attempt_time(
    settings: Settings, attempt_number: int, outcome: AttemptOutcome, now: datetime, jitter_fraction: float
) -> datetime | None:
    """Returns the time of the retry, or None if there is none. `jitter_fraction`, from 0 to 1, scales the jitter."""
    if classify_outcome(settings, outcome) != "retry" or attempt_number > len(settings.retry_schedule):
        return None
    backoff_seconds = settings.retry_schedule[attempt_number - 1] * (1 + MAX_JITTER * jitter_fraction)
    retry_after_seconds = min(_parse_retry_after(outcome.retry_after, now), MAX_RETRY_AFTER_SECONDS)
    return now + timedelta(seconds=max(backoff_seconds, retry_after_seconds))


def _parse_retry_after(retry_after: str | None, now: datetime) -> float:
    text = (retry_after or "").strip()
    if text.isascii() and text.replace(".", "", 1).isdigit():
        return float(text)
    try:
        date = parsedate_to_datetime(text)
    except ValueError, OverflowError:
        return 0
    return (date.replace(tzinfo=date.tzinfo or UTC) - now).total_seconds()


def get_max_retry_duration(settings: Settings) -> timedelta:
    """Returns the maximum time from the first attempt to the last, including jitter but not `Retry-After`."""
    return timedelta(seconds=sum(settings.retry_schedule) * (1 + MAX_JITTER))
