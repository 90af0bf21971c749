"""Defines `Task`, a delivery attempt that is still to be made, and `Attempt`, the record of one that was made."""

import hashlib
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pombo.catalogue.entries import TEST_EVENT_TYPE
from pombo.resources import Status, Trigger
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import EPOCH, derive_id, generate_id, get_id_lower_bound, get_id_time
from pombo_core.model.retry import AttemptOutcome, classify_outcome, get_next_attempt_time
from pombo_core.model.settings import Settings

MAX_STORED_RESPONSE_BYTES = {"delivered": 400, "failed": 2048}
"""The maximum stored size of the receiver's response body, by attempt status."""
MAX_DELIVERED_RECORD_BYTES = 880
"""With its keys, a delivered attempt's row then fits one DynamoDB write unit."""
ON_TIME_TOLERANCE = timedelta(seconds=30)
"""An attempt sent within this delay is logged under its due time, which saves a separate record row."""
EXPIRED_ERROR, SKIPPED_ERROR = "event_expired", "event_skipped"
TEMPLATE_ERROR_PREFIX = "template: "
"""The prefix of `Attempt.error` when template rendering failed."""
_FAR_FUTURE = datetime(2100, 1, 1, tzinfo=UTC)


class Task(Struct, frozen=True, omit_defaults=True, dict=True):
    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    event_id: str = msgspec.field(name="event")
    event_type: str = msgspec.field(name="type")
    due_at: datetime = msgspec.field(name="due")
    trigger: Trigger = "publish"
    run_id: str = msgspec.field(default="", name="run")
    """Distinguishes a replay or a recovery from the original run."""
    attempt_number: int = msgspec.field(default=1, name="number")
    previous_attempt_id: str | None = msgspec.field(default=None, name="previous")
    """The attempt that this one retries."""
    failed_before: bool = False
    """True if the event already failed permanently at this endpoint, so that another failure is not counted."""
    slot_at: datetime | None = msgspec.field(default=None, name="slot")
    """The time slot reserved for this task by the endpoint's rate limiter."""
    limiter_index: int = msgspec.field(default=0, name="limiter")
    """The index of the rate limiter that reserved `slot_at`."""
    keyring_retry_count: int = msgspec.field(default=0, name="waits")
    """The number of times that the task was deferred because its keyring was unreadable."""
    format_name: str | None = msgspec.field(default=None, name="format")
    """The event's format name, so that a message which carries the data needs no read of the event row."""
    copy: str = ""
    """Empty for the original task. Code that cannot tell whether a task is already queued enqueues a duplicate with
    an id here, called a copy. Of the original and its copies, only the one whose `copy` sorts last is sent."""
    is_example: bool = msgspec.field(default=False, name="example")
    """True if the event was built from a type's example for a test delivery."""
    published_at: datetime | None = None
    """Set only for an event with `deliver_at`, whose id encodes `deliver_at` instead of the publish time."""
    ordering_position: str | None = msgspec.field(default=None, name="line")
    """The task's position in its ordering group, at an ordered endpoint."""
    is_skipped: bool = msgspec.field(default=False, name="skipped")
    """True if an owner skipped the event to unblock its ordering group."""
    rendered_body_id: str | None = msgspec.field(default=None, name="rendered")
    """The id of the stored request body that the endpoint's template rendered for this task."""

    @classmethod
    def for_first_attempt(
        cls, workspace_uid: str, endpoint_id: str, event_id: str, event_type: str, format_name: str | None = None
    ) -> Task:
        return cls(
            workspace_uid, endpoint_id, event_id, event_type, due_at=get_id_time(event_id), format_name=format_name
        )

    def build_takeover_copy(self, now: datetime) -> Task:
        """Returns a copy of the task that supersedes the original and all earlier copies."""
        return replace(self, copy=generate_id("copy", now))

    def build_repeat_copy(self, now: datetime) -> Task:
        """Returns a copy that supersedes only the original, so that repeated calls cannot keep delaying the task."""
        # The reversed time makes a later id sort before an earlier one, and the prefix "again" sorts before "copy".
        reversed_time = EPOCH + (_FAR_FUTURE - now)
        return replace(self, copy=generate_id("again", reversed_time))

    @cached_property
    def id(self) -> str:
        """The attempt's id. It is the same for every copy of a task."""
        return derive_id("dlv", self.due_at, f"{self.endpoint_id} {self.event_id} {self.run_id} {self.attempt_number}")

    @property
    def event_time(self) -> datetime:
        return self.published_at or get_id_time(self.event_id)

    @property
    def is_manual(self) -> bool:
        """True if a user awaits the task, so it is sent at once, is not retried, and cannot disable the endpoint."""
        return self.trigger in ("test", "replay")

    @property
    def is_test_event(self) -> bool:
        """True for a test, and for the replay of one."""
        return self.is_example or self.event_type == TEST_EVENT_TYPE

    @property
    def is_follow_up(self) -> bool:
        """True if `attempt_number > 1` or `run_id` is set. The id then depends on more than the event and endpoint."""
        return self.attempt_number > 1 or self.run_id != ""

    @property
    def idempotency_key(self) -> str:
        return self.run_id if self.trigger == "replay" else self.event_id


