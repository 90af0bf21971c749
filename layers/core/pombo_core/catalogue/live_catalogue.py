"""Caches the current catalogue: the configured event types, overridden by those set through the API."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from cachetools import LRUCache
from msgspec.json import encode

from pombo.catalogue.entries import DEFAULT_SELECTOR, Catalogue
from pombo_core.aws.revision_store import RevisionedCache, RevisionStore
from pombo_core.catalogue.event_type_store import REVISION_TOPIC, EventTypeStore
from pombo_core.catalogue.overlay import CatalogueOverlay, EventTypeContent, EventTypeRecord
from pombo_core.model.errors import InvalidInputError

MAX_CATALOGUE_AGE = timedelta(seconds=4)
"""A change must take effect within 5 s. The API already reads the revisions with an operator's key every 3 s."""
MAX_CACHE_BYTES = 8_000_000
"""The limit on cached schemas and examples, measured as JSON."""


class LiveCatalogue:
    def __init__(
        self, configured_catalogue: Catalogue, event_type_store: EventTypeStore, revision_store: RevisionStore
    ) -> None:
        self._configured_catalogue = configured_catalogue
        self._event_type_store = event_type_store
        self._revision_store = revision_store
        self._overlay_cache = RevisionedCache(
            revision_store,
            REVISION_TOPIC,
            lambda: CatalogueOverlay(configured_catalogue, event_type_store.list_all()),
            CatalogueOverlay(configured_catalogue),
            MAX_CATALOGUE_AGE,
        )
        self._content_cache: LRUCache[str, EventTypeContent] = LRUCache(
            MAX_CACHE_BYTES, lambda content: len(encode(content))
        )

    def get_cached(self) -> Catalogue:
        """Returns a catalogue up to `MAX_CATALOGUE_AGE` old, whose entries have no schema or example."""
        return self._overlay_cache.get().catalogue

    def load_latest(self) -> CatalogueOverlay:
        """Returns the catalogue with every change that any instance has committed."""
        self._revision_store.invalidate_cache()
        return self._overlay_cache.get()

    def get_for_types(self, names: Iterable[str]) -> Catalogue:
        """Reloads the catalogue if it lacks one of `names` (types or families), which may have just been created."""
        catalogue = self.get_cached()
        try:
            catalogue.normalize_subscription(names)
        except InvalidInputError:
            return self.load_latest().catalogue
        return catalogue

    def get_for_subscription(self, subscription: Sequence[str], event_type: str) -> Catalogue:
        """Reloads the catalogue if `*` excludes the event type, since the publisher may have seen a newer catalogue."""
        catalogue = self.get_cached()
        if DEFAULT_SELECTOR in subscription and not catalogue.matches_subscription(subscription, event_type):
            return self.load_latest().catalogue
        return catalogue

    def get_schema(self, event_type: str) -> dict[str, object] | None:
        record = self._overlay_cache.get().records.get(event_type.lower())
        return self.get_content(record).schema if record and record.has_schema else None

    def get_content(self, record: EventTypeRecord) -> EventTypeContent:
        return self.get_contents([record])[0]

    def get_contents(self, records: Sequence[EventTypeRecord]) -> list[EventTypeContent]:
        uncached_records = [
            record for record in records if record.revision and record.revision not in self._content_cache
        ]
        loaded_contents = dict(
            zip(
                uncached_records,
                self._event_type_store.get_contents([record.id for record in uncached_records]),
                strict=True,
            )
        )
        contents = [
            loaded_contents[record] if record in loaded_contents else self._get_cached_content(record)
            for record in records
        ]
        self._content_cache.update(
            {record.revision: content for record, content in loaded_contents.items() if record.revision}
        )
        return contents

    def _get_cached_content(self, record: EventTypeRecord) -> EventTypeContent:
        if record.revision:
            return self._content_cache[record.revision]
        entry = self._configured_catalogue.find(record.id)
        return EventTypeContent(entry.schema, entry.example) if entry else EventTypeContent()
