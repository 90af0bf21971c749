"""Terminal output. Untrusted text is escaped, so it cannot move the cursor, set colours or forge a line."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import msgspec
import typer
lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

Colour = Literal["green", "yellow", "red", "bright_black"]

# Control characters, line and paragraph separators, bidirectional marks, and lone surrogates.
_UNSAFE_CHARACTER_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class ColouredText(NamedTuple):
    text: str
    colour: Colour


def escape_text(text: str) -> str:
    """Replace control characters, including line breaks, with backslash escapes."""
    return _UNSAFE_CHARACTER_PATTERN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def print_stdout(*parts: object) -> None:
    """Print `parts` as one line on standard output, separated by spaces."""
    typer.echo(" ".join(map(_format_with_colour, parts)).rstrip())


def print_stderr(*parts: object) -> None:
    """Print `parts` as one line on standard error, separated by spaces."""
    # Pass `sys.stderr` explicitly: an active progress bar replaces it, to print lines above the bar.
    typer.echo(" ".join(map(_format_with_colour, parts)), file=sys.stderr)


def print_fields(values: Mapping[str, object]) -> None:
    """Print one name and value per line, omitting None values."""
    _print_columns([[ColouredText(name, "bright_black"), value] for name, value in values.items() if value is not None])


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table without wrapping or truncating cells, so that ids can be copied."""
    _print_columns([[ColouredText(heading.upper(), "bright_black") for heading in headings], *rows])


def print_indented_json(document: bytes) -> None:
    """Pretty-print `document`, preserving its number literals and key order."""
    for line in msgspec.json.format(document).decode(errors="replace").split("\n"):
        typer.echo(_escape_json(line))


def print_json(value: object) -> None:
    """Print indented JSON on a terminal. Otherwise print compact JSON, with `Raw` values unchanged."""
    document = msgspec.json.encode(value)
    if sys.stdout.isatty():
        print_indented_json(document)
    else:
        typer.echo(document)


def print_json_line(value: object) -> None:
    typer.echo(_escape_json(msgspec.json.encode(value).decode()).encode())


def create_progress_bar() -> Progress:
    """Create a progress bar on standard error. It is drawn only on a terminal."""
    console = Console(stderr=True, soft_wrap=True)
    return Progress(
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


def _escape_json(line: str) -> str:
    return _UNSAFE_CHARACTER_PATTERN.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _format_value(value: object) -> str:
    match value:
        case ColouredText(text, _):
            return escape_text(text)
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case datetime():
            return value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        case list():
            return ", ".join(map(_format_value, value)) or "-"
        case dict():
            return escape_text(msgspec.json.encode(value).decode())
    return escape_text(str(value))


def _format_with_colour(value: object) -> str:
    if isinstance(value, ColouredText) and not os.environ.get("NO_COLOR"):
        return typer.style(_format_value(value), fg=value.colour)
    return _format_value(value)


def _print_columns(rows: Sequence[Sequence[object]]) -> None:
    cell_widths = [[cell_len(_format_value(cell)) for cell in row] for row in rows]
    column_widths = [max(column) for column in zip(*cell_widths, strict=True)]
    for row, row_widths in zip(rows, cell_widths, strict=True):
        cells = zip(row, row_widths, column_widths, strict=True)
        typer.echo(
            "  ".join(
                _format_with_colour(cell) + " " * (column_width - cell_width)
                for cell, cell_width, column_width in cells
            ).rstrip()
        )
