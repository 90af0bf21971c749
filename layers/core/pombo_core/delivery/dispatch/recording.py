"""Stores attempts in the attempt log. `history/attempt_store.py` explains log rows and attempt records.

An attempt without `has_record_row` is one unconditional write to the log. Any other is first written conditionally as
an attempt record, and the record that wins is then added to the log.
"""

from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.rows import Write
from pombo_core.delivery.dispatch.batch import DispatchBatch, isolate_errors
from pombo_core.events.cancellation import CANCELLED_ERROR
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.model.attempt import Attempt
from pombo_core.model.settings import Settings
from pombo_core.telemetry import logger
lazy from pombo_core.health.operational_events import build_operational_event_writes


class RecordingResult(NamedTuple):
    new_records: list[Attempt]
    existing_records: list[Attempt]
    """Records that another dispatcher wrote first. They take precedence over this batch's attempts."""
    unfinished_ids: set[str]


@dataclass(frozen=True)
class AttemptRecorder:
    settings: Settings
    attempt_store: AttemptStore

    def record_attempts(self, batch: DispatchBatch, attempts: list[Attempt], excluded_ids: Set[str]) -> RecordingResult:
        """Records `attempts`, except those in `excluded_ids`, which an earlier step left unfinished."""
        self._emit_log_line(batch, attempts)
        unfinished_ids = set(excluded_ids)
        # The ids of retries, replays and recovery attempts cannot be derived from their event, so they need an index.
        follow_ups = [attempt.task for attempt in attempts if attempt.task.is_follow_up]
        with isolate_errors("index follow-ups", follow_ups, unfinished_ids):
            self.attempt_store.index_follow_ups(follow_ups)
        attempts = [attempt for attempt in attempts if attempt.id not in unfinished_ids]

        new_records = [attempt for attempt in attempts if not attempt.has_record_row]
        with isolate_errors("record attempts", [attempt.task for attempt in new_records], unfinished_ids):
            self.attempt_store.save(new_records)

        existing_records = list(batch.existing_records)
        attempts_with_row = [attempt for attempt in attempts if attempt.has_record_row]
        for result in map_in_parallel(lambda attempt: self._save_record(batch, attempt), attempts_with_row):
            new_records += result.new_records
            existing_records += result.existing_records
            unfinished_ids |= result.unfinished_ids
        new_records = [attempt for attempt in new_records if attempt.id not in unfinished_ids]

        unlogged_attempts = [attempt for attempt in new_records + existing_records if attempt.has_record_row]
        with isolate_errors("write log rows", [attempt.task for attempt in unlogged_attempts], unfinished_ids):
            self.attempt_store.add_to_log(unlogged_attempts)
        return RecordingResult(new_records, existing_records, unfinished_ids)

    def _save_record(self, batch: DispatchBatch, attempt: Attempt) -> RecordingResult:
        result = RecordingResult([], [], set())
        with isolate_errors("write an attempt record", [attempt.task], result.unfinished_ids):
            stored_attempt = self.attempt_store.save_record(attempt, *self._build_event_failed_writes(batch, attempt))
            (result.new_records if stored_attempt is attempt else result.existing_records).append(stored_attempt)
        return result

    def _build_event_failed_writes(self, batch: DispatchBatch, attempt: Attempt) -> list[Write]:
        """Builds the outbox writes that report a permanent failure to the operator, as an `event.failed` event."""
        if not _is_reportable_failure(attempt):
            return []
        return build_operational_event_writes(
            self.settings,
            batch.endpoints[attempt.task.endpoint_id],
            "event.failed",
            event_id=attempt.task.event_id,
            event_type=attempt.task.event_type,
            delivery_id=attempt.id,
            attempts=attempt.task.attempt_number,
            response_code=attempt.status_code,
            error=attempt.error,
        )

    def _emit_log_line(self, batch: DispatchBatch, attempts: list[Attempt]) -> None:
        """Writes one line to CloudWatch Logs for all of `attempts`."""

        def build_log_fields(attempt: Attempt) -> dict[str, object]:
            task = attempt.task
            return {
                "workspace": batch.endpoints[task.endpoint_id].workspace_id,
                "endpoint_id": task.endpoint_id,
                "event_id": task.event_id,
                "event_type": task.event_type,
                "attempt_id": task.id,
                "attempt": task.attempt_number,
                "status": attempt.status,
                "response_code": attempt.status_code,
                "duration_ms": attempt.duration_ms,
                "error": attempt.error,
                "next_attempt_at": attempt.next_attempt_at and attempt.next_attempt_at.isoformat(),
                "for_good": _is_reportable_failure(attempt) or None,
            }

        if attempts:
            logger.info(
                "attempt",
                extra={"environment": self.settings.environment, "each": list(map(build_log_fields, attempts))},
            )


def _is_reportable_failure(attempt: Attempt) -> bool:
    """True for a permanent failure, unless the operator cancelled the event."""
    return attempt.failed_permanently and attempt.error != CANCELLED_ERROR
