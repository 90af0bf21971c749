"""Runs the steps that follow an attempt, for both the dispatcher and the acknowledgement of pulled messages."""

from dataclasses import dataclass

from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult
from pombo_core.delivery.dispatch.health_tracking import HealthTracker
from pombo_core.delivery.dispatch.ordering import OrderingTracker
from pombo_core.delivery.dispatch.recording import AttemptRecorder
lazy from pombo_core.delivery.dispatch.scheduling import TaskScheduler


@dataclass(frozen=True)
class AttemptCompleter:
    attempt_recorder: AttemptRecorder
    health_tracker: HealthTracker
    ordering_tracker: OrderingTracker

    def complete_attempts(
        self, batch: DispatchBatch, result: StepResult, retry_scheduler: TaskScheduler | None = None
    ) -> set[str]:
        """Records `result.attempts`, updates health, schedules retries and advances ordering groups.

        The last three also cover `batch.existing_records`. Acknowledging a pull message cannot fail an attempt, so it
        needs no `retry_scheduler`. Returns the ids of all unfinished tasks, including those of `result`.
        """
        new_records, existing_records, unfinished_ids = self.attempt_recorder.record_attempts(
            batch, result.attempts, result.unfinished_ids
        )
        unfinished_ids |= self.health_tracker.update_health(batch, new_records, existing_records)
        if retry_scheduler:
            unfinished_ids |= retry_scheduler.schedule_retries(batch, new_records, existing_records)
        return unfinished_ids | self.ordering_tracker.advance_groups(batch, new_records + existing_records)
