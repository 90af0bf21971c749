"""Merges the event types set through the API over the catalogue in the settings."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct

from pombo.catalogue.entries import Catalogue, CatalogueEntry
from pombo_core.model.access import Actor


class EventTypeRecord(Struct, frozen=True, omit_defaults=True):
    """An event type without its schema and example, so that a function can hold every record in memory."""

    id: str
    label: str
    description: str = ""
    default: bool = True
    deprecated: bool = False
    archived: bool = False
    feature_flag: str | None = None
    """Set through the Svix-compatible API. A portal token sees the type only if it has this flag."""
    has_schema: bool = False
    has_example: bool = False
    revision: str | None = None
    """Changes with every update. This field and those below are None for a type that only the settings define."""
    created_at: datetime | None = None
    updated_at: datetime | None = None
    updated_by: Actor | None = None

    @classmethod
    def from_catalogue_entry(cls, entry: CatalogueEntry) -> EventTypeRecord:
        has_schema, has_example = entry.schema is not None, entry.example is not None
        common_fields = entry.id, entry.label, entry.description, entry.default, entry.deprecated
        return cls(*common_fields, has_schema=has_schema, has_example=has_example)


class EventTypeContent(Struct, frozen=True, omit_defaults=True):
    """The large fields of an event type, which are loaded on demand."""

    schema: dict[str, Any] | None = None
    example: Any = None
    schema_versions: dict[str, Any] | None = None
    """The Svix-compatible API's schemas by version. They are documentation: events are validated against `schema`."""


def list_latest_examples(schema_versions: Mapping[str, Any] | None) -> list[Any]:
    """Returns the examples of the latest schema version."""
    if not schema_versions:
        return []
    examples = schema_versions[max(schema_versions, key=lambda version: (len(version), version))].get("examples")
    return examples if isinstance(examples, list) else []


class CatalogueOverlay:
    """`records` maps each lowercase type name to its record. The entries of `catalogue` have no schema or example."""

    def __init__(self, base_catalogue: Catalogue, stored_records: Iterable[EventTypeRecord] = ()) -> None:
        self.records = {
            record.id.lower(): record
            for record in (*map(EventTypeRecord.from_catalogue_entry, base_catalogue.events), *stored_records)
        }
        entries = (
            CatalogueEntry(
                type_record.id, type_record.label, default=type_record.default, archived=type_record.archived
            )
            for type_record in self.records.values()
        )
        self.catalogue = Catalogue(tuple(entries), base_catalogue.open)
