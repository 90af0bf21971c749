"""Stores the attempt log.

The log has a key range for each endpoint, status and shard, sorted by time. Every filter is thus a choice of ranges and
bounds, and needs no index.

An attempt that is delivered on time is one log row, keyed by its id. Any other attempt is first written as an *attempt
record*: a row keyed by its id in a separate range. If two dispatchers fail the same attempt, the record decides whose
retry is used. It also lets the log list a late attempt by its send time, which its id does not encode.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import groupby

from msgspec.structs import replace

from pombo.resources import Status
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.rows import IS_NEW, KeyRange, Row, RowKey, Window, Write, build_put, decode_value
from pombo_core.aws.schema import SORT_KEY
from pombo_core.aws.search import build_type_substrings, search_rows
from pombo_core.model.attempt import Attempt, Hold, Task
from pombo_core.model.ids import Clock, get_id_time, get_shard_index
from pombo_core.model.legacy import is_legacy_task

SHARD_COUNT = 2
STATUSES: tuple[Status, ...] = ("delivered", "failed")
_TIMESTAMP_PREFIX_LENGTH = len("evt_") + 13
"""The length of an id's prefix and time."""


def _build_log_range(workspace_uid: str, endpoint_id: str, status: Status, shard: int) -> KeyRange:
    return KeyRange("attempts", f"{workspace_uid}#{endpoint_id}#{status[0]}{shard}")


def build_log_ranges(workspace_uid: str, endpoint_id: str, statuses: Sequence[Status] = STATUSES) -> list[KeyRange]:
    return [
        _build_log_range(workspace_uid, endpoint_id, status, shard)
        for status in statuses
        for shard in range(SHARD_COUNT)
    ]


def _build_log_ranges_for_endpoints(
    workspace_uid: str, endpoint_ids: Iterable[str], status: Status | None
) -> list[KeyRange]:
    return [
        key_range
        for endpoint_id in endpoint_ids
        for key_range in build_log_ranges(workspace_uid, endpoint_id, [status] if status else STATUSES)
    ]


def _deduplicate_attempts(rows: Iterable[Row]) -> Iterator[Attempt]:
    """Drops duplicate rows: if two dispatchers made the same attempt, it can be logged under both statuses."""
    return (decode_value(next(duplicates), Attempt) for _, duplicates in groupby(rows, lambda row: row[SORT_KEY]))


def _build_record_range(workspace_uid: str, endpoint_id: str, shard: int) -> KeyRange:
    return KeyRange("attempts", f"{workspace_uid}#{endpoint_id}#receipts{shard}", "receipt#")


def _build_follow_up_range(workspace_uid: str, endpoint_id: str) -> KeyRange:
    """Indexes the *follow-ups* (retries, replays and recovery attempts), whose ids cannot be derived from their event.

    Each has an empty row with the key `<event>#<attempt>`.
    """
    return KeyRange("attempts", f"{workspace_uid}#{endpoint_id}#follow-ups")


def build_attempt_ranges(workspace_uid: str, endpoint_id: str) -> list[KeyRange]:
    record_ranges = (_build_record_range(workspace_uid, endpoint_id, shard) for shard in range(SHARD_COUNT))
    return [
        *build_log_ranges(workspace_uid, endpoint_id),
        *record_ranges,
        _build_follow_up_range(workspace_uid, endpoint_id),
    ]


def _build_log_key(workspace_uid: str, endpoint_id: str, position: str, status: Status) -> RowKey:
    return _build_log_range(workspace_uid, endpoint_id, status, get_shard_index(position, SHARD_COUNT)).build_key(
        position
    )


def _build_record_key(workspace_uid: str, endpoint_id: str, attempt_id: str) -> RowKey:
    return _build_record_range(workspace_uid, endpoint_id, get_shard_index(attempt_id, SHARD_COUNT)).build_key(
        attempt_id
    )


@lru_cache(maxsize=512)  # A dispatcher needs them for its read, and again to parse the result.
def _build_lookup_keys(workspace_uid: str, endpoint_id: str, attempt_id: str) -> tuple[RowKey, ...]:
    """Returns the keys that may hold the attempt, by precedence: after a race, a delivery wins over a failure."""
    delivered_key, failed_key = (_build_log_key(workspace_uid, endpoint_id, attempt_id, status) for status in STATUSES)
    return delivered_key, _build_record_key(workspace_uid, endpoint_id, attempt_id), failed_key


def build_dispatch_keys(task: Task) -> tuple[RowKey, ...]:
    """Returns the keys that show whether `task` still needs sending. Each read is billed, even for a missing row."""
    keys = _build_lookup_keys(task.workspace_uid, task.endpoint_id, task.id)
    # Only a manual or legacy task stores a failure without an attempt record.
    task_keys = keys if task.is_manual or is_legacy_task(task) else keys[:2]
    return task_keys + (
        _build_lookup_keys(task.workspace_uid, task.endpoint_id, task.previous_attempt_id)[:2]
        if task.previous_attempt_id
        else ()
    )


