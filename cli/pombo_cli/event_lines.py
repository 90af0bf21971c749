"""Publishes a JSON Lines file in constant memory. Each line gets an idempotency key, so it is published once."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple, TextIO

import msgspec

from pombo import Client, NewEvent, parse
from pombo.catalogue.data import MAX_BATCH_EVENTS, MAX_DATA_BYTES, build_depth_error
from pombo.json_depth import DepthError, check_depth, is_document_too_deep
from pombo.resources import BatchEntry

MAX_BATCH_BYTES = 2_400_000
"""The API accepts 2.5 MB. The remainder is for the JSON that encloses the events."""
_MAX_LINE_LENGTH = MAX_DATA_BYTES + 8 * 1024


class EventLine(NamedTuple):
    number: int
    event: NewEvent
    has_own_key: bool


class LineOutcome(msgspec.Struct, omit_defaults=True):
    """A line's event id or error. A repeated line has no `id` if the formatting of its data has changed."""

    line: int
    id: str | None = None
    error: str | None = None
    repeated: bool = False


class _EventFields(msgspec.Struct, forbid_unknown_fields=True):
    type: str
    data: msgspec.Raw
    workspace: str | None = None
    idempotency_key: str | None = None
    reference: str | None = None
    channels: list[str] | None = None
    ordering_key: str | None = None
    deliver_at: str | int | None = None


def publish_lines(client: Client, file: TextIO, run_key: str) -> Iterator[list[LineOutcome]]:
    """Yield the outcomes of each batch, in file order. With another `run_key`, the same lines are new events.

    `file` must decode invalid UTF-8 as surrogates, so that one invalid line does not stop the rest.
    """
    for batch in _split_into_batches(_parse_lines(file, client.workspace, run_key)):
        rejected_outcomes = [line for line in batch if isinstance(line, LineOutcome)]
        sent_outcomes = _send_batch(client, [line for line in batch if isinstance(line, EventLine)])
        yield sorted(rejected_outcomes + sent_outcomes, key=lambda outcome: outcome.line)


def _send_batch(client: Client, lines: list[EventLine]) -> list[LineOutcome]:
    if not lines:
        return []
    entries = client.events.publish_batch(line.event for line in lines).data
    return [_build_outcome(line, entry) for line, entry in zip(lines, entries, strict=True)]


def _build_outcome(line: EventLine, entry: BatchEntry) -> LineOutcome:
    if entry.error is None:
        return LineOutcome(line.number, entry.id, repeated=bool(entry.repeated))
    if entry.error.code == "idempotency_key_reused" and not line.has_own_key:
        return LineOutcome(line.number, repeated=True)
    return LineOutcome(line.number, error=entry.error.message)


def _parse_lines(file: TextIO, default_workspace: str | None, run_key: str) -> Iterator[EventLine | LineOutcome]:
    # SQLite stores an unnamed database in a temporary file, so memory use does not grow with the line count.
    with closing(sqlite3.connect("")) as digest_database:
        digest_database.execute("CREATE TABLE events (digest BLOB PRIMARY KEY, copies INTEGER) WITHOUT ROWID")
        for line_number, text in enumerate(_read_bounded_lines(file), 1):
            if text is not None and text.isspace():
                continue
            try:
                event = _parse_event(text, default_workspace)
            except ValueError as error:
                yield LineOutcome(line_number, error=str(error))
                continue
            has_own_key = bool(event.idempotency_key)
            if not has_own_key:
                event.idempotency_key = _derive_idempotency_key(event, run_key, digest_database)
            yield EventLine(line_number, event, has_own_key)


def _split_into_batches(lines: Iterable[EventLine | LineOutcome]) -> Iterator[list[EventLine | LineOutcome]]:
    """Group consecutive lines into batches that each fit in one request."""
    batch: list[EventLine | LineOutcome] = []
    batch_bytes = 0
    for line in lines:
        line_bytes = len(msgspec.json.encode(line))
        if batch and (len(batch) == MAX_BATCH_EVENTS or batch_bytes + line_bytes > MAX_BATCH_BYTES):
            yield batch
            batch, batch_bytes = [], 0
        batch.append(line)
        batch_bytes += line_bytes
    if batch:
        yield batch


def _read_bounded_lines(file: TextIO) -> Iterator[str | None]:
    """Yield each line, or None for a line that exceeds `_MAX_LINE_LENGTH`, which is skipped."""
    while text := file.readline(_MAX_LINE_LENGTH):
        if len(text) < _MAX_LINE_LENGTH or text.endswith("\n"):
            yield text
            continue
        while text and not text.endswith("\n"):
            text = file.readline(_MAX_LINE_LENGTH)
        yield None


def _parse_event(text: str | None, workspace: str | None) -> NewEvent:
    if text is None:
        raise ValueError("The line is too long: an event's data may be 256 KiB at most.")
    try:
        if "\0" in text:
            raise UnicodeError
        fields = msgspec.json.decode(check_depth(text), type=_EventFields)
    except UnicodeError:
        raise ValueError("The line is not UTF-8 text. Save the file as UTF-8.") from None
    except DepthError:
        raise ValueError(build_depth_error("data").message) from None
    except msgspec.DecodeError as error:
        raise ValueError(f"{error}. Each line is one JSON object, with a type and data.") from None
    if is_document_too_deep(bytes(fields.data)):
        raise ValueError(build_depth_error("data").message)
    workspace = workspace if fields.workspace is None else fields.workspace
    if workspace is None:
        raise ValueError("The line has no `workspace`. Add one, or give --workspace.")
    return NewEvent(**msgspec.structs.asdict(fields) | {"workspace": workspace})


def _derive_idempotency_key(event: NewEvent, run_key: str, digest_database: sqlite3.Connection) -> str:
    """Derive a key from the event's content and occurrence number, so that edits to other lines do not change it."""
    # Hash the parsed data, because a tool that edits one line often reformats the whole file.
    provided_fields = {name: value for name, value in msgspec.structs.asdict(event).items() if value is not None}
    value = json.dumps([run_key, provided_fields | {"data": parse(event.data)}], sort_keys=True, default=str)
    digest = hashlib.blake2b(value.encode(), digest_size=16).digest()
    digest_database.execute(
        "INSERT INTO events VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET copies = copies + 1", [digest]
    )
    (occurrence,) = digest_database.execute("SELECT copies FROM events WHERE digest = ?", [digest]).fetchone()
    return f"line-{digest.hex()}-{occurrence}"
