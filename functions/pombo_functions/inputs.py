"""Parses request bodies and query strings into pydantic models."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Self

import msgspec
import pydantic
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from pombo.catalogue.data import build_depth_error
from pombo.json_depth import MAX_DOCUMENT_DEPTH, DepthError, check_depth, is_document_too_deep
from pombo_core.model.errors import InvalidInputError, MalformedRequestError, TooLargeError
from pombo_core.model.ids import EPOCH
from pombo_functions.input_errors import to_input_error

_MAX_TIME = datetime(2100, 1, 1, tzinfo=UTC)
_FIELDS_DECODER = msgspec.json.Decoder(dict[str, msgspec.Raw])
_SURROGATE_MARKER = b"\xff"
_HIGH_SURROGATE = rb"u[dD][89abAB][0-9a-fA-F]{2}"
_LOW_SURROGATE = rb"u[dD][c-fC-F][0-9a-fA-F]{2}"
_LONE_SURROGATE = re.compile(
    rb"\\(?=u[dD])(?:(?=%b(?!\\%b))|(?<!\\%b\\)(?=%b))"
    % (_HIGH_SURROGATE, _LOW_SURROGATE, _HIGH_SURROGATE, _LOW_SURROGATE)
)
_LONE_SURROGATE_MESSAGE = (
    "contains an unpaired surrogate escape (\\ud800 to \\udfff). Check whether a string was truncated."
)


def _parse_time(raw_value: Any) -> datetime:
    """Parses ISO 8601, or Unix seconds or milliseconds. The default zone is UTC, and the range is 1970 to 2100."""
    # An unescaped + in a query string is decoded as a space.
    text = re.sub(r"(?<=:\d\d)(\.\d+)? (\d\d:?\d\d)$", r"\1+\2", str(raw_value).strip().upper())
    try:
        if re.fullmatch(r"0|\d{9,10}(\.\d+)?|\d{13}", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) >= 1e12 else 1), UTC)
        if re.match(r"\d{4}-?\d\d-?\d\d[^T \d]", text):
            raise ValueError  # Python would read the offset in 2027-03-01+01:00 as a time of day
        time = datetime.fromisoformat(text.removesuffix(" UTC"))
    except ValueError:
        raise ValueError("must be an ISO 8601 timestamp, such as 2027-01-31T09:30:00Z") from None
    return min(max(time.replace(tzinfo=time.tzinfo or UTC), EPOCH), _MAX_TIME).astimezone(UTC)


def _normalize_case(raw_value: Any) -> Any:
    return raw_value.strip().lower() if isinstance(raw_value, str) else raw_value


def _parse_id_list(raw_value: str) -> list[str] | None:
    return list(dict.fromkeys(filter(None, map(str.strip, raw_value.lower().split(","))))) or None


Time = Annotated[datetime, BeforeValidator(_parse_time)]
CaseInsensitive = BeforeValidator(_normalize_case)
IdList = Annotated[
    Annotated[list[str], Field(max_length=100)] | None,
    BeforeValidator(_parse_id_list),
    Field(description="Up to 100 comma-separated ids."),
]


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            raise to_input_error(error.errors()[0], cls.model_fields) from None


class Query(_Input):
    """The base class of query string models, which convert strings to the fields' types."""


class Body(_Input):
    """The base class of JSON body models, which do not coerce types."""

    model_config = ConfigDict(strict=True)

    max_bytes: ClassVar[int] = 64 * 1024
    size_limit_text: ClassVar[str] = "64 KiB"
    """The size limit as shown in the `body_too_large` error."""
    max_depth: ClassVar[int] = MAX_DOCUMENT_DEPTH
    raw_field: ClassVar[str | None] = None
    """The name of the field that is passed through as the received bytes."""
    batch_field: ClassVar[str | None] = None
    """The name of the list field whose entries are parsed separately, so that an invalid one fails alone."""

    @classmethod
    def parse_fields(cls, raw_body: bytes) -> dict[str, msgspec.Raw]:
        """Validates the body's size, encoding and depth, and returns its top-level fields as undecoded JSON."""
        if len(raw_body) > cls.max_bytes:
            message = f"The body is too large ({len(raw_body):,} bytes): the limit is {cls.size_limit_text}."
            raise TooLargeError("body_too_large", message)
        try:
            # msgspec does not check the encoding of `Raw` values.
            text = raw_body.decode("utf-8-sig").strip() or "{}"
            return _FIELDS_DECODER.decode(_mark_lone_surrogates(check_depth(text, cls.max_depth)))
        except UnicodeDecodeError as error:
            raise MalformedRequestError(
                "invalid_json", f"The body is not valid UTF-8, at byte {error.start}."
            ) from None
        except DepthError:
            raise build_depth_error(None) from None
        except msgspec.ValidationError:
            raise InvalidInputError(
                "invalid_value", 'The body must be a JSON object, such as {"name": "value"}.'
            ) from None
        except msgspec.DecodeError as error:
            raise MalformedRequestError("invalid_json", f"The body is not valid JSON: {error}.") from None

    @classmethod
    def from_fields(cls, fields: Mapping[str, msgspec.Raw]) -> Self:
        for name, raw_json in fields.items():
            if _SURROGATE_MARKER in bytes(raw_json) and name != cls.batch_field:
                raise InvalidInputError("invalid_unicode", f"{name[:100]} {_LONE_SURROGATE_MESSAGE}", param=name[:100])
        return cls.from_values(
            {
                name: bytes(raw_json) if name == cls.raw_field else _decode_field(name, raw_json)
                for name, raw_json in fields.items()
            }
        )


def _mark_lone_surrogates(raw_body: bytes) -> bytes:
    """Replaces the backslash of each unpaired surrogate escape with `_SURROGATE_MARKER`, which is invalid in UTF-8.

    msgspec would reject the whole document. With the marker, `Body.from_fields` can report the field that has one.
    """
    # Escaped backslashes are replaced temporarily, so that every remaining backslash begins an escape.
    return _LONE_SURROGATE.sub(_SURROGATE_MARKER, raw_body.replace(b"\\\\", b"\xfe")).replace(b"\xfe", b"\\\\")


def unmark_lone_surrogates(raw_json: msgspec.Raw) -> bytes:
    return bytes(raw_json).replace(_SURROGATE_MARKER, b"\\")


def _decode_field(name: str, raw_json: msgspec.Raw) -> Any:
    if is_document_too_deep(bytes(raw_json)):
        raise build_depth_error(name)
    try:
        return msgspec.json.decode(raw_json)
    except msgspec.DecodeError as error:
        raise InvalidInputError("invalid_value", f"{name[:100]}: {error}.", param=name[:100]) from None


def validate_time_range(since: datetime | None, until: datetime | None) -> None:
    if since and until and since > until:
        raise InvalidInputError(
            "invalid_range",
            f"The start of the range ({since.isoformat()}) is after its end ({until.isoformat()}). "
            "Choose an earlier start or a later end.",
            param="since",
        )


_UnstrippedString = Annotated[str, StringConstraints(strip_whitespace=False)]
Metadata = dict[_UnstrippedString, _UnstrippedString]
