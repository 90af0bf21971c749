"""Merges the operator's settings over a profile's, and validates the resulting format."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from pombo_core.model.errors import SettingsError, quote_value
from pombo_core.model.formats import HEADER_VARIABLES, Signature, list_placeholders, merge_headers
from pombo_core.model.headers import find_header_error
from pombo_core.model.profiles import PROFILES
from pombo_core.model.settings import Settings

MAX_HEADERS = 30
MAX_TEMPLATE_LENGTH = 500
_ENUM_KEYS = ("webhook_id", "key", "algorithm", "encoding")
_TOKEN_VARIABLES = {"token", "tokens"}


def apply_profile(provided_settings: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the profile's settings overridden by `provided_settings`. Tables are merged key by key."""
    merged_settings = dict(PROFILES[provided_settings.get("profile", "standard")])
    if provided_settings.get("svix_api") is True:
        merged_settings["max_secret_bytes"] = PROFILES["svix"]["max_secret_bytes"]
    profile_format = merged_settings.get("format", {})
    merged_settings |= provided_settings
    for name in ("retry_on", "disable_on"):
        if isinstance(statuses := merged_settings.get(name), list | tuple):
            merged_settings[name] = [str(status).strip().lower() for status in statuses]
    if isinstance(provided_format := provided_settings.get("format"), Mapping):
        merged_settings["format"] = _merge_format(profile_format, provided_format)
    return merged_settings


def _merge_format(profile_format: Mapping[str, Any], provided_format: Mapping[str, Any]) -> dict[str, Any]:
    merged_format = {**profile_format, **_lowercase_enum_values(provided_format)}
    if isinstance(signature := provided_format.get("signature"), Mapping):
        merged_format["signature"] = profile_format.get("signature", {}) | _lowercase_enum_values(signature)
    elif signature is False:
        merged_format["signature"] = None
    if isinstance(headers := provided_format.get("headers"), Mapping):
        # HTTP does not preserve whitespace around a header value.
        stripped_headers = {
            name.strip(): text.strip() if isinstance(text, str) else text for name, text in headers.items()
        }
        merged_format["headers"] = profile_format.get("headers", {}) | stripped_headers
    return merged_format


def _lowercase_enum_values(table: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value.strip().lower() if name in _ENUM_KEYS and isinstance(value, str) else value
        for name, value in table.items()
    }


def check_format(settings: Settings, provided_settings: Mapping[str, Any]) -> None:
    """Validates the format, and rejects any key in `provided_settings` that would have no effect."""
    format, provided_format = settings.wire_format, provided_settings.get("format", {})
    if {"retry_on", "disable_on"} <= provided_settings.keys() and (
        conflicting_statuses := set(settings.retry_on) & set(settings.disable_on)
    ):
        raise SettingsError(f"`retry_on` and `disable_on` both list {min(conflicting_statuses)}. Remove it from one")
    if not re.fullmatch(r"(?!(id|type|data)\Z)[A-Za-z_][A-Za-z0-9_]{0,29}", format.time_field):
        raise SettingsError(
            "`format.time_field` must be up to 30 letters, digits and _, and not id, type or data, "
            f"but is {quote_value(format.time_field)}"
        )
    if "time_field" in provided_format and not format.envelope:
        raise SettingsError("`format.time_field` would have no effect: this format has no envelope")

    used_variables = _check_headers(settings, provided_format.get("headers", {}))
    if format.signature:
        used_variables |= _check_signature(format.signature, used_variables, provided_format.get("signature", {}))
    elif used_variables & _TOKEN_VARIABLES:
        raise SettingsError("`format.headers` uses {tokens} or {token}, which need a `[format.signature]` section")
    if "app" in provided_settings and "app" not in used_variables:
        raise SettingsError("`app` would have no effect: this format sends no routing headers, and none with {app}")


def _check_headers(settings: Settings, provided_headers: Mapping[str, str]) -> set[str]:
    """Returns the placeholders that the headers use."""
    if len(provided_headers) > MAX_HEADERS:
        raise SettingsError(f"`format.headers` has {len(provided_headers)} headers; the limit is {MAX_HEADERS}")
    unique_headers = merge_headers([(name.strip(), text) for name, text in provided_headers.items()], settings.brand)
    if len(unique_headers) < len(provided_headers):
        raise SettingsError("`format.headers` names a header twice. Names are case-insensitive, so remove one")
    used_variables: set[str] = set()
    for name, template in settings.wire_format.get_header_templates(settings.brand).items():
        if error := find_header_error(name, template):
            raise SettingsError(f"`format.headers.{name}`: {error}")
        used_variables.update(
            _validate_placeholders(
                f"format.headers.{name}", template, (*HEADER_VARIABLES, "webhook_signature", *sorted(_TOKEN_VARIABLES))
            )
        )
    return used_variables


def _check_signature(signature: Signature, header_variables: set[str], provided_keys: Collection[str]) -> set[str]:
    """Returns the placeholders that the signed content uses."""
    if not header_variables & _TOKEN_VARIABLES:
        raise SettingsError("`format.signature` would have no effect: put {tokens} or {token} in `format.headers`")
    if "separator" in provided_keys and "tokens" not in header_variables:
        raise SettingsError("`format.signature.separator` would have no effect: no header has {tokens}")
    if not re.fullmatch("[ -~]{1,10}", signature.separator):
        raise SettingsError(
            "`format.signature.separator` must be 1 to 10 printable ASCII characters, "
            f"not {quote_value(signature.separator)}"
        )
    if not re.fullmatch("[!-~]([ -~]*[!-~])?", signature.token):
        raise SettingsError(
            "`format.signature.token` must be printable ASCII with no leading or trailing space, "
            f"not {quote_value(signature.token)}"
        )
    if not _validate_placeholders("format.signature.token", signature.token, ("signature",)):
        raise SettingsError(
            f"`format.signature.token` must contain {{signature}}, but is {quote_value(signature.token)}"
        )
    signed_variables = _validate_placeholders(
        "format.signature.content", signature.content, (*HEADER_VARIABLES, "body")
    )
    if signed_variables.count("body") != 1:
        raise SettingsError(
            f"`format.signature.content` must contain {{body}} exactly once, but is {quote_value(signature.content)}"
        )
    return set(signed_variables)


def _validate_placeholders(key: str, template: str, allowed_variables: Collection[str]) -> list[str]:
    """Returns the template's placeholders."""
    if len(template) > MAX_TEMPLATE_LENGTH:
        raise SettingsError(f"`{key}` has {len(template)} characters; the limit is {MAX_TEMPLATE_LENGTH}")
    try:
        used_variables = list_placeholders(template)
    except ValueError:
        raise SettingsError(f"`{key}` has an unmatched brace. Write {{{{ or }}}} for a literal brace") from None
    for name in used_variables:
        if name not in allowed_variables:
            raise SettingsError(
                f"`{key}` has {{{name}}}, but takes only "
                + ", ".join(f"{{{variable}}}" for variable in allowed_variables)
            )
    return used_variables
