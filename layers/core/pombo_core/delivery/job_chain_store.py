"""Stores the marker rows of job chains, so that no second chain is started for the same work.

A *job chain* is a job that enqueues itself again until its work is done, such as draining a backlog, or monitoring an
inbox or an ordering group. A chain is lost if an operator discards its job, or if a new deployment reuses the tables
without the queues. A marker is therefore valid only for `CHAIN_TIMEOUT` after its last write, whose Unix time is in the
attribute `looked`.
"""

from datetime import datetime, timedelta

from pombo_core.aws.database import Database
from pombo_core.aws.rows import IS_NEW, Row, RowKey, Write, build_put, decode_number

CHAIN_TIMEOUT = timedelta(hours=1)


def build_chain_marker_write(key: RowKey, now: datetime, **extra_attributes: str) -> Write:
    return build_put(key, None, now + CHAIN_TIMEOUT, looked=int(now.timestamp()), **extra_attributes)


def is_chain_running(row: Row | None, now: datetime) -> bool:
    return decode_number(row or {}, "looked") >= _get_timeout_cutoff(now)


def require_no_running_chain(write: Write, now: datetime) -> Write:
    return write.with_condition(f"{IS_NEW} OR looked < :lost_before", lost_before=_get_timeout_cutoff(now))


def ensure_chain_running(database: Database, key: RowKey, first_job_write: Write, now: datetime) -> None:
    if not is_chain_running(database.get_many([key]).get(key), now):
        database.commit(require_no_running_chain(build_chain_marker_write(key, now), now), first_job_write)


def _get_timeout_cutoff(now: datetime) -> int:
    return int((now - CHAIN_TIMEOUT).timestamp())
