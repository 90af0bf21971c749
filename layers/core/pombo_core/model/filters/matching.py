"""Matches a body against a pattern, visiting each part of the body once at most.

Picking one branch of every `$or` gives a *combination*: a plain set of fields, each with one condition. The pattern
matches if any combination does. All combinations are evaluated in one traversal, so sets of combinations and sets of
fields are represented as integer bit sets.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from pombo_core.model.filters.conditions import Condition, FieldValues
from pombo_core.model.filters.syntax import is_or_clause


class _MatchResult(NamedTuple):
    """The result of matching one subtree of the body."""

    present_fields: int
    """The bit set of the fields that have a value in the subtree."""
    failed_combinations: int
    """The bit set of the combinations whose conditions those values fail."""


class _Node:
    """A node in the trie of the pattern's path segments. It represents a field if it has `conditions`."""

    def __init__(self) -> None:
        self.children = defaultdict[str, _Node](_Node)
        self.field_bit = 0
        self.conditions: dict[Condition, int] = {}
        """Maps each condition to the bit set of the combinations that use it."""
        self.required_fields = defaultdict[int, int](int)
        """Maps a bit set of combinations to the bit set of the descendant fields that they require."""

    def get_incomplete_combinations(self, present_fields: int) -> int:
        """Returns the bit set of the combinations that require a field missing from `present_fields`."""
        return _union_bitsets(
            combinations for combinations, fields in self.required_fields.items() if fields & ~present_fields
        )


class Matcher:
    def __init__(self, pattern: dict[str, Any]) -> None:
        combinations = _expand_combinations(pattern, "")
        conditions_by_path = defaultdict[str, dict[Condition, int]](lambda: defaultdict(int))
        for index, combination in enumerate(combinations):
            for path, condition in combination.items():
                conditions_by_path[path][condition] |= 1 << index

        self._all_combinations = (1 << len(combinations)) - 1
        self._root = _Node()
        self._combinations_by_field: dict[int, int] = {}
        """Maps each field's bit to the bit set of the combinations that have a condition on it."""
        for index, path in enumerate(sorted(conditions_by_path)):
            self._add_field(path, 1 << index, conditions_by_path[path])

    def _add_field(self, path: str, field_bit: int, conditions: dict[Condition, int]) -> None:
        self._combinations_by_field[field_bit] = _union_bitsets(conditions.values())
        requiring_combinations = _union_bitsets(
            combinations for condition, combinations in conditions.items() if not condition.allows_absence
        )
        node = self._root
        for segment in path.split("."):
            node.required_fields[requiring_combinations] |= field_bit
            node = node.children[segment]
        node.field_bit, node.conditions = field_bit, conditions

    def matches(self, body: Any) -> bool:
        present_fields, failed_combinations = self._match_node(self._root, [body])
        return failed_combinations | self._root.get_incomplete_combinations(present_fields) != self._all_combinations

    def _match_node(self, node: _Node, raw_values: list[Any]) -> _MatchResult:
        """`raw_values` has several items only if the body spells a path in several ways, as `a.b` and as `a`, `b`."""
        if not node.conditions and all(type(value) is dict for value in raw_values):
            return self._match_members(node, raw_values)
        values = FieldValues(raw_values)
        present_fields = failed_combinations = 0
        if node.children and values.objects:
            direct_objects = [value for value in raw_values if type(value) is dict]
            array_objects = (
                FieldValues(value for value in raw_values if type(value) is list).objects
                if direct_objects
                else values.objects
            )
            results = {self._match_members(node, [element]) for element in array_objects if element}
            present_fields, failed_combinations = self._merge_element_results(
                node, results | {self._match_members(node, direct_objects)}
            )
        if values.has_scalars:
            present_fields |= node.field_bit
            for condition, combinations in node.conditions.items():
                if not condition.matches(values):
                    failed_combinations |= combinations
        return _MatchResult(present_fields, failed_combinations)

    def _match_members(self, node: _Node, objects: list[dict[str, Any]]) -> _MatchResult:
        values_by_segment: dict[str, list[Any]] = {}
        for members in objects:
            for name, value in members.items():
                segment, dot, rest = name.partition(".")
                if segment in node.children:
                    values_by_segment.setdefault(segment, []).append({rest: value} if dot else value)
        present_fields = failed_combinations = 0
        for segment, values in values_by_segment.items():
            result = self._match_node(node.children[segment], values)
            present_fields |= result.present_fields
            failed_combinations |= result.failed_combinations
        return _MatchResult(present_fields, failed_combinations)

    def _merge_element_results(self, node: _Node, elements: set[_MatchResult]) -> _MatchResult:
        """A combination must match within one element of a list.

        That element must have the combination's leading field: the first, in sorted order, that any element has.
        This is how event-ruler keeps `exists: false` from matching an empty element beside one that has the field.
        """
        present_fields = remaining_fields = _union_bitsets(element.present_fields for element in elements)
        involved_combinations = passed_combinations = 0
        combinations_by_leading_field = {}
        while remaining_fields:
            field_bit = remaining_fields & -remaining_fields
            remaining_fields ^= field_bit
            if combinations := self._combinations_by_field[field_bit] & ~involved_combinations:
                combinations_by_leading_field[field_bit] = combinations
                involved_combinations |= combinations
        for element in elements:
            eligible_combinations = _union_bitsets(
                combinations
                for field_bit, combinations in combinations_by_leading_field.items()
                if field_bit & element.present_fields
            )
            if eligible_combinations & ~element.failed_combinations & ~passed_combinations:
                passed_combinations |= (
                    eligible_combinations
                    & ~element.failed_combinations
                    & ~node.get_incomplete_combinations(element.present_fields)
                )
        return _MatchResult(present_fields, involved_combinations & ~passed_combinations)


def _expand_combinations(pattern: dict[str, Any], prefix: str) -> list[dict[str, Condition]]:
    """Returns each combination as a map of dotted paths to conditions. For a repeated path, the last condition wins."""
    combinations: list[dict[str, Condition]] = [{}]
    for name, value in pattern.items():
        if is_or_clause(name, value):
            options = [option for branch in value for option in _expand_combinations(branch, prefix)]
        elif isinstance(value, dict):
            options = _expand_combinations(value, f"{prefix}{name}.")
        else:
            options = [{prefix + name: Condition(value)}]
        if len(options) == 1:
            for combination in combinations:
                combination.update(options[0])
        else:
            combinations = [combination | option for combination in combinations for option in options]
    return combinations


def _union_bitsets(bitsets: Iterable[int]) -> int:
    union = 0
    for bits in bitsets:
        union |= bits
    return union
