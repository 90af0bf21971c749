"""Compares a catalogue file with a deployment's event types."""

import difflib
from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pombo.catalogue.entries import CatalogueEntry
from pombo.resources import EventType
from pombo_cli.catalogue.compatibility import find_breaking_changes
from pombo_cli.catalogue.shapes import to_canonical_json

COMPARED_FIELDS = ("label", "description", "default", "deprecated", "schema", "example")


class Change(Struct):
    type: str
    action: Literal["add", "change", "restore", "archive"]
    diff: list[str] = []
    """For each changed field, its name followed by diff lines that begin with `-`, `+` or a space."""
    breaking: list[str] = []
    """The reasons why the change can break receivers."""


class Comparison(Struct):
    changes: list[Change]
    unchanged: int
    unlisted_types: list[str] = msgspec.field(name="left_alone")
    """Deployed event types that are not in the file."""


def compare_catalogues(
    deployed_types: Iterable[EventType], entries: Iterable[CatalogueEntry], *, prune: bool
) -> Comparison:
    deployed_by_name = {event_type.id.lower(): event_type for event_type in deployed_types}
    results = [_compute_change(deployed_by_name.pop(entry.id.lower(), None), entry) for entry in entries]
    changes = [change for change in results if change]
    unchanged_count = len(results) - len(changes)
    unlisted_types = [event_type.id for event_type in deployed_by_name.values() if not event_type.archived]
    if prune:
        changes += (Change(name, "archive", breaking=["receivers will get no more of it"]) for name in unlisted_types)
    return Comparison(changes, unchanged_count, [] if prune else unlisted_types)


def _compute_change(old: EventType | None, new: CatalogueEntry) -> Change | None:
    if old is None:
        return Change(new.id, "add")
    diff = [line for field in COMPARED_FIELDS for line in _diff_field(field, getattr(old, field), getattr(new, field))]
    if not diff and not old.archived:
        return None
    breaking_changes = find_breaking_changes(old.schema, new.schema)
    if old.default != new.default:
        breaking_changes.append(
            f"endpoints that subscribe to * will {'begin to' if new.default else 'no longer'} get it"
        )
    return Change(new.id, "restore" if old.archived else "change", diff, breaking_changes)


def _diff_field(field: str, old: Any, new: Any) -> list[str]:
    if to_canonical_json(old) == to_canonical_json(new):
        return []
    old_lines, new_lines = (msgspec.json.format(to_canonical_json(value)).split("\n") for value in (old, new))
    _, _, _, *lines = difflib.unified_diff(old_lines, new_lines, n=2)
    return [f"{field}:", *("  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines)]
