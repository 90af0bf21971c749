"""Decodes responses into the classes of `pombo.resources`, even from a server of another version.

Those classes describe this version exactly, and msgspec would reject a whole page because of one unknown value. So only
the structure is validated: unknown fields are skipped, missing fields are None, and unknown enum values and object
types are passed through.
"""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

import msgspec
from msgspec import Raw, inspect

from pombo._errors import ApiError, build_api_error
from pombo.resources import ErrorAnswer

_NULL = Raw(b"null")
_OBJECT_DECODER = msgspec.json.Decoder(dict[str, Raw])
_ARRAY_DECODER = msgspec.json.Decoder(list[Raw])
_get_type_info: Callable[[Any], Any] = cache(inspect.type_info)


def decode_response[T](document: bytes, response_type: type[T]) -> T:
    """Raises ValueError if the document is not a Pombo response."""
    try:
        response: T = _decode_struct(Raw(document), _get_type_info(response_type))
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None
    return response


def decode_error(document: bytes, status: int) -> ApiError:
    """Raises ValueError if the document is not a Pombo error response."""
    problem = decode_response(document, ErrorAnswer).error
    if not (problem and problem.code and problem.message):
        raise ValueError("`error.code` or `error.message` is missing")
    return build_api_error(status, problem.code, problem.message, param=problem.param, request_id=problem.request_id)


def _decode_value(raw: Raw, type_info: inspect.Type) -> Any:
    match type_info:
        case inspect.Metadata(type=annotated_type):
            return _decode_value(raw, annotated_type)
        case inspect.RawType():
            return raw.copy()
        case _ if raw == _NULL:
            return None
        case inspect.UnionType(types=(inner_type, inspect.NoneType()) | (inspect.NoneType(), inner_type)):
            return _decode_value(raw, inner_type)
        case inspect.StructType():
            return _decode_struct(raw, type_info)
        case inspect.ListType(item_type=item_type):
            return [_decode_value(item, item_type) for item in _ARRAY_DECODER.decode(raw)]
        case inspect.DateTimeType():
            return msgspec.json.decode(raw, type=datetime)
    return msgspec.json.decode(raw)


def _decode_struct(raw: Raw, type_info: inspect.StructType) -> Any:
    raw_fields = _OBJECT_DECODER.decode(raw)
    # Every version sends the first field, such as `id` or `data`. Without it, the response is not from Pombo.
    first_field = type_info.fields[0]
    if first_field.required and first_field.encode_name not in raw_fields:
        raise ValueError(f"`{first_field.encode_name}` is missing")
    return type_info.cls(
        **{
            field.name: _decode_value(raw_fields.get(field.encode_name, _NULL), field.type)
            for field in type_info.fields
            if field.required or field.encode_name in raw_fields
        }
    )
