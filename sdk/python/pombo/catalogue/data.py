"""Validates an event's data against the size limit, the depth limit and its type's schema."""

from typing import Any

from pombo._parsing import parse
from pombo.catalogue.errors import InvalidInputError, TooLargeError
from pombo.json_depth import TOO_DEEP_MESSAGE, is_document_too_deep

# Lazy so that jsonschema is imported only if a type has a schema.
lazy from pombo.catalogue.schemas import find_schema_violation

MAX_BATCH_EVENTS = 100
MAX_DATA_BYTES = 256 * 1024


def build_depth_error(param: str | None) -> InvalidInputError:
    return InvalidInputError("json_too_deep", f"{TOO_DEEP_MESSAGE}.", param=param)


def check_event_data(event_type: str, data: bytes, schema: dict[str, Any] | None) -> None:
    """Raises RejectedError if `data`, which must be valid JSON, exceeds a limit or violates `schema`."""
    if len(data) > MAX_DATA_BYTES:
        raise TooLargeError(
            "data_too_large",
            f"data is {len(data):,} bytes; the limit is 256 KiB ({MAX_DATA_BYTES:,} bytes).",
            param="data",
        )
    if is_document_too_deep(data):
        raise build_depth_error("data")
    if schema is not None and (violation_message := find_schema_violation(schema, parse(data))):
        raise InvalidInputError("schema_violation", f"Not a valid {event_type}: {violation_message}", param="data")
