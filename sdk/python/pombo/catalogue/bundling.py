"""Bundles a JSON Schema and the targets of its `$ref`s, from any file, into one self-contained schema."""

import copy
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy from referencing.jsonschema import DRAFT7, DRAFT202012

from pombo.catalogue.documents import DocumentLoader, DocumentNode

# These keywords are unused once every `$ref` is rewritten, and an `$id` would change how a `$ref` resolves.
_ADDRESSING_KEYWORDS = ("$id", "$anchor", "$defs", "definitions")


def bundle_schema(document_loader: DocumentLoader, schema: DocumentNode, *, is_standalone: bool) -> Any:
    """Returns `schema` with the targets of its `$ref`s copied to `$defs`.

    If `is_standalone` is true, `#` refers to `schema` itself. Otherwise it refers to the whole file, as in OpenAPI.
    """
    if not isinstance(schema.value, dict):
        return schema.value
    if is_standalone and not any(map(_has_external_reference, _walk_subschemas(schema.value))):
        return schema.value
    if set(schema.value) == {"$ref"}:
        schema = document_loader.resolve_reference(schema.value["$ref"], schema.file)
        is_standalone = False
        if not isinstance(schema.value, dict):
            return schema.value

    pointers = {id(schema.value): "#"}
    pending_definitions: list[tuple[str, DocumentNode]] = []
    used_names = set(schema.value.get("$defs", ()) if is_standalone else ())

    def get_pointer(reference: Any, file: Path) -> str:
        target = document_loader.resolve_reference(reference, file)
        if id(target.value) not in pointers:
            name = _derive_definition_name(reference, target.file)
            while name in used_names:
                name += "_"
            used_names.add(name)
            pointers[id(target.value)] = f"#/$defs/{name}"
            pending_definitions.append((name, target))
        return pointers[id(target.value)]

    def rewrite_references(node: DocumentNode, *, keep_local_references: bool = False) -> Any:
        value = copy.deepcopy(node.value)
        for subschema in _walk_subschemas(value, () if keep_local_references else _ADDRESSING_KEYWORDS):
            if "$ref" in subschema and (_has_external_reference(subschema) or not keep_local_references):
                subschema["$ref"] = get_pointer(subschema["$ref"], node.file)
        return value

    root = rewrite_references(schema, keep_local_references=is_standalone)
    for name, target in pending_definitions:  # `rewrite_references` appends to the list during the loop.
        definition = root.setdefault("$defs", {})[name] = rewrite_references(target)
        if isinstance(definition, dict):
            definition.pop("$schema", None)
    return root


def _has_external_reference(subschema: dict[str, Any]) -> bool:
    return not str(subschema.get("$ref", "#")).startswith("#")


def _derive_definition_name(reference: str, file: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", reference.partition("#")[2].rpartition("/")[2] or file.name.partition(".")[0])


def _walk_subschemas(schema: Any, keywords_to_remove: tuple[str, ...] = ()) -> Iterator[dict[str, Any]]:
    """Yields `schema` and its subschemas. Examples and constants are data, and are skipped even if they have `$ref`."""
    stack = [schema]
    while stack:
        if isinstance(subschema := stack.pop(), dict):
            for keyword in keywords_to_remove:
                subschema.pop(keyword, None)
            yield subschema
            try:
                children = {
                    id(child): child for draft in (DRAFT202012, DRAFT7) for child in draft.subresources_of(subschema)
                }
            except AttributeError, TypeError:
                continue  # The subschema is malformed. Schema validation reports its location later.
            stack += reversed(children.values())
