"""Enforces an endpoint's `rate_limit` by assigning each task a slot, the time at which it may be sent.

The state has two times. `reserved_until` spreads waiting tasks over the future, so that each is redelivered once, just
before its slot. `next_send_at` spaces the requests themselves, so that tasks that arrive late are not sent in a burst.

A task whose slot would be minutes away goes to the endpoint's backlog. The backlog may reserve slots further ahead
than a new task may, so new tasks cannot starve it.
"""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from msgspec import Struct, field
from msgspec.structs import replace

from pombo_core.model.attempt import Task

MAX_SLEEP = timedelta(seconds=1.5)
"""The longest that a dispatcher sleeps until a task's slot. SQS delays are whole seconds."""
IDLE_TIMEOUT = timedelta(seconds=30)
"""If nothing was sent for this long, the reserved slots belong to dropped tasks, and the state is reset."""
NEW_TASK_HORIZON = timedelta(minutes=5)
"""How far ahead a task without a slot may reserve one. If its slot would be later, the task goes to the backlog."""
BACKLOG_HORIZON = timedelta(minutes=14)
"""How far ahead a task from the backlog may reserve a slot. It must fit in one SQS delay."""
REFILL_THRESHOLD = timedelta(minutes=7)
"""The backlog releases more tasks when the reserved slots extend only this far ahead."""
RATE_PER_LIMITER = 50
"""A higher rate is split among several limiters, since each is one row that dispatchers update serially."""


class RateLimitState(Struct, frozen=True):
    rate: float
    """This limiter's share of `rate_limit`, in requests per second."""
    reserved_until: datetime = field(name="booked")
    next_send_at: datetime = field(name="gate")


class SlotAssignment(Struct):
    ready: list[tuple[Task, datetime]] = []
    """Tasks to send in this invocation, with their send times."""
    delayed: list[Task] = []
    """Tasks to enqueue again, delayed until their `slot_at`."""
    backlog: list[Task] = []


def get_limiter_count(rate: float) -> int:
    return math.ceil(rate / RATE_PER_LIMITER)


def get_current_state(state: RateLimitState | None, rate: float, now: datetime) -> RateLimitState:
    if state is None or state.rate != rate or now - state.next_send_at > IDLE_TIMEOUT:
        return RateLimitState(rate, now, now)
    return state


def assign_slots(state: RateLimitState, tasks: Iterable[Task], now: datetime) -> tuple[RateLimitState, SlotAssignment]:
    interval, sleep_deadline, assignment = timedelta(seconds=1 / state.rate), now + MAX_SLEEP, SlotAssignment()
    reserved_until, next_send_at = max(state.reserved_until, now), max(state.next_send_at, now)
    for task in sorted(tasks, key=lambda task: (task.slot_at is None, task.due_at)):
        # A slot after `reserved_until` was assigned before the state was last reset.
        existing_slot = task.slot_at if task.slot_at and task.slot_at < state.reserved_until else None
        slot = existing_slot or reserved_until
        if slot <= sleep_deadline and next_send_at <= sleep_deadline:
            assignment.ready.append((task, next_send_at))
            reserved_until = reserved_until if existing_slot else reserved_until + interval
            next_send_at = next_send_at + interval
            continue
        if slot <= sleep_deadline:
            # The slot is due, but `next_send_at` is too far away to sleep until, so the task needs a new slot.
            existing_slot, slot = None, max(reserved_until, next_send_at)
        if slot > now + (BACKLOG_HORIZON if task.slot_at else NEW_TASK_HORIZON):
            assignment.backlog.append(replace(task, slot_at=None, limiter_index=0))
            continue
        assignment.delayed.append(replace(task, slot_at=slot))
        reserved_until = reserved_until if existing_slot else slot + interval
    return RateLimitState(state.rate, reserved_until, next_send_at), assignment


def get_available_capacity(state: RateLimitState, now: datetime) -> tuple[int, float]:
    """Returns how many backlog tasks can reserve a slot now, and the seconds to wait if that is 0."""
    reserved_duration = max(state.reserved_until - now, timedelta())
    if reserved_duration < BACKLOG_HORIZON - timedelta(minutes=1):
        return int((BACKLOG_HORIZON - reserved_duration).total_seconds() * state.rate) + 1, 0
    return 0, min(reserved_duration - REFILL_THRESHOLD, REFILL_THRESHOLD).total_seconds()


def reserve_slots(state: RateLimitState, tasks: Sequence[Task], now: datetime) -> tuple[RateLimitState, list[Task]]:
    interval, start = timedelta(seconds=1 / state.rate), max(state.reserved_until, state.next_send_at, now)
    reserved_tasks = [replace(task, slot_at=start + index * interval) for index, task in enumerate(tasks)]
    return RateLimitState(state.rate, start + len(tasks) * interval, max(state.next_send_at, now)), reserved_tasks


def get_slot_delay_seconds(task: Task, now: datetime) -> float:
    """Returns a delay that ends shortly before the slot, since SQS delays are rounded up and imprecise."""
    return max(((task.slot_at or now) - now - MAX_SLEEP).total_seconds(), 0)
