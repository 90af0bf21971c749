"""Validates the endpoint settings in a request against their declarations in `model.endpoint_settings`."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from pombo.resources import MASK
from pombo_core.model.endpoint_settings import ENDPOINT_SETTINGS, Setting, equals_as_json
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.settings import Settings
lazy from pombo_core.endpoints.templates.bodies import check_liquid


def validate_endpoint_settings(
    provided_fields: Mapping[str, Any], current: Struct | None, settings: Settings, *, secret: bool
) -> dict[str, Any]:
    """Returns the values to store: the secret settings in `provided_fields` if `secret` is true, else the others.

    `current` is the keyring or endpoint being updated. If it is None, omitted settings get their defaults.
    """
    values = {}
    for name, _, is_secret, setting in ENDPOINT_SETTINGS.values():
        if is_secret == secret and (current is None or name in provided_fields):
            value, stored_value = provided_fields.get(name), getattr(current, name, None)
            if _is_unchanged(setting, value, stored_value):
                values[name] = stored_value
            else:
                values[name] = setting.validate(
                    _restore_masked_values(name, value, stored_value or {}) if secret and value else value, settings
                )
                if name == "template" and values[name] is not None:
                    check_liquid(values[name])
    return values


def _is_unchanged(setting: Setting, value: Any, stored_value: Any) -> bool:
    """True if `value` equals `stored_value` or its masked form. Such a value is kept even if it is now invalid."""
    if not stored_value:
        return False
    return equals_as_json(value, stored_value) or (
        setting.mask_for_readers is not None and equals_as_json(value, setting.mask_for_readers(stored_value))
    )


def _restore_masked_values(
    setting_name: str, provided_values: dict[str, str], stored_values: dict[str, str]
) -> dict[str, str]:
    stored_by_name = {name.lower(): value for name, value in stored_values.items()}
    for name, value in provided_values.items():
        if value == MASK and name.lower() not in stored_by_name:
            raise InvalidInputError(
                "invalid_value",
                f"{MASK} keeps the stored value, but none is stored under this name. Provide the value itself.",
                param=f"{setting_name}.{name[:128]}",
            )
    return {name: stored_by_name[name.lower()] if value == MASK else value for name, value in provided_values.items()}
