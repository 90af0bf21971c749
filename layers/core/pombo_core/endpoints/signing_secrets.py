"""Generates or validates an endpoint's signing secret."""

from pombo.resources import Signing
from pombo.signatures import (
    MAX_TEXT_LENGTH,
    MIN_SECRET_BYTES,
    MIN_TEXT_LENGTH,
    decode_secret,
    generate_secret,
    is_text_secret,
)
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.settings import Settings


def resolve_signing_secret(settings: Settings, method: Signing, provided_secret: str | None) -> str:
    """Returns the validated `provided_secret`, or a generated secret if it is None."""
    if method not in settings.signing_methods:
        message = f"signing: This service's webhook format does not support {method!r}. Use 'hmac'."
        raise InvalidInputError("unsupported_signing", message, param="signing")
    if provided_secret is not None and method != "hmac":
        message = f"signing_secret: An endpoint that signs with {method!r} has no signing secret. Omit it."
        raise InvalidInputError("invalid_value", message, param="signing_secret")
    return generate_secret(method) if provided_secret is None else validate_signing_secret(settings, provided_secret)


def validate_signing_secret(settings: Settings, raw_secret: str) -> str:
    """Returns `raw_secret` stripped. Its base64 padding is kept, because a second signature may use the text as key."""
    secret, max_bytes = raw_secret.strip(), settings.max_secret_bytes
    if MIN_SECRET_BYTES <= len(decode_secret(secret)) <= max_bytes:
        return secret
    message = f"A signing secret must be whsec_ followed by the base64 of {MIN_SECRET_BYTES} to {max_bytes} bytes."
    if settings.wire_format.accepts_text_secrets:
        if is_text_secret(secret):
            return secret
        message = (
            f"A signing secret must have {MIN_TEXT_LENGTH} to {MAX_TEXT_LENGTH} printable characters, "
            "and must not be an ed25519 key."
        )
    raise InvalidInputError("invalid_signing_secret", message, param="signing_secret")
