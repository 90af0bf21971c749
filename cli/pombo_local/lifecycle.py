"""Prerequisite checks and signal handling for `pombo dev` and `pombo demo`. Has no slow imports."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from pombo import PomboError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class LocalStackError(PomboError):
    """The local stack could not start, or one of its processes exited."""


def require_local_extra() -> None:
    if os.name != "posix":
        raise LocalStackError("This command needs Linux or macOS. On Windows, run it under WSL.")
    if missing_modules := [name for name in ("ministack", "boto3", "aws_lambda_powertools") if not find_spec(name)]:
        raise LocalStackError(
            f"This command needs Pombo's `local` extra, and {missing_modules[0]} is not installed. "
            "Install Pombo again as pombo[local], from the same git URL, wheel or directory."
        )


@contextmanager
def handle_stop_signals() -> Iterator[None]:
    """Exit the block silently on SIGINT or SIGTERM. Later signals are ignored, so that cleanup completes."""

    def on_signal(*_: object) -> None:
        for signal_number in STOP_SIGNALS:
            signal.signal(signal_number, signal.SIG_IGN)
        raise KeyboardInterrupt

    previous_handlers = {signal_number: signal.signal(signal_number, on_signal) for signal_number in STOP_SIGNALS}
    try:
        yield
    except KeyboardInterrupt:
        pass
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
