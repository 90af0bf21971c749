"""Filters a list that has no index. An index would cost every event a write, and few are ever searched for."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from pombo_core.aws.calls import MAX_PARALLEL, map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.rows import KeyRange, Row, Window
from pombo_core.aws.schema import SORT_KEY
from pombo_core.model.ids import Clock

SEARCH_TIME_BUDGET = timedelta(seconds=10)
"""Svix's client libraries time out after 15 s."""


class SearchPausedError(Exception):
    """The time budget ran out. All matches up to `position` were yielded, and the search can resume there."""

    def __init__(self, position: str) -> None:
        self.position = position


def search_rows(
    database: Database,
    ranges: Sequence[KeyRange],
    id_prefix: str,
    window: Window,
    substrings: Sequence[str],
    clock: Clock,
    after: str | None = None,
) -> Iterator[Row]:
    """Yields the rows whose value contains one of `substrings`.

    The order is newest first if `after` is None, and otherwise oldest first from `after`, which may be "". The ranges
    must have no prefix.
    """
    low, high = window.get_bounds(id_prefix)
    low, descending = max(low, f"{after or ''}-"), after is None
    deadline, page_size = clock() + SEARCH_TIME_BUDGET, 2 * window.limit // max(len(ranges), 1) + 5
    cursors = dict.fromkeys(ranges, high if descending else "")
    matches: list[Row] = []

    def read_page(key_range: KeyRange) -> tuple[list[Row], str | None]:
        unread_bounds = (low, cursors[key_range]) if descending else (max(low, cursors[key_range] + "-"), high)
        return database.query_containing(key_range, *unread_bounds, substrings, page_size, descending=descending)

    def is_before_cursor(position: str, row: Row) -> bool:
        sort_key: str = row[SORT_KEY]["S"]
        return sort_key >= position if descending else sort_key <= position

    next_ranges = list(cursors)
    while next_ranges:
        for key_range, (rows, last_name) in zip(next_ranges, map_in_parallel(read_page, next_ranges), strict=True):
            matches += rows
            if last_name:
                cursors[key_range] = last_name
            else:
                del cursors[key_range]
        next_ranges = sorted(cursors, key=cursors.__getitem__, reverse=descending)[:MAX_PARALLEL]
        matches.sort(key=lambda row: row[SORT_KEY]["S"], reverse=not descending)
        # A match can be yielded in order once every unfinished range has been read as far as its sort key.
        while matches and (not next_ranges or is_before_cursor(cursors[next_ranges[0]], matches[-1])):
            yield matches.pop()
        if next_ranges and clock() > deadline:
            raise SearchPausedError(cursors[next_ranges[0]])
        page_size *= 4


def build_type_substrings(event_types: Sequence[str]) -> list[str]:
    """Returns the JSON substrings that identify a stored event or attempt by type, or by a pattern like `invoice.*`.

    User text cannot match them, because JSON escapes the quotes inside a string.
    """
    return [f'"type":"{name[:-1]}' if name.endswith(".*") else f'"type":"{name}"' for name in event_types]
