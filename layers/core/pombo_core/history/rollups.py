"""Sums the attempt log into rollups, so that statistics need not read all of it.

The stream of new attempts only triggers counting. Every count comes from the log itself, so repeated, regrouped or
reordered stream records do not affect it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import batched, islice
from typing import NamedTuple

from pombo_core.aws.jobs import CountAttempts, JobQueue, RecountAttempts, ScheduledJob
from pombo_core.aws.schema import TIMEOUT_SECONDS
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.history.counts import Counts
from pombo_core.history.rollup_store import LogId, Rollup, RollupStore
from pombo_core.model.ids import Clock, get_id_lower_bound, get_id_time

LEVEL_COUNT = 3
MIN_ROLLUP_ATTEMPTS, MAX_ROLLUP_ATTEMPTS = 50, 250
"""The number of attempts in a rollup of level 0."""
MAX_ROLLUP_CHILDREN, MAX_ROLLUP_DURATION = 64, timedelta(days=2)
"""The limits of a rollup above level 0, which has counts for each minute and must fit in one row."""
MAX_ROLLUPS_PER_JOB = 200
SAMPLED_SUFFIX = "00"
"""A log position ends in a hash, so one attempt in 256 has this suffix and triggers a `CountAttempts` job."""

ROLLUP_LAG = timedelta(seconds=90)
"""Rollups exclude attempts newer than this. Only an internal error delays a log row for longer."""
_CLOCK_SKEW = timedelta(seconds=10)
_RECOUNT_DELAYS = (TIMEOUT_SECONDS["worker"], 3 * TIMEOUT_SECONDS["worker"])
"""The first recount runs after workers that missed the late row have ended. The second fixes overlapping recounts."""


class NewLogRow(NamedTuple):
    log_id: LogId
    position: str
    written_at: datetime


def build_rollup_jobs(rows: Iterable[NewLogRow]) -> list[ScheduledJob]:
    sampled_logs, late_positions = dict[LogId, None](), defaultdict[LogId, list[str]](list)
    for log_id, position, written_at in rows:
        if position.endswith(SAMPLED_SUFFIX):
            sampled_logs[log_id] = None
        if written_at - get_id_time(position) > ROLLUP_LAG - _CLOCK_SKEW:
            late_positions[log_id].append(position)
    return [
        *(ScheduledJob(CountAttempts(*log_id), (ROLLUP_LAG + _CLOCK_SKEW).total_seconds()) for log_id in sampled_logs),
        *(
            ScheduledJob(RecountAttempts(*log_id, list(batch)), delay)
            for log_id, positions in late_positions.items()
            for batch in batched(positions, MAX_ROLLUPS_PER_JOB)
            for delay in _RECOUNT_DELAYS
        ),
    ]


class RollupService:
    def __init__(
        self, attempt_store: AttemptStore, rollup_store: RollupStore, job_queue: JobQueue, clock: Clock
    ) -> None:
        self._attempt_store = attempt_store
        self._rollup_store = rollup_store
        self._job_queue = job_queue
        self._clock = clock

    def add_rollups(self, log_id: LogId) -> None:
        """Adds rollups for the attempts that are older than `ROLLUP_LAG` and not yet covered."""
        added_count = self._append_rollups(log_id, 0, islice(self._roll_up_attempts(log_id), MAX_ROLLUPS_PER_JOB))
        for level in range(1, LEVEL_COUNT):
            if not self._append_rollups(log_id, level, self._roll_up_children(log_id, level)):
                break
        if added_count == MAX_ROLLUPS_PER_JOB:
            self._job_queue.send(CountAttempts(*log_id))

    def rebuild_rollups(self, log_id: LogId, positions: Iterable[str]) -> None:
        """Recomputes the rollups that cover `positions`, whose log rows were written late."""
        sorted_positions = sorted(positions)
        for level in range(LEVEL_COUNT):
            for rollup in self._find_covering_rollups(log_id, level, sorted_positions):
                if level:
                    children = self._rollup_store.list_starting_in(log_id, level - 1, rollup.low, rollup.high)
                    counts = Counts.merge(child.counts for child in children)
                else:
                    counts = Counts.from_attempts(
                        self._attempt_store.list_oldest_first(*log_id, rollup.low, rollup.high)
                    )
                self._rollup_store.replace(log_id, level, Rollup(rollup.low, rollup.last, counts.truncate_types()))

    def _append_rollups(self, log_id: LogId, level: int, rollups: Iterable[Rollup]) -> int:
        """Returns the number appended. Stops at a conflict with another worker, which then continues."""
        added_count = 0
        for rollup in rollups:
            if not self._rollup_store.append(log_id, level, rollup):
                break
            added_count += 1
        return added_count

    def _roll_up_attempts(self, log_id: LogId) -> Iterator[Rollup]:
        low = self._rollup_store.get_level_end(log_id, 0)
        stable_attempts = self._attempt_store.list_oldest_first(
            *log_id, low, get_id_lower_bound("dlv", self._clock() - ROLLUP_LAG)
        )
        while len(attempts := list(islice(stable_attempts, MAX_ROLLUP_ATTEMPTS))) >= MIN_ROLLUP_ATTEMPTS:
            yield (rollup := Rollup(low, attempts[-1].position, Counts.from_attempts(attempts).truncate_types()))
            low = rollup.high

    def _roll_up_children(self, log_id: LogId, level: int) -> Iterator[Rollup]:
        low, children = self._rollup_store.get_level_end(log_id, level), list[Rollup]()
        for child in self._rollup_store.list_starting_in(log_id, level - 1, low):
            if len(children) == MAX_ROLLUP_CHILDREN or (
                children and get_id_time(child.last) - get_id_time(children[0].last) > MAX_ROLLUP_DURATION
            ):
                yield (
                    rollup := Rollup(
                        low, children[-1].last, Counts.merge(sibling.counts for sibling in children).truncate_types()
                    )
                )
                low, children = rollup.high, []
            children.append(child)

    def _find_covering_rollups(self, log_id: LogId, level: int, sorted_positions: Sequence[str]) -> Iterator[Rollup]:
        covered_through = ""
        for position in sorted_positions:
            if position > covered_through:
                rollup = self._rollup_store.find_last_starting_before(log_id, level, position)
                if rollup and rollup.last >= position:
                    covered_through = rollup.last
                    yield rollup
