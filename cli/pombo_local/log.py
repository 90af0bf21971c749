"""Prints the functions' output: attempts, warnings, errors, and lines that are not JSON."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec

from pombo_cli import terminal
from pombo_cli.terminal import ColouredText

DISPLAYED_LEVELS = ("WARNING", "ERROR", "CRITICAL")
STANDARD_LOG_KEYS = ("level", "location", "message", "timestamp", "service", "trace")


class AttemptLogEntry(msgspec.Struct):
    workspace: str
    endpoint_id: str
    event_id: str
    event_type: str
    attempt: int
    status: str
    response_code: int | None = None
    duration_ms: int | None = None
    error: str | None = None
    next_attempt_at: datetime | None = None


@dataclass
class LogPrinter:
    show_attempts: bool = True
    """If false, attempt log entries are not printed."""
    _closed: bool = False
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def print_line(self, function_name: str, line: str) -> None:
        """Print a line of a function's output. Ignore OSError, so that a closed terminal cannot stop deliveries."""
        with self._lock, suppress(OSError):
            if self._closed:
                return
            try:
                self._print_entry(function_name, msgspec.json.decode(line, type=dict[str, Any]))
            except msgspec.DecodeError:
                terminal.print_stderr(ColouredText(f"{function_name}:", "bright_black"), line)

    def print_warning(self, message: str) -> None:
        with self._lock, suppress(OSError):
            if not self._closed:
                terminal.print_stderr(_format_current_time(), ColouredText("warning  ", "yellow"), message)

    def close(self) -> None:
        """Stop printing, to hide the errors of the invocations that the shutdown interrupts."""
        self._closed = True

    def _print_entry(self, function_name: str, entry: dict[str, Any]) -> None:
        if entry.get("message") == "attempt":
            if self.show_attempts:
                terminal.print_stdout(_format_current_time(), *_format_attempt(msgspec.convert(entry, AttemptLogEntry)))
        elif entry.get("level") in DISPLAYED_LEVELS:
            details = [f"{key}={value}" for key, value in entry.items() if key not in STANDARD_LOG_KEYS]
            self.print_warning(" ".join([f"{function_name}: {entry.get('message')}", *details]))
            for frame in str(entry.get("trace", "")).splitlines():
                terminal.print_stderr("   ", frame)


def _format_attempt(entry: AttemptLogEntry) -> list[object]:
    parts: list[object] = [
        _format_status(entry),
        f"{entry.response_code or '---'} {entry.duration_ms or 0:5} ms ",
        f"{entry.event_type} {entry.event_id} -> {entry.workspace} {entry.endpoint_id}",
        f" attempt {entry.attempt}",
    ]
    if entry.error and not entry.response_code:
        parts.append(f" {entry.error}")
    if entry.next_attempt_at:
        parts.append(f" next at {entry.next_attempt_at.astimezone():%H:%M:%S}")
    return parts


def _format_status(entry: AttemptLogEntry) -> ColouredText:
    text = f"{entry.status:9}"
    if entry.status == "delivered":
        return ColouredText(text, "green")
    return ColouredText(text, "yellow" if entry.next_attempt_at else "red")


def _format_current_time() -> ColouredText:
    return ColouredText(f"{datetime.now(UTC).astimezone():%H:%M:%S}", "bright_black")
