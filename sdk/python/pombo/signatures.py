"""Computes signatures, for both the sender and the verifier."""

import base64
import hmac
import re
import secrets

# Lazy so that only a process that uses an ed25519 key spends time importing it.
lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

lazy from pombo.resources import Signing

SECRET_PREFIX, PRIVATE_KEY_PREFIX, PUBLIC_KEY_PREFIX = "whsec_", "whsk_", "whpk_"
MIN_SECRET_BYTES, MAX_SECRET_BYTES = 24, 64
MIN_TEXT_LENGTH, MAX_TEXT_LENGTH = 16, 256

_ED25519_KEY_PATTERN = re.compile(r"wh[sp]k_[A-Za-z0-9+/]{40}")


def encode_base64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def decode_key(secret: str) -> bytes:
    """Decodes the base64 after the prefix of a secret or key. Padding is optional. Raises ValueError if invalid."""
    base64_text = secret.partition("_")[2].rstrip("=")
    return base64.b64decode(base64_text + "=" * (-len(base64_text) % 4), validate=True)


def is_text_secret(text: str) -> bool:
    """True if the text is valid as a plain-text HMAC secret. An ed25519 key, public or private, never is."""
    return (
        MIN_TEXT_LENGTH <= len(text) <= MAX_TEXT_LENGTH and text.isprintable() and not _ED25519_KEY_PATTERN.search(text)
    )


def decode_secret(secret: str) -> bytes:
    """Decodes a secret of the form `whsec_<base64>`. Returns empty bytes for any other text."""
    try:
        return decode_key(secret) if secret.startswith(SECRET_PREFIX) else b""
    except ValueError:
        return b""


def get_hmac_key(secret: str) -> bytes:
    """Returns the HMAC key for `webhook-signature`: the decoded secret, or else its text."""
    return decode_secret(secret) or secret.encode()


def build_signed_content(message_id: str, timestamp: int | str, body: bytes) -> bytes:
    return f"{message_id}.{timestamp}.".encode() + body


def compute_hmac_signature(secret: str, content: bytes) -> str:
    return "v1," + encode_base64(hmac.digest(get_hmac_key(secret), content, "sha256"))


def compute_hex_digest(secret: str, timestamp: int | str, body: bytes) -> str:
    """Returns a `v1` value of a `t=…,v1=…` signature. Its HMAC key is the text of `secret`, not the decoded bytes."""
    return hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex()


def generate_secret(signing: Signing) -> str:
    return (SECRET_PREFIX if signing == "hmac" else PRIVATE_KEY_PREFIX) + encode_base64(secrets.token_bytes(32))


def is_private_key(secret: str) -> bool:
    return secret.startswith(PRIVATE_KEY_PREFIX) and not is_text_secret(secret)


def derive_public_key(secret: str) -> str | None:
    """Returns the public key of an ed25519 private key, or None if `secret` is an HMAC secret."""
    if not is_private_key(secret):
        return None
    return PUBLIC_KEY_PREFIX + encode_base64(_load_private_key(secret).public_key().public_bytes_raw())


def compute_signature(secret: str, content: bytes) -> str:
    """Returns one entry of the `webhook-signature` header: `v1,…` for HMAC, or `v1a,…` for ed25519."""
    if not is_private_key(secret):
        return compute_hmac_signature(secret, content)
    return "v1a," + encode_base64(_load_private_key(secret).sign(content))


def _load_private_key(secret: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(decode_key(secret))
