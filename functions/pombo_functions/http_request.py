"""Parses and validates the body, path and common headers of an API Gateway event."""

import base64
import re
from urllib.parse import unquote

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from pombo_core.model.errors import InvalidInputError, MalformedRequestError


def get_body(event: APIGatewayProxyEventV2) -> bytes:
    return base64.b64decode(event.body or "") if event.is_base64_encoded else (event.body or "").encode()


def has_client_certificate(event: APIGatewayProxyEventV2) -> bool:
    return bool((event["requestContext"].get("authentication") or {}).get("clientCert"))


def get_idempotency_key(event: APIGatewayProxyEventV2) -> str | None:
    keys = {event.headers.get(name, "").strip() for name in ("idempotency-key", "x-idempotency-key")} - {""}
    if len(keys) > 1:
        message = "The Idempotency-Key and X-Idempotency-Key headers have different values. Send only one of them."
        raise InvalidInputError("invalid_idempotency_key", message, param="idempotency_key")
    return next(iter(keys), None)


def get_expected_version(event: APIGatewayProxyEventV2) -> int | None:
    """Parses `If-Match` as a bare, quoted or weak entity tag. Returns None if it is absent or `*`."""
    header_value = event.headers.get("if-match", "").strip()
    if header_value in ("", "*"):
        return None
    if version_match := re.fullmatch(r'(?:W/)?("?)([0-9]{1,18})\1', header_value):
        return int(version_match[2])
    message = f"If-Match ({header_value[:40]!r}) must be the endpoint's `version`, such as 3."
    raise InvalidInputError("invalid_value", message, param="If-Match")


def validate_path_ends_with_id(event: APIGatewayProxyEventV2) -> None:
    """Validates the path of a request that replaces or deletes a resource with an operator-assigned id.

    API Gateway decodes the path and truncates it at a decoded `?`, so `acme%2F` and `acme%3Fx` can both be routed
    as `acme`. Raises `MalformedRequestError` if the event shows any suffix after the id.
    """
    routed_path, original_path = unquote(event.raw_path), unquote(event.request_context.http.path)
    # The router's patterns also match when a line break follows the id.
    if event.get("rawQueryString") or not original_path.endswith(routed_path) or not routed_path.isprintable():
        raise MalformedRequestError(
            "invalid_path",
            "The path must end with the id. Remove the query, slash or line break after it. Nothing was changed.",
        )
