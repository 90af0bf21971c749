"""Starts, stops and reads recoveries."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct, field

from pombo_core.aws.audit_store import build_audit_writes
from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.aws.database import Database
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.aws.rows import Window, Write
from pombo_core.model.access import Actor
from pombo_core.model.audit import AuditDetail
from pombo_core.model.endpoint import DISABLED_REJECTION, Endpoint
from pombo_core.model.errors import ConflictError, InvalidInputError, UnavailableError, build_not_found_error
from pombo_core.model.ids import MICROSECOND, Clock, generate_id, get_id_time, is_id
from pombo_core.model.retry import get_max_retry_duration
from pombo_core.model.settings import Settings
from pombo_core.recovery.recovery_store import RecoveryStore, build_start_writes
from pombo_core.recovery.state import RecoveryState
from pombo_core.workspaces.request_limits import RequestLimiter

MAX_RUNNING_RECOVERIES = 10


class _StartedRecovery(Struct):
    recovery_id: str = field(name="recovery")


@dataclass(frozen=True)
class RecoveryService:
    settings: Settings
    database: Database
    recovery_store: RecoveryStore
    request_limiter: RequestLimiter
    clock: Clock

    def start_recovery(
        self,
        endpoint: Endpoint,
        since: datetime | None,
        until: datetime | None,
        actor: Actor,
        idempotency_scope: IdempotencyScope,
    ) -> RecoveryState:
        """Starts a recovery. `since` defaults to the creation of the endpoint, and `until` to now."""
        if previous_result := idempotency_scope.find_result(_StartedRecovery):
            return self.get(endpoint, previous_result.recovery_id)
        now = self.clock()
        if since and since > now:
            raise InvalidInputError("invalid_range", f"`since` ({since.isoformat()}) is in the future.", param="since")
        if endpoint.disabled:
            raise ConflictError(DISABLED_REJECTION.code, DISABLED_REJECTION.message)
        if endpoint.paused:
            raise ConflictError("endpoint_paused", "The endpoint is paused. Resume it first.")
        self.request_limiter.count_request(endpoint.workspace_uid, actor, "sends")
        until = min(until or now, now)
        since = since or min(get_id_time(endpoint.id), until)

        for _ in iterate_with_backoff():
            state, writes = self._build_recovery(endpoint, since, until, actor)
            if self.database.commit(*idempotency_scope.build_writes(_StartedRecovery(state.id)), *writes):
                return state
        raise UnavailableError

    def build_catch_up_writes(self, disabled_endpoint: Endpoint, actor: Actor) -> list[Write]:
        """Builds the writes that start a recovery when `disabled_endpoint` is enabled.

        The range starts one full retry schedule before the endpoint began to fail, to include the events that were
        being retried at that time.
        """
        assert disabled_endpoint.disabled
        unhealthy_since = min(
            disabled_endpoint.disabled.at, disabled_endpoint.health.failing_since or disabled_endpoint.disabled.at
        )
        since = max(unhealthy_since - get_max_retry_duration(self.settings), get_id_time(disabled_endpoint.id))
        return self._build_recovery(disabled_endpoint, since, self.clock(), actor)[1]

    def stop_recovery(self, endpoint: Endpoint, recovery_id: str, actor: Actor) -> RecoveryState:
        """Stops a running recovery. One that has already ended is returned unchanged."""
        self.get(endpoint, recovery_id)
        for _ in iterate_with_backoff():
            state, now = self.recovery_store.find(endpoint.workspace_uid, endpoint.id, recovery_id), self.clock()
            if state is None or state.status != "running":
                break
            audit_entry_writes = build_audit_writes(
                endpoint, "recovery_stopped", actor, AuditDetail(recovery_id=recovery_id), now
            )
            if self.recovery_store.commit_step(
                state, state.to_stopped("It was stopped on request.", now), extra_writes=audit_entry_writes
            ):
                break
        return self.get(endpoint, recovery_id)

    def get(self, endpoint: Endpoint, recovery_id: str) -> RecoveryState:
        if is_id("rcv", recovery_id) and (
            state := self.recovery_store.find_with_retries(endpoint.workspace_uid, endpoint.id, recovery_id)
        ):
            return state
        raise build_not_found_error("recovery")

    def list_newest_first(self, endpoint: Endpoint, window: Window) -> Iterator[RecoveryState]:
        return self.recovery_store.list_newest_first(endpoint.workspace_uid, endpoint.id, window)

    def _build_recovery(
        self, endpoint: Endpoint, since: datetime, until: datetime, actor: Actor
    ) -> tuple[RecoveryState, list[Write]]:
        latest_id = self.recovery_store.find_latest_id(endpoint.workspace_uid, endpoint.id)
        if len(self.recovery_store.list_running_ids(endpoint.workspace_uid, endpoint.id)) >= MAX_RUNNING_RECOVERIES:
            raise ConflictError(
                "too_many_recoveries",
                f"An endpoint may have {MAX_RUNNING_RECOVERIES} running recoveries. Stop one, or wait.",
            )
        created_at = max(self.clock(), get_id_time(latest_id) + MICROSECOND) if latest_id else self.clock()
        state = RecoveryState(
            endpoint.workspace_uid, endpoint.id, generate_id("rcv", created_at), since, until, scan_position=since
        )
        audit_entry_writes = build_audit_writes(
            endpoint, "replayed", actor, AuditDetail(recovery_id=state.id, since=since, until=until), created_at
        )
        return state, [*build_start_writes(state, latest_id), *audit_entry_writes]
