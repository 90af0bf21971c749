"""An httpx transport on httpcore that connects only where the address guard permits."""

import ssl
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial

import certifi
import httpcore2
import httpx

from pombo_core.destinations.http import response_buffer
from pombo_core.destinations.http.connector import ConnectFunction, GuardedConnector, connect_to_any_address
from pombo_core.destinations.http.pool import ConnectionPool, Route
from pombo_core.destinations.http.resolver import Resolver
from pombo_core.model.urls import DEFAULT_PORTS


def create_ssl_context(extra_ca: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=certifi.where())
    if extra_ca:
        context.load_verify_locations(cadata=extra_ca)
    # Since 3.13, Python rejects slightly malformed certificate chains that browsers and curl accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["http/1.1"])
    return context


class GuardedTransport(httpx.AsyncBaseTransport):
    """Sends each request on a pooled or new connection. Connections are unlimited, so no request waits for another.

    It reads the request extensions `pool_key`, `target` (raw path and query), `response_buffer` and `ssl_context`.
    """

    def __init__(
        self,
        allow_networks: Sequence[str],
        ssl_context: ssl.SSLContext,
        resolver: Resolver,
        connect: ConnectFunction = connect_to_any_address,
    ) -> None:
        self._ssl_context = ssl_context
        self._connector = GuardedConnector(allow_networks, resolver, connect)
        self._connection_pool = ConnectionPool()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        route = Route(
            request.extensions["pool_key"], url.raw_scheme, url.raw_host, url.port or DEFAULT_PORTS[url.scheme]
        )
        response_buffer.current_buffer.set(request.extensions["response_buffer"])
        core_url = httpcore2.URL(
            scheme=route.scheme, host=route.host, port=route.port, target=request.extensions["target"]
        )
        core_request = httpcore2.Request(request.method, core_url, content=request.stream)
        # Assigned directly, since the constructor would repeat the type check of every header.
        core_request.headers = request.headers.raw

        connection = await self._connection_pool.acquire(route)
        response = await _send_on_reused_connection(connection, core_request) if connection else None
        if connection is None or response is None:
            connection = await self._open_connection(
                core_url.origin, request.extensions.get("ssl_context") or self._ssl_context
            )
            response = await _send_request(connection, core_request)
        # The headers of a 2xx response are never read, and copying them into httpx is slow.
        headers = None if httpx.codes.is_success(response.status) else response.headers
        body = _ResponseBodyStream(response, connection, partial(self._connection_pool.release, route, connection))
        return httpx.Response(response.status, headers=headers, stream=body)

    async def aclose(self) -> None:
        await self._connection_pool.evict_idle(max_idle=0)

    async def _open_connection(
        self, origin: httpcore2.Origin, ssl_context: ssl.SSLContext
    ) -> httpcore2.AsyncHTTP11Connection:
        host = origin.host.decode()
        stream = await self._connector.open_connection(host, origin.port)
        if origin.scheme == b"https":
            # A URL's host can have a trailing dot, which hostnames in certificates never have.
            await stream.start_tls(ssl_context, server_hostname=host.removesuffix("."))
        return httpcore2.AsyncHTTP11Connection(origin, stream)


async def _send_on_reused_connection(
    connection: httpcore2.AsyncHTTP11Connection, request: httpcore2.Request
) -> httpcore2.Response | None:
    """Returns None if the connection was unusable, which does not count as a failure of the endpoint."""
    buffer = response_buffer.current_buffer.get()
    try:
        response = await _send_request(connection, request)
    except OSError, httpx.RemoteProtocolError, httpcore2.ConnectionNotAvailable:
        if buffer.data:
            raise
        return None
    if not buffer.is_error_from_unread_body():
        return response
    await response.aclose()
    await connection.aclose()
    buffer.data = b""
    return None


async def _send_request(connection: httpcore2.AsyncHTTP11Connection, request: httpcore2.Request) -> httpcore2.Response:
    try:
        response = await connection.handle_async_request(request)
    except httpcore2.LocalProtocolError:
        # httpcore's message quotes the header, which can hold a secret.
        raise httpx.LocalProtocolError("The request line or a header is not valid HTTP.") from None
    except httpcore2.RemoteProtocolError as error:
        raise httpx.RemoteProtocolError("The receiver sent no valid HTTP response.") from error
    if response.status == httpx.codes.SWITCHING_PROTOCOLS:
        await response.aclose()
        raise httpx.RemoteProtocolError("The receiver sent 101 Switching Protocols instead of a final response.")
    return response


class _ResponseBodyStream(httpx.AsyncByteStream):
    def __init__(
        self,
        response: httpcore2.Response,
        connection: httpcore2.AsyncHTTP11Connection,
        release_connection: Callable[[], None],
    ) -> None:
        self._response = response
        self._connection = connection
        self._release_connection = release_connection
        self._bytes_read = 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._response.aiter_stream():
                self._bytes_read += len(chunk)
                yield chunk
        except httpcore2.RemoteProtocolError as error:
            raise httpx.RemoteProtocolError("The response body is malformed or truncated.") from error

    async def aclose(self) -> None:
        await self._response.aclose()
        # A receiver that rejects a request may leave its body unread, and would parse it as the next request.
        # Likewise, httpcore would parse surplus bytes as the next response.
        if self._connection.is_idle() and response_buffer.current_buffer.get().is_single_complete_success(
            self._bytes_read
        ):
            self._release_connection()
        else:
            await self._connection.aclose()
