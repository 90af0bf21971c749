"""Compiles one field's rules, such as `["paid", {"prefix": "due"}]`, into a predicate over that field's values.

Nothing is validated here. Version 0.1.0 saved some rules that `syntax` now rejects, and they keep their meaning.
"""

import ipaddress
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import groupby
from typing import Any

_IPV4 = re.compile(r"[0-9]{1,3}(\.[0-9]{1,3}){3}")
_IPV6 = re.compile(r"[0-9a-fA-F]{0,4}(:[0-9a-fA-F]{0,4}){2,8}")
_WILDCARD_TOKEN = re.compile(r"\\[\\*]|\*\*|.", re.DOTALL)


class FieldValues:
    """The values at one path of a body, grouped by type. Lists are flattened at any depth."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.strings: set[str] = set()
        self.numbers: list[int | float | Decimal] = []
        self.constants: set[bool | None] = set()
        self.objects: list[dict[str, Any]] = []
        stack = [values]
        while stack:
            for value_type, group in groupby(stack.pop(), type):
                if value_type is str:
                    self.strings.update(group)
                elif value_type is list:
                    stack += group
                elif value_type is dict:
                    self.objects += group
                elif value_type in (int, float, Decimal):
                    self.numbers += group
                else:
                    self.constants.update(group)

    @property
    def has_scalars(self) -> bool:
        return bool(self.strings or self.numbers or self.constants)

    @cached_property
    def distinct_numbers(self) -> set[int | float | Decimal]:
        return set(self.numbers)

    @cached_property
    def sorted_numbers(self) -> list[int | float | Decimal]:
        return sorted(self.numbers)

    @cached_property
    def addresses(self) -> set[bytes]:
        return set(filter(None, map(parse_address, self.strings)))

    @cached_property
    def sorted_addresses(self) -> list[tuple[int, bytes]]:
        """Returns `(length, address)` pairs, so that IPv4 and IPv6 addresses sort separately."""
        return sorted((len(packed), packed) for packed in self.addresses)


_Predicate = Callable[[FieldValues], bool]


class Condition:
    """The compiled rules of one field. It matches if any of the field's values satisfies any rule."""

    def __init__(self, rules: list[Any]) -> None:
        self.allows_absence = {"exists": False} in rules
        self._exact_values = FieldValues(rule for rule in rules if not isinstance(rule, dict))
        self._operators = [
            _compile_operator(*item) for rule in rules if isinstance(rule, dict) for item in rule.items()
        ]

    def matches(self, values: FieldValues) -> bool:
        exact_values = self._exact_values
        return bool(
            exact_values.strings & values.strings
            or exact_values.constants & values.constants
            or (exact_values.numbers and exact_values.distinct_numbers & values.distinct_numbers)
            or (exact_values.addresses and exact_values.addresses & values.addresses)
            or any(predicate(values) for predicate in self._operators)
        )


def _compile_operator(name: str, operand: Any) -> _Predicate:
    match name:
        case "exists":
            return lambda _: bool(operand)
        case "numeric":
            bounds = list(zip(operand[::2], operand[1::2], strict=True))
            return lambda values: _has_value_within(values.sorted_numbers, bounds)
        case "cidr":
            first_address, last_address = parse_cidr_range(operand)
            address_bounds = [(">=", (len(first_address), first_address)), ("<=", (len(last_address), last_address))]
            return lambda values: _has_value_within(values.sorted_addresses, address_bounds)
        case "anything-but":
            return _compile_anything_but(operand)
    predicate = _compile_string_operator(name, operand)
    return lambda values: any(map(predicate, values.strings))


def _compile_anything_but(operand: Any) -> _Predicate:
    if isinstance(operand, dict):
        predicates = [
            _compile_string_operator(name, text) for name, texts in operand.items() for text in ensure_list(texts)
        ]
        return lambda values: (
            bool(values.numbers or values.constants)
            or any(not any(predicate(text) for predicate in predicates) for text in values.strings)
        )
    excluded_values = FieldValues([operand])
    return lambda values: (
        not (
            values.strings <= excluded_values.strings
            and values.constants <= excluded_values.constants
            and values.distinct_numbers <= excluded_values.distinct_numbers
        )
    )


