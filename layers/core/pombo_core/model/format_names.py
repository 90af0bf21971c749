"""Builds and parses format names. Events and tasks store the name of the format at publish time.

- `kobana` is a profile's format, and `kobana/Acme` the same under another brand. No definition is stored for such a
  name, so a profile's format must never change.
- `createdAt~3fa9c1d2e0` is an operator's own format. The prefix is its `time_field` (empty without an envelope), so
  the name alone determines the body. The digest identifies its header definitions in `FormatStore`.
"""

import hashlib
from functools import cache

import msgspec
from msgspec import Struct

from pombo_core.model.formats import BodyFormat, Format
from pombo_core.model.profiles import PROFILES

DEFAULT_BRAND = "Pombo"


class FormatDefinition(Struct, frozen=True):
    """The format and the brand that a format name identifies."""

    format: Format
    brand: str


def get_format_name(definition: FormatDefinition) -> str:
    format, brand = definition.format, definition.brand
    for profile in PROFILES:
        preset = _get_profile_format(profile)
        if preset.format == format:
            return profile if preset.brand == brand else f"{profile}/{brand}"
    digest = hashlib.blake2b(msgspec.json.encode(definition, order="sorted"), digest_size=5).hexdigest()
    return f"{format.time_field if format.envelope else ''}~{digest}"


def find_built_in_format(name: str) -> FormatDefinition | None:
    """Returns the definition of a profile's format, or None if `name` identifies an operator's own format."""
    profile, _, brand = name.partition("/")
    if profile not in PROFILES:
        return None
    preset = _get_profile_format(profile)
    return FormatDefinition(preset.format, brand or preset.brand)


@cache
def parse_body_format(name: str) -> BodyFormat:
    if definition := find_built_in_format(name):
        return definition.format
    time_field = name.partition("~")[0]
    return BodyFormat(time_field=time_field) if time_field else BodyFormat(envelope=False)


@cache
def _get_profile_format(profile: str) -> FormatDefinition:
    profile_settings = PROFILES[profile]
    return FormatDefinition(
        msgspec.convert(profile_settings.get("format", {}), Format), profile_settings.get("brand", DEFAULT_BRAND)
    )
