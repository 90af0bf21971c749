"""Normalizes a JSON Schema to a union of shapes. A shape is a schema with one `type` and no combinators."""

from typing import Any

import msgspec
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from pombo.json_depth import MAX_DEPTH

Shape = dict[str, Any]

JSON_TYPES = ("object", "array", "string", "number", "boolean", "null")
LOWER_BOUND_KEYWORDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER_BOUND_KEYWORDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
MAX_SHAPES = 2000
_JSON_TYPE_BY_PYTHON_TYPE = {
    dict: "object",
    list: "array",
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
}
_COMBINING_KEYWORDS = ("$ref", "allOf", "anyOf", "oneOf", "type", "const")


class SchemaTooComplexError(Exception):
    """The schema exceeds MAX_SHAPES or MAX_DEPTH, or has a `$ref` that depends on an inner `$id`."""


class ShapeResolver:
    def __init__(self, root: dict[str, Any]) -> None:
        self._resolver = Registry().resolver_with_root(Resource.from_contents(root, DRAFT202012))

    def resolve_reference(self, reference: str) -> Any:
        try:
            return self._resolver.lookup(reference).contents
        except Unresolvable:
            raise SchemaTooComplexError from None

    def list_shapes(self, schema: Any, depth: int = 0) -> list[Shape]:
        """Return shapes without `$ref`, `allOf`, `anyOf` or `oneOf`. A `const` becomes a single-value `enum`."""
        if not isinstance(schema, dict):
            return [] if schema is False else self.list_shapes({})
        if depth > MAX_DEPTH:
            raise SchemaTooComplexError
        shapes = _build_base_shapes(schema)
        for subschema in [
            *([self.resolve_reference(schema["$ref"])] if "$ref" in schema else []),
            *schema.get("allOf", ()),
        ]:
            shapes = _intersect_shapes(shapes, self.list_shapes(subschema, depth + 1))
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                shapes = _intersect_shapes(
                    shapes, [shape for branch in schema[keyword] for shape in self.list_shapes(branch, depth + 1)]
                )
        return shapes


def to_canonical_json(value: Any) -> str:
    """Encode `value` for comparison. Comparing the Python values would treat True and 1 as equal."""
    return msgspec.json.encode(value, order="sorted").decode()


def _build_base_shapes(schema: dict[str, Any]) -> list[Shape]:
    base_schema = {keyword: value for keyword, value in schema.items() if keyword not in _COMBINING_KEYWORDS}
    if not isinstance(base_schema.get("required", []), list):
        raise SchemaTooComplexError  # Draft 3
    types = schema.get("type", JSON_TYPES)
    shapes = [base_schema | {"type": name} for name in ([types] if isinstance(types, str) else types)]
    if "const" not in schema and "enum" not in schema:
        return shapes
    values_by_type: dict[str, list[Any]] = {}
    for value in [schema["const"]] if "const" in schema else schema["enum"]:
        values_by_type.setdefault(_JSON_TYPE_BY_PYTHON_TYPE.get(type(value), "null"), []).append(value)
    shapes_without_enum = [
        {keyword: value for keyword, value in shape.items() if keyword != "enum"} for shape in shapes
    ]
    return _intersect_shapes(
        shapes_without_enum, [{"type": name, "enum": values} for name, values in values_by_type.items()]
    )


def _intersect_shapes(left_shapes: list[Shape], right_shapes: list[Shape]) -> list[Shape]:
    shapes = [shape for left in left_shapes for right in right_shapes if (shape := _merge_shapes(left, right))]
    if len(shapes) > MAX_SHAPES:
        raise SchemaTooComplexError
    return shapes


def _merge_shapes(left: Shape, right: Shape) -> Shape | None:
    """Return the intersection of two shapes, or None if no value matches both."""
    types = {left["type"], right["type"]}
    if len(types) > 1 and types != {"integer", "number"}:
        return None
    merged_shape = right | left | {"type": "integer" if "integer" in types else left["type"]}
    for keyword in left.keys() & right.keys():
        left_value, right_value = left[keyword], right[keyword]
        if keyword == "properties":
            merged_shape[keyword] = (
                left_value
                | right_value
                | {
                    name: _combine_schemas(left_value[name], right_value[name])
                    for name in left_value
                    if name in right_value
                }
            )
        elif keyword == "required":
            merged_shape[keyword] = list(dict.fromkeys(left_value + right_value))
        elif keyword == "enum":
            allowed_values = set(map(to_canonical_json, right_value))
            merged_shape[keyword] = [value for value in left_value if to_canonical_json(value) in allowed_values]
        elif keyword in ("items", "additionalProperties") and not isinstance(left_value, list):
            merged_shape[keyword] = _combine_schemas(left_value, right_value)
        elif keyword in LOWER_BOUND_KEYWORDS + UPPER_BOUND_KEYWORDS:
            merged_shape[keyword] = (max if keyword in LOWER_BOUND_KEYWORDS else min)(left_value, right_value)
    return None if merged_shape.get("enum") == [] else merged_shape


def _combine_schemas(left: Any, right: Any) -> Any:
    return left if to_canonical_json(left) == to_canonical_json(right) else {"allOf": [left, right]}
