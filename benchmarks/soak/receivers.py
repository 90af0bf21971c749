"""A loopback server that simulates every kind of receiver. The request path selects the kind."""

import asyncio
import io
import itertools
import random
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import parse_headers
from typing import Literal

from pombo_local.emulator import LOOPBACK, create_listening_socket, get_socket_url

ReceiverKind = Literal["healthy", "flaky", "rejecting", "slow_headers", "hanging", "gone", "unreachable"]
FAILURES_BY_KIND = {"flaky": (503, 0.3), "rejecting": (400, 0.1), "gone": (410, 1)}
"""Maps a receiver kind to its error status and the fraction of requests that get that status."""


@dataclass(frozen=True, slots=True)
class ReceivedRequest:
    event_id: str
    endpoint_id: str
    attempt_id: str
    received_at: float
    connection_id: int


class ReceiverServer:
    def __init__(self, url: str, unreachable_url: str, seed: int) -> None:
        self.requests: list[ReceivedRequest] = []
        self._url = url
        self._unreachable_url = unreachable_url
        self._connection_ids = itertools.count()
        self._random = random.Random(seed)

    def get_url(self, kind: ReceiverKind) -> str:
        return f"{self._unreachable_url if kind == 'unreachable' else self._url}/{kind}"

    async def handle_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection_id = next(self._connection_ids)
        with closing(writer), suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                await self._write_response(await self._read_request(reader, connection_id), reader, writer)

    async def _read_request(self, reader: asyncio.StreamReader, connection_id: int) -> str:
        request_line, _, header_block = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
        headers = parse_headers(io.BytesIO(header_block))
        await reader.readexactly(int(headers["Content-Length"]))
        event_id, endpoint_id, attempt_id = (headers[f"X-Pombo-{name}-Id"] for name in ("Event", "Webhook", "Delivery"))
        self.requests.append(ReceivedRequest(event_id, endpoint_id, attempt_id, time.time(), connection_id))
        return request_line.split()[1].decode().strip("/")

    async def _write_response(self, kind: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if kind == "hanging":
            await reader.read()
        elif kind == "slow_headers":
            writer.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not reader.at_eof():
                writer.write(b".")
                await writer.drain()
                await asyncio.sleep(0.1)
        else:
            failure_status, failure_rate = FAILURES_BY_KIND.get(kind, (0, 0))
            status = failure_status if self._random.random() < failure_rate else 200
            writer.write(b"HTTP/1.1 %d -\r\nContent-Length: 0\r\n\r\n" % status)


@contextmanager
def run_receiver_server(seed: int) -> Iterator[ReceiverServer]:
    stop_future: Future[None] = Future()
    with create_listening_socket(0) as listener, socket.socket() as non_listening_socket:
        # A socket that is bound but not listening refuses connections, and keeps its port reserved.
        non_listening_socket.bind((LOOPBACK, 0))
        receiver_server = ReceiverServer(get_socket_url(listener), get_socket_url(non_listening_socket), seed)

        async def serve() -> None:
            with closing(await asyncio.start_server(receiver_server.handle_connection, sock=listener, backlog=1024)):
                await asyncio.wrap_future(stop_future)

        thread = threading.Thread(target=lambda: asyncio.run(serve()))
        thread.start()
        try:
            yield receiver_server
        finally:
            stop_future.set_result(None)
            thread.join()
