"""Validates and matches the `event_type` filter of list requests."""

from collections.abc import Iterable, Sequence

from pombo.catalogue.entries import Catalogue, is_valid_type_name
from pombo_core.model.errors import InvalidInputError, quote_value

MAX_FILTER_TYPES = 20


def list_type_variants(catalogue: Catalogue, selectors: Sequence[str]) -> list[str]:
    """Returns the case variants under which `selectors` (types, or families such as `invoice.*`) may be stored.

    A type need not be in the catalogue, since its events can outlive its entry.
    """
    if len(selectors) > MAX_FILTER_TYPES:
        message = f"`event_type` has {len(selectors)} values; the limit is {MAX_FILTER_TYPES}. Remove some."
        raise InvalidInputError("invalid_value", message, param="event_type")
    for selector in selectors:
        if not is_valid_type_name(selector.removesuffix(".*")):
            message = (
                f"`event_type` ({quote_value(selector)}) must be a type, such as invoice.paid, "
                "or a family, such as invoice.*."
            )
            raise InvalidInputError("invalid_value", message, param="event_type")

    def get_canonical_name(name: str) -> str:
        if not name.endswith(".*"):
            return entry.id if (entry := catalogue.find(name)) else name
        family_members = (
            entry.id for entry in catalogue.events if matches_type_filter([name.lower()], entry.id.lower())
        )
        return next(family_members, name)[: len(name) - 1] + "*"

    return sorted({variant for name in selectors for variant in (name, name.lower(), get_canonical_name(name))})


def matches_type_filter(selectors: Iterable[str], event_type: str) -> bool:
    return any(
        event_type.startswith(selector[:-1]) if selector.endswith(".*") else event_type == selector
        for selector in selectors
    )
