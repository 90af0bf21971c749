"""Verifies that a request was recently signed with the endpoint's secret."""

import base64
import hmac
import re
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol

lazy from cryptography.exceptions import InvalidSignature
lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from pombo import signatures
from pombo._errors import PomboError
from pombo._parsing import parse
from pombo.json_depth import MAX_DOCUMENT_DEPTH, DepthError, check_depth

TOLERANCE_SECONDS = 300
# Pombo sends at most two signatures. The limit prevents a forged request from causing thousands of verifications.
_MAX_SIGNATURES = 10
_BRANDED_HEADER_PATTERN = re.compile(r"(x-.+)-signature")
_MALFORMED_SECRET_MESSAGE = (
    "Each of `secrets` must be a secret (whsec_<base64>, or text of 16 to 256 characters) or a public key "
    "(whpk_<base64>). Check that none is truncated or enclosed in quotes."
)

Reason = Literal["bad_secret", "bad_body", "bad_headers", "mismatch", "too_old", "too_new"]
HeaderPairs = Iterable[tuple[str | bytes, object]]


class HasHeaders(Protocol):
    def items(self) -> HeaderPairs: ...


class VerificationError(PomboError):
    """Verification failed. The message gives the reason, and never quotes the request or a secret."""

    def __init__(self, message: str, reason: Reason) -> None:
        super().__init__(message, reason)
        self.message = message
        self.reason = reason

    def __str__(self) -> str:
        return self.message


class _SignedHeaders(NamedTuple):
    """The signatures in a request's headers, and what they cover. The `t=…,v1=…` format signs no message id."""

    message_id: str | None
    timestamp: str
    signatures: list[str]


def verify(
    body: bytes | bytearray | memoryview | str,
    headers: HasHeaders | HeaderPairs,
    secrets: str | Iterable[str],
    *,
    tolerance: float | None = TOLERANCE_SECONDS,
    now: datetime | None = None,
) -> Any:
    """Returns the parsed body of an authentic delivery, or raises `VerificationError`.

    `body` is the request's raw body. `secrets` is a secret (`whsec_` is optional), a `whpk_` public key, or an
    iterable of them. A secret may also be plain text, if the sender's format allows it.
    `tolerance` is the maximum difference in seconds between the signature's timestamp and `now`; `None` is no limit.
    """
    secret_texts = _normalize_secrets(secrets)
    keys = _list_candidate_keys(secret_texts)
    raw_body = _to_body_bytes(body)
    signed_headers = _parse_signed_headers(_normalize_headers(headers))
    if not any(_has_valid_signature(signed_headers, raw_body, key) for key in keys):
        if any(signatures.SECRET_PREFIX in text and not signatures.decode_secret(text) for text in secret_texts):
            raise VerificationError(_MALFORMED_SECRET_MESSAGE, "bad_secret")
        raise VerificationError(_describe_mismatch(signed_headers, keys), "mismatch")
    if tolerance is not None:
        _check_age((time.time() if now is None else now.timestamp()) - int(signed_headers.timestamp), tolerance)
    try:
        return parse(check_depth(raw_body))
    except DepthError:
        message = f"The signature is valid, but the body is nested more than {MAX_DOCUMENT_DEPTH} deep."
        raise VerificationError(message, "bad_body") from None
    except ValueError:
        raise VerificationError("The signature is valid, but the body is not JSON.", "bad_body") from None


def _normalize_secrets(secrets: str | Iterable[str]) -> list[str]:
    raw_secrets = list(secrets) if isinstance(secrets, Iterable) and not isinstance(secrets, str) else [secrets]
    return [secret.strip() if isinstance(secret, str) else "" for secret in raw_secrets]


def _list_candidate_keys(secret_texts: list[str]) -> list[str]:
    """Lists a key for each interpretation of the secrets: 32 hex digits, for example, are text and also base64."""
    candidate_sets = [
        {_normalize_key(text), text if signatures.is_text_secret(text) else ""} - {""} for text in secret_texts
    ]
    if not (candidate_sets and all(candidate_sets)):
        raise VerificationError(_MALFORMED_SECRET_MESSAGE, "bad_secret")
    return [key for keys in candidate_sets for key in keys]


def _is_public_key(key: str) -> bool:
    return key.startswith(signatures.PUBLIC_KEY_PREFIX) and not signatures.is_text_secret(key)


def _normalize_key(text: str) -> str:
    """Returns the secret or public key with its prefix, or "" if `text` is malformed."""
    has_prefix = text.startswith((signatures.SECRET_PREFIX, signatures.PUBLIC_KEY_PREFIX))
    key = text if has_prefix else signatures.SECRET_PREFIX + text
    try:
        size = len(signatures.decode_key(key))
    except ValueError:
        return ""
    if key.startswith(signatures.PUBLIC_KEY_PREFIX):
        return key if size == 32 else ""
    # A placeholder such as "changeme" is valid base64. Without a prefix, only its length distinguishes a secret.
    return key if size >= (1 if has_prefix else signatures.MIN_SECRET_BYTES) else ""


