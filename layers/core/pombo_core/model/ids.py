"""Generates and parses time-sortable ids: a prefix, 13 hex digits of Unix microseconds, and 16 more hex digits."""

import hashlib
import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from pombo_core.model.errors import InvalidInputError, quote_value

Clock = Callable[[], datetime]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
CLOCK_SKEW = timedelta(seconds=5)
"""A generous upper bound on the difference between the clocks of two Lambda instances."""
OPERATOR_ID_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.:@+=|~-]{0,127}"
_MAX_MICROSECONDS = 16**13 - 1
_ID_PATTERN = re.compile(r"[a-z]+_[0-9a-f]{29}")


def utc_now() -> datetime:
    return datetime.now(UTC)


def get_id_lower_bound(prefix: str, at: datetime) -> str:
    """Returns a string that sorts after every id with a time before `at`, and before all other ids."""
    return f"{prefix}_{min(max((at - EPOCH) // MICROSECOND, 0), _MAX_MICROSECONDS):013x}"


def generate_id(prefix: str, at: datetime) -> str:
    return get_id_lower_bound(prefix, at) + secrets.token_hex(8)


def derive_id(prefix: str, at: datetime, seed: str) -> str:
    return get_id_lower_bound(prefix, at) + hashlib.blake2b(seed.encode(), digest_size=8).hexdigest()


def is_id(prefix: str, text: str) -> bool:
    return text.startswith(prefix + "_") and _ID_PATTERN.fullmatch(text) is not None


def get_id_time(resource_id: str) -> datetime:
    return EPOCH + int(resource_id[-29:-16], 16) * MICROSECOND


def get_shard_index(hex_text: str, shard_count: int) -> int:
    return int(hex_text[-1], 16) % shard_count


def is_operator_id(text: str) -> bool:
    """True if `text` is a valid operator-chosen id for a workspace or a member."""
    return re.fullmatch(OPERATOR_ID_PATTERN, text) is not None


def check_operator_id(text: str, param: str) -> None:
    if not is_operator_id(text):
        raise InvalidInputError(
            "invalid_id",
            f"{quote_value(text)} is not a valid id. "
            "An id must be 1 to 128 letters, digits and _ . : @ + = | ~ -, and begin with a letter, a digit or _.",
            param=param,
        )
