"""Computes statistics from the largest rollups that fit the time range, and from the log where none fits."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.jobs import CountAttempts, JobQueue
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.history.counts import Counts
from pombo_core.history.legacy import LegacyCounterStore
from pombo_core.history.rollup_store import LogId, RollupStore
from pombo_core.history.rollups import LEVEL_COUNT, ROLLUP_LAG
from pombo_core.model.ids import EPOCH, Clock, get_id_lower_bound, get_id_time

MAX_ATTEMPTS_READ, MIN_READ_LIMIT_PER_ENDPOINT = 20_000, 4_000
"""Limits on attempts read from the log. Endpoints share the first, but each gets at least the second."""


class StatisticsService:
    def __init__(
        self,
        attempt_store: AttemptStore,
        rollup_store: RollupStore,
        legacy_counter_store: LegacyCounterStore,
        job_queue: JobQueue,
        retention: timedelta,
        clock: Clock,
    ) -> None:
        self._attempt_store, self._rollup_store, self._job_queue = attempt_store, rollup_store, job_queue
        self._legacy_counter_store = legacy_counter_store
        self._retention, self._clock = retention, clock

    def get_counts(self, workspace_uid: str, endpoint_ids: Sequence[str], since: datetime, until: datetime) -> Counts:
        low = get_id_lower_bound("dlv", max(since, self._clock() - self._retention))
        high = get_id_lower_bound("dlv", until)

        def count_endpoint(endpoint_id: str) -> Counts:
            limit = max(MAX_ATTEMPTS_READ // len(endpoint_ids), MIN_READ_LIMIT_PER_ENDPOINT)
            return Counts.merge(
                self._collect_counts(LogId(workspace_uid, endpoint_id), LEVEL_COUNT - 1, low, high, limit)
            )

        return Counts.merge(map_in_parallel(count_endpoint, endpoint_ids))

    def _collect_counts(self, log_id: LogId, level: int, low: str, high: str, limit: int) -> Iterator[Counts]:
        """Yields counts that together cover each log position in [`low`, `high`) exactly once."""
        if level < 0:
            yield self._count_from_log(log_id, low, high, limit)
            return
        for rollup in self._rollup_store.list_starting_in(log_id, level, low, high):
            if rollup.last < high:
                if low < rollup.low:
                    yield from self._collect_counts(log_id, level - 1, low, rollup.low, limit)
                yield rollup.counts
                low = rollup.high
        yield from self._collect_counts(log_id, level - 1, low, high, limit)

    def _count_from_log(self, log_id: LogId, low: str, high: str, limit: int) -> Counts:
        attempts = list(islice(self._attempt_store.list_oldest_first(*log_id, low, high), limit))
        if len(attempts) < limit or attempts[-1].logged_at > self._clock() - ROLLUP_LAG:
            return Counts.from_attempts(attempts)
        # The rollups lag, as they do after an upgrade. Request them, and use the legacy counters meanwhile.
        self._job_queue.send(CountAttempts(*log_id))
        legacy_counts = self._legacy_counter_store.sum_counters(log_id, _parse_bound_time(low), _parse_bound_time(high))
        return max(Counts.from_attempts(attempts), legacy_counts, key=lambda counts: counts.to_totals().attempts)


def _parse_bound_time(bound: str) -> datetime:
    """Returns the time of `bound`, a log position that may be truncated after its timestamp or have a suffix."""
    return get_id_time(bound[: len(get_id_lower_bound("dlv", EPOCH))] + "0" * 16)
