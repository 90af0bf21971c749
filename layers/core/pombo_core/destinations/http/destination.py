"""Delivers an event as an HTTP POST request to the endpoint's URL."""

import asyncio
import ssl
from datetime import datetime
from functools import cached_property
from typing import Any

import httpx
from cachetools import LRUCache

from pombo_core.destinations.http.post import send_post
from pombo_core.destinations.http.transport import create_ssl_context
from pombo_core.destinations.interface import OutboundRequest
from pombo_core.model.endpoint import KeyringRef
from pombo_core.model.headers import mask_outcome_secrets
from pombo_core.model.retry import AttemptOutcome
lazy from pombo_core.destinations.http.tokens import AccessTokenCache
lazy from pombo_core.model.certificates import load_client_certificate


class HttpDestination:
    def __init__(
        self, transport: httpx.AsyncBaseTransport, timeout_seconds: float, extra_ca: str | None = None
    ) -> None:
        self._transport = transport
        self._timeout_seconds = timeout_seconds
        self._extra_ca = extra_ca
        # Each SSL context holds its own copy of the trusted roots, which takes about a megabyte.
        self._ssl_contexts: LRUCache[KeyringRef, ssl.SSLContext] = LRUCache(maxsize=32)

    async def send(self, outbound_request: OutboundRequest, now: datetime) -> AttemptOutcome:
        endpoint = outbound_request.endpoint
        keyring = outbound_request.keyring
        headers = outbound_request.build_signed_headers(now)
        assert endpoint.url
        pool_key, ssl_context = f"{endpoint.workspace_uid}/{endpoint.id}", None
        if keyring.client_certificate:
            if (expires_at := endpoint.certificate_expires_at) and expires_at <= now:
                return AttemptOutcome(error=f"tls: the endpoint's client certificate expired on {expires_at:%Y-%m-%d}")
            # A connection stays authenticated with its original certificate, so a new keyring needs a new pool.
            pool_key = f"{pool_key}/{endpoint.keyring_ref.id}"
            ssl_context = self._get_ssl_context(endpoint.keyring_ref, keyring.client_certificate)
        if keyring.auth and keyring.auth["type"] == "oauth2":
            return await self._send_with_token(outbound_request, headers, pool_key, ssl_context)
        outcome = await send_post(
            self._transport,
            endpoint.url,
            headers,
            outbound_request.body,
            self._timeout_seconds,
            pool_key=pool_key,
            ssl_context=ssl_context,
        )
        return mask_outcome_secrets(outcome, keyring)

    async def close(self) -> None:
        await self._transport.aclose()

    async def _send_with_token(
        self,
        outbound_request: OutboundRequest,
        headers: list[tuple[str, str]],
        pool_key: str,
        ssl_context: ssl.SSLContext | None,
    ) -> AttemptOutcome:
        """Token requests share the attempt's deadline and client certificate."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._timeout_seconds

        async def post_before_deadline(
            url: str, headers: list[tuple[str, str]], body: bytes, **options: Any
        ) -> AttemptOutcome:
            remaining_seconds = max(deadline - loop.time(), 0)
            return await send_post(
                self._transport,
                url,
                headers,
                body,
                remaining_seconds,
                pool_key=pool_key,
                ssl_context=ssl_context,
                **options,
            )

        return await self._access_token_cache.send_with_token(post_before_deadline, outbound_request, headers, deadline)

    @cached_property
    def _access_token_cache(self) -> AccessTokenCache:
        return AccessTokenCache()

    def _get_ssl_context(self, keyring_ref: KeyringRef, certificate: dict[str, str]) -> ssl.SSLContext:
        if keyring_ref not in self._ssl_contexts:
            ssl_context = create_ssl_context(self._extra_ca)
            load_client_certificate(ssl_context, certificate)
            self._ssl_contexts[keyring_ref] = ssl_context
        return self._ssl_contexts[keyring_ref]
