"""Reads `pombo.toml` and the files that it names."""

import ipaddress
import ssl
import tomllib
from collections.abc import Iterable, Mapping
from datetime import timedelta
from email.utils import formataddr
from pathlib import Path
from typing import Any, get_args
lazy import difflib

import msgspec
from msgspec.structs import replace

from pombo import UsageError
from pombo.catalogue.entries import Catalogue
from pombo.catalogue.files import BUILT_IN_CATALOGUES, load_catalogue
from pombo.resources import EndpointType
from pombo_core.aws import schema
from pombo_core.model.errors import SettingsError, quote_value
from pombo_core.model.format_settings import apply_profile, check_format
from pombo_core.model.ids import is_operator_id
from pombo_core.model.profiles import PROFILES
from pombo_core.model.retry import get_max_retry_duration
from pombo_core.model.settings import PATTERN_DESCRIPTIONS, Ingest, Settings
from pombo_core.publishing import ses

SETTING_KEYS = [name for name in Settings.__struct_encode_fields__ if name not in ("catalogue", "extra_ca")]
ALLOWED_VALUES = {"profile": tuple(PROFILES), "key_store": get_args(Settings.__annotations__["key_store"])}
CASE_INSENSITIVE_KEYS = (*ALLOWED_VALUES, "environment")


def load_settings(
    path: Path | None, defaults: Mapping[str, Any] | None = None, overrides: Mapping[str, Any] | None = None
) -> Settings:
    """Precedence for each key, highest first: `overrides`, the file at `path`, `defaults`, the profile."""
    if path is None:
        return parse_settings({**(defaults or {}), **(overrides or {})}, Path())
    try:
        file_settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return parse_settings({**(defaults or {}), **file_settings, **(overrides or {})}, path.parent)
    except (OSError, ValueError, SettingsError) as error:
        raise SettingsError(f"{path}: {error}") from None


def parse_settings(provided_settings: Mapping[str, Any], base_directory: Path = Path()) -> Settings:
    normalized_settings = {
        name: value.strip() if isinstance(value, str) else value for name, value in provided_settings.items()
    }
    for name, value in normalized_settings.items():
        if name not in SETTING_KEYS:
            suggestions = difflib.get_close_matches(name.lower(), SETTING_KEYS, n=1)
            raise SettingsError(
                f"unknown key `{name}`" + (f"; did you mean `{suggestions[0]}`?" if suggestions else "")
            )
        if isinstance(value, str) and (
            name in CASE_INSENSITIVE_KEYS or (name == "events" and value.lower() in BUILT_IN_CATALOGUES)
        ):
            normalized_settings[name] = value.lower()
        if name in ALLOWED_VALUES and normalized_settings[name] not in ALLOWED_VALUES[name]:
            raise SettingsError(f"`{name}` must be one of {', '.join(ALLOWED_VALUES[name])}, not {quote_value(value)}")
    if isinstance(raw_destinations := provided_settings.get("destinations"), list | tuple):
        normalized_settings["destinations"] = _parse_destinations(raw_destinations)

    try:
        settings = msgspec.convert(apply_profile(normalized_settings), Settings)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", "`")
        for pattern, description in PATTERN_DESCRIPTIONS.items():
            message = message.replace(f"`str` matching regex {pattern!r}", description)
        raise SettingsError(message) from None

    _check_consistency(settings)
    check_format(settings, normalized_settings)
    catalogue = BUILT_IN_CATALOGUES.get(settings.events) or _load_catalogue_file(base_directory / settings.events)
    _check_ses(settings.ingest, catalogue)
    return replace(
        settings,
        mail_from=settings.mail_from and _format_mail_sender(settings.mail_from),
        allow_networks=tuple(map(_normalize_network, settings.allow_networks)),
        catalogue=catalogue,
        extra_ca=_load_ca_certificates(base_directory / settings.extra_ca_file) if settings.extra_ca_file else None,
    )


def _parse_destinations(raw_names: Iterable[Any]) -> list[str]:
    names = list(dict.fromkeys(str(name).strip().lower() for name in raw_names))
    if not names or not set(names) <= set(get_args(EndpointType)):
        raise SettingsError(
            f"`destinations` must list one or more of {', '.join(get_args(EndpointType))}, not {quote_value(names)}"
        )
    return names


def _check_consistency(settings: Settings) -> None:
    retry_days = get_max_retry_duration(settings) / timedelta(days=1)
    if settings.retention_days <= retry_days:
        raise SettingsError(
            f"`retention_days` must exceed the {retry_days:.1f} days that `retry_schedule` takes with jitter, "
            f"but is {settings.retention_days}. Increase it, or shorten the schedule"
        )
    if (settings.ingest.event_bus is None) != (not settings.ingest.event_sources):
        raise SettingsError("`ingest.event_bus` and `ingest.event_sources` require each other. Set both or neither")
    if isinstance(settings.memory_mb, dict) and (
        unknown_functions := settings.memory_mb.keys() - schema.TIMEOUT_SECONDS.keys()
    ):
        raise SettingsError(
            f"`memory_mb.{min(unknown_functions)}` is not a function. Use one of {', '.join(schema.TIMEOUT_SECONDS)}"
        )
    if settings.jwt and settings.jwt.jwks_url.startswith("http:") and settings.environment != "development":
        raise SettingsError("`jwt.jwks_url` must be https, unless `environment` is development")


def _load_catalogue_file(path: Path) -> Catalogue:
    try:
        return load_catalogue(path)
    except OSError as error:
        raise SettingsError(f'`events` must be "email", "any" or the path of a file: {error}') from None
    except UsageError as error:
        raise SettingsError(f"`events`: {error}") from None


def _check_ses(ingest: Ingest, catalogue: Catalogue) -> None:
    if ingest.ses is None:
        if ses.BUS_SOURCE in ingest.event_sources:
            raise SettingsError(f"`ingest.event_sources` lists {ses.BUS_SOURCE}, which needs an `[ingest.ses]` section")
        return
    if not catalogue.open and (missing_types := [name for name in ses.EVENT_TYPES if not catalogue.find(name)]):
        raise SettingsError(f"`ingest.ses` publishes types that `events` lacks. Add {', '.join(missing_types)}")
    workspaces_by_domain = ses.get_workspaces_by_domain(ingest.ses)
    for domain, workspace_id in ingest.ses.domains.items():
        if not is_operator_id(workspace_id):
            raise SettingsError(f"`ingest.ses.domains`: {quote_value(workspace_id)} is not a valid workspace id")
        if workspaces_by_domain[domain.lower()] != workspace_id:
            raise SettingsError(f"`ingest.ses.domains` maps {domain.lower()} to two workspaces. Remove one entry")


def _format_mail_sender(text: str) -> str:
    """Formats a From header value: the display name is quoted, or encoded if it is not ASCII."""
    name, _, address = text.removesuffix(">").rpartition("<")
    return formataddr((name.strip(' "'), address))


def _normalize_network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text.strip()))
    except ValueError as error:
        raise SettingsError(f"`allow_networks`: {error}") from None


def _load_ca_certificates(path: Path) -> str:
    try:
        # Comments in a PEM bundle can contain non-ASCII characters, but `cadata` accepts only ASCII text.
        pem = path.read_text(encoding="ascii", errors="ignore")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (OSError, ValueError) as error:
        raise SettingsError(f"`extra_ca_file`: no PEM certificates could be read from {path}: {error}") from None
    return pem
