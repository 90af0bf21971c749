"""Validates a pattern on saving: it must be valid for event-ruler, and within limits that keep matching cheap."""

import json
import math
import sys
from decimal import Decimal
from typing import Any

from pombo_core.model.errors import InvalidInputError
from pombo_core.model.filters.conditions import ensure_list, parse_cidr_range, split_wildcard

MAX_PATTERN_BYTES = 4096
MAX_DEPTH = 100
MAX_OPERATORS = 30
MAX_BRANCHES = 50
MAX_COMBINATIONS = 1000

_OPERAND_DESCRIPTIONS = {
    "prefix": 'a string, or {"equals-ignore-case": a string}',
    "suffix": 'a string, or {"equals-ignore-case": a string}',
    "equals-ignore-case": "a string",
    "wildcard": "a string",
    "exactly": "a string",
    "cidr": "a string",
    "exists": "true or false",
    "numeric": 'one comparison, such as ["=", 5], or a lower and then an upper bound, such as [">", 0, "<=", 5]',
    "anything-but": "a string, a number, a list of only strings or only numbers, "
    "or a prefix, suffix, wildcard or equals-ignore-case with a string or a list of strings",
}
_RESERVED_IN_BRANCHES = {
    *_OPERAND_DESCRIPTIONS,
    *("=", "<", "<=", ">", ">=", "regex", "not-wildcard", "not-equals-ignore-case"),
    *("date-after", "date-on-or-after", "date-before", "date-on-or-before", "in-date-range"),
    *("ip-address-in-range", "ip-address-not-in-range"),
}


def check_pattern(pattern: dict[str, Any], body_fields: tuple[str, ...] | None) -> None:
    """Raises `InvalidInputError` with the error's path. `body_fields` are the body's top-level names, if fixed."""
    size = len(json.dumps(pattern, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))
    _check_limit(size, MAX_PATTERN_BYTES, "bytes")
    validator = _PatternValidator()
    _check_limit(validator.visit_pattern(pattern, ()), MAX_COMBINATIONS, "combinations of $or branches")
    _check_limit(validator.branch_count, MAX_BRANCHES, "$or branches")
    _check_limit(validator.operator_count, MAX_OPERATORS, "operators")
    if validator.branch_count and validator.has_field_named_or:
        raise _build_filter_error((), "$or cannot be both a list of patterns and the name of a field")
    if body_fields and (unknown_fields := validator.top_level_fields.difference(body_fields)):
        raise _build_filter_error(
            (min(unknown_fields),),
            f"a body has only {', '.join(body_fields)} at the top level. Nest this field under data",
        )


def is_or_clause(name: str, value: Any) -> bool:
    """True if the member is an `$or` of patterns. With any other value, `$or` is an ordinary field name."""
    return (
        name == "$or"
        and isinstance(value, list)
        and any(isinstance(branch, dict) and branch.keys() - _OPERAND_DESCRIPTIONS for branch in value)
    )


class _PatternValidator:
    """Walks a pattern once, rejecting malformed parts and counting the parts that have limits."""

    def __init__(self) -> None:
        self.operator_count = self.branch_count = 0
        self.has_field_named_or = False
        self.top_level_fields: set[str] = set()

    def visit_pattern(self, pattern: Any, path: tuple[str, ...], *, in_branch: bool = False) -> int:
        """Returns the number of combinations: the ways to pick one branch from each `$or`."""
        if not (isinstance(pattern, dict) and pattern):
            raise _build_filter_error(
                path, 'expected a list of values to match, such as ["paid"], or an object of nested fields'
            )
        combination_count = 1
        for name, value in pattern.items():
            if is_or_clause(name, value):
                combination_count *= self._visit_or_clause(value, path)
                continue
            field_path = (*path, *name.split("."))
            _check_limit(len(field_path), MAX_DEPTH, "levels")
            if in_branch and name in _RESERVED_IN_BRANCHES:
                raise _build_filter_error(field_path, "inside $or this name is reserved, and cannot be a field name")
            self.top_level_fields.add(field_path[0])
            self.has_field_named_or |= name == "$or"
            if isinstance(value, list) and value:
                self._visit_rules(value, field_path)
            else:
                combination_count *= self.visit_pattern(value, field_path, in_branch=in_branch)
        return combination_count

    def _visit_or_clause(self, branches: list[Any], path: tuple[str, ...]) -> int:
        if len(branches) < 2 or not all(isinstance(branch, dict) and branch for branch in branches):
            raise _build_filter_error((*path, "$or"), 'expected two or more patterns, such as [{"a": [1]}, {"b": [2]}]')
        self.branch_count += len(branches)
        return sum(self.visit_pattern(branch, path, in_branch=True) for branch in branches)

    def _visit_rules(self, rules: list[Any], path: tuple[str, ...]) -> None:
        for rule in rules:
            if isinstance(rule, dict):
                try:
                    self.operator_count += _count_operators(rule)
                except ValueError as error:
                    raise _build_filter_error(path, str(error)) from None
            elif isinstance(rule, list) or (isinstance(rule, float) and not math.isfinite(rule)):
                raise _build_filter_error(
                    path, "a value to match must be a string, a finite number, true, false or null"
                )