def find_record_in_rows(
    rows: Mapping[RowKey, Row], workspace_uid: str, endpoint_id: str, attempt_id: str
) -> Attempt | None:
    matching_rows = (rows[key] for key in _build_lookup_keys(workspace_uid, endpoint_id, attempt_id) if key in rows)
    return next((decode_value(row, Attempt) for row in matching_rows if "d" in row), None)


def find_hold_in_rows(rows: Mapping[RowKey, Row], task: Task) -> Hold | None:
    row = rows.get(_build_record_key(task.workspace_uid, task.endpoint_id, task.id), {})
    return decode_value(row, Hold, "held") if "held" in row else None


def was_previous_attempt_delivered(rows: Mapping[RowKey, Row], task: Task) -> bool:
    record = (
        find_record_in_rows(rows, task.workspace_uid, task.endpoint_id, task.previous_attempt_id)
        if task.previous_attempt_id
        else None
    )
    return record is not None and record.status == "delivered"


class AttemptStore:
    def __init__(self, database: Database, retention: timedelta, clock: Clock) -> None:
        self._database, self._retention, self._clock = database, retention, clock

    def index_follow_ups(self, tasks: Iterable[Task]) -> None:
        """Indexes `tasks` for `list_by_events`. Call before saving their records, so that every record is indexed."""
        now = self._clock()
        self._database.write_many(
            build_put(
                _build_follow_up_range(task.workspace_uid, task.endpoint_id).build_key(f"{task.event_id}#{task.id}"),
                None,
                now + self._retention,
            )
            for task in tasks
        )

    def put_hold(self, task: Task, hold: Hold, expected_hold: Hold | None) -> bool:
        """Writes `hold` at the attempt record's key. Returns False if that row changed since it was read."""
        write = build_put(
            _build_record_key(task.workspace_uid, task.endpoint_id, task.id),
            None,
            hold.free_at + self._retention,
            held=hold,
        )
        conditional_write = (
            write.with_condition("held = :read", read=expected_hold) if expected_hold else write.with_condition(IS_NEW)
        )
        return self._database.write(conditional_write) is None

    def save(self, attempts: Iterable[Attempt]) -> None:
        """Writes the attempts unconditionally."""
        self._database.write_many(
            self._build_record_write(attempt) if attempt.has_record_row else self._build_log_write(attempt)
            for attempt in attempts
        )

    def save_record(self, attempt: Attempt, *extra_writes: Write) -> Attempt:
        """Returns the stored record: `attempt`, or a faster dispatcher's. A delivery replaces a failure."""
        condition = "attribute_not_exists(delivered)" if attempt.status == "delivered" else "attribute_not_exists(d)"
        record_write = self._build_record_write(attempt).with_condition(condition)
        if extra_writes:
            existing_row = (
                None
                if self._database.commit(record_write, *extra_writes)
                else self._database.get_many([record_write.key])[record_write.key]
            )
        else:
            existing_row = self._database.write(record_write)
        return decode_value(existing_row, Attempt) if existing_row else attempt

    def add_to_log(self, attempts: Iterable[Attempt]) -> None:
        """Adds log rows for attempts that have an attempt record. Only the record keeps the response."""
        self._database.write_many(
            self._build_log_write(replace(attempt, response_body=None, redirect_location=None)) for attempt in attempts
        )

    def find(self, workspace_uid: str, endpoint_id: str, attempt_id: str) -> Attempt | None:
        return next(iter(self.find_many(workspace_uid, endpoint_id, [attempt_id])), None)

    def find_many(self, workspace_uid: str, endpoint_id: str, attempt_ids: Iterable[str]) -> list[Attempt]:
        return self._read_records([(workspace_uid, endpoint_id, attempt_id) for attempt_id in attempt_ids])

    def find_by_tasks(self, tasks: Iterable[Task]) -> dict[str, Attempt]:
        """Returns the recorded attempts of `tasks`, by attempt id."""
        return {
            attempt.id: attempt
            for attempt in self._read_records([(task.workspace_uid, task.endpoint_id, task.id) for task in tasks])
        }

    def list_by_events(
        self, workspace_uid: str, endpoint_id: str, event_ids: Sequence[str]
    ) -> dict[str, list[Attempt]]:
        """Returns each event's attempts, oldest first. `event_ids` should be close in time: one query spans them."""
        attempts_by_event: dict[str, list[Attempt]] = {event_id: [] for event_id in event_ids}
        if not attempts_by_event:
            return attempts_by_event
        attempt_ids = [Task.for_first_attempt(workspace_uid, endpoint_id, event_id, "").id for event_id in event_ids]
        for row in self._database.query_rows(
            _build_follow_up_range(workspace_uid, endpoint_id), min(event_ids), max(event_ids) + "~"
        ):
            event_id, attempt_id = row[SORT_KEY]["S"].split("#")
            attempt_ids += [attempt_id] if event_id in attempts_by_event else []
        for attempt in sorted(
            self.find_many(workspace_uid, endpoint_id, attempt_ids), key=lambda attempt: attempt.position
        ):
            attempts_by_event[attempt.task.event_id].append(attempt)
        return attempts_by_event

    def list_by_event(
        self, workspace_uid: str, endpoint_ids: Iterable[str], event_id: str, status: Status | None, window: Window
    ) -> list[Attempt]:
        """Returns one event's attempts at `endpoint_ids`, newest first."""
        low, high = window.get_bounds("dlv")
        attempt_lists = map_in_parallel(
            lambda endpoint_id: self.list_by_events(workspace_uid, endpoint_id, [event_id])[event_id], endpoint_ids
        )
        matching_attempts = (
            candidate
            for attempts in attempt_lists
            for candidate in attempts
            if low <= candidate.position < high and status in (None, candidate.status)
        )
        return sorted(matching_attempts, key=lambda attempt: attempt.position, reverse=True)

    def list_failed_or_late_event_ids(
        self, workspace_uid: str, endpoint_id: str, low: str, high: str, *, descending: bool
    ) -> Iterator[str]:
        """Yields the event ids in [`low`, `high`) that have a failed, late or follow-up attempt."""
        ranges = [
            *build_log_ranges(workspace_uid, endpoint_id, ["failed"]),
            *(_build_record_range(workspace_uid, endpoint_id, shard) for shard in range(SHARD_COUNT)),
        ]
        # A first attempt's id has the time of its event's id, and other digits after it.
        start, end = (f"dlv{bound[len('evt') : _TIMESTAMP_PREFIX_LENGTH]}" for bound in (low, high))
        rows = self._database.query_merged(ranges, start, end + "~", 250, descending=descending)
        named_event_ids = ((name, decode_value(row, Attempt).task.event_id) for name, row in rows if "d" in row)
        first_attempt_event_ids = (
            event_id for name, event_id in named_event_ids if get_id_time(name) == get_id_time(event_id)
        )
        follow_up_rows = self._database.query_rows(
            _build_follow_up_range(workspace_uid, endpoint_id), low, high, descending=descending, page_size=250
        )
        follow_up_event_ids = (row[SORT_KEY]["S"].partition("#")[0] for row in follow_up_rows)
        for _, simultaneous_ids in groupby(
            heapq.merge(first_attempt_event_ids, follow_up_event_ids, key=get_id_time, reverse=descending), get_id_time
        ):
            yield from sorted({event_id for event_id in simultaneous_ids if low <= event_id < high}, reverse=descending)

    def list_newest_first(
        self, workspace_uid: str, endpoint_ids: Iterable[str], status: Status | None, window: Window
    ) -> Iterator[Attempt]:
        return _deduplicate_attempts(
            self._database.query_newest_first(
                _build_log_ranges_for_endpoints(workspace_uid, endpoint_ids, status),
                "dlv",
                self._clamp_to_retention(window),
            )
        )

    def search_by_types(
        self,
        workspace_uid: str,
        endpoint_ids: Iterable[str],
        status: Status | None,
        window: Window,
        event_types: Sequence[str],
        after: str | None = None,
    ) -> Iterator[Attempt]:
        """Newest first, or oldest first from `after`. Iterating can raise SearchPausedError."""
        ranges = _build_log_ranges_for_endpoints(workspace_uid, endpoint_ids, status)
        return _deduplicate_attempts(
            search_rows(
                self._database,
                ranges,
                "dlv",
                self._clamp_to_retention(window),
                build_type_substrings(event_types),
                self._clock,
                after,
            )
        )

    def find_last_delivered(self, workspace_uid: str, endpoint_id: str) -> Attempt | None:
        return next(self.list_newest_first(workspace_uid, [endpoint_id], "delivered", Window(limit=0)), None)

    def list_oldest_first(
        self, workspace_uid: str, endpoint_id: str, low: str, high: str, status: Status | None = None
    ) -> Iterator[Attempt]:
        """Returns the attempts whose log position is in [`low`, `high`)."""
        rows = self._database.query_merged(
            _build_log_ranges_for_endpoints(workspace_uid, [endpoint_id], status), low, high, 250, descending=False
        )
        return _deduplicate_attempts(row for _, row in rows)

    def _clamp_to_retention(self, window: Window) -> Window:
        return window.clamp_start(self._clock() - self._retention)

    def _read_records(self, identifiers: list[tuple[str, str, str]]) -> list[Attempt]:
        rows = self._database.get_many(key for identifier in identifiers for key in _build_lookup_keys(*identifier))
        retention_start = self._clock() - self._retention
        return [
            record
            for identifier in identifiers
            if (record := find_record_in_rows(rows, *identifier)) and record.logged_at >= retention_start
        ]

    def _build_record_write(self, attempt: Attempt) -> Write:
        task = attempt.task
        key = _build_record_key(task.workspace_uid, task.endpoint_id, task.id)
        expires_at = attempt.logged_at + self._retention
        return build_put(key, attempt, expires_at, delivered=attempt.status == "delivered" or None)

    def _build_log_write(self, attempt: Attempt) -> Write:
        key = _build_log_key(attempt.task.workspace_uid, attempt.task.endpoint_id, attempt.position, attempt.status)
        return build_put(key, attempt, attempt.logged_at + self._retention)
