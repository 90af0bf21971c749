"""Stores the formats that events were published under, so that a later deployment sends them in the same format.

A *format* defines a request's body envelope, header names and signature scheme.
"""

from pombo_core.aws.database import Database
from pombo_core.aws.rows import KeyRange, build_put, decode_value
from pombo_core.model.format_names import FormatDefinition, find_built_in_format
from pombo_core.model.header_format import HeaderBuilder
from pombo_core.model.settings import Settings

# These rows are in the `events` table, so that its backups include them. They are few, and never expire.
_DEFINITION_RANGE = KeyRange("events", "formats")


class FormatStore:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._is_current_saved = find_built_in_format(settings.format_name) is not None
        self._header_formats: dict[str | None, HeaderBuilder] = {}

    def save_current(self) -> None:
        """Call before storing an event. It writes once per function instance, and never for a built-in format."""
        if not self._is_current_saved:
            self._database.write(
                build_put(_DEFINITION_RANGE.build_key(self._settings.format_name), self._settings.format_definition)
            )
            self._is_current_saved = True

    def get(self, name: str | None) -> HeaderBuilder:
        """Returns the header builder for format `name`, or for the current format if `name` is None or not stored."""
        if name not in self._header_formats:
            definition = self._find_definition(name) if name and name != self._settings.format_name else None
            self._header_formats[name] = HeaderBuilder(self._settings, definition or self._settings.format_definition)
        return self._header_formats[name]

    def _find_definition(self, name: str) -> FormatDefinition | None:
        if definition := find_built_in_format(name):
            return definition
        key = _DEFINITION_RANGE.build_key(name)
        row = self._database.get_many([key]).get(key)  # The dispatcher's role has only BatchGetItem on this table.
        return decode_value(row, FormatDefinition) if row else None