class Hold(Struct, frozen=True):
    """A stored claim on a task by one copy (see `Task.copy`). Dispatchers drop the copies that sort before it."""

    copy: str
    free_at: datetime
    """The time by which any request that an older copy started has an attempt record."""


class Attempt(Struct, frozen=True, omit_defaults=True):
    task: Task
    status: Status
    sent_at: datetime
    max_attempts: int
    duration_ms: int | None = None
    """None if no request was made."""
    status_code: int | None = msgspec.field(default=None, name="code")
    error: str | None = None
    response_body: str | None = None
    next_attempt_at: datetime | None = msgspec.field(default=None, name="next_at")
    is_late: bool = msgspec.field(default=False, name="late")
    """True if the attempt was not sent on time, so that the log lists it under its send time, not its due time."""
    has_record_row: bool = msgspec.field(default=False, name="has_receipt")
    """True if the attempt record is stored in a separate row from the log entry."""
    url_fingerprint: str | None = msgspec.field(default=None, name="url")
    """A fingerprint of the destination address. The address itself would not fit the row."""
    is_truncated: bool = msgspec.field(default=False, name="truncated")
    redirect_location: str | None = msgspec.field(default=None, name="location")
    """The target of a redirect response."""
    is_gone: bool = msgspec.field(default=False, name="gone")
    """True if the destination reported that it is permanently gone."""

    @property
    def id(self) -> str:
        return self.task.id

    @property
    def logged_at(self) -> datetime:
        """The timestamp used to order and filter the log, and to aggregate statistics."""
        return self.sent_at if self.is_late else self.task.due_at

    @property
    def position(self) -> str:
        """The attempt's sort key in the log."""
        return get_id_lower_bound("dlv", self.sent_at) + self.id[-16:] if self.is_late else self.id

    @property
    def ended_at(self) -> datetime:
        return self.sent_at + timedelta(milliseconds=self.duration_ms or 0)

    @property
    def was_sent(self) -> bool:
        return self.duration_ms is not None

    @property
    def failed_permanently(self) -> bool:
        return self.status == "failed" and self.next_attempt_at is None and not self.task.is_manual

    @property
    def template_failed(self) -> bool:
        return self.error is not None and self.error.startswith(TEMPLATE_ERROR_PREFIX)

    @property
    def affects_health(self) -> bool:
        """An event that expired while waiting also counts, because the endpoint could not accept it in time."""
        return self.was_sent or self.error == EXPIRED_ERROR or self.template_failed

    def matches_current_address(self, endpoint: Endpoint) -> bool:
        """False if the endpoint's address has changed since this attempt. True if no fingerprint was stored."""
        return self.url_fingerprint in (None, fingerprint_url(endpoint.address))

    def build_retry_task(self) -> Task | None:
        if self.next_attempt_at is None:
            return None
        return replace(
            self.task,
            due_at=self.next_attempt_at,
            attempt_number=self.task.attempt_number + 1,
            previous_attempt_id=self.id,
            copy="",
        )


