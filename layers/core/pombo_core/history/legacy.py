"""Reads the counters, events and attempts that version 0.1.0 stored."""

from datetime import datetime

from msgspec import Struct, field

from pombo.resources import Outcome
from pombo_core.aws.database import Database
from pombo_core.aws.rows import decode_value
from pombo_core.history.counts import HOUR, MINUTE, Counts, ceil_time, floor_time
from pombo_core.history.rollup_store import LogId, build_rollup_range
from pombo_core.model.attempt import Attempt
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.event import Event
from pombo_core.model.ids import get_id_lower_bound
from pombo_core.model.settings import Settings


def infer_exclusion_reason(settings: Settings, event: Event, endpoint: Endpoint) -> Outcome | None:
    """Returns why an event of version 0.1.0 was not queued for `endpoint`, or None for a newer event.

    That version recorded no reason. If the current settings give none, the endpoint must have been disabled.
    """
    if event.format_name is not None:
        return None
    return event.get_exclusion_reason(settings, endpoint) or "disabled"


def predates_url_change(attempt: Attempt, changed_at: datetime) -> bool:
    """True if `attempt` is from version 0.1.0, which stored no URL fingerprint, and was sent before `changed_at`."""
    return not attempt.url_fingerprint and changed_at > attempt.sent_at


class _LegacyCounter(Struct):
    """The counts of one minute or one hour, in the row format of version 0.1.0."""

    counts: Counts = field(name="tally")


class LegacyCounterStore:
    """Reads the counters that substitute for a log's rollups until the worker has built them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def sum_counters(self, log_id: LogId, since: datetime, until: datetime) -> Counts:
        """Sums the counters for the whole minutes between `since` and `until`."""
        since, until = ceil_time(since, MINUTE), floor_time(until, MINUTE)
        hours_start = min(ceil_time(since, HOUR), until)
        hours_end = max(hours_start, floor_time(until, HOUR))
        return Counts.merge(
            decode_value(row, _LegacyCounter).counts
            for unit, range_start, range_end in (
                ("minute", since, hours_start),
                ("hour", hours_start, hours_end),
                ("minute", hours_end, until),
            )
            for row in self._database.query_rows(
                build_rollup_range(*log_id), get_id_lower_bound(unit, range_start), get_id_lower_bound(unit, range_end)
            )
        )
