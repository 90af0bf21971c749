"""Redrives work that failed with an internal error. The worker runs this on a schedule."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

import msgspec

from pombo.json_depth import check_depth
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.jobs import ContinueRedrive, Job, JobQueue
from pombo_core.aws.outbox_store import OUTBOX_PAGE_SIZE, OutboxStore
from pombo_core.aws.schema import REDRIVE_LOG_FIELD
from pombo_core.model.attempt import TaskMessage
from pombo_core.model.ids import Clock
from pombo_core.operations.dead_letter_store import DeadLetterStore, QueueMessage
from pombo_core.operations.dead_letters import JOB_TIME_BUDGET, DeadLetterService, is_delivery_queue
from pombo_core.operations.failed_timer_store import EXECUTION_PAGE_SIZE, FailedTimerStore
from pombo_core.telemetry import log_internal_error, logger

STREAM_TIMEOUT = timedelta(minutes=5)
"""An outbox row older than this is forwarded here, since the table's stream has failed to forward it."""
RETENTION_GRACE_PERIOD = timedelta(days=14)
"""Messages are redriven for this long after their event expired, so that a dispatcher can log the expiry."""


class _Progress(NamedTuple):
    moved_count: int
    has_more: bool


class RedriveService:
    def __init__(
        self,
        dead_letter_store: DeadLetterStore,
        outbox_store: OutboxStore,
        failed_timer_store: FailedTimerStore,
        job_queue: JobQueue,
        retention: timedelta,
        clock: Clock,
    ) -> None:
        self._dead_letter_store = dead_letter_store
        self._outbox_store = outbox_store
        self._failed_timer_store = failed_timer_store
        self._job_queue = job_queue
        self._retention = retention
        self._clock = clock

    def run(self, before: datetime) -> None:
        """Redrives what failed before `before`. An error in one source does not block the others."""
        sources: dict[str, Callable[[], _Progress]] = {
            **{
                queue_name: partial(self._redrive_dead_letters, queue_name, before)
                for queue_name in self._dead_letter_store.queue_names
            },
            "outbox": partial(self._redrive_outbox, before),
            "waits": self._redrive_failed_timers,
        }
        if any(map_in_parallel(lambda name: _redrive_source(name, sources[name]), sources)):
            self._job_queue.send(ContinueRedrive(before))

    def _redrive_dead_letters(self, queue_name: str, before: datetime) -> _Progress:
        if not self._dead_letter_store.count_messages(queue_name):
            return _Progress(0, has_more=False)
        dead_letter_service = DeadLetterService(self._dead_letter_store, self._clock)
        result = dead_letter_service.redrive_queue(
            queue_name, before, JOB_TIME_BUDGET, partial(self._can_succeed, queue_name)
        )
        return _Progress(result.message_count, result.has_more)

    def _redrive_outbox(self, before: datetime) -> _Progress:
        moved_count = self._outbox_store.forward_stale_jobs(before - STREAM_TIMEOUT)
        return _Progress(moved_count, moved_count >= OUTBOX_PAGE_SIZE)

    def _redrive_failed_timers(self) -> _Progress:
        moved_count = self._failed_timer_store.redrive_page()
        return _Progress(moved_count, moved_count == EXECUTION_PAGE_SIZE)

    def _can_succeed(self, queue_name: str, message: QueueMessage) -> bool:
        """False for an expired, rejected or malformed message, which stays a dead letter until SQS deletes it."""
        if message.first_sent_at < self._clock() - self._retention - RETENTION_GRACE_PERIOD:
            return False
        if queue_name == "ingest":
            return not message.was_rejected
        try:
            msgspec.json.decode(check_depth(message.body), type=TaskMessage if is_delivery_queue(queue_name) else Job)
        except msgspec.DecodeError:
            return False
        return True


def _redrive_source(source: str, redrive_batch: Callable[[], _Progress]) -> bool:
    """Returns True if the source has more work. After an error, the next scheduled run retries."""
    log_fields = {REDRIVE_LOG_FIELD: source}
    try:
        moved_count, has_more = redrive_batch()
    except Exception as error:
        log_internal_error("could not send work back", error, **log_fields)
        return False
    if moved_count:
        logger.warning("sent work back", extra={**log_fields, "count": moved_count})
    return has_more
