"""Validates event data against the JSON Schema of its type."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError
from jsonschema.exceptions import FormatError, best_match
from jsonschema.validators import extend, validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with
lazy import jsonschema_rs  # Used only for formats, which are checked only after a first validation has failed.

from pombo.catalogue.data import build_depth_error
from pombo.catalogue.errors import InvalidInputError
from pombo.catalogue.schema_depth import MAX_EVALUATION_DEPTH, MAX_SUBSCHEMA_DEPTH, is_schema_too_deep
from pombo.json_depth import is_value_too_deep


def check_schema_and_example(schema: Any, example: Any) -> None:
    """Rejects a schema that is invalid or has an external `$ref`, and an example that violates the schema."""
    for field, value in (("schema", schema), ("example", example)):
        if is_value_too_deep(value):
            raise build_depth_error(field)
    try:
        _check_schema(schema)
    except ValueError as error:
        raise InvalidInputError("invalid_schema", f"The schema {str(error)[:1000]}", param="schema") from None
    if example is not None and (violation_message := find_schema_violation(schema, example)):
        raise InvalidInputError(
            "invalid_example", f"The example violates its schema: {violation_message}", param="example"
        )


def _check_schema(schema: Any) -> None:
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise ValueError("is invalid: it must be a JSON object, and its $schema, if present, must be a URL.")
    if is_schema_too_deep(schema):
        raise ValueError(f"nests subschemas more than {MAX_SUBSCHEMA_DEPTH} deep. Move the inner ones to $defs.")
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
        _check_references(Resource.from_contents(schema, DRAFT202012))
    except SchemaError as error:
        raise ValueError(f"is invalid at {error.json_path}: {error.message}") from None
    except Unresolvable as error:
        raise ValueError(f"refers to {error.ref}, which is not defined in the schema.") from None
    except RecursionError:  # `re.compile` is recursive, and has no limit of its own.
        raise ValueError("has a regular expression whose groups are nested too deeply.") from None
    except CycleError:
        raise ValueError("has a $ref cycle, so validation would never terminate.") from None


def _check_references(root: Resource[Any]) -> None:
    """Resolves every `$ref`. A cycle is valid if it passes through a property or an item, since data is finite."""
    draft = specification_with(root.contents.get("$schema", ""), default=DRAFT202012)
    dependency_graph: dict[int, list[int]] = {}
    stack = [(root, Registry().resolver_with_root(root))]
    while stack:
        resource, resolver = stack.pop()
        if not isinstance(subschema := resource.contents, dict) or id(subschema) in dependency_graph:
            continue
        applied_schemas = [subschema[keyword] for keyword in ("not", "if", "then", "else") if keyword in subschema]
        applied_schemas += [branch for keyword in ("allOf", "anyOf", "oneOf") for branch in subschema.get(keyword, ())]
        if "$ref" in subschema:
            target = resolver.lookup(subschema["$ref"])
            if not isinstance(target.contents, dict | bool):
                raise ValueError(f"refers to {subschema['$ref']}, which is not a schema.")
            applied_schemas.append(target.contents)
            stack.append((draft.create_resource(target.contents), target.resolver))
        dependency_graph[id(subschema)] = [id(applied_schema) for applied_schema in applied_schemas]
        stack += [(subresource, resolver.in_subresource(subresource)) for subresource in resource.subresources()]
    chain_lengths: dict[int, int] = {}
    for schema_id in TopologicalSorter(dependency_graph).static_order():
        chain_lengths[schema_id] = max(
            (chain_lengths[child] + 1 for child in dependency_graph.get(schema_id, ())), default=0
        )
    if max(chain_lengths.values()) > MAX_EVALUATION_DEPTH:
        raise ValueError(f"applies more than {MAX_EVALUATION_DEPTH} nested subschemas to one value, through $ref.")


def _validate_multiple_of(validator: Any, divisor: float, value: Any, schema: Any) -> Iterator[ValidationError]:
    """Uses exact decimal arithmetic. In floating point, 19.99 would not be a multiple of 0.01."""
    if validator.is_type(value, "number"):
        number = Decimal(str(value))
        if not number.is_finite() or Fraction(number) % Fraction(str(divisor)):
            yield ValidationError("not a multiple")


def _validate_unique_items(validator: Any, must_be_unique: bool, value: Any, schema: Any) -> Iterator[ValidationError]:
    """Hashes the items, because jsonschema's pairwise comparison of objects takes quadratic time."""
    if must_be_unique and isinstance(value, list) and len(set(map(_to_hashable, value))) < len(value):
        yield ValidationError("not unique")


