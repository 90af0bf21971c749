"""Cancellations."""

from datetime import datetime

from pombo.resources.accounts import Actor
from pombo.resources.common import Resource


class Cancellation(Resource, tag="cancellation"):
    """Cancels the events in `event_ids`, or else those published from `since` to `until`. An empty list is no filter.

    A dry run stores nothing and has the id `dry_run`. Only a dry run sets `count` and `workspace_count`: the number of
    retained events that would be cancelled, and of their workspaces. `count_complete` is false if counting timed out.
    """

    event_ids: list[str]
    since: datetime | None
    until: datetime | None
    types: list[str]
    workspaces: list[str]
    actor: Actor
    created_at: datetime
    dry_run: bool = False
    count: int | None = None
    workspace_count: int | None = None
    count_complete: bool | None = None
