"""Ordered delivery."""

from datetime import datetime

from pombo.resources.common import Resource


class BlockingEvent(Resource, tag="blocking_event"):
    """An event that blocks later events with the same `ordering_key`. `id` is the event id.

    `waiting` counts the blocked events, up to 100. `attempt` is the number of the attempt due at `next_attempt_at`.
    """

    endpoint_id: str
    event_type: str
    ordering_key: str | None
    waiting: int
    attempt: int
    next_attempt_at: datetime
