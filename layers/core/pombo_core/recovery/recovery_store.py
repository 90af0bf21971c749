"""Stores recoveries. Each step commits the new state and the job for the next step in one transaction."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from msgspec import Struct, field
from msgspec.structs import replace

from pombo_core.aws.database import Database
from pombo_core.aws.jobs import RunRecoveryStep, TrackRetries, build_outbox_write
from pombo_core.aws.rows import (
    EXISTS,
    IS_NEW,
    KeyRange,
    Row,
    RowKey,
    Window,
    Write,
    build_delete,
    build_put,
    build_update,
    decode_number,
    decode_value,
)
from pombo_core.model.ids import get_id_time
from pombo_core.recovery.state import RecoveryResults, RecoveryState


class _TrackedRetries(Struct):
    retry_ids: list[str] = field(name="retries")


def build_recovery_range(workspace_uid: str, endpoint_id: str, prefix: str = "") -> KeyRange:
    return KeyRange("registry", workspace_uid, f"recovery#{endpoint_id}#{prefix}")


def _build_running_range(workspace_uid: str, endpoint_id: str) -> KeyRange:
    return build_recovery_range(workspace_uid, endpoint_id, "running#")


def _build_latest_key(workspace_uid: str, endpoint_id: str) -> RowKey:
    return build_recovery_range(workspace_uid, endpoint_id).build_key("latest")


def _build_tracking_key(job: TrackRetries) -> RowKey:
    return build_recovery_range(job.workspace_uid, job.endpoint_id, "follow#").build_key(
        f"{job.recovery_id}#{job.page}"
    )


def _build_next_step_write(state: RecoveryState, delay: float) -> Write:
    return build_outbox_write(RunRecoveryStep(state.workspace_uid, state.endpoint_id, state.id, state.step), delay)


def build_start_writes(state: RecoveryState, previous_id: str | None) -> list[Write]:
    """Builds the transaction that stores a new recovery and schedules its first step.

    It commits only if `previous_id` is still the endpoint's latest recovery, so recoveries start in id order.
    """
    latest_write = build_put(_build_latest_key(state.workspace_uid, state.endpoint_id), None, recovery=state.id)
    return [
        latest_write.with_condition("recovery = :after", after=previous_id)
        if previous_id
        else latest_write.with_condition(IS_NEW),
        build_put(
            build_recovery_range(state.workspace_uid, state.endpoint_id).build_key(state.id), state, step=state.step
        ),
        build_put(_build_running_range(state.workspace_uid, state.endpoint_id).build_key(state.id), None),
        _build_next_step_write(state, 0),
    ]


class RecoveryStore:
    def __init__(self, database: Database, retention: timedelta) -> None:
        self._database = database
        self._retention = retention

    def find_latest_id(self, workspace_uid: str, endpoint_id: str) -> str | None:
        row = self._database.get(_build_latest_key(workspace_uid, endpoint_id))
        return row["recovery"]["S"] if row else None

    def commit_step(
        self,
        old_state: RecoveryState,
        new_state: RecoveryState,
        delay: float = 0,
        *,
        retry_ids: Sequence[str] = (),
        extra_writes: Sequence[Write] = (),
    ) -> bool:
        """Stores `new_state` and, if it is active, schedules the next step after `delay` seconds.

        Also starts a `TrackRetries` job for `retry_ids`. Returns False if another step committed first.
        """
        new_state = replace(new_state, step=old_state.step + 1)
        key = build_recovery_range(new_state.workspace_uid, new_state.endpoint_id).build_key(new_state.id)
        # An update, since a put would erase the counters that `add_results` maintains.
        state_write = build_update(key, "SET d = :d, step = :step", d=new_state, step=new_state.step)
        if new_state.finished_at:
            expiry_seconds = int((new_state.finished_at + self._retention).timestamp())
            state_write = build_update(
                key, "SET d = :d, step = :step, #ttl = :expiry", d=new_state, step=new_state.step, expiry=expiry_seconds
            )
        tracking_job = TrackRetries(
            new_state.workspace_uid, new_state.endpoint_id, new_state.id, page=new_state.step, step=0
        )
        return self._database.commit(
            *extra_writes,
            state_write.with_condition("step = :read", read=old_state.step),
            _build_next_step_write(new_state, delay)
            if new_state.is_active
            else build_delete(
                _build_running_range(new_state.workspace_uid, new_state.endpoint_id).build_key(new_state.id)
            ),
            *(
                [self._build_tracking_write(tracking_job, retry_ids), build_outbox_write(tracking_job)]
                if retry_ids
                else []
            ),
        )

    def find(self, workspace_uid: str, endpoint_id: str, recovery_id: str) -> RecoveryState | None:
        """Returns the state that the last step wrote, without the results of later retries."""
        row = self._database.get(build_recovery_range(workspace_uid, endpoint_id).build_key(recovery_id))
        return decode_value(row, RecoveryState) if row else None

    def find_with_retries(self, workspace_uid: str, endpoint_id: str, recovery_id: str) -> RecoveryState | None:
        """Returns the state with the results that `add_results` has stored since the steps counted their attempts."""
        row = self._database.get(build_recovery_range(workspace_uid, endpoint_id).build_key(recovery_id))
        return _decode_with_retries(row) if row else None

    def list_newest_first(self, workspace_uid: str, endpoint_id: str, window: Window) -> Iterator[RecoveryState]:
        return map(
            _decode_with_retries,
            self._database.query_newest_first([build_recovery_range(workspace_uid, endpoint_id)], "rcv", window),
        )

    def list_running_ids(self, workspace_uid: str, endpoint_id: str) -> list[str]:
        """Returns the ids of the endpoint's running recoveries, oldest first."""
        return [
            recovery_id
            for recovery_id, _ in self._database.query_merged(
                [_build_running_range(workspace_uid, endpoint_id)], "", "~", 100, descending=False
            )
        ]

    def list_tracked_retry_ids(self, job: TrackRetries) -> list[str]:
        """Returns the attempt ids for `job` to check, or an empty list if `job.step` has already run."""
        row = self._database.get(_build_tracking_key(job))
        return decode_value(row, _TrackedRetries).retry_ids if row and decode_number(row, "step") == job.step else []

    def add_results(self, job: TrackRetries, results: RecoveryResults, delay: float) -> None:
        """Adds `results` to the counters and schedules the next check, unless a duplicate of `job` already did."""
        key, next_job = _build_tracking_key(job), replace(job, step=job.step + 1)
        tracking_write = (
            self._build_tracking_write(next_job, results.retry_attempt_ids)
            if results.retry_attempt_ids
            else build_delete(key)
        )
        counts_write = build_update(
            build_recovery_range(job.workspace_uid, job.endpoint_id).build_key(job.recovery_id),
            "ADD later_delivered :delivered, later_failed :failed",
            delivered=results.delivered,
            failed=results.failed,
        )
        self._database.commit(
            tracking_write.with_condition("step = :read", read=job.step),
            *([counts_write.with_condition(EXISTS)] if results.delivered or results.failed else []),
            *([build_outbox_write(next_job, delay)] if results.retry_attempt_ids else []),
        )

    def _build_tracking_write(self, job: TrackRetries, retry_ids: Sequence[str]) -> Write:
        expires_at = get_id_time(max(retry_ids)) + 2 * self._retention
        return build_put(_build_tracking_key(job), _TrackedRetries(list(retry_ids)), expires_at, step=job.step)


def _decode_with_retries(row: Row) -> RecoveryState:
    state = decode_value(row, RecoveryState)
    delivered_count, failed_count = decode_number(row, "later_delivered"), decode_number(row, "later_failed")
    retrying_count = state.retrying - delivered_count - failed_count
    return replace(
        state, delivered=state.delivered + delivered_count, failed=state.failed + failed_count, retrying=retrying_count
    )
