"""Timers, for delays that exceed the SQS maximum.

The tasks of all workspaces wait in rows, grouped into periods of ten minutes. One Step Functions execution per period
sends a `FireTimers` job shortly before the period starts, and an SQS delay covers the remainder. Step Functions usage
therefore does not grow with traffic.
"""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import msgspec
from cachetools import LRUCache

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.jobs import FireTimers, encode_job
from pombo_core.aws.rows import KeyRange
from pombo_core.delivery.waiting_task_store import (
    WaitingTask,
    build_waiting_range,
    build_waiting_write,
    release_waiting_tasks,
)
from pombo_core.model.ids import CLOCK_SKEW, EPOCH, Clock, get_shard_index

if TYPE_CHECKING:
    from mypy_boto3_stepfunctions import SFNClient

SHARD_COUNT = 4
_SECOND = timedelta(seconds=1)


def _build_period_range(period_start: int, shard: int) -> KeyRange:
    return build_waiting_range(f"waits#{period_start}#{shard}")


class TimerStore:
    def __init__(
        self,
        database: Database,
        client: SFNClient,
        state_machine_arn: str,
        max_delay_seconds: int,
        retention: timedelta,
        clock: Clock,
    ) -> None:
        self._database = database
        self._client = client
        self._state_machine_arn = state_machine_arn
        self._retention = retention
        self._clock = clock
        self.max_delay_seconds = max_delay_seconds
        # The period and the lead time together must fit in one SQS delay.
        self._period_seconds = max(max_delay_seconds * 2 // 3, 1)
        self._lead_time = max_delay_seconds // 5 * _SECOND
        self._started_periods: LRUCache[int, bool] = LRUCache(maxsize=1000)

    def add(self, waiting_tasks: Sequence[WaitingTask]) -> None:
        writes, periods = [], set[int]()
        for waiting_task in waiting_tasks:
            assert waiting_task.until
            periods.add(period_start := self._get_period_start(waiting_task.until))
            key_range = _build_period_range(period_start, get_shard_index(waiting_task.task.id, SHARD_COUNT))
            writes.append(build_waiting_write(key_range, waiting_task, waiting_task.until + self._retention))
        self._database.write_many(writes)
        # A period that has already fired may have missed these rows, so it needs another execution.
        fired_periods = {
            period_start for period_start in periods if self._get_fire_time(period_start) < self._clock() + CLOCK_SKEW
        }
        new_periods = [
            period_start for period_start in periods - fired_periods if period_start not in self._started_periods
        ]
        execution_names = {start: f"until-{start}" for start in new_periods} | {
            start: f"until-{start}-{secrets.token_hex(8)}" for start in fired_periods
        }
        map_in_parallel(
            lambda period_start: self._start_execution(period_start, execution_names[period_start]),
            sorted(execution_names),
        )
        self._started_periods.update(dict.fromkeys(new_periods, True))

    def release_tasks(
        self, period_start: int, shard: int, limit: int, enqueue: Callable[[list[WaitingTask]], None]
    ) -> int:
        return release_waiting_tasks(
            self._database, _build_period_range(period_start, shard), limit, self._clock(), enqueue
        )

    def list_missed_jobs(self) -> list[FireTimers]:
        """Returns a job for each shard of the current period that still has tasks, although it should have fired."""
        period_start = self._get_period_start(self._clock())
        shards = (
            shard
            for shard in range(SHARD_COUNT)
            if next(self._database.query_rows(_build_period_range(period_start, shard), page_size=1), None)
        )
        return [FireTimers(period_start, shard) for shard in shards]

    def _get_period_start(self, timestamp: datetime) -> int:
        unix_seconds = (timestamp - EPOCH) // _SECOND
        return unix_seconds - unix_seconds % self._period_seconds

    def _get_fire_time(self, period_start: int) -> datetime:
        return EPOCH + period_start * _SECOND - self._lead_time

    def _start_execution(self, period_start: int, name: str) -> None:
        execution_input = {
            "until": f"{self._get_fire_time(period_start):%Y-%m-%dT%H:%M:%SZ}",
            "job": encode_job(FireTimers(period_start)),
        }
        with suppress(self._client.exceptions.ExecutionAlreadyExists):
            self._client.start_execution(
                stateMachineArn=self._state_machine_arn, name=name, input=msgspec.json.encode(execution_input).decode()
            )
