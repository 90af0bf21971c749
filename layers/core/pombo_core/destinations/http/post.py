"""Sends one POST request to a customer's URL. A single timeout covers DNS, connecting, sending and reading."""

import asyncio
import os
import ssl
from functools import lru_cache
from string import punctuation
from urllib.parse import quote

import httpx

from pombo_core.destinations.http.connector import AddressRejectedError, IPv6OnlyHostError, NameResolutionError
from pombo_core.destinations.http.response_buffer import ResponseBuffer
from pombo_core.model.retry import MAX_LOCATION_LENGTH, AttemptOutcome
from pombo_core.model.urls import parse_url

MAX_RESPONSE_BYTES = 4096
_MISSING_ISSUER_CODES = (20, 21)  # OpenSSL's codes for a chain that does not lead to a known root


async def send_post(
    transport: httpx.AsyncBaseTransport,
    url: str,
    headers: list[tuple[str, str]],
    body: bytes,
    timeout_seconds: float,
    *,
    pool_key: str,
    ssl_context: ssl.SSLContext | None = None,
    max_response_bytes: int = MAX_RESPONSE_BYTES,
) -> AttemptOutcome:
    """Requests with the same `pool_key` share connections, so they must have the same `ssl_context`.

    The transport is called without a client, which would keep cookies, read proxy variables and inflate gzip.
    """
    origin, host, target = _split_url(url)
    response_buffer = ResponseBuffer()
    request = httpx.Request(
        "POST",
        origin,
        headers=[
            ("Host", host),
            ("Content-Length", str(len(body))),
            ("Accept-Encoding", "identity"),
            # Whitespace around a header value is insignificant in HTTP, and httpcore rejects it.
            *((name, value.strip(" ")) for name, value in headers),
        ],
        stream=httpx.ByteStream(body),
        extensions={
            "target": target,
            "pool_key": pool_key,
            "ssl_context": ssl_context,
            "response_buffer": response_buffer,
        },
    )
    response, response_body, is_body_incomplete = None, b"", False
    try:
        async with asyncio.timeout(timeout_seconds):
            response = await transport.handle_async_request(request)
            assert isinstance(response.stream, httpx.AsyncByteStream)
            async for chunk in response.stream:
                response_body += chunk
                if len(response_body) > max_response_bytes:
                    break
    except (OSError, httpx.ProtocolError, AddressRejectedError, NameResolutionError) as error:
        if response is None:
            return _build_error_outcome(response_buffer, error, timeout_seconds)
        # The status code alone decides the outcome, even if reading the body fails.
        is_body_incomplete = True
    finally:
        if response is not None:
            await response.aclose()
    return _build_response_outcome(
        response,
        response_body[:max_response_bytes],
        truncated=is_body_incomplete or len(response_body) > max_response_bytes,
    )


def _build_error_outcome(response_buffer: ResponseBuffer, error: Exception, timeout_seconds: float) -> AttemptOutcome:
    """A received status code still decides the outcome, unless the headers were incomplete at the deadline."""
    head = response_buffer.parse_final_head()
    if head is None or (head.remainder is None and isinstance(error, TimeoutError)):
        return AttemptOutcome(error=_format_error(error, timeout_seconds))
    return _build_response_outcome(
        httpx.Response(head.status, headers=head.headers), b"", truncated=bool(head.remainder)
    )


def _build_response_outcome(response: httpx.Response, body: bytes, *, truncated: bool) -> AttemptOutcome:
    if response.is_success:
        return AttemptOutcome(response.status_code, body=body, is_truncated=truncated)
    retry_after, location = response.headers.get("retry-after"), _get_redirect_location(response)
    return AttemptOutcome(
        response.status_code, body=body, retry_after=retry_after, redirect_location=location, is_truncated=truncated
    )


def _get_redirect_location(response: httpx.Response) -> str | None:
    if not (response.is_redirect and (location := response.headers.get("location"))):
        return None
    return quote(location, safe=punctuation + " ", encoding=response.headers.encoding)[:MAX_LOCATION_LENGTH]


@lru_cache(maxsize=4096)
def _split_url(url_text: str) -> tuple[httpx.URL, str, bytes]:
    # The request target is returned separately, because `httpx.URL` would normalize it.
    url = parse_url(url_text)
    return httpx.URL(f"{url.scheme}://{url.authority}"), url.authority, url.target.encode()


def _format_error(error: Exception, timeout_seconds: float) -> str:
    """Returns `<category>: <description>`. Read-only users see it, so it quotes neither the URL nor the response."""
    match error:
        case TimeoutError():
            return f"timeout: no answer within {round(timeout_seconds, 2):g} s"
        case AddressRejectedError():
            return f"address_refused: {error} leads to a private or reserved address"
        case NameResolutionError():
            return f"dns: {error} could not be resolved"
        case IPv6OnlyHostError():
            return f"connection: {error} has only IPv6 addresses, which the sender cannot reach; it needs an IPv4 one"
        case ssl.SSLCertVerificationError() if error.verify_code in _MISSING_ISSUER_CODES:
            return "tls: the certificate's issuer is unknown; the server may be leaving out its intermediate"
        case ssl.SSLCertVerificationError():
            return f"tls: the certificate was refused: {error.verify_message}"
        case ssl.SSLError():
            return f"tls: {(error.reason or 'failure').lower().replace('_', ' ')}"
        case OSError(errno=int(error_number)):
            return f"connection: {os.strerror(error_number).lower()}"
        case OSError():
            return "connection: it could not be made, or was cut"
    return "connection: it was closed without a valid HTTP answer"
