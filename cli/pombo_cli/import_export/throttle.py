"""Keeps a command within the rate quota of Secrets Manager."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import urlsplit

import typer

SECRETS_PER_SECOND = 45
"""AWS allows 50 creations and 50 deletions a second per region. The remainder is reserved for customers."""

RateOption = Annotated[
    int | None,
    typer.Option(
        min=0,
        metavar="N",
        help=f"Secrets a second in Secrets Manager; 0 for no limit. Default: {SECRETS_PER_SECOND}, or 0 on loopback.",
    ),
]


@dataclass
class Throttle:
    rate: int
    """Secrets per second; 0 for no limit."""
    clock: Callable[[], float] = time.monotonic
    sleep: Callable[[float], object] = time.sleep
    _recent_usage: deque[tuple[float, int]] = field(default_factory=deque)
    """(expiry time, secret count) for each recent request."""

    @classmethod
    def for_url(cls, url: str, rate: int | None) -> Throttle:
        """If `rate` is None, use the default, or no limit for a loopback `url`: `pombo dev` has no quota."""
        is_local = urlsplit(url).hostname in ("127.0.0.1", "::1", "localhost")
        return cls(rate if rate is not None else 0 if is_local else SECRETS_PER_SECOND)

    def record_usage(self, secret_count: int) -> None:
        """Call this after the response arrives, because the request may have created all its secrets at its end."""
        if self.rate and secret_count:
            self._recent_usage.append((self.clock() + max(secret_count / self.rate, 1), secret_count))

    def wait_for_capacity(self, secret_count: int) -> None:
        """Sleep until `secret_count` more secrets can be created without exceeding `rate` in any second."""
        while self._recent_usage and secret_count + sum(count for _, count in self._recent_usage) > self.rate:
            self.sleep(max(self._recent_usage.popleft()[0] - self.clock(), 0))