def ensure_list(operand: Any) -> list[Any]:
    return operand if isinstance(operand, list) else [operand]


def _has_value_within(sorted_values: Sequence[Any], bounds: Iterable[tuple[str, Any]]) -> bool:
    start, end = 0, len(sorted_values)
    for comparison, bound in bounds:
        if comparison in (">", ">=", "="):
            start = (bisect_right if comparison == ">" else bisect_left)(sorted_values, bound, start, end)
        if comparison in ("<", "<=", "="):
            end = (bisect_left if comparison == "<" else bisect_right)(sorted_values, bound, start, end)
    return start < end


def _compile_string_operator(name: str, operand: Any) -> Callable[[str], object]:
    match name, operand:
        case "prefix", {"equals-ignore-case": prefix}:
            return _compile_case_insensitive(prefix).match
        case "suffix", {"equals-ignore-case": suffix}:
            reversed_regex = _compile_case_insensitive(suffix, step=-1)
            return lambda text: reversed_regex.match(text[::-1])
        case "prefix", _:
            return lambda text: text.startswith(operand)
        case "suffix", _:
            return lambda text: text.endswith(operand)
        case "equals-ignore-case", _:
            return _compile_case_insensitive(operand).fullmatch
        case "wildcard", _:
            return _compile_wildcard(*split_wildcard(operand))
    return lambda text: text == operand


def _compile_case_insensitive(text: str, step: int = 1) -> re.Pattern[str]:
    """Matches each letter in either case. Unlike re.IGNORECASE, this treats SS as the upper case of ß."""
    variant_sets = ({letter, letter.lower(), letter.upper()} for letter in text[::step])
    return re.compile(
        "".join(f"(?>{'|'.join(re.escape(variant[::step]) for variant in variants)})" for variants in variant_sets)
    )


def split_wildcard(wildcard: str) -> list[str]:
    """Splits `wildcard` at each unescaped `*`, and unescapes the parts. Raises ValueError if it is malformed."""
    parts = [""]
    for token in _WILDCARD_TOKEN.findall(wildcard):
        if token == "**":
            raise ValueError("a wildcard must not contain **. Use a single *")
        if token == "\\":
            raise ValueError("in a wildcard, a backslash must be followed by * or another backslash")
        if token == "*":
            parts.append("")
        else:
            parts[-1] += token[-1]
    return parts


def _compile_wildcard(prefix: str, *remaining_parts: str) -> Callable[[str], bool]:
    if not remaining_parts:
        return lambda text: text == prefix
    *middle_parts, suffix = remaining_parts

    def matches(text: str) -> bool:
        # The leftmost match of each part is always optimal, so the text is scanned once, with no backtracking.
        position, end = len(prefix), len(text) - len(suffix)
        if position > end or not (text.startswith(prefix) and text.endswith(suffix)):
            return False
        for part in middle_parts:
            position = text.find(part, position, end)
            if position < 0:
                return False
            position += len(part)
        return True

    return matches


def parse_address(text: str) -> bytes | None:
    """Returns the 4 or 16 bytes of an IP address, or None if `text` is not in a notation that event-ruler accepts."""
    try:
        if _IPV4.fullmatch(text):
            return bytes(map(int, text.split(".")))
        if _IPV6.fullmatch(text):
            ipv6_address = ipaddress.IPv6Address(text)
            return (ipv6_address.ipv4_mapped or ipv6_address).packed
    except ValueError:
        pass
    return None


def parse_cidr_range(cidr: str) -> tuple[bytes, bytes]:
    """Returns the first and last address of the block `cidr`. Raises ValueError if it is malformed."""
    base_address, _, prefix_length = cidr.partition("/")
    packed = parse_address(base_address)
    if packed is None or not re.fullmatch("[0-9]{1,3}", prefix_length) or int(prefix_length) > 8 * len(packed):
        raise ValueError('cidr takes a block of addresses, such as "10.0.0.0/24"')
    network = ipaddress.ip_network((packed, int(prefix_length)), strict=False)
    if network.num_addresses == 1:
        raise ValueError("cidr takes a block of several addresses. Give a single address as an exact value")
    return network.network_address.packed, network.broadcast_address.packed
