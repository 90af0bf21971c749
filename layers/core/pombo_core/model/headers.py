"""Validates and builds a customer's extra headers, and defines the reserved header names."""

import base64
import re
from collections.abc import Collection

from msgspec.structs import replace

from pombo_core.model.endpoint import Keyring
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.format_names import FormatDefinition
from pombo_core.model.masking import mask_secrets
from pombo_core.model.retry import MAX_LOCATION_LENGTH, AttemptOutcome
from pombo_core.model.settings import Settings

MAX_EXTRA_HEADERS = 20
MAX_EXTRA_HEADER_BYTES = 16 * 1024

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,128}")
_HEADER_VALUE = re.compile(r"[ -~]*")
_RESERVED_NAME = re.compile(
    r"host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|accept-encoding"
    r"|content-(?!type\Z).*|proxy-.*|webhook-.*"
)
_OVERRIDABLE_NAMES = frozenset({"content-type", "user-agent", "accept"})
_JSON_CONTENT_TYPE = re.compile(
    r'(application|text)/([\w.+-]+\+)?json( *; *(charset="?utf-?8"?|(?!charset=)[\w.-]+=("[^"]*"|[^ ;"]+)))*', re.I
)


def get_reserved_header_names(definition: FormatDefinition) -> frozenset[str]:
    """Returns the lowercase names of the format's headers that an endpoint cannot override."""
    return (
        frozenset(name.lower() for name in definition.format.get_header_templates(definition.brand))
        - _OVERRIDABLE_NAMES
    )


def mask_outcome_secrets(
    outcome: AttemptOutcome, keyring: Keyring, extra_secrets: Collection[str] = ()
) -> AttemptOutcome:
    """Masks the values of `auth` and `headers`, which a receiver may echo in a response that is then logged."""
    if not (keyring.auth or keyring.headers):
        return outcome
    auth = keyring.auth or {}
    secrets = {value for name, value in list_extra_headers(keyring) if name.lower() != "content-type"}
    secrets |= {auth.get("password", ""), auth.get("token", ""), auth.get("client_secret", ""), *extra_secrets}
    # A credential is often quoted without its scheme, such as "Bearer".
    secrets |= {value.rpartition(" ")[2] for value in secrets}
    if location := outcome.redirect_location:
        location = mask_secrets(location.encode(), secrets, truncated=len(location) >= MAX_LOCATION_LENGTH).decode()
        outcome = replace(outcome, redirect_location=location[:MAX_LOCATION_LENGTH])
    return replace(outcome, body=mask_secrets(outcome.body, secrets, truncated=outcome.is_truncated))


def list_extra_headers(keyring: Keyring) -> list[tuple[str, str]]:
    return [*([_build_auth_header(keyring.auth)] if keyring.auth else []), *keyring.headers.items()]


def _build_auth_header(auth: dict[str, str]) -> tuple[str, str]:
    match auth["type"]:
        case "basic":
            credentials = f"{auth['username']}:{auth['password']}".encode()
            return "Authorization", "Basic " + base64.b64encode(credentials).decode()
        case "bearer":
            return "Authorization", "Bearer " + auth["token"]
        case "oauth2":
            return "Authorization", ""  # This reserves the name. The destination fills in the token.
        case _:
            return auth["name"], auth["value"]


def check_extra_headers(settings: Settings, keyring: Keyring) -> None:
    """Rejects `auth` and `headers` that cannot be sent unchanged. No error message quotes a value."""
    extra_headers = list_extra_headers(keyring)
    seen_names = set[str]()
    reserved_names = get_reserved_header_names(settings.format_definition)
    for index, (name, value) in enumerate(extra_headers):
        name_param = value_param = f"headers.{name[:128]}"
        if keyring.auth and index == 0:
            name_param, value_param = "auth.name", "auth.token" if "token" in keyring.auth else "auth.value"
        if message := _find_name_error(name, reserved_names, seen_names):
            raise InvalidInputError("invalid_header", message, param=name_param)
        if message := _find_value_error(name, value):
            raise InvalidInputError("invalid_header", message, param=value_param)
        seen_names.add(name.lower())
    if len(keyring.headers) > MAX_EXTRA_HEADERS:
        message = f"headers: there are {len(keyring.headers)} headers; the limit is {MAX_EXTRA_HEADERS}. Remove some."
        raise InvalidInputError("too_many_headers", message, param="headers")
    if (size := sum(len(name) + len(value) for name, value in extra_headers)) > MAX_EXTRA_HEADER_BYTES:
        message = (
            f"headers: together with `auth`, they total {size:,} bytes; the limit is 16 KiB. Shorten or remove some."
        )
        raise InvalidInputError("headers_too_large", message, param="headers")


def find_header_error(name: str, value: str) -> str | None:
    """Returns the reason why an operator's format cannot have this header, or None if it is valid."""
    return _find_name_error(name, (), ()) or _find_value_error(name, value)


def _find_value_error(name: str, value: str) -> str | None:
    if not _HEADER_VALUE.fullmatch(value):
        return f"The value of {name} must be printable ASCII. Remove line breaks and non-ASCII characters."
    if name.lower() == "content-type" and not _JSON_CONTENT_TYPE.fullmatch(value.strip()):
        return "Content-Type must be a JSON media type in UTF-8, such as application/vnd.acme+json."
    return None


def _find_name_error(name: str, reserved_names: Collection[str], seen_names: Collection[str]) -> str | None:
    if not _HEADER_NAME.fullmatch(name):
        # The name is not quoted: it may be a whole header line that includes a secret.
        return "A header's name must be 1 to 128 letters, digits and dashes, with no space or colon."
    if _RESERVED_NAME.fullmatch(name.lower()) or name.lower() in reserved_names:
        return f"{name} is set by the sender, and cannot be replaced. Choose another name."
    if name.lower() in seen_names:
        return f"{name} is already set, by `auth` or by another header. Remove one of the two."
    return None
