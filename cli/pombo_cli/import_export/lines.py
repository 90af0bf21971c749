"""Collects the entries of an import from its source, with remarks on those that cannot be imported."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from pombo.catalogue.data import build_depth_error
from pombo.json_depth import DepthError, check_depth, is_document_too_deep

MAX_ENTRY_BYTES = 2_000_000
"""The API accepts 2.5 MB per request."""


class Remark(msgspec.Struct):
    """A warning about the entry at `where`. If `refused` is true, the entry was not imported at all."""

    where: str
    code: str
    message: str
    refused: bool = False


class ImportEntry(NamedTuple):
    """An event type, a workspace or an endpoint. `location` identifies it in the source, for remarks."""

    location: str
    fields: Any


@dataclass
class ImportContents:
    event_types: list[ImportEntry] = field(default_factory=list)
    workspaces: dict[str, tuple[ImportEntry, list[ImportEntry]]] = field(default_factory=dict)
    """Each workspace's entry and endpoints, by workspace id. Several lines may add to one workspace."""
    remarks: list[Remark] = field(default_factory=list)
    _seen_endpoints: set[bytes] = field(default_factory=set)
    """The encoded (workspace id, endpoint) pairs of the previous lines."""

    def add_line(self, location_prefix: str, line: Any) -> None:
        """Add a parsed line. `location_prefix` starts each remark's location, as in "line 3, workspace acme"."""
        match line:
            case {"event_type": name}:
                self.event_types += self._filter_valid_entries(
                    [ImportEntry(f"{location_prefix}event type {name}", line)]
                )
            case {"workspace": str(name)} if isinstance(line.get("endpoints") or [], list):
                self._add_workspace(f"{location_prefix}workspace {name.strip()}", name.strip(), line)
            case {"workspace": str()}:
                self.reject_line(location_prefix, "endpoints: must be a JSON array.")
            case {"workspace": _}:
                self.reject_line(location_prefix, "workspace: must be a JSON string.")
            case _:
                self.reject_line(
                    location_prefix, 'Each line must be one JSON object, with a "workspace" or an "event_type".'
                )

    def reject_line(self, location: str, message: str) -> None:
        self.remarks.append(Remark(location.removesuffix(", "), "invalid_line", message, refused=True))

    def _add_workspace(self, location: str, workspace_id: str, line: dict[str, Any]) -> None:
        workspace_fields = {key: value for key, value in line.items() if key != "endpoints"} | {
            "workspace": workspace_id
        }
        if not self._filter_valid_entries([ImportEntry(location, workspace_fields)]):
            return
        first_entry, endpoints = self.workspaces.setdefault(workspace_id, (ImportEntry(location, workspace_fields), []))
        if conflicting_keys := [
            key
            for key in workspace_fields
            if first_entry.fields.setdefault(key, workspace_fields[key]) != workspace_fields[key]
        ]:
            message = f"An earlier line has a different {' and '.join(conflicting_keys)}, which takes precedence."
            self.remarks.append(Remark(location, "differs", message))
        # Skip endpoints that an earlier line already added. Equal endpoints within one line are distinct.
        keyed_endpoints = [
            (endpoint_fields, msgspec.json.encode([workspace_id, endpoint_fields], order="sorted"))
            for endpoint_fields in line.get("endpoints") or ()
        ]
        endpoints += self._filter_valid_entries(
            ImportEntry(f"{location}, endpoint {_get_endpoint_label(endpoint, position)}", endpoint)
            for position, (endpoint, key) in enumerate(keyed_endpoints, 1)
            if key not in self._seen_endpoints
        )
        self._seen_endpoints.update(key for _, key in keyed_endpoints)

    def _filter_valid_entries(self, entries: Iterable[ImportEntry]) -> list[ImportEntry]:
        """Drop and report the entries that would make the API reject their whole request."""
        valid_entries = []
        for entry in entries:
            document = msgspec.json.encode([{"endpoints": [entry.fields]}])
            if len(document) > MAX_ENTRY_BYTES:
                self.reject_line(
                    entry.location,
                    f"The entry is too large: {len(document):,} bytes, over the limit of {MAX_ENTRY_BYTES:,}.",
                )
            elif is_document_too_deep(document):
                self.reject_line(entry.location, build_depth_error(None).message)
            else:
                valid_entries.append(entry)
        return valid_entries


def _get_endpoint_label(endpoint: Any, position: int) -> str:
    """Return the endpoint's reference or position. Its URL is never used, because it can contain a secret."""
    return str((isinstance(endpoint, dict) and endpoint.get("reference")) or position)


def parse_json_lines(document: bytes) -> ImportContents:
    contents = ImportContents()
    for line_number, text in enumerate(document.splitlines(), 1):
        location_prefix = f"line {line_number}, "
        try:
            if b"\0" in text:
                raise UnicodeError
            if stripped_line := text.decode("utf-8-sig").strip():
                contents.add_line(location_prefix, msgspec.json.decode(check_depth(stripped_line)))
        except UnicodeError:
            contents.reject_line(location_prefix, "The line is not UTF-8 text. Save the file as UTF-8.")
        except DepthError:
            contents.reject_line(location_prefix, build_depth_error(None).message)
        except msgspec.DecodeError as error:
            contents.reject_line(location_prefix, f"{error}. Each line must be one whole JSON object.")
    return contents
