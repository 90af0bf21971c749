"""Content filters: EventBridge patterns, as AWS's event-ruler library defines them.

`syntax` validates a pattern, `conditions` evaluates the rules of one field, and `matching` traverses the body.
"""

import json
from functools import lru_cache
from typing import Any

import msgspec

from pombo_core.model.filters.matching import Matcher
from pombo_core.model.filters.syntax import check_pattern, is_or_clause

__all__ = ["check_pattern", "get_top_level_fields", "matches_pattern"]


def matches_pattern(pattern: dict[str, Any], body: Any) -> bool:
    """True if the parsed `body` matches the saved `pattern`. Each pattern is compiled once."""
    return _compile_pattern(msgspec.json.encode(pattern)).matches(body)


def get_top_level_fields(pattern: dict[str, Any]) -> set[str]:
    """Returns the top-level field names in `pattern`, including those in the branches of an `$or`."""
    names = set[str]()
    for name, value in pattern.items():
        names.update(*(map(get_top_level_fields, value) if is_or_clause(name, value) else [[name]]))
    return names


@lru_cache(maxsize=512)
def _compile_pattern(pattern: bytes) -> Matcher:
    return Matcher(json.loads(pattern))
