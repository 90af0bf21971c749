"""Validates that an endpoint's settings are allowed for its type."""

from pombo_core.model.aws_targets import AWS_ENDPOINT_TYPES
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.settings import Settings
from pombo_core.model.urls import parse_url

_ENDPOINT_TYPES_BY_SETTING: dict[str, tuple[str, ...]] = {
    "url": ("http",),
    "auth": ("http",),
    "headers": ("http",),
    "client_certificate": ("http",),
    "destination": AWS_ENDPOINT_TYPES,
    "rate_limit": ("http", *AWS_ENDPOINT_TYPES),
}
_REQUIRED_SETTINGS = {"url": "text, in double quotes", "destination": "a JSON object"}


def check_endpoint_type(settings: Settings, new: Endpoint, old: Endpoint | None) -> None:
    if old is None and new.type not in settings.destinations:
        supported_types = ", ".join(settings.destinations)
        raise InvalidInputError(
            "unsupported_type",
            f"type: {new.type} is not enabled on this service. Use one of: {supported_types}.",
            param="type",
        )
    if old and old.type != new.type:
        raise InvalidInputError(
            "invalid_value",
            f"type: it cannot be changed from {old.type} to {new.type}. Create another endpoint.",
            param="type",
        )
    for name, endpoint_types in _ENDPOINT_TYPES_BY_SETTING.items():
        value = getattr(new, f"masked_{name}", None) or getattr(new, name, None)
        if value and new.type not in endpoint_types:
            allowed_types = " or ".join(endpoint_types)
            message = f"{name}: it is only for endpoints of type {allowed_types}, not {new.type}. Omit it."
            raise InvalidInputError("invalid_value", message, param=name)
        if not value and new.type in endpoint_types and name in _REQUIRED_SETTINGS:
            if old:
                raise InvalidInputError(
                    "invalid_value", f"{name}: it must be {_REQUIRED_SETTINGS[name]}, not null.", param=name
                )
            raise InvalidInputError("missing_field", f"{name}: this field is required.", param=name)
    if new.masked_client_certificate and new.url and parse_url(new.url).scheme != "https":
        raise InvalidInputError(
            "invalid_url", "The URL must begin with https:// when a client certificate is set.", param="url"
        )
