"""Sends a request with an OAuth2 access token. Tokens are kept only in this process's memory."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from cachetools import LRUCache

from pombo_core.destinations.http import oauth2
from pombo_core.destinations.interface import EventCancelledError, OutboundRequest
from pombo_core.model.endpoint import KeyringRef
from pombo_core.model.headers import mask_outcome_secrets
from pombo_core.model.retry import AttemptOutcome

Headers = list[tuple[str, str]]
PostFunction = Callable[..., Coroutine[Any, Any, AttemptOutcome]]
"""`send_post`, bound to the endpoint's pool key and the attempt's deadline."""


class _AccessToken(NamedTuple):
    value: str
    expires_at: float
    """A Unix time. The wall clock advances while Lambda freezes the process."""


class AccessTokenCache:
    """Caches tokens by keyring, so that neither another endpoint nor changed credentials can reuse one."""

    def __init__(self) -> None:
        self._tokens: LRUCache[KeyringRef, _AccessToken] = LRUCache(maxsize=1000)
        self._pending_fetches: dict[KeyringRef, asyncio.Task[_AccessToken | AttemptOutcome]] = {}

    async def send_with_token(
        self, post: PostFunction, outbound_request: OutboundRequest, headers: Headers, deadline: float
    ) -> AttemptOutcome:
        """After a 401 response, fetches a new token and resends the request once."""
        assert outbound_request.keyring.auth
        other_headers = [header for header in headers if header[0].lower() != "authorization"]
        user_agent_headers = [header for header in headers if header[0].lower() == "user-agent"]
        keyring_ref = outbound_request.endpoint.keyring_ref
        secrets = [oauth2.encode_basic_credentials(outbound_request.keyring.auth)]
        for is_retry in (False, True):
            token = await self._get_token(post, outbound_request, user_agent_headers, deadline)
            if isinstance(token, AttemptOutcome):
                outcome = token
                break
            if outbound_request.is_cancelled():
                if is_retry:
                    break
                raise EventCancelledError
            secrets.append(token.value)
            authorized_headers = [*other_headers, ("Authorization", f"Bearer {token.value}")]
            outcome = await post(outbound_request.endpoint.url, authorized_headers, outbound_request.body)
            if outcome.status_code != 401:
                break
            if self._tokens.get(keyring_ref) is token:  # Otherwise another attempt has replaced it already.
                del self._tokens[keyring_ref]
        return mask_outcome_secrets(outcome, outbound_request.keyring, secrets)

    async def _get_token(
        self, post: PostFunction, outbound_request: OutboundRequest, user_agent_headers: Headers, deadline: float
    ) -> _AccessToken | AttemptOutcome:
        """Concurrent attempts with the same keyring share one token request."""
        keyring_ref = outbound_request.endpoint.keyring_ref
        if (cached_token := self._tokens.get(keyring_ref)) and time.time() < cached_token.expires_at:
            return cached_token
        if fetch_task := self._pending_fetches.get(keyring_ref):
            await asyncio.wait([fetch_task], timeout=deadline - asyncio.get_running_loop().time())
            return fetch_task.result() if fetch_task.done() else AttemptOutcome(error="oauth2: no token came in time")
        fetch_task = self._pending_fetches[keyring_ref] = asyncio.create_task(
            self._fetch_token(post, outbound_request, user_agent_headers)
        )
        return await fetch_task

    async def _fetch_token(
        self, post: PostFunction, outbound_request: OutboundRequest, user_agent_headers: Headers
    ) -> _AccessToken | AttemptOutcome:
        keyring_ref = outbound_request.endpoint.keyring_ref
        auth = outbound_request.keyring.auth
        requested_at = time.time()
        assert auth
        headers, form_body = oauth2.build_token_request(auth)
        try:
            outcome = await post(
                auth["token_url"],
                user_agent_headers + headers,
                form_body,
                max_response_bytes=oauth2.MAX_TOKEN_RESPONSE_BYTES,
            )
        finally:
            del self._pending_fetches[keyring_ref]
        grant = oauth2.parse_token_response(outcome)
        if isinstance(grant, AttemptOutcome):
            return grant
        token = self._tokens[keyring_ref] = _AccessToken(grant.token, requested_at + grant.ttl_seconds)
        return token