@lru_cache(maxsize=4096)
def fingerprint_url(url: str) -> str:
    return hashlib.blake2b(url.encode(), digest_size=5).hexdigest()


def build_attempt_record(
    settings: Settings,
    task: Task,
    url: str,
    outcome: AttemptOutcome,
    sent_at: datetime,
    ended_at: datetime,
    jitter_fraction: float,
) -> Attempt:
    """Builds the attempt record of a request that was sent, including the time of any retry."""
    base_attempt = build_unsent_attempt(settings, task, outcome.error or _format_http_error(outcome), sent_at)
    classification = classify_outcome(settings, outcome)
    attempt = replace(
        base_attempt,
        status="delivered" if classification == "delivered" else "failed",
        duration_ms=max(0, (ended_at - sent_at) // timedelta(milliseconds=1)),
        status_code=outcome.status_code,
        next_attempt_at=None
        if task.is_manual
        else get_next_attempt_time(settings, task.attempt_number, outcome, ended_at, jitter_fraction),
        has_record_row=base_attempt.is_late if classification == "delivered" else base_attempt.has_record_row,
        url_fingerprint=fingerprint_url(url),
        redirect_location=outcome.redirect_location,
        is_gone=classification == "gone",
    )
    return _attach_response_body(attempt, outcome) if outcome.status_code or outcome.body else attempt


def build_pulled_attempt(settings: Settings, task: Task, now: datetime) -> Attempt:
    """Builds the attempt record of a delivery to a pull endpoint."""
    return build_attempt_record(settings, task, "pull", AttemptOutcome(classification="delivered"), now, now, 0)


def build_unsent_attempt(settings: Settings, task: Task, error: str | None, now: datetime) -> Attempt:
    """Builds the attempt record of a task that ends without a request."""
    max_attempts = 1 if task.is_manual else max(task.attempt_number, len(settings.retry_schedule) + 1)
    is_late = not task.is_manual and bool(task.slot_at or task.copy or abs(now - task.due_at) > ON_TIME_TOLERANCE)
    stored_task = replace(
        task,
        slot_at=None,
        limiter_index=0,
        keyring_retry_count=0,
        is_skipped=False,
        format_name=task.format_name or settings.format_name,
    )
    return Attempt(
        stored_task, "failed", now, max_attempts, error=error, is_late=is_late, has_record_row=not task.is_manual
    )


def build_template_failure_attempt(
    settings: Settings, task: Task, cause: str, now: datetime, jitter_fraction: float
) -> Attempt:
    """Builds the record of a task whose template failed. It is retried, since the owner can fix the template."""
    attempt = build_unsent_attempt(settings, replace(task, rendered_body_id=None), TEMPLATE_ERROR_PREFIX + cause, now)
    return (
        attempt
        if task.is_manual
        else replace(
            attempt,
            next_attempt_at=get_next_attempt_time(
                settings, task.attempt_number, AttemptOutcome(), now, jitter_fraction
            ),
        )
    )


def _attach_response_body(attempt: Attempt, outcome: AttemptOutcome) -> Attempt:
    size = min(len(outcome.body), MAX_STORED_RESPONSE_BYTES[attempt.status])
    while True:
        is_truncated = outcome.is_truncated or size < len(outcome.body)
        candidate = replace(
            attempt, response_body=outcome.body[:size].decode(errors="replace"), is_truncated=is_truncated
        )
        if not size or attempt.status == "failed" or len(msgspec.json.encode(candidate)) <= MAX_DELIVERED_RECORD_BYTES:
            return candidate
        size = size * 9 // 10


def _format_http_error(outcome: AttemptOutcome) -> str | None:
    if outcome.is_delivered:
        return None
    is_redirect = outcome.status_code in range(300, 400)
    return f"HTTP {outcome.status_code}" + (": redirects are not followed" if is_redirect else "")


class TaskMessage(msgspec.Struct, omit_defaults=True):
    tasks: list[Task]
    compressed_data: dict[str, bytes] = msgspec.field(default_factory=dict, name="packed")
    """Maps event ids to compressed event data. Data that is omitted here is read from the event row."""

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()
