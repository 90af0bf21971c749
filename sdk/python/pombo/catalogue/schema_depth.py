"""Limits on subschema nesting, which keep jsonschema's recursion within Python's default limit of 1,000 frames."""

from contextlib import suppress
from typing import Any

lazy from referencing.jsonschema import DRAFT7, DRAFT202012

MAX_SUBSCHEMA_DEPTH = 50
"""The limit on nesting in the schema's text. Validating against the metaschema uses up to 14 frames per level."""
MAX_EVALUATION_DEPTH = 320
"""The limit on nesting during validation, including `$ref` targets. Validating data uses 2 frames per level.

A recursive schema typically applies 3 per level of data (`$ref`, `anyOf`, `items`), and data may be nested 100 deep.
"""


def is_schema_too_deep(schema: dict[str, Any]) -> bool:
    """True if subschemas are nested deeper than MAX_SUBSCHEMA_DEPTH. `schema` need not be valid."""
    level = [schema]
    for _ in range(MAX_SUBSCHEMA_DEPTH):
        level = [child for subschema in level for child in _list_subschemas(subschema)]
    return bool(level)


def _list_subschemas(schema: dict[str, Any]) -> list[dict[str, Any]]:
    children: dict[int, Any] = {}
    # One keyword at a time, so that a malformed value does not hide the subschemas of the others.
    for draft in (DRAFT202012, DRAFT7):
        for keyword, value in schema.items():
            with suppress(AttributeError, TypeError):
                children |= {id(child): child for child in draft.subresources_of({keyword: value})}
    return [child for child in children.values() if isinstance(child, dict)]
