"""Parses bodies and queries with Svix's field names, and rejects the fields that Pombo does not support."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import pydantic
from msgspec import Raw
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from pombo_core.model.errors import InvalidInputError, MalformedRequestError
from pombo_functions.input_errors import to_input_error
from pombo_functions.inputs import Body, Query, Time

_EMPTY_JSON_VALUES = (b"null", b"[]", b"{}")


def build_unsupported_error(name: str, hint: str) -> InvalidInputError:
    return InvalidInputError("unsupported_field", f"{name} is not supported. {hint}", param=name)


def _validate_name(name: str) -> str:
    if not (name.isascii() and all(character.isalnum() or character in "-_." for character in name)):
        raise ValueError("must contain only ASCII letters, digits, hyphens, underscores and periods")
    return name


Name = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_validate_name)]
Names = Annotated[list[Name], Field(min_length=1)]
BodyTime = Annotated[Time, Field(strict=False)]
TypeList = Annotated[list[str], BeforeValidator(lambda raw_value: [name.strip() for name in raw_value.split(",")])]


class SvixBody(Body):
    model_config = ConfigDict(alias_generator=to_camel)

    field_aliases: ClassVar[Mapping[str, str]] = {}
    """Maps an alias, such as the name in version 1 of Svix's libraries, to the field name."""
    unsupported_fields: ClassVar[Mapping[str, str]] = {}
    """Maps each unsupported Svix field to a hint for the error message. Empty values are accepted."""
    error_field_names: ClassVar[Mapping[str, str]] = {}
    """Maps the `param` of a service's error to Svix's field name."""

    @classmethod
    def parse_body(cls, raw_body: bytes) -> Self:
        try:
            return cls.from_fields(cls._normalize_field_names(cls.parse_fields(raw_body)))
        except MalformedRequestError as error:
            raise InvalidInputError(error.code, error.message) from None

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            raise to_input_error(error.errors()[0], [to_camel(name) for name in cls.model_fields]) from None

    @classmethod
    def _normalize_field_names(cls, provided_fields: dict[str, Raw]) -> dict[str, Raw]:
        fields: dict[str, Raw] = {}
        for provided_name, value in provided_fields.items():
            name = cls.field_aliases.get(provided_name, provided_name)
            compact_value = _remove_whitespace(value)
            if name in cls.unsupported_fields:
                if compact_value not in _EMPTY_JSON_VALUES:
                    raise build_unsupported_error(provided_name, cls.unsupported_fields[name])
            elif name not in fields or _remove_whitespace(fields[name]) == b"null":
                fields[name] = value
            elif compact_value not in (b"null", _remove_whitespace(fields[name])):
                raise InvalidInputError(
                    "invalid_value", f"{name} and its alias have different values. Send only one of them.", param=name
                )
        return fields


class SvixQuery(Query):
    unsupported_fields: ClassVar[Mapping[str, str]] = {}
    """Maps each unsupported parameter to a hint for the error message. The value `false` is accepted."""

    @classmethod
    def parse_query(cls, raw_parameters: Mapping[str, str]) -> Self:
        parameters = {name: value for name, value in raw_parameters.items() if value.strip()}
        for name, hint in cls.unsupported_fields.items():
            if parameters.pop(name, "false").lower() != "false":
                raise build_unsupported_error(name, hint)
        return cls.from_values(parameters)


def _remove_whitespace(value: Raw) -> bytes:
    return b"".join(bytes(value).split())
