"""Pagination. A cursor holds only a position, so it cannot give access to records outside the requested list."""

import hashlib
import json
from collections.abc import Callable, Iterable
from typing import Annotated, Protocol

import msgspec
from pydantic import Field

from pombo.resources import Page
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.rows import Window
from pombo_core.aws.search import SearchPausedError
from pombo_core.model.errors import InvalidInputError
from pombo_functions.api.context import RequestContext
from pombo_functions.inputs import Query, Time, validate_time_range

MAX_PAGE_BYTES = 5_800_000
"""Lambda limits a response to 6 MB, measured after the body is escaped as a JSON string."""


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


class PageQuery(Query):
    limit: Annotated[int, Field(ge=1, le=100, description="The maximum number of items in the page.")] = 50
    cursor: Annotated[str | None, Field(description="The `next_cursor` of the previous page.")] = None


class RangeQuery(PageQuery):
    since: Annotated[Time | None, Field(description="The start of the time range, inclusive.")] = None
    until: Annotated[Time | None, Field(description="The end of the time range, exclusive.")] = None


class TypeQuery(RangeQuery):
    event_type: Annotated[
        str, Field(description="Up to 20 comma-separated event types, or wildcards such as `invoice.*`.")
    ] = ""

    @property
    def event_types(self) -> list[str]:
        return self.event_type.replace(",", " ").split()


def build_page[Record: _HasId, Resource](
    context: RequestContext,
    query: PageQuery,
    read_records: Callable[[Window], Iterable[Record]],
    serialize: Callable[[Record], Resource],
    get_position: Callable[[Record], str] = lambda record: record.id,
) -> Page[Resource]:
    """Returns one page, which ends at `query.limit` items, at `MAX_PAGE_BYTES`, or when a search times out."""
    window = Window(query.limit, before=_decode_cursor(context, query.cursor) if query.cursor else None)
    if isinstance(query, RangeQuery):
        validate_time_range(query.since, query.until)
        window = window._replace(since=query.since, until=query.until)
    data: list[Resource] = []
    remaining_bytes = MAX_PAGE_BYTES
    last_position = ""
    try:
        for record in read_records(window):
            item = serialize(record)
            remaining_bytes -= get_response_size(item)
            if len(data) == query.limit or (data and remaining_bytes < 0):
                return Page(data, True, _encode_cursor(context, last_position))
            data.append(item)
            last_position = get_position(record)
    except SearchPausedError as search_pause:
        return Page(data, True, _encode_cursor(context, search_pause.position))
    return Page(data, False, None)


def build_page_in_parallel[Record: _HasId, Resource](
    context: RequestContext,
    query: PageQuery,
    read_records: Callable[[Window], Iterable[Record]],
    serialize: Callable[[Record], Resource],
) -> Page[Resource]:
    """Like `build_page`, but calls `serialize` concurrently. Use it if `serialize` calls AWS.

    The size limit is applied to the records, so each resource must be about the same size as its record.
    """
    record_page = build_page(context, query, read_records, lambda record: record)
    return Page(map_in_parallel(serialize, record_page.data), record_page.has_more, record_page.next_cursor)


def get_response_size(value: object) -> int:
    """Returns the bytes that `value` occupies in a Lambda response, where the body is escaped as a JSON string."""
    return len(json.dumps(msgspec.json.encode(value).decode()))


def _encode_cursor(context: RequestContext, position: str) -> str:
    """Appends a checksum to `position`, so that a cursor from another list or workspace is detected."""
    scope = f"{context.workspace and context.workspace.uid} {context.operation} {position}"
    return f"{position}.{hashlib.sha256(scope.encode()).hexdigest()[:12]}"


def _decode_cursor(context: RequestContext, cursor: str) -> str:
    position = cursor.partition(".")[0]
    if len(position) > 40 or cursor != _encode_cursor(context, position):
        raise InvalidInputError(
            "invalid_cursor",
            "`cursor` is not valid for this list. Send the previous page's `next_cursor` unchanged, or omit `cursor`.",
            param="cursor",
        )
    return position
