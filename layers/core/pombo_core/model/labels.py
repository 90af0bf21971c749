"""Validates user-defined labels: references, channels and metadata."""

from collections.abc import Iterable, Mapping

from pombo_core.model.errors import ConflictError, InvalidInputError, quote_value

MAX_REFERENCE_LENGTH = 256
MAX_CHANNELS, MAX_CHANNEL_LENGTH = 10, 128
MAX_METADATA_BYTES = 4096


def validate_reference(raw_reference: str | None) -> str | None:
    """References are case-sensitive, like many products' ids."""
    reference = (raw_reference or "").strip()
    if len(reference) > MAX_REFERENCE_LENGTH or not reference.isprintable():
        message = f"The reference {quote_value(reference)} must be up to {MAX_REFERENCE_LENGTH} printable characters."
        raise InvalidInputError("invalid_value", message, param="reference")
    return reference or None


def build_reference_conflict(resource_type: str, existing_id: str | None = None) -> ConflictError:
    subject = f"The {resource_type} {existing_id}" if existing_id else f"Another {resource_type}"
    return ConflictError(
        "reference_taken",
        f"{subject} of this workspace already has this reference. Use another one.",
        param="reference",
    )


def validate_channels(raw_channels: Iterable[str] | None) -> list[str]:
    """Channels are case-sensitive: a channel is often an id, and ids that differ in case can be different users'."""
    channels = list(dict.fromkeys(channel.strip() for channel in raw_channels or ()))
    if len(channels) > MAX_CHANNELS:
        message = f"channels: there are {len(channels)} channels; the limit is {MAX_CHANNELS}. Remove some."
        raise InvalidInputError("invalid_value", message, param="channels")
    for channel in channels:
        if not 0 < len(channel) <= MAX_CHANNEL_LENGTH or not channel.isprintable() or "," in channel:
            message = (
                f"channels: {quote_value(channel)} is not valid. "
                f"A channel must have 1 to {MAX_CHANNEL_LENGTH} printable characters, and no comma."
            )
            raise InvalidInputError("invalid_value", message, param="channels")
    return channels


def validate_metadata(raw_metadata: Mapping[str, str] | None) -> dict[str, str]:
    metadata = dict(raw_metadata or {})
    if not all(name.strip() for name in metadata):
        raise InvalidInputError(
            "invalid_value", "metadata: a key is empty. Name the entry, or remove it.", param="metadata"
        )
    size = sum(len(name.encode()) + len(value.encode()) for name, value in metadata.items())
    if size > MAX_METADATA_BYTES:
        message = f"metadata: the keys and values total {size:,} bytes; the limit is 4 KiB (4,096 bytes)."
        raise InvalidInputError("invalid_value", message, param="metadata")
    return metadata
