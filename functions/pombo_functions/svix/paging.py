"""Svix's pagination. `iterator` is the position to continue from; a leading minus requests the previous page."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from pombo_core.aws.rows import Window
from pombo_core.aws.search import SEARCH_TIME_BUDGET, SearchPausedError
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.ids import Clock, is_id
from pombo_functions.api.paging import MAX_PAGE_BYTES, get_response_size
from pombo_functions.inputs import CaseInsensitive, Time
from pombo_functions.svix.inputs import SvixQuery
from pombo_functions.svix.routing import Json

_SEARCH_BATCH_SIZE = 100


class PageQuery(SvixQuery):
    limit: Annotated[int, Field(ge=0, le=250)] = 50
    iterator: Annotated[str | None, Field(max_length=257)] = None


class OrderedQuery(PageQuery):
    order: Annotated[Literal["ascending", "descending"] | None, CaseInsensitive] = None


class TimeRangeQuery(PageQuery):
    before: Time | None = None
    after: Time | None = None


class ReadRange(NamedTuple):
    """The range to read: descending from `window.before` if `after` is None, otherwise ascending from `after`."""

    window: Window
    after: str | None


@dataclass(frozen=True)
class Paginator[T]:
    read_items: Callable[[ReadRange], Iterable[T]]
    get_position: Callable[[T], str]
    serialize_items: Callable[[list[T]], Iterable[Json | None]]
    """Returns the response body for each item, or None for an item that a filter excludes."""
    id_prefix: str | None
    """The id prefix that a valid `iterator` has, or None if positions are not ids."""
    ascending: bool = False

    def build_page(self, query: PageQuery, clock: Clock) -> Json:
        ascending = query.order == "ascending" if isinstance(query, OrderedQuery) and query.order else self.ascending
        is_backward = _is_backward(query)
        start_position = (query.iterator or "").removeprefix("-")
        if start_position and self.id_prefix and not is_id(self.id_prefix, start_position):
            raise InvalidInputError(
                "invalid_iterator",
                "`iterator` is not valid for this list. Send a page's `iterator` or `prevIterator`, or omit it.",
                param="iterator",
            )
        window = Window(query.limit + 1)
        if isinstance(query, TimeRangeQuery):
            window = window._replace(since=query.after, until=query.before)
        read_range = (
            ReadRange(window, start_position)
            if ascending != is_backward
            else ReadRange(window._replace(before=start_position), None)
        )

        data, positions, done = self._collect_items(read_range, query.limit, clock)
        if is_backward:
            data, positions = data[::-1], positions[::-1]
        iterator_fields = (
            {"iterator": positions[-1], "prevIterator": f"-{positions[0]}"} if positions else {"iterator": None}
        )
        return {"data": data, **iterator_fields, "done": done}

    def _collect_items(self, read_range: ReadRange, limit: int, clock: Clock) -> tuple[list[Json], list[str], bool]:
        """Returns up to `limit` serialised items, their positions, and True if the list has no more items.

        If the search times out, the page has fewer items, and the last position is where the search stopped.
        """
        data: list[Json] = []
        positions: list[str] = []
        remaining_bytes = MAX_PAGE_BYTES
        try:
            for batch in filter(None, self._read_batches(read_range, limit + 1, clock)):
                for item, serialized_item in zip(batch, self.serialize_items(batch), strict=True):
                    if serialized_item is None:
                        continue
                    remaining_bytes -= get_response_size(serialized_item)
                    if len(data) == limit or (data and remaining_bytes < 0):
                        return data, positions, False
                    data.append(serialized_item)
                    positions.append(self.get_position(item))
        except SearchPausedError as search_pause:
            return data, [*positions, search_pause.position], False
        return data, positions, True

    def _read_batches(self, read_range: ReadRange, first_batch_size: int, clock: Clock) -> Iterator[list[T]]:
        """Yields items in batches. On timeout, yields the items already read and raises `SearchPausedError`."""
        batch: list[T] = []
        batch_size = first_batch_size
        deadline = clock() + SEARCH_TIME_BUDGET
        try:
            for item in self.read_items(read_range):
                batch.append(item)
                if len(batch) == batch_size:
                    yield batch
                    batch = []
                    batch_size = _SEARCH_BATCH_SIZE
                    if clock() > deadline:
                        raise SearchPausedError(self.get_position(item))
        except SearchPausedError:
            yield batch
            raise
        yield batch


def create_in_memory_reader[T](
    items: Sequence[T], get_position: Callable[[T], str], id_prefix: str = ""
) -> Callable[[ReadRange], list[T]]:
    """Returns a `Paginator.read_items` for `items`. Set `id_prefix` to filter by the timestamp in each position."""

    def read_items(read_range: ReadRange) -> list[T]:
        lower_bound, upper_bound = read_range.window.get_bounds(id_prefix)
        items_in_range = (
            item
            for item in items
            if lower_bound <= get_position(item) < upper_bound and get_position(item) > (read_range.after or "")
        )
        return sorted(items_in_range, key=get_position, reverse=read_range.after is None)

    return read_items


def _is_backward(query: PageQuery) -> bool:
    if query.iterator:
        return query.iterator.startswith("-")
    # With `after` alone, Svix returns the page that is nearest to that time.
    return isinstance(query, TimeRangeQuery) and query.after is not None and query.before is None
