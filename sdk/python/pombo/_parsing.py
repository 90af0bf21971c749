"""Parses raw JSON fields into Python values."""

import json
import sys
from decimal import Decimal
from typing import Any

from msgspec import Raw


def parse(raw: Raw | bytes) -> Any:
    """Parses the JSON of an event's `data`, an attempt's `payload`, or a delivery's body."""
    return json.loads(bytes(raw), parse_int=_parse_integer)


def _parse_integer(digits: str) -> int | Decimal:
    # `int` rejects a string longer than `sys.get_int_max_str_digits()`, but JSON has no such limit.
    return Decimal(digits) if 0 < sys.get_int_max_str_digits() < len(digits) else int(digits)
