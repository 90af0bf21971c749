"""Converts between JSON and Liquid values, preserving the original digits of every number."""

import json
import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any, Self

import msgspec
from liquid import NOTHING, Undefined
from liquid.drops import Range

_MAX_INTEGER_DIGITS = 4300
"""Python rejects a longer integer literal."""


class _Number(float):
    digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number.digits = digits
        return number

    def __repr__(self) -> str:
        return self.digits


def from_json(document: bytes) -> Any:
    return json.loads(document, parse_float=_Number, parse_int=_parse_integer)


def to_json(value: Any) -> str:
    return msgspec.json.encode(_to_serializable(value)).decode()


def _parse_integer(digits: str) -> int | float:
    return _Number(digits) if digits == "-0" or len(digits) > _MAX_INTEGER_DIGITS else int(digits)


def _to_serializable(value: Any) -> Any:
    if value is NOTHING or isinstance(value, Undefined):
        return None
    match value:
        case _Number():
            return msgspec.Raw(value.digits)
        case Decimal():
            return _to_serializable(float(value))
        case float() if not math.isfinite(value):
            raise OverflowError
        case None | int() | float() | date():
            return value
        case Mapping():
            return {name: _to_serializable(child) for name, child in value.items()}
        case list() | tuple() | Range():
            return [_to_serializable(child) for child in value]
    return str(value)