def _to_body_bytes(body: object) -> bytes:
    if isinstance(body, str):
        return body.encode(errors="surrogatepass")
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body)
    raise VerificationError(
        f"`body` must be the request's raw bytes, not {type(body).__name__}. Pass it before any JSON parsing.",
        "bad_body",
    )


def _normalize_headers(headers: HasHeaders | HeaderPairs) -> dict[str, str]:
    def to_text(value: object) -> str:
        return (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip()

    pairs = headers.items() if hasattr(headers, "items") else headers
    return {to_text(name).lower(): to_text(value) for name, value in pairs if value is not None}


def _parse_signed_headers(headers: dict[str, str]) -> _SignedHeaders:
    signed_headers = next(_iterate_signature_formats(headers), None)
    if signed_headers is None:
        raise VerificationError("The request has no webhook-signature header.", "bad_headers")
    if not re.fullmatch(r"[0-9]{1,12}", signed_headers.timestamp):
        raise VerificationError("The signature's timestamp is not in Unix seconds.", "bad_headers")
    if not (signed_headers.message_id or "").isascii():
        raise VerificationError("The request's message id header is not ASCII.", "bad_headers")
    if len(signed_headers.signatures) > _MAX_SIGNATURES:
        raise VerificationError(f"The request has more than {_MAX_SIGNATURES} signatures.", "bad_headers")
    return signed_headers


def _iterate_signature_formats(headers: dict[str, str]) -> Iterator[_SignedHeaders]:
    """Yields each signature format in `headers`. Formats that sign `webhook-id`, which receivers trust, come first."""

    def require_header(*names: str) -> str:
        if header_value := next(filter(None, map(headers.get, names)), None):
            return header_value
        raise VerificationError(f"The request has no {' or '.join(names)} header.", "bad_headers")

    if tokens := headers.get("webhook-signature"):
        yield _SignedHeaders(require_header("webhook-id"), require_header("webhook-timestamp"), tokens.split())
    if tokens := headers.get("svix-signature"):
        yield _SignedHeaders(require_header("webhook-id", "svix-id"), require_header("svix-timestamp"), tokens.split())
    for name, value in headers.items():
        branded_match = _BRANDED_HEADER_PATTERN.fullmatch(name)
        if branded_match and value.startswith(("v1,", "v1a,")):
            message_id = require_header("webhook-id", f"{branded_match[1]}-delivery-id")
            yield _SignedHeaders(message_id, require_header(f"{branded_match[1]}-timestamp"), value.split())
        elif branded_match and value.startswith("t="):
            timestamp, *digests = (part.strip() for part in value.removeprefix("t=").split(","))
            yield _SignedHeaders(None, timestamp, digests)


def _has_valid_signature(signed_headers: _SignedHeaders, body: bytes, key: str) -> bool:
    is_public = _is_public_key(key)
    if signed_headers.message_id is None:
        return not is_public and _contains_signature(
            "v1=" + signatures.compute_hex_digest(key, signed_headers.timestamp, body), signed_headers
        )
    content = signatures.build_signed_content(signed_headers.message_id, signed_headers.timestamp, body)
    if is_public:
        return any(_is_valid_ed25519_signature(token, content, key) for token in signed_headers.signatures)
    return _contains_signature(signatures.compute_hmac_signature(key, content), signed_headers)


def _contains_signature(expected: str, signed_headers: _SignedHeaders) -> bool:
    return any(
        signature.isascii() and hmac.compare_digest(expected, signature) for signature in signed_headers.signatures
    )


def _is_valid_ed25519_signature(token: str, content: bytes, key: str) -> bool:
    version, _, signature = token.partition(",")
    if version != "v1a":
        return False
    try:
        public_key = Ed25519PublicKey.from_public_bytes(signatures.decode_key(key))
        public_key.verify(base64.b64decode(signature, validate=True), content)
    except InvalidSignature, ValueError:
        return False
    return True


def _describe_mismatch(signed_headers: _SignedHeaders, keys: list[str]) -> str:
    ed25519_flags = {token.startswith("v1a,") for token in signed_headers.signatures}
    public_key_flags = {_is_public_key(key) for key in keys}
    if (ed25519_flags, public_key_flags) == ({True}, {False}):
        return "The request is signed with ed25519: verify it with the endpoint's whpk_ public key."
    if (ed25519_flags, public_key_flags) == ({False}, {True}):
        return "The request is signed with HMAC: verify it with the endpoint's whsec_ secret."
    return "No signature matches: the secret is not this endpoint's, or the request was modified in transit."


def _check_age(age: float, tolerance: float) -> None:
    if abs(age) > tolerance:
        age_text = f"{age:,.0f} s ago" if age > 0 else f"{-age:,.0f} s in the future"
        raise VerificationError(
            f"The signature is valid, but its timestamp is {age_text}; `tolerance` is {tolerance:g} s. "
            f"{'The request was replayed, or the' if age > 0 else 'The'} system clock is wrong.",
            "too_old" if age > 0 else "too_new",
        )
