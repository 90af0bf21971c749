"""Arguments and options shared by several commands, and their parsers."""

import os
import re
import sys
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from pombo_cli.errors import build_usage_error
from pombo_cli.terminal import escape_text

_RELATIVE_TIME_PATTERN = re.compile(r"(\+?)(\d{1,5}) ?([smhd])", re.IGNORECASE)
_TIME_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def _parse_time(text: str | None) -> str | None:
    """Convert `2h` (two hours ago) and `+2h` (in two hours) to ISO 8601. The API parses all other formats."""
    if text is None:
        return None
    if match := _RELATIVE_TIME_PATTERN.fullmatch(text.strip()):
        offset = timedelta(**{_TIME_UNITS[match[3].lower()]: int(match[2])})
        return (datetime.now(UTC) + (offset if match[1] else -offset)).isoformat()
    return text.strip()


def _parse_future_time(text: str | None) -> str | None:
    """Like `_parse_time`, but `2h` also means two hours from now."""
    return _parse_time(
        "+" + text.strip().removeprefix("+") if text and _RELATIVE_TIME_PATTERN.fullmatch(text.strip()) else text
    )


Since = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", callback=_parse_time, help="Start time: ISO 8601 (UTC by default), or 30m, 2h, 7d ago."
    ),
]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", callback=_parse_time, help="End time, exclusive. +2h is two hours ahead.")
]
DeliverAt = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", callback=_parse_future_time, help="Earliest delivery: ISO 8601, or +30m, +2h, +7d from now."
    ),
]
Limit = Annotated[int, typer.Option(min=0, metavar="N", help="Maximum number of results; 0 for all.")]
WebhookId = Annotated[str, typer.Argument(metavar="WEBHOOK", help="The endpoint's id.")]
WebhookIds = Annotated[
    list[str] | None, typer.Argument(metavar="WEBHOOK", help="Only these endpoints.", show_default=False)
]
AwsProfile = Annotated[str | None, typer.Option(metavar="NAME", help="The AWS profile.")]
AwsRegion = Annotated[str | None, typer.Option(metavar="NAME", help="The AWS region.")]
TypeFilter = Annotated[
    list[str] | None,
    typer.Option(
        "--type", "-t", metavar="TYPE", help="Only this type, or a family such as 'email.*'. May be repeated."
    ),
]
Metadata = Annotated[
    list[str] | None,
    typer.Option("--metadata", metavar="NAME=VALUE", help="Custom metadata. May be repeated; replaces all entries."),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Skip the confirmation prompt.")]
Secrets = Annotated[
    list[str] | None,
    typer.Option(
        "--secret",
        "-s",
        metavar="SECRET",
        help="A secret or whpk_ key, or @FILE. May be repeated. Default: POMBO_SECRET.",
    ),
]

DEFAULT_LIMIT = 50


def confirm_action(question: str, assume_yes: bool) -> None:
    if not assume_yes:
        typer.confirm(escape_text(question), abort=True, err=True)


def split_values(values: Iterable[str] | None) -> list[str] | None:
    """Split the values of a repeatable option on commas and whitespace."""
    if not values:
        return None
    return [name for value in values for name in re.findall(r"[^\s,]+", value)]


def parse_channels(values: Iterable[str] | None) -> list[str] | None:
    """Like `split_values`, but split only on commas, because a channel name may contain spaces."""
    return [name.strip() for value in values for name in value.split(",")] if values else None


def parse_metadata(pairs: list[str] | None) -> dict[str, str] | None:
    if not pairs:
        return None
    parts = [pair.partition("=") for pair in pairs]
    values = {name.strip(): value for name, separator, value in parts if separator}
    if len(values) < len(pairs):
        raise build_usage_error("Write --metadata as NAME=VALUE, and use each NAME once.")
    return values


def read_file_or_stdin(path: str) -> bytes:
    return sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()


def read_text_argument(value: str) -> str:
    """Return `value`, or the contents of `@FILE` or `@-` (stdin), which keep secrets off the command line."""
    if not value.startswith("@"):
        return value.strip()
    try:
        return read_file_or_stdin(value[1:]).decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise build_usage_error(f"{value[1:]} is not UTF-8 text. Save the file as UTF-8.") from None


def read_secrets(values: Iterable[str] | None) -> list[str]:
    """Split a value that is a list of keys. Otherwise each line is one secret, which may contain spaces and commas."""
    secrets = []
    for text in map(read_text_argument, values or [os.environ.get("POMBO_SECRET", "").strip()]):
        parts = split_values([text]) or []
        are_keys = all(re.fullmatch(r"wh(sec|pk)_\S+|[A-Za-z0-9+/=]{32,}", part) for part in parts)
        secrets += parts if are_keys else [line.strip() for line in text.splitlines() if line.strip()]
    return secrets


def parse_header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not (colon and name.strip()):
        raise build_usage_error("Write a header as 'Name: value'.")
    return name.strip(), value.strip()
