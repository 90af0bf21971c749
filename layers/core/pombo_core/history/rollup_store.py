"""Stores the rollups that statistics are computed from.

A rollup holds the counts for a contiguous range of an endpoint's log. Level 0 sums attempts, and each higher level sums
rollups of the level below. Within a level, each rollup starts where the previous one ends.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from msgspec import Struct, field

from pombo_core.aws.database import Database
from pombo_core.aws.rows import IS_NEW, KeyRange, Write, build_put, decode_value
from pombo_core.aws.schema import ATTEMPT_PREFIX
from pombo_core.history.counts import Counts
from pombo_core.model.ids import get_id_time


class LogId(NamedTuple):
    """Names one endpoint's log."""

    workspace_uid: str
    endpoint_id: str


class Rollup(Struct, frozen=True):
    low: str
    """The rollup covers the log positions in [`low`, `last`]."""
    last: str
    counts: Counts = field(name="tally")

    @property
    def high(self) -> str:
        """The position at which the next rollup starts."""
        return self.last + "~"


def build_rollup_range(workspace_uid: str, endpoint_id: str) -> KeyRange:
    return KeyRange("attempts", f"{workspace_uid}#{endpoint_id}#tallies")


def _build_level_range(log_id: LogId, level: int) -> KeyRange:
    return build_rollup_range(*log_id)._replace(prefix=f"span{level}#")


class RollupStore:
    def __init__(self, database: Database, retention: timedelta) -> None:
        self._database, self._retention = database, retention

    def list_starting_in(self, log_id: LogId, level: int, low: str, high: str = "~") -> Iterator[Rollup]:
        return (
            decode_value(row, Rollup) for row in self._database.query_rows(_build_level_range(log_id, level), low, high)
        )

    def find_last_starting_before(self, log_id: LogId, level: int, high: str = "~") -> Rollup | None:
        row = next(
            self._database.query_rows(_build_level_range(log_id, level), high=high, descending=True, page_size=1), None
        )
        return decode_value(row, Rollup) if row else None

    def get_level_end(self, log_id: LogId, level: int) -> str:
        """Returns the position at which the level's next rollup starts."""
        rollup = self.find_last_starting_before(log_id, level)
        return rollup.high if rollup else ATTEMPT_PREFIX

    def append(self, log_id: LogId, level: int, rollup: Rollup) -> bool:
        """Returns False if another worker already stored a rollup at `rollup.low`, so rollups never overlap."""
        return self._database.write(self._build_rollup_write(log_id, level, rollup).with_condition(IS_NEW)) is None

    def replace(self, log_id: LogId, level: int, rollup: Rollup) -> None:
        self._database.write(self._build_rollup_write(log_id, level, rollup))

    def _build_rollup_write(self, log_id: LogId, level: int, rollup: Rollup) -> Write:
        return build_put(
            _build_level_range(log_id, level).build_key(rollup.low), rollup, get_id_time(rollup.last) + self._retention
        )
