"""Reads an operator's catalogue: a file with a list of `events`, or an OpenAPI document with `webhooks`."""

import math
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from pombo._errors import UsageError
from pombo.catalogue import openapi
from pombo.catalogue.bundling import bundle_schema
from pombo.catalogue.documents import DocumentLoader, DocumentNode
from pombo.catalogue.email import EMAIL_CATALOGUE
from pombo.catalogue.entries import Catalogue, CatalogueEntry, validate_type_name
from pombo.catalogue.errors import RejectedError

# Lazy because only the `schemas` extra installs jsonschema.
lazy from pombo.catalogue.schemas import check_schema_and_example

BUILT_IN_CATALOGUES = {"email": EMAIL_CATALOGUE, "any": Catalogue(open=True)}


class _FileEntry(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    label: str = ""
    description: str = ""
    default: bool = True
    schema: dict[str, Any] | None = None
    example: Any = None
    deprecated: bool = False


class _CatalogueFile(msgspec.Struct, forbid_unknown_fields=True):
    events: list[_FileEntry | str]


def load_catalogue(path: Path) -> Catalogue:
    """Raises OSError if the file cannot be read, and UsageError if its content is invalid."""
    try:
        return _build_catalogue(_read_entries(path))
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {error}") from None
    except ImportError as error:
        raise UsageError(f"Loading {path} requires {error.name}. Install Pombo with its `schemas` extra.") from None


def _read_entries(path: Path) -> list[CatalogueEntry]:
    document_loader = DocumentLoader()
    document = document_loader.load(path)
    if isinstance(document.value, dict) and document.value.keys() & {"openapi", "swagger", "webhooks"}:
        return openapi.read_webhook_entries(document_loader, document)
    entries = []
    for file_entry in msgspec.convert(document.value, _CatalogueFile).events:
        entry = CatalogueEntry(**asdict(_FileEntry(file_entry) if isinstance(file_entry, str) else file_entry))
        try:
            schema = bundle_schema(document_loader, DocumentNode(entry.schema, document.file), is_standalone=True)
        except ValueError as error:
            raise ValueError(f"{entry.id!r}: {error}") from None
        entries.append(replace(entry, schema=schema))
    return entries


def _build_catalogue(entries: list[CatalogueEntry]) -> Catalogue:
    if not entries:
        raise ValueError("it lists no event types")
    entries_by_id: dict[str, CatalogueEntry] = {}
    for entry in entries:
        try:
            entry = _validate_entry(entry)
            if entries_by_id.setdefault(entry.id.lower(), entry) is not entry:
                raise ValueError("it is listed twice")
        except (ValueError, RejectedError) as error:
            raise ValueError(f"{entry.id!r}: {error}") from None
    return Catalogue(tuple(entries_by_id.values()))


def _validate_entry(entry: CatalogueEntry) -> CatalogueEntry:
    name = validate_type_name(entry.id, "id")
    # A Struct's constructor does not validate field types.
    entry = msgspec.convert(asdict(entry), CatalogueEntry)
    _check_finite_numbers(entry.schema, "schema")
    _check_finite_numbers(entry.example, "example")
    if entry.schema is not None:
        check_schema_and_example(entry.schema, entry.example)
    return replace(entry, id=name, label=entry.label.strip() or name, description=entry.description.strip())


def _check_finite_numbers(value: Any, path: str) -> None:
    """Rejects NaN and infinity, which the parsers accept but which would be encoded as null in JSON."""
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"`{path}` is not a finite number, and JSON has no NaN or infinity")
    if isinstance(value, dict):
        for name, member in value.items():
            _check_finite_numbers(member, f"{path}.{name}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _check_finite_numbers(item, f"{path}[{index}]")
