"""Defines cancellations, which stop the delivery of selected events."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct, field

from pombo.catalogue.entries import Catalogue
from pombo_core.model.access import Actor

CANCELLED_ERROR = "event_cancelled"
_OPEN_CATALOGUE = Catalogue(open=True)


class EventSelection(Struct, frozen=True, omit_defaults=True):
    """Selects events by id or by publication time. An empty field matches every event."""

    event_ids: frozenset[str] = frozenset()
    since: datetime | None = None
    until: datetime | None = None
    event_types: tuple[str, ...] = field(default=(), name="types")
    workspace_ids: frozenset[str] = field(default=frozenset(), name="workspaces")

    def matches_event(self, workspace_id: str, event_id: str, event_type: str, published_at: datetime) -> bool:
        return (
            (not self.event_ids or event_id in self.event_ids)
            and (self.since is None or self.since <= published_at)
            and (self.until is None or published_at < self.until)
            and (not self.workspace_ids or workspace_id in self.workspace_ids)
            and self.matches_type(event_type)
        )

    def matches_type(self, event_type: str) -> bool:
        return not self.event_types or _OPEN_CATALOGUE.matches_subscription(self.event_types, event_type)


class Cancellation(Struct, frozen=True):
    id: str
    selection: EventSelection
    actor: Actor
    expires_at: datetime
    """The time by which all selected events have expired."""


def is_cancelled(
    cancellations: Iterable[Cancellation], workspace_id: str, event_id: str, event_type: str, published_at: datetime
) -> bool:
    return any(
        cancellation.selection.matches_event(workspace_id, event_id, event_type, published_at)
        for cancellation in cancellations
    )
