import heapq
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from random import Random

import pytest

from pombo_core.delivery import rate_limiting
from pombo_core.model.attempt import Task

START_TIME = datetime(2027, 3, 1, tzinfo=UTC)


def simulate_dispatch(rate, task_count, get_queue_delay):
    """Simulates dispatchers that read single tasks from a queue that lags by `get_queue_delay()` seconds.

    Returns the send times and the number of tasks received. A queue entry without a task is a job that drains the
    backlog.
    """
    sequence = count()
    state = None
    send_times = []
    receive_count = 0
    backlog = []
    queue = [(START_TIME, next(sequence), Task("ws", "wh", f"evt_{n}", "a", START_TIME)) for n in range(task_count)]

    def enqueue(task, seconds):
        heapq.heappush(queue, (now + timedelta(seconds=seconds + get_queue_delay()), next(sequence), task))

    while queue:
        now, _, task = heapq.heappop(queue)
        state = rate_limiting.get_current_state(state, rate, now)
        deferred_tasks = []
        is_draining = task is not None and bool(backlog)
        if task is None:
            capacity, delay_seconds = rate_limiting.get_available_capacity(state, now)
            state, deferred_tasks = rate_limiting.reserve_slots(state, backlog[:capacity], now)
            del backlog[:capacity]
        else:
            state, slots = rate_limiting.assign_slots(state, [task], now)
            deferred_tasks = slots.delayed
            delay_seconds = 0
            receive_count = receive_count + 1
            send_times += [send_time for _, send_time in slots.ready]
            backlog += slots.backlog
        if backlog and not is_draining:
            enqueue(None, delay_seconds)
        for deferred_task in deferred_tasks:
            assert deferred_task.slot_at - now <= timedelta(minutes=15)
            enqueue(deferred_task, max((deferred_task.slot_at - now).total_seconds(), 0))
    return send_times, receive_count


@pytest.mark.parametrize("rate", [0.1, 1, 50])
@pytest.mark.parametrize("max_queue_delay", [0, 3, 120])
def test_limit_is_enforced_and_no_task_is_dropped_under_any_queue_lag(rate, max_queue_delay):
    rng = Random(rate + max_queue_delay)
    send_times, receive_count = simulate_dispatch(rate, 500, lambda: rng.uniform(0, max_queue_delay))
    assert len(send_times) == 500
    assert min(later - earlier for earlier, later in pairwise(sorted(send_times))) >= timedelta(seconds=1 / rate)
    assert receive_count < 4 * 500


def test_queue_without_lag_uses_the_full_rate_and_requeues_each_task_once():
    send_times, receive_count = simulate_dispatch(10, 1000, lambda: 0)
    assert max(send_times) - START_TIME < timedelta(seconds=102)
    assert receive_count <= 2000


def test_one_day_backlog_uses_the_full_rate_and_requeues_each_task_once():
    send_times, receive_count = simulate_dispatch(0.01, 1000, lambda: 0)
    assert max(send_times) - START_TIME < timedelta(seconds=100_000)
    assert receive_count <= 2000
