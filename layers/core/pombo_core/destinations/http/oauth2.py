"""Builds the token request and parses the token response of RFC 6749's client credentials grant."""

import base64
import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote_plus, urlencode

import msgspec

from pombo.json_depth import check_depth
from pombo_core.model.retry import AttemptOutcome

MAX_TOKEN_RESPONSE_BYTES = 32 * 1024
MAX_LIFETIME_SECONDS = 3600
"""Also the lifetime of a token whose response has no `expires_in`."""
_MAX_ERROR_BODY_BYTES = 4096
_STANDARD_ERROR_CODES = ("invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "invalid_scope")


class AccessTokenGrant(NamedTuple):
    token: str
    ttl_seconds: float
    """How long to cache the token: 90% of its lifetime, so that it does not expire in transit."""


def encode_basic_credentials(auth: dict[str, str]) -> str:
    return base64.b64encode(f"{quote_plus(auth['client_id'])}:{quote_plus(auth['client_secret'])}".encode()).decode()


def build_token_request(auth: dict[str, str]) -> tuple[list[tuple[str, str]], bytes]:
    """Returns the headers and the body of the token request."""
    headers = [("Content-Type", "application/x-www-form-urlencoded"), ("Accept", "application/json")]
    field_names = ["scope", "audience"]
    if auth.get("credentials_in") == "body":
        field_names += ["client_id", "client_secret"]
    else:
        headers.append(("Authorization", f"Basic {encode_basic_credentials(auth)}"))
    form = {"grant_type": "client_credentials"} | {name: auth[name] for name in field_names if name in auth}
    return headers, urlencode(form).encode()


def parse_token_response(response: AttemptOutcome) -> AccessTokenGrant | AttemptOutcome:
    """Returns the token, or the failed outcome of the attempt.

    That outcome has no `status_code`, so it is retried: the token server's status says nothing about the event.
    """
    if response.status_code is None:
        return AttemptOutcome(error=f"oauth2: the token request failed ({response.error})")
    fields: dict[str, Any] = {}
    with suppress(msgspec.MsgspecError, UnicodeDecodeError):
        fields = msgspec.json.decode(check_depth(response.body), type=dict[str, Any])
    if not response.is_delivered:
        # Read-only users see the error, so it quotes only the error codes that RFC 6749 defines.
        error_suffix = f" ({fields['error']})" if fields.get("error") in _STANDARD_ERROR_CODES else ""
        error = f"oauth2: the token URL answered HTTP {response.status_code}{error_suffix}"
        body = response.body[:_MAX_ERROR_BODY_BYTES]
        truncated = response.is_truncated or len(response.body) > _MAX_ERROR_BODY_BYTES
        return AttemptOutcome(error=error, body=body, retry_after=response.retry_after, is_truncated=truncated)
    token, token_type = fields.get("access_token"), fields.get("token_type") or "bearer"
    if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
        return AttemptOutcome(error="oauth2: the token URL did not answer JSON with a usable access_token")
    if str(token_type).lower() != "bearer":
        return AttemptOutcome(error="oauth2: the token URL answered a token_type other than Bearer")
    return AccessTokenGrant(token, 0.9 * _parse_lifetime(fields.get("expires_in")))


def _parse_lifetime(expires_in: Any) -> float:
    """Some servers write the number as a string."""
    with suppress(ValueError):
        return min(MAX_LIFETIME_SECONDS, float(str(expires_in)))
    return MAX_LIFETIME_SECONDS