def _count_operators(rule: dict[str, Any]) -> int:
    """Returns the number of operators that `rule` counts as. Raises ValueError if it is malformed."""
    name, operand = _get_single_member(rule)
    if name not in _OPERAND_DESCRIPTIONS:
        raise ValueError(f"there is no operator {name[:100]!r}. Use one of {', '.join(_OPERAND_DESCRIPTIONS)}")
    if name == "anything-but" and isinstance(operand, dict):
        return _count_negated_operators(*_get_single_member(operand))
    if not _is_valid_operand(name, operand):
        raise ValueError(f"{name} takes {_OPERAND_DESCRIPTIONS[name]}")
    return 1


def _get_single_member(rule: dict[str, Any]) -> tuple[str, Any]:
    if len(rule) != 1:
        raise ValueError('each operator must be in a separate object, as in [{"prefix": "a"}, {"suffix": "z"}]')
    return next(iter(rule.items()))


def _is_valid_operand(name: str, operand: Any) -> bool:
    match name, operand:
        case "wildcard", str():
            return bool(split_wildcard(operand))
        case "cidr", str():
            return bool(parse_cidr_range(operand))
        case ("prefix" | "suffix" | "equals-ignore-case" | "exactly", str()) | ("exists", bool()):
            return True
        case "prefix" | "suffix", {"equals-ignore-case": str()}:
            return len(operand) == 1
        case "numeric", ["<" | "<=" | "=" | ">=" | ">", number]:
            return _is_number(number)
        case "numeric", [">" | ">=", low, "<" | "<=", high] if _is_number(low) and _is_number(high):
            if low >= high:
                raise ValueError("the lower bound of numeric must be less than its upper bound")
            return True
        case "anything-but", _ if values := ensure_list(operand):
            return all(isinstance(value, str) for value in values) or all(map(_is_number, values))
    return False


def _count_negated_operators(name: str, operand: Any) -> int:
    texts = ensure_list(operand)
    is_well_formed = texts and all(isinstance(text, str) and _is_valid_operand(name, text) for text in texts)
    if name not in ("prefix", "suffix", "wildcard", "equals-ignore-case") or not is_well_formed:
        raise ValueError(f"anything-but takes {_OPERAND_DESCRIPTIONS['anything-but']}")
    if name in ("prefix", "suffix") and "" in texts:
        raise ValueError(f"the {name} of anything-but may not be empty")
    return len(texts)


def _is_number(value: Any) -> bool:
    if type(value) not in (int, float):
        return False
    if not abs(value) <= sys.float_info.max or Decimal(str(float(value))) != Decimal(str(value)):
        raise ValueError("numeric and anything-but take only numbers that a double can hold, with about 15 digits")
    return True


def _check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise _build_filter_error((), f"a pattern may have {limit:,} {unit} at most, and this one has {count:,}")


def _build_filter_error(path: tuple[str, ...], reason: str) -> InvalidInputError:
    return InvalidInputError("invalid_filter", f"{'.'.join(('filter', *path))}: {reason}.", param="filter")
