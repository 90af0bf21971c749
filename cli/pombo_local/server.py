"""Serves a synchronous request handler over HTTP."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec
from hypercorn.asyncio import serve
from hypercorn.config import Config

MAX_BODY_BYTES = 10 * 1024 * 1024
"""API Gateway's limit."""


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    """Percent-decoded."""
    query: str
    headers: Sequence[tuple[str, str]]
    """Names are in lower case."""
    body: bytes
    """Truncated after the chunk that exceeds `MAX_BODY_BYTES`."""


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    headers: Sequence[tuple[str, str]] = (("content-type", "application/json"),)


Handler = Callable[[Request], Response]


def build_json_response(status: int, value: object) -> Response:
    return Response(status, msgspec.json.encode(value))


@contextmanager
def run_http_server(listener: socket.socket, handler: Handler) -> Iterator[None]:
    config = Config.from_mapping(
        bind=f"fd://{listener.dup().detach()}",
        backlog=1024,
        loglevel="ERROR",
        graceful_timeout=0.1,
        keep_alive_timeout=3600,
        include_server_header=False,
    )
    stop_future: Future[None] = Future()
    executor = ThreadPoolExecutor(64)

    async def app(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and (request := await _read_request(scope, receive)):
            await _write_response(await asyncio.wrap_future(executor.submit(handler, request)), send)

    async def wait_for_stop() -> None:
        await asyncio.wrap_future(stop_future)
        # asyncio would log an error for each connection that the shutdown closes.
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)

    server_thread = threading.Thread(
        target=lambda: asyncio.run(serve(app, config, shutdown_trigger=wait_for_stop)), daemon=True
    )
    server_thread.start()
    try:
        yield
    finally:
        stop_future.set_result(None)
        server_thread.join(2)
        executor.shutdown(wait=False, cancel_futures=True)


async def _read_request(scope: Any, receive: Any) -> Request | None:
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        if len(body) <= MAX_BODY_BYTES:
            body += message["body"]
        if not message["more_body"]:
            headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]]
            query = scope["query_string"].decode("latin-1")
            return Request(scope["method"], scope["path"], query, headers, bytes(body))
    return None


async def _write_response(response: Response, send: Any) -> None:
    headers = [(name.lower().encode(), value.encode()) for name, value in response.headers]
    if response.body:
        headers.append((b"content-length", b"%d" % len(response.body)))
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    await send({"type": "http.response.body", "body": response.body})
