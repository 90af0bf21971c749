"""Stores the state of each endpoint's rate limit, which all dispatchers share. `rate_limiting.py` has the algorithm.

A *limiter* is one row that enforces an equal share of the endpoint's `rate_limit`. A high limit has several.
"""

import random
import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.aws.database import Database
from pombo_core.aws.rows import IS_NEW, KeyRange, Row, RowKey, build_put, decode_value
from pombo_core.delivery import rate_limiting
from pombo_core.delivery.rate_limiting import RateLimitState, SlotAssignment
from pombo_core.model.attempt import Task
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import Clock


def build_rate_limit_range(workspace_uid: str, endpoint_id: str) -> KeyRange:
    return KeyRange("registry", workspace_uid, f"pace#{endpoint_id}")


def _build_limiter_key(endpoint: Endpoint, limiter_index: int) -> RowKey:
    return build_rate_limit_range(endpoint.workspace_uid, endpoint.id).build_key(
        f"#{limiter_index}" if limiter_index else ""
    )


def _get_limiter_count(endpoint: Endpoint) -> int:
    assert endpoint.rate_limit
    return rate_limiting.get_limiter_count(endpoint.rate_limit)


def _decode_state(endpoint: Endpoint, row: Row | None, now: datetime) -> RateLimitState:
    assert endpoint.rate_limit
    return rate_limiting.get_current_state(
        decode_value(row, RateLimitState) if row else None, endpoint.rate_limit / _get_limiter_count(endpoint), now
    )


def group_by_limiter(endpoint: Endpoint, tasks: Sequence[Task]) -> dict[int, list[Task]]:
    """Groups `tasks` by limiter index. A task with a slot keeps its limiter; the others share a random one."""
    groups, limiter_count = defaultdict[int, list[Task]](list), _get_limiter_count(endpoint)
    random_index = random.randrange(limiter_count) if limiter_count > 1 else 0
    for task in tasks:
        limiter_index = task.limiter_index % limiter_count if task.slot_at else random_index
        groups[limiter_index].append(replace(task, limiter_index=limiter_index))
    return groups


class RateLimitStore:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def acquire_slots(self, endpoint: Endpoint, limiter_index: int, tasks: Sequence[Task]) -> SlotAssignment:
        """Assigns slots to tasks that a dispatcher has received."""
        return self._update_state(
            endpoint, limiter_index, lambda state, now: rate_limiting.assign_slots(state, tasks, now)
        )

    def reserve_slots(self, endpoint: Endpoint, limiter_index: int, tasks: Sequence[Task]) -> list[Task]:
        """Assigns slots to tasks that are released from the backlog."""
        assigned_tasks = [replace(task, limiter_index=limiter_index) for task in tasks]
        return (
            self._update_state(
                endpoint, limiter_index, lambda state, now: rate_limiting.reserve_slots(state, assigned_tasks, now)
            )
            if tasks
            else []
        )

    def get_available_capacity(self, endpoint: Endpoint) -> tuple[int, int, float]:
        """Returns the least reserved limiter's index, its free slot count, and the seconds to wait if that is 0."""
        keys = [_build_limiter_key(endpoint, limiter_index) for limiter_index in range(_get_limiter_count(endpoint))]
        rows, now = self._database.get_many(keys), self._clock()
        states = [_decode_state(endpoint, rows.get(key), now) for key in keys]
        limiter_index = min(range(len(states)), key=lambda index: states[index].reserved_until)
        return limiter_index, *rate_limiting.get_available_capacity(states[limiter_index], now)

    def _update_state[T](
        self,
        endpoint: Endpoint,
        limiter_index: int,
        transition: Callable[[RateLimitState, datetime], tuple[RateLimitState, T]],
    ) -> T:
        key = _build_limiter_key(endpoint, limiter_index)
        for _ in iterate_with_backoff():
            row, now = self._database.get(key), self._clock()
            state, result = transition(_decode_state(endpoint, row, now), now)
            # The random `mark` distinguishes this write from another dispatcher's write of the same state.
            write = build_put(key, state, state.reserved_until + timedelta(days=1), mark=secrets.token_hex(8))
            conditional_write = (
                write.with_condition("mark = :read", read=row["mark"]["S"]) if row else write.with_condition(IS_NEW)
            )
            if self._database.write(conditional_write) is None:
                break
        return result
