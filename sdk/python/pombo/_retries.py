"""Retries transient failures with exponential backoff."""

import random
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from pombo._arguments import validate_header_value
from pombo._errors import ApiError, PomboError

INITIAL_BACKOFF_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 60


@dataclass(frozen=True)
class RetryPolicy:
    max_retries: int
    sleep: Callable[[float], object]

    def run[T](self, send: Callable[[bool], T]) -> T:
        """Calls `send` until it returns or fails permanently. Its argument is True for a retry."""
        retry_count = 0
        while True:
            try:
                return send(retry_count > 0)
            except PomboError as error:
                if retry_count >= self.max_retries or not error.is_transient:
                    raise
                self.sleep(_get_backoff_seconds(retry_count, error))
            retry_count += 1


def resolve_idempotency_key(idempotency_key: str | None) -> str:
    """Returns `idempotency_key`, or a random key if it is None. Retries reuse it, so the request is applied once."""
    return uuid.uuid4().hex if idempotency_key is None else validate_header_value("idempotency_key", idempotency_key)


def _get_backoff_seconds(retry_count: int, error: PomboError) -> float:
    retry_after = error.retry_after if isinstance(error, ApiError) else None
    return min(
        max(INITIAL_BACKOFF_SECONDS * 2.0**retry_count * random.uniform(0.75, 1.25), retry_after or 0),
        MAX_BACKOFF_SECONDS,
    )
