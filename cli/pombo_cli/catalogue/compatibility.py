"""Finds breaking changes: data that a new schema allows and the old schema does not."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pombo.catalogue.schemas import find_schema_violation
from pombo.json_depth import MAX_DEPTH
from pombo_cli.catalogue.shapes import (
    JSON_TYPES,
    LOWER_BOUND_KEYWORDS,
    UPPER_BOUND_KEYWORDS,
    SchemaTooComplexError,
    Shape,
    ShapeResolver,
    to_canonical_json,
)

MAX_FINDINGS = 20
# The values of these keywords cannot be ordered by strictness, so any change counts as breaking.
_UNORDERED_KEYWORDS = {
    "string": ("pattern", "format", "contentEncoding", "contentMediaType"),
    "number": ("multipleOf", "format"),
    "array": ("uniqueItems", "prefixItems", "additionalItems", "contains", "minContains", "maxContains"),
    "object": ("patternProperties", "propertyNames", "dependencies", "dependentRequired", "dependentSchemas"),
}
_TYPE_INDEPENDENT_KEYWORDS = ("not", "if", "then", "else")
_BOUND_KEYWORDS = {
    "string": ("minLength", "maxLength"),
    "number": ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}


def find_breaking_changes(old: dict[str, Any] | None, new: dict[str, Any] | None) -> list[str]:
    """Describe each breaking change and its path. New fields are compatible unless `old` forbids them."""
    if old is None or to_canonical_json(old) == to_canonical_json(new):
        return []
    if new is None:
        return ["data no longer has a schema"]
    try:
        return ["data" + finding for finding in _SchemaComparator(old, new).compare(old, new)]
    except SchemaTooComplexError:
        return ["data has another schema, which is too complex to compare"]


class _SchemaComparator:
    """Compares two schemas. A finding is a relative path and a description: `.total is no longer required`."""

    def __init__(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        self._old_resolver, self._new_resolver = ShapeResolver(old), ShapeResolver(new)
        self._findings_cache: dict[tuple[str, str], list[str]] = {}
        self._depth = 0

    def compare(self, old: Any, new: Any) -> list[str]:
        cache_key = to_canonical_json(old), to_canonical_json(new)
        if cache_key not in self._findings_cache:
            if self._depth > MAX_DEPTH:  # Through `$ref`s, a shallow schema can describe data of any depth.
                raise SchemaTooComplexError
            self._depth += 1
            self._findings_cache[cache_key] = []  # A recursive schema comes back to this pair.
            self._findings_cache[cache_key] = list(islice(dict.fromkeys(self._compare_schemas(old, new)), MAX_FINDINGS))
            self._depth -= 1
        return self._findings_cache[cache_key]

    def _compare_schemas(self, old: Any, new: Any) -> Iterator[str]:
        old_shapes, new_shapes = self._old_resolver.list_shapes(old), self._new_resolver.list_shapes(new)
        unexpected_types = []
        for shape in new_shapes:
            compatible_types = ("integer", "number") if shape["type"] == "integer" else (shape["type"],)
            candidates = [old_shape for old_shape in old_shapes if old_shape["type"] in compatible_types]
            if not candidates:
                unexpected_types.append(shape["type"])
                continue
            # Each enum value may match a different old shape.
            for variant in [shape | {"enum": [value]} for value in shape["enum"]] if "enum" in shape else [shape]:
                yield from min((list(self._compare_shapes(old_shape, variant)) for old_shape in candidates), key=len)
        if unexpected_types:
            allows_any_type = {shape["type"] for shape in new_shapes} >= set(JSON_TYPES)
            yield f" can now be {'of any type' if allows_any_type else ' or '.join(dict.fromkeys(unexpected_types))}"

    def _compare_shapes(self, old: Shape, new: Shape) -> Iterator[str]:
        json_type = "number" if old["type"] == "integer" else old["type"]
        if "enum" in old:
            old_values = set(_list_enum_values(old))
            if "enum" not in new and json_type != "null":
                yield " is no longer one of a list of values"
            yield from (f" can now be {text}" for text in _list_enum_values(new) if text not in old_values)
            return
        for keyword in _BOUND_KEYWORDS.get(json_type, ()):
            if keyword in old and _is_looser(keyword, old[keyword], new.get(keyword)):
                yield _describe_keyword_change(keyword, old, new)
        for keyword in (*_UNORDERED_KEYWORDS.get(json_type, ()), *_TYPE_INDEPENDENT_KEYWORDS):
            if keyword in old and self._expand_references(self._old_resolver, old[keyword]) != self._expand_references(
                self._new_resolver, new.get(keyword)
            ):
                yield _describe_keyword_change(keyword, old, new)
        if json_type == "object":
            yield from self._compare_objects(old, new)
        if json_type == "array" and isinstance(old.get("items"), list):
            if self._expand_references(self._old_resolver, old["items"]) != self._expand_references(
                self._new_resolver, new.get("items")
            ):
                yield _describe_keyword_change("items", old, new)
        elif json_type == "array" and "items" in old:
            yield from ("[]" + finding for finding in self.compare(old["items"], new.get("items", True)))

    def _compare_objects(self, old: Shape, new: Shape) -> Iterator[str]:
        old_properties, new_properties = old.get("properties", {}), new.get("properties", {})
        additional_properties = _get_additional_properties(old)
        for name in dict.fromkeys([*old_properties, *old.get("required", ()), *new_properties]):
            if name in old_properties and name not in new_properties:
                yield f".{name} is removed"
                continue
            if name in old.get("required", ()) and name not in new.get("required", ()):
                yield f".{name} is no longer required"
            if name in old_properties or (
                name in new_properties and self._old_resolver.list_shapes(additional_properties)
            ):
                yield from (
                    f".{name}{finding}"
                    for finding in self.compare(old_properties.get(name, additional_properties), new_properties[name])
                )
            elif name in new_properties:
                yield f".{name} is new, and the old schema allows no other fields"
        if additional_properties is False and _get_additional_properties(new) is not False:
            yield " can now have other fields"
        elif additional_properties is not True:
            yield from (
                f".*{finding}" for finding in self.compare(additional_properties, _get_additional_properties(new))
            )

    def _expand_references(self, resolver: ShapeResolver, value: Any) -> set[str]:
        """Return the canonical JSON of `value` and of every schema that it references, transitively."""
        texts, pending_nodes = {to_canonical_json(value)}, [value]
        while pending_nodes:
            node = pending_nodes.pop()
            if isinstance(node, dict) and isinstance(node.get("$ref"), str):
                target = resolver.resolve_reference(node["$ref"])
                if (text := node["$ref"] + to_canonical_json(target)) not in texts:
                    texts.add(text)
                    pending_nodes.append(target)
            pending_nodes += node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        return texts


def _list_enum_values(shape: Shape) -> list[str]:
    """Return the canonical JSON of the `enum` values that are within the bounds of `shape`."""
    # In draft 4, `exclusiveMinimum` and `exclusiveMaximum` are booleans.
    bounds = {
        keyword: value
        for keyword, value in shape.items()
        if keyword in LOWER_BOUND_KEYWORDS + UPPER_BOUND_KEYWORDS and not isinstance(value, bool)
    }
    values = shape.get("enum", ())
    return [to_canonical_json(value) for value in values if not (bounds and find_schema_violation(bounds, value))]


def _get_additional_properties(shape: Shape) -> Any:
    return shape.get("additionalProperties", shape.get("unevaluatedProperties", True))


def _is_looser(keyword: str, old: float, new: float | None) -> bool:
    return (
        new is None
        or (keyword in LOWER_BOUND_KEYWORDS and new < old)
        or (keyword in UPPER_BOUND_KEYWORDS and new > old)
    )


def _describe_keyword_change(keyword: str, old: Shape, new: Shape) -> str:
    new_text = to_canonical_json(new[keyword])[:60] if keyword in new else "none"
    return f" had {keyword} {to_canonical_json(old[keyword])[:60]}, and now has {new_text}"
