"""Creates, lists and deletes cancellations, and counts the events that one would select."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, field

from pombo.catalogue.entries import DEFAULT_SELECTOR
from pombo.resources import ActivityType
from pombo_core.aws.audit_store import build_workspace_audit_write
from pombo_core.aws.calls import MAX_PARALLEL, map_in_parallel
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.aws.rows import Window, Write
from pombo_core.catalogue.live_catalogue import LiveCatalogue
from pombo_core.events.cancellation import Cancellation, EventSelection
from pombo_core.events.cancellation_store import CancellationStore
from pombo_core.events.event_store import EventStore
from pombo_core.model.access import Actor
from pombo_core.model.audit import AuditDetail
from pombo_core.model.errors import ConflictError, InvalidInputError, NotFoundError, require_found
from pombo_core.model.event import MAX_SCHEDULED_AHEAD
from pombo_core.model.ids import Clock, generate_id, get_id_time, is_id, is_operator_id
from pombo_core.telemetry import logger
from pombo_core.workspaces.workspace_store import WorkspaceRecord, WorkspaceStore

MAX_CANCELLATIONS = 100
"""Bounds memory use, because every dispatcher caches all cancellations."""
COUNT_TIME_BUDGET = timedelta(seconds=15)


class SelectionCount(NamedTuple):
    event_count: int
    workspace_count: int
    is_complete: bool
    """False if counting ran out of time, so the true count may be higher."""


class _CreatedCancellation(Struct):
    cancellation_id: str = field(name="cancellation")


@dataclass(frozen=True)
class CancellationService:
    cancellation_store: CancellationStore
    catalogue: LiveCatalogue
    workspace_store: WorkspaceStore
    event_store: EventStore
    retention: timedelta
    clock: Clock

    def build_selection(
        self,
        event_ids: Sequence[str],
        since: datetime | None,
        until: datetime | None,
        event_types: Sequence[str],
        workspace_ids: Sequence[str],
    ) -> EventSelection:
        """Rejects an unknown type or workspace, which would silently cancel nothing. Archived types are accepted."""
        event_types = [name.strip() for name in event_types]
        if bool(event_ids) == bool(since or until):
            raise InvalidInputError(
                "invalid_value", "Set either `event_ids`, or a time range with `since` and `until`.", param="event_ids"
            )
        if until and not since:
            raise InvalidInputError("missing_field", "`since` is required when `until` is set.", param="since")
        if invalid_ids := [event_id for event_id in event_ids if not is_id("evt", event_id)]:
            raise InvalidInputError("invalid_value", f"{invalid_ids[0][:60]} is not an event's id.", param="event_ids")
        for name, record in zip(workspace_ids, self._find_workspaces(workspace_ids), strict=True):
            if record is None:
                raise NotFoundError("workspace_not_found", f"There is no workspace {name[:128]}.", param="workspaces")
        try:
            known_types = (
                self.catalogue.get_for_types(event_types)
                .unarchive_subscribed_types(event_types)
                .normalize_subscription(event_types)
                if event_types
                else []
            )
        except InvalidInputError as error:
            raise InvalidInputError(error.code, error.message, param="types") from None
        until = until or (self.clock() if since else None)
        if since and until and since >= until:
            raise InvalidInputError(
                "invalid_range",
                f"`since` ({since.isoformat()}) must be before `until` ({until.isoformat()}), which defaults to now.",
                param="since",
            )
        return EventSelection(
            frozenset(event_ids),
            since,
            until,
            () if DEFAULT_SELECTOR in known_types else tuple(known_types),
            frozenset(workspace_ids),
        )

    def cancel(self, selection: EventSelection, actor: Actor, idempotency_scope: IdempotencyScope) -> Cancellation:
        if previous_result := idempotency_scope.find_result(_CreatedCancellation):
            return self.get(previous_result.cancellation_id)
        if sum(1 for _ in self.list_newest_first(Window())) >= MAX_CANCELLATIONS:
            raise ConflictError(
                "too_many_cancellations",
                f"The limit of {MAX_CANCELLATIONS} cancellations is reached. Delete one first.",
            )
        last_due_at = (
            selection.until + MAX_SCHEDULED_AHEAD if selection.until else max(map(get_id_time, selection.event_ids))
        )
        now = self.clock()
        cancellation = Cancellation(generate_id("cnl", now), selection, actor, max(last_due_at, now) + self.retention)
        audit_entry_writes = self._build_audit_writes(cancellation, "events_cancelled", actor)
        self.cancellation_store.add(
            cancellation, *idempotency_scope.build_writes(_CreatedCancellation(cancellation.id)), *audit_entry_writes
        )
        logger.info("cancelled events", extra={"cancellation": cancellation.id, "actor": actor.id})
        return cancellation

    def count_events(self, selection: EventSelection) -> SelectionCount:
        """Counts the unexpired events that match `selection`, including those already delivered."""
        deadline, counts = self.clock() + COUNT_TIME_BUDGET, list[int]()
        selected_records = filter(None, self._find_workspaces(sorted(selection.workspace_ids)))
        records = selected_records if selection.workspace_ids else self.workspace_store.list_newest_first(Window(1000))
        while self.clock() < deadline:
            batch = list(islice(records, MAX_PARALLEL))
            if not batch or (selection.event_ids and sum(counts) == len(selection.event_ids)):
                return SelectionCount(sum(counts), sum(map(bool, counts)), is_complete=True)
            counts += map_in_parallel(partial(self._count_in_workspace, selection, deadline), batch)
        return SelectionCount(sum(counts), sum(map(bool, counts)), is_complete=False)

    def get(self, cancellation_id: str) -> Cancellation:
        return require_found(
            self.cancellation_store.find(cancellation_id) if is_id("cnl", cancellation_id) else None, "cancellation"
        )

    def list_newest_first(self, window: Window) -> Iterator[Cancellation]:
        return self.cancellation_store.list_newest_first(window)

    def delete(self, cancellation_id: str, actor: Actor) -> None:
        cancellation = self.get(cancellation_id)
        self.cancellation_store.remove(
            cancellation, *self._build_audit_writes(cancellation, "cancellation_deleted", actor)
        )
        logger.info("deleted a cancellation", extra={"cancellation": cancellation.id, "actor": actor.id})

    def _build_audit_writes(self, cancellation: Cancellation, activity_type: ActivityType, actor: Actor) -> list[Write]:
        """Builds an audit entry for each selected workspace.

        Without `workspace_ids` there are none, because finding the affected workspaces would need a search.
        """
        selection, now = cancellation.selection, self.clock()
        detail = AuditDetail(
            since=selection.since, until=selection.until, event_types=list(selection.event_types) or None
        )
        workspaces = filter(None, self._find_workspaces(sorted(selection.workspace_ids)))
        return [
            build_workspace_audit_write(workspace.uid, activity_type, actor, detail, now) for workspace in workspaces
        ]

    def _find_workspaces(self, workspace_ids: Sequence[str]) -> list[WorkspaceRecord | None]:
        return map_in_parallel(
            lambda workspace_id: self.workspace_store.find(workspace_id) if is_operator_id(workspace_id) else None,
            workspace_ids,
        )

    def _count_in_workspace(self, selection: EventSelection, deadline: datetime, workspace: WorkspaceRecord) -> int:
        if selection.event_ids:
            counts = Counter(
                event.event_type for event in self.event_store.find_many(workspace.uid, selection.event_ids)
            )
        else:
            window = Window(since=selection.since, until=selection.until)
            counts = self.event_store.count_by_type(workspace.uid, window, deadline)
        return sum(count for event_type, count in counts.items() if selection.matches_type(event_type))
