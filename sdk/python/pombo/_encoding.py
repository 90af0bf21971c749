"""Encodes request bodies as JSON, preserving the exact bytes of an event's data."""

import json
from collections.abc import Mapping

import msgspec
from msgspec import Raw

from pombo._errors import UsageError
from pombo.json_depth import TOO_DEEP_MESSAGE, DepthError, check_depth


def encode_json_object(fields: Mapping[str, object]) -> bytes:
    return msgspec.json.encode({name: _to_raw_json(name, value) for name, value in fields.items()})


def _to_raw_json(name: str, value: object) -> Raw:
    """Returns `value` unchanged if it is bytes, which must be JSON. Encodes any other value."""
    try:
        if isinstance(value, bytes | bytearray | memoryview | Raw):
            # The bytes are inserted into the request verbatim, so they must be exactly one JSON value.
            return msgspec.json.decode(check_depth(bytes(value)), type=Raw)
        # msgspec would silently encode NaN as null.
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_to_builtin)
        return Raw(check_depth(text))
    except DepthError, RecursionError:
        # `json.dumps` may overflow the stack before `check_depth` runs, on a value that it would also reject.
        raise UsageError(f"{name} is nested too deeply: {TOO_DEEP_MESSAGE}.") from None
    except (msgspec.DecodeError, ValueError, TypeError) as error:
        raise UsageError(f"{name} is not JSON: {error}") from None


def _to_builtin(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else msgspec.to_builtins(value)
