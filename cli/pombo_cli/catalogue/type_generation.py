"""Generates type declarations from a catalogue's schemas. A `LanguageEmitter` supplies the syntax."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple, Protocol

from pombo.catalogue.entries import CatalogueEntry
from pombo.resources import EventType
from pombo_cli.catalogue.shapes import JSON_TYPES, SchemaTooComplexError, Shape, ShapeResolver, to_canonical_json
from pombo_cli.terminal import escape_text

_MAX_RECURSION_DEPTH = 50
"""A type below this depth gets a name and is declared later, so that a `$ref` chain may have any length."""
_ANNOTATION_KEYWORDS = {
    "title",
    "description",
    "deprecated",
    "examples",
    "example",
    "default",
    "$comment",
    "$defs",
    "$schema",
}


class Field(NamedTuple):
    name: str
    type: str
    required: bool = True
    description: str = ""


class LanguageEmitter(Protocol):
    """The `format_*` methods return a type expression. The `declare_*` methods add a declaration to the file."""

    reserved_names: tuple[str, ...]

    def format_scalar(self, json_type: str) -> str:
        """`json_type` is a JSON Schema type, "any" or "never"."""

    def format_literal(self, value: Any) -> str | None:
        """Return the literal type of `value`, or None if the language has none."""

    def format_array(self, item_type: str) -> str: ...
    def format_mapping(self, value_type: str) -> str: ...
    def declare_record(self, name: str, fields: Sequence[Field], description: str) -> None: ...
    def declare_alias(self, name: str, expression: str, description: str) -> None: ...
    def render_file(self) -> str: ...


def generate_types(event_types: Iterable[CatalogueEntry | EventType], emitter: LanguageEmitter) -> str:
    used_names = {"Event", "EventType", "EventData", *emitter.reserved_names}
    data_types, envelope_names = [], []
    for event_type in sorted(event_types, key=lambda event_type: event_type.id):
        name_prefix = (
            _to_pascal_case(event_type.id) if event_type.id[0].isalpha() else "Type" + _to_pascal_case(event_type.id)
        )
        data_name = _reserve_unique_name(used_names, f"{name_prefix}Data")
        envelope_name = _reserve_unique_name(used_names, f"{name_prefix}Event")
        description = _to_single_line(("Deprecated. " if event_type.deprecated else "") + event_type.description)
        _TypeGenerator(emitter, used_names, name_prefix, event_type.schema or {}).declare_root_type(
            data_name, description
        )
        string_type, type_literal = emitter.format_scalar("string"), str(emitter.format_literal(event_type.id))
        fields = [
            Field("id", string_type),
            Field("type", type_literal),
            Field("timestamp", string_type),
            Field("data", data_name),
        ]
        emitter.declare_record(envelope_name, fields, description)
        data_types.append(Field(event_type.id, data_name))
        envelope_names.append(envelope_name)
    type_literals = (str(emitter.format_literal(field.name)) for field in data_types)
    emitter.declare_alias("EventType", _format_union(emitter, type_literals), "The name of every event type.")
    emitter.declare_record("EventData", data_types, "The data of each event type.")
    emitter.declare_alias(
        "Event", _format_union(emitter, envelope_names), "The body of a delivery, in the standard envelope."
    )
    return emitter.render_file()


class _TypeGenerator:
    """Declares the types of one schema. Objects with properties and recursive types get named declarations."""

    def __init__(self, emitter: LanguageEmitter, used_names: set[str], name_prefix: str, root: dict[str, Any]) -> None:
        self._emitter = emitter
        self._used_names = used_names
        self._name_prefix = name_prefix
        self._root = root
        self._resolver = ShapeResolver(root)
        self._types_by_schema: dict[str, str] = {}
        self._referenced_names: set[str] = set()
        self._deferred_types: list[tuple[Any, str]] = []
        self._depth = 0

    def declare_root_type(self, name: str, description: str) -> None:
        self._referenced_names.add(name)
        self._define_type(self._root, name, description)
        while self._deferred_types:
            schema, deferred_name = self._deferred_types.pop()
            self._define_type(schema, deferred_name, _get_description(schema))

    def _resolve_type(self, schema: Any, name_hint: str) -> str:
        visited_references = set[str]()
        while isinstance(schema, dict) and schema.keys() - _ANNOTATION_KEYWORDS == {"$ref"}:
            if (reference := schema["$ref"]) in visited_references:
                return self._emitter.format_scalar("any")
            visited_references.add(reference)
            try:
                schema = self._resolver.resolve_reference(reference)
            except SchemaTooComplexError:
                return self._emitter.format_scalar("any")
            name_hint = self._name_prefix + (_to_pascal_case(reference.rpartition("/")[2]) or "Data")
        if cached_type := self._types_by_schema.get(to_canonical_json(schema)):
            self._referenced_names.add(cached_type)
            return cached_type
        name = _reserve_unique_name(self._used_names, name_hint)
        if self._depth >= _MAX_RECURSION_DEPTH:
            self._types_by_schema[to_canonical_json(schema)] = name
            self._referenced_names.add(name)
            self._deferred_types.append((schema, name))
            return name
        self._depth += 1
        expression = self._define_type(schema, name, _get_description(schema))
        self._depth -= 1
        return expression

    def _define_type(self, schema: Any, name: str, description: str) -> str:
        """Return `name` if the type needs a declaration, and otherwise its inline expression."""
        self._types_by_schema[to_canonical_json(schema)] = name
        shapes = self._list_shapes(schema)
        if shapes and len(shapes) == 1 and _is_record(shapes[0]):
            self._emitter.declare_record(name, self._build_fields(shapes[0], name), description)
            return name
        expression = self._emitter.format_scalar("any") if shapes is None else self._build_union(shapes, name)
        if name in self._referenced_names:
            self._emitter.declare_alias(name, expression, description)
            return name
        self._types_by_schema[to_canonical_json(schema)] = expression
        return expression

    def _list_shapes(self, schema: Any) -> list[Shape] | None:
        """Return the shapes of `schema`, or None if it allows any value or is too complex."""
        try:
            shapes = self._resolver.list_shapes(schema)
        except SchemaTooComplexError:
            return None
        if set(JSON_TYPES) - {shape["type"] for shape in shapes if "enum" not in shape}:
            return shapes
        # Treat a schema with properties but no `type` as an object, although it also validates other types.
        records = [shape for shape in shapes if _is_record(shape)]
        return records or [shape for shape in shapes if shape["type"] == "array" and "items" in shape] or None

    def _build_union(self, shapes: list[Shape], name: str) -> str:
        return _format_union(
            self._emitter, [expression for shape in shapes for expression in self._build_expressions(shape, name)]
        )

    def _build_expressions(self, shape: Shape, name_hint: str) -> list[str]:
        emitter = self._emitter
        literals = [emitter.format_literal(value) for value in shape.get("enum", ())]
        if literals and all(literals):
            return list(map(str, literals))
        if _is_record(shape):
            name = _reserve_unique_name(
                self._used_names, name_hint + (_to_pascal_case(str(shape.get("title", ""))) or "Object")
            )
            emitter.declare_record(name, self._build_fields(shape, name), _get_description(shape))
            return [name]
        if shape["type"] == "object":
            value_schema = True if "patternProperties" in shape else shape.get("additionalProperties", True)
            return [emitter.format_mapping(self._resolve_type(value_schema, f"{name_hint}Value"))]
        if shape["type"] == "array":
            item_schema = True if "prefixItems" in shape else shape.get("items", True)
            return [emitter.format_array(self._resolve_type(item_schema, f"{name_hint}Item"))]
        return [emitter.format_scalar(shape["type"])]

    def _build_fields(self, shape: Shape, parent_name: str) -> list[Field]:
        required_names = shape.get("required", ())
        properties = shape.get("properties", {})
        properties = properties | {name: True for name in required_names if name not in properties}
        return [
            Field(
                name,
                self._resolve_type(schema, parent_name + _to_pascal_case(name)),
                name in required_names,
                _get_description(schema),
            )
            for name, schema in properties.items()
        ]


def _is_record(shape: Shape) -> bool:
    return shape["type"] == "object" and bool(shape.get("properties") or shape.get("required"))


def _format_union(emitter: LanguageEmitter, expressions: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(expressions)) or emitter.format_scalar("never")


def _reserve_unique_name(used_names: set[str], base_name: str) -> str:
    name = next(
        name for suffix in count(1) if (name := base_name + (str(suffix) if suffix > 1 else "")) not in used_names
    )
    used_names.add(name)
    return name


def _to_pascal_case(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", text))


def _get_description(schema: Any) -> str:
    return _to_single_line(str(schema.get("description", ""))) if isinstance(schema, dict) else ""


def _to_single_line(text: str) -> str:
    return escape_text(" ".join(text.split()))
