"""Creates, updates, archives and reads event types."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from pombo.catalogue.entries import (
    MAX_TYPES,
    Catalogue,
    CatalogueEntry,
    check_entry_limits,
    is_valid_type_name,
    validate_type_name,
)
from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.catalogue.event_type_store import EventTypeStore
from pombo_core.catalogue.live_catalogue import LiveCatalogue
from pombo_core.catalogue.overlay import EventTypeContent, EventTypeRecord
from pombo_core.model.access import Actor
from pombo_core.model.errors import ConflictError, NotFoundError
from pombo_core.model.ids import Clock, generate_id
from pombo_core.telemetry import logger
lazy from pombo.catalogue.schemas import check_schema_and_example

_DEFINITION_FIELDS = ("label", "description", "default", "deprecated", "archived", "schema", "example")


class EventTypeService:
    """Names are case-insensitive, and a type keeps its original spelling. Reads are strongly consistent."""

    def __init__(
        self, configured_catalogue: Catalogue, event_type_store: EventTypeStore, catalogue: LiveCatalogue, clock: Clock
    ) -> None:
        self._configured_catalogue = configured_catalogue
        self._event_type_store = event_type_store
        self._catalogue = catalogue
        self._clock = clock

    def list_all(self) -> list[EventTypeRecord]:
        """Returns the configured types in their order, then the others by name. Archived types are included."""
        return list(self._catalogue.load_latest().records.values())

    def find(self, name: str) -> EventTypeRecord | None:
        name = name.strip()
        if not is_valid_type_name(name):
            return None
        entry = self._configured_catalogue.find(name)
        return self._event_type_store.find(name) or (EventTypeRecord.from_catalogue_entry(entry) if entry else None)

    def get(self, name: str) -> EventTypeRecord:
        if record := self.find(name):
            return record
        raise NotFoundError("event_type_not_found", "There is no such event type.")

    def get_contents(self, records: Sequence[EventTypeRecord]) -> list[EventTypeContent]:
        return self._catalogue.get_contents(records)

    def put(self, name: str, provided_fields: Mapping[str, Any], actor: Actor) -> EventTypeRecord:
        """Replaces a type's definition. Omitted fields take their configured values, or else their defaults."""
        name = validate_type_name(name, "type")
        base_entry = self._configured_catalogue.find(name) or CatalogueEntry(name, "")
        fields = {field: getattr(base_entry, field) for field in _DEFINITION_FIELDS} | dict(provided_fields)
        if "schema" in provided_fields and "example" not in provided_fields:
            fields["example"] = None  # The settings' example was not written for this schema.
        return self.upsert(name, fields, actor)

    def upsert(
        self, name: str, fields: Mapping[str, Any], actor: Actor, *, must_be_new: bool = False, dry_run: bool = False
    ) -> EventTypeRecord:
        """Updates the provided fields of `EventTypeRecord` and `EventTypeContent`, creating the type if necessary.

        With `must_be_new`, an existing unarchived type raises `ConflictError`. With `dry_run`, nothing is saved.
        """
        name = validate_type_name(name, "type")
        content_fields = {
            field: value for field, value in fields.items() if field in EventTypeContent.__struct_fields__
        }
        record_fields = {field: value for field, value in fields.items() if field not in content_fields}
        for _ in iterate_with_backoff():
            old_record = self.find(name)
            if old_record and must_be_new and not old_record.archived:
                raise ConflictError(
                    "event_type_exists",
                    f"The event type {old_record.id} already exists. Update it, or use another name.",
                )
            old_content = self._catalogue.get_content(old_record) if old_record else EventTypeContent()
            content = replace(old_content, **content_fields)
            new_record = replace(old_record or EventTypeRecord(name, name), **record_fields)
            new_record = replace(new_record, label=new_record.label or new_record.id)
            # Compared as JSON, since in Python True equals 1.
            if new_record == old_record and msgspec.json.encode(content) == msgspec.json.encode(old_content):
                return new_record
            _validate_definition(new_record, content)
            if old_record is None and len(self._catalogue.get_cached().events) >= MAX_TYPES:
                raise ConflictError(
                    "event_type_limit_reached",
                    f"Cannot add {name}: the catalogue has reached its limit of {MAX_TYPES:,} event types.",
                )
            new_record = self._stamp_revision(new_record, content, actor)
            if dry_run:
                return new_record
            if self._event_type_store.save(new_record, content, old_record.revision if old_record else None):
                break
        logger.info(
            "event type changed",
            extra={"event_type": new_record.id, "archived": new_record.archived, "actor": actor.id},
        )
        return new_record

    def archive(self, name: str, actor: Actor) -> EventTypeRecord:
        """Blocks publishing and new subscriptions for the type. Events already published are still delivered."""
        return self.upsert(self.get(name).id, {"archived": True}, actor)

    def remove(self, name: str, actor: Actor) -> None:
        """Deletes the definition set through the API, so that the definition in the settings applies again."""
        record = self.get(name)
        self._event_type_store.remove(record.id)
        logger.info("event type removed", extra={"event_type": record.id, "actor": actor.id})

    def _stamp_revision(self, record: EventTypeRecord, content: EventTypeContent, actor: Actor) -> EventTypeRecord:
        now = self._clock()
        return replace(
            record,
            has_schema=content.schema is not None,
            has_example=content.example is not None,
            revision=generate_id("rev", now),
            created_at=record.created_at or now,
            updated_at=now,
            updated_by=actor,
        )


def _validate_definition(record: EventTypeRecord, content: EventTypeContent) -> None:
    entry = CatalogueEntry(record.id, record.label, record.description, schema=content.schema, example=content.example)
    check_entry_limits(entry, content.schema_versions)
    if content.schema is not None:
        check_schema_and_example(content.schema, content.example)
