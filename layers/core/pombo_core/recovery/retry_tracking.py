"""Keeps a recovery's results up to date while the events that it sent are being retried."""

from dataclasses import dataclass
from datetime import timedelta

from pombo_core.aws.jobs import TrackRetries
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.model.ids import Clock, get_id_time
from pombo_core.recovery.recovery_store import RecoveryStore
from pombo_core.recovery.state import RecoveryResults

MIN_POLL_SECONDS, MAX_POLL_SECONDS = 2, 300
"""Bounds on the poll interval. If another recovery expedites a retry, results lag by at most MAX_POLL_SECONDS."""


@dataclass(frozen=True)
class RetryTracker:
    recovery_store: RecoveryStore
    attempt_store: AttemptStore
    retention: timedelta
    clock: Clock

    def track_retries(self, job: TrackRetries) -> None:
        if not (retry_ids := self.recovery_store.list_tracked_retry_ids(job)):
            return
        now = self.clock()
        recorded_attempts = self.attempt_store.find_many(job.workspace_uid, job.endpoint_id, retry_ids)
        results = RecoveryResults.from_attempts(recorded_attempts)
        unrecorded_ids = set(retry_ids) - {attempt.id for attempt in recorded_attempts}
        expired_ids = {retry_id for retry_id in unrecorded_ids if get_id_time(retry_id) < now - self.retention}
        pending_ids = sorted({*results.retry_attempt_ids, *unrecorded_ids} - expired_ids)
        # Poll again when the next retry is due. If it is overdue, back off in proportion.
        seconds_until_due = (get_id_time(pending_ids[0]) - now).total_seconds() if pending_ids else 0
        delay = min(
            max(seconds_until_due + MIN_POLL_SECONDS, -seconds_until_due / 4, MIN_POLL_SECONDS), MAX_POLL_SECONDS
        )
        self.recovery_store.add_results(
            job, RecoveryResults(results.delivered, results.failed + len(expired_ids), pending_ids), delay
        )