def _to_hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((name, _to_hashable(member)) for name, member in value.items())
    if isinstance(value, list):
        return tuple(map(_to_hashable, value))
    return repr(value).encode() if isinstance(value, bool) else value


@cache
def _extend_validator(validator_class: Any) -> Any:
    keywords = {"multipleOf": _validate_multiple_of, "uniqueItems": _validate_unique_items}
    extended_class = extend(validator_class, keywords)  # type: ignore[no-untyped-call]
    base_evolve = extended_class.evolve

    def evolve(validator: Any, **changes: Any) -> Any:
        """jsonschema calls this for each subschema that it applies."""
        return base_evolve(validator, format_checker=validator.format_checker.descend(), **changes)

    def is_valid(validator: Any, instance: Any) -> bool:
        """Counts as a level, since `not`, `if`, `contains` and `oneOf` spend an additional frame on this call."""
        return next(validator.evolve().iter_errors(instance), None) is None

    # jsonschema does not support subclassing its validators.
    extended_class.evolve, extended_class.is_valid = evolve, is_valid
    return extended_class


class _EvaluationDepthError(Exception):
    """Validation exceeded MAX_EVALUATION_DEPTH."""


class _ValidationContext(FormatChecker):
    """Checks formats and tracks the evaluation depth. jsonschema passes no other custom object to subschemas.

    Formats are checked by jsonschema-rs, since jsonschema's own checks import many more packages at start-up.
    """

    def __init__(self, *, check_formats: bool, depth: int = 0) -> None:
        self._check_formats = check_formats
        self._depth = depth

    def descend(self) -> _ValidationContext:
        if self._depth >= MAX_EVALUATION_DEPTH:
            raise _EvaluationDepthError
        return _ValidationContext(check_formats=self._check_formats, depth=self._depth + 1)

    def check(self, instance: object, format: str) -> None:
        if self._check_formats and isinstance(instance, str) and not _get_format_predicate(format)(instance):
            raise FormatError(f"not a valid {format}")


@cache
def _get_format_predicate(name: str) -> Callable[[str], bool]:
    return jsonschema_rs.Draft202012Validator({"format": name}, validate_formats=True).is_valid


def find_schema_violation(schema: dict[str, Any], data: Any) -> str | None:
    """Describes how `data` violates the schema. It quotes the schema, never a value, since it may be logged."""
    try:
        return _describe_first_violation(schema, data)
    except _EvaluationDepthError, RecursionError:
        # The depth is not tracked inside a subschema with its own `$schema`, for which jsonschema changes the class.
        return f"validating data would apply more than {MAX_EVALUATION_DEPTH} nested subschemas"


def _describe_first_violation(schema: dict[str, Any], data: Any) -> str | None:
    validator_class = _extend_validator(validator_for(schema, Draft202012Validator))
    # If `"$ref": "#"` led back to `$schema`, jsonschema would switch to its default validator class.
    keywords = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
    # An empty registry prevents jsonschema from fetching a reference over the network.
    build_validator = partial(validator_class, keywords, registry=Registry())

    def find_first_error(*, check_formats: bool) -> ValidationError | None:
        validator = build_validator(format_checker=_ValidationContext(check_formats=check_formats))
        return next(validator.iter_errors(data), None)

    first_error = find_first_error(check_formats=False)
    # A `format` mismatch alone never rejects data. But under `oneOf`, `not` or `if`, data may be valid only because
    # it fails a `format`, so data is rejected only if it is invalid both without and with format checks.
    if first_error is None or find_first_error(check_formats=True) is None:
        return None
    error = best_match([first_error])
    path = "data" + error.json_path[1:200]
    if error.validator in ("required", "additionalProperties"):
        return f"{path}: {error.message[:200]}"
    return f"{path} does not satisfy {error.validator}: {str(error.validator_value)[:200]}"
