"""Defines the catalogue of event types, and matches subscriptions against it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any
lazy import difflib

from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from pombo.catalogue.data import MAX_DATA_BYTES, build_depth_error
from pombo.catalogue.errors import InvalidInputError, TooLargeError
from pombo.json_depth import is_document_too_deep

TEST_EVENT_TYPE = "webhook.test"
DEFAULT_SELECTOR = "*"
MAX_TYPES, MAX_TYPE_LENGTH = 1000, 128
MAX_LABEL_LENGTH, MAX_DESCRIPTION_LENGTH = 200, 10_000
MAX_CONTENT_BYTES = 384 * 1024
"""The combined size limit of a schema and an example. A DynamoDB item holds 400 KB."""
EVENT_TYPE_PATTERN = re.compile(r"[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*")


def is_valid_type_name(event_type: str) -> bool:
    return len(event_type) <= MAX_TYPE_LENGTH and EVENT_TYPE_PATTERN.fullmatch(event_type) is not None


def validate_type_name(name: str, param: str) -> str:
    name = name.strip()
    if not is_valid_type_name(name):
        raise InvalidInputError(
            "malformed_event_type",
            f"An event type must have at most {MAX_TYPE_LENGTH} characters: segments of letters, digits, _ and -, "
            "joined by dots, as in invoice.paid.",
            param=param,
        )
    if name.lower() == TEST_EVENT_TYPE:
        raise InvalidInputError(
            "reserved_event_type", f"{TEST_EVENT_TYPE} is reserved for test deliveries.", param=param
        )
    return name


class CatalogueEntry(Struct, frozen=True):
    id: str
    label: str
    description: str = ""
    default: bool = True
    """True if a subscription to `*` includes this type."""
    schema: dict[str, Any] | None = None
    example: Any = None
    deprecated: bool = False
    archived: bool = False
    """An archived type cannot be published or newly subscribed to. Existing subscriptions still match it."""


def check_entry_limits(entry: CatalogueEntry, extra_content: Any = None) -> None:
    """Validates the size and depth of a type set through the API. `extra_content` counts toward MAX_CONTENT_BYTES."""
    for field, limit in (("label", MAX_LABEL_LENGTH), ("description", MAX_DESCRIPTION_LENGTH)):
        if (length := len(getattr(entry, field))) > limit:
            message = f"The {field} has {length:,} characters; the limit is {limit:,}."
            raise InvalidInputError("invalid_value", message, param=field)
    schema_json, example_json, extra_json = map(encode, (entry.schema, entry.example, extra_content))
    if (size := len(schema_json) + len(example_json) + len(extra_json)) > MAX_CONTENT_BYTES:
        message = f"The schema and the example are {size:,} bytes together; the limit is 384 KiB."
        raise TooLargeError("event_type_too_large", message, param="schema")
    if len(example_json) > MAX_DATA_BYTES:
        message = f"The example is {len(example_json):,} bytes; the limit is 256 KiB, as for an event's data."
        raise TooLargeError("event_type_too_large", message, param="example")
    for field, document in (("schema", schema_json), ("example", example_json)):
        if is_document_too_deep(document):
            raise build_depth_error(field)


class Catalogue(Struct, frozen=True, dict=True):
    events: tuple[CatalogueEntry, ...] = ()
    open: bool = False

    @cached_property
    def _entries_by_lowercase_id(self) -> dict[str, CatalogueEntry]:
        return {entry.id.lower(): entry for entry in self.events}

    def find(self, event_type: str) -> CatalogueEntry | None:
        return self._entries_by_lowercase_id.get(event_type.lower())

    def resolve_type(self, name: str, param: str) -> str:
        """Returns the type's id in the letter case that the catalogue uses."""
        name = validate_type_name(name, param)
        if entry := self.find(name):
            if entry.archived:
                raise InvalidInputError(
                    "unknown_event_type", f"{entry.id} is archived and can no longer be used.", param=param
                )
            return entry.id
        if self.open:
            return name
        suggestions = difflib.get_close_matches(name, [entry.id for entry in self.events if not entry.archived], n=1)
        # The hint is only for publishers: customers also get this error when subscribing, but cannot push a catalogue.
        push_hint = " Add it with `pombo catalogue push`." if param == "type" else ""
        hint = f" Did you mean {suggestions[0]}?" if suggestions else push_hint
        raise InvalidInputError("unknown_event_type", f"{name} is not in the catalogue.{hint}", param=param)

    def normalize_subscription(self, selectors: Iterable[str]) -> list[str]:
        """Returns the stored form of the types, families and `*` that a customer subscribed to."""
        normalized_selectors = (self._normalize_selector(selector.strip()) for selector in selectors)
        return list(dict.fromkeys(normalized_selectors)) or [DEFAULT_SELECTOR]

    def unarchive_subscribed_types(self, subscription: Sequence[str]) -> Catalogue:
        """Returns a copy with the types that `subscription` selects unarchived, so that an update can keep them."""
        explicit_selectors = [selector for selector in subscription if selector != DEFAULT_SELECTOR]
        entries = (
            replace(entry, archived=False)
            if entry.archived and self.matches_subscription(explicit_selectors, entry.id)
            else entry
            for entry in self.events
        )
        return Catalogue(tuple(entries), self.open)

    def _normalize_selector(self, selector: str) -> str:
        if selector == DEFAULT_SELECTOR:
            return selector
        if not (selector.endswith(".*") and is_valid_type_name(selector[:-2])):
            return self.resolve_type(selector, "event_types")
        if self.open:
            return selector
        for lowercase_id, entry in self._entries_by_lowercase_id.items():
            if lowercase_id.startswith(selector[:-1].lower()) and not entry.archived:
                return entry.id[: len(selector) - 1] + "*"
        raise InvalidInputError("unknown_event_type", f"The catalogue has no family {selector}.", param="event_types")

    def matches_subscription(self, subscription: Sequence[str], event_type: str) -> bool:
        lowercase_type = event_type.lower()
        for selector in subscription:
            if selector == DEFAULT_SELECTOR:
                entry = self.find(lowercase_type)
                if entry.default if entry else self.open:
                    return True
            elif selector.endswith(".*"):
                if lowercase_type.startswith(selector[:-1].lower()):
                    return True
            elif selector.lower() == lowercase_type:
                return True
        return False
