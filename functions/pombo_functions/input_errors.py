"""Converts pydantic errors to messages with the field and a remedy. Values may be secret, so none is quoted."""

from collections.abc import Collection
lazy import difflib

from pydantic_core import ErrorDetails

from pombo_core.model.errors import InvalidInputError

_OBJECT_MESSAGE = 'must be a JSON object, such as {{"name": "value"}}'
_INTEGER_MESSAGE = "must be an integer"
_MESSAGE_TEMPLATES = {
    "missing": "this field is required",
    "string_type": "must be a string, in double quotes",
    "bool_type": "must be true or false, without quotes",
    "bool_parsing": "must be true or false",
    "int_type": _INTEGER_MESSAGE + ", without quotes",
    "int_parsing": _INTEGER_MESSAGE,
    "int_parsing_size": _INTEGER_MESSAGE,
    "float_type": "must be a number, without quotes",
    "float_parsing": "must be a number",
    "finite_number": "must be a finite number",
    "list_type": "must be a list, in square brackets",
    "dict_type": _OBJECT_MESSAGE,
    "model_type": _OBJECT_MESSAGE,
    "model_attributes_type": _OBJECT_MESSAGE,
    "literal_error": "must be {expected}",
    "union_tag_not_found": "must have a `type`: basic, bearer, header or oauth2",
    "union_tag_invalid": "`type` must be one of {expected_tags}",
    "string_too_short": "must not be empty",
    "string_too_long": "must have at most {max_length:,} characters",
    "too_short": "must have at least one entry",
    "too_long": "must have at most {max_length:,} entries",
    "greater_than_equal": "must be at least {ge:,g}",
    "less_than_equal": "must be at most {le:,g}",
    "value_error": "{error}",
}
_ERROR_CODES = {"extra_forbidden": "unknown_field", "missing": "missing_field", "union_tag_not_found": "missing_field"}


def to_input_error(error_details: ErrorDetails, field_names: Collection[str]) -> InvalidInputError:
    """Returns an error whose message has the form "param: description.".

    `field_names` lists the model's fields, for the hint about an unknown field. The message of a custom validator's
    `ValueError` is used as the description, so it must begin with "must".
    """
    error_type = error_details["type"]
    path = list(error_details["loc"])
    if path[:1] == ["auth"]:
        # pydantic inserts the union's tag, such as "basic", between `auth` and its field.
        del path[1:2]
    param = ".".join(segment[:128] for segment in path if isinstance(segment, str))
    if error_type == "extra_forbidden":
        description = "unknown field. " + _format_unknown_field_hint(param, field_names if len(path) == 1 else ())
    elif error_type in _MESSAGE_TEMPLATES:
        description = _MESSAGE_TEMPLATES[error_type].format(**error_details.get("ctx", {}))
    else:
        description = error_details["msg"]
    if error_type.endswith("_type") and error_details["input"] is None:
        is_collection_entry = len(path) > 1 and path[0] != "auth"
        description += ", not null. Omit it to set no value" if is_collection_entry else ", not null"
    if path and isinstance(index := path[-1], int):
        description = f"entry {index + 1} {description}"
    message = f"{param}: {description}" if param else description.capitalize()
    return InvalidInputError(
        _ERROR_CODES.get(error_type, "invalid_value"), message.removesuffix(".") + ".", param=param or None
    )


def _format_unknown_field_hint(name: str, field_names: Collection[str]) -> str:
    if close_matches := difflib.get_close_matches(name.lower(), field_names, n=1):
        return f"Rename it to {close_matches[0]}, or remove it"
    return f"Remove it. The valid fields are {', '.join(sorted(field_names))}" if field_names else "Remove it"
