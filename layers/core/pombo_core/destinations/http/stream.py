"""Implements httpcore's network stream on a raw socket.

httpcore's own streams use asyncio transports, which discard an unread response when a write fails.
"""

# ruff: noqa: ASYNC109 (the signatures are httpcore's)

import asyncio
import select
import socket
import ssl
import sys
from contextlib import suppress

import httpcore2
import httpx

from pombo_core.destinations.http import response_buffer

_READ_SIZE = 16 * 1024
"""The maximum TLS record size. A smaller read would leave decrypted bytes in OpenSSL, where `poll` misses them."""
_WOULD_BLOCK_ERRORS = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
_TCP_NOTSENT_LOWAT = 0x201 if sys.platform == "darwin" else 25
"""The kernel's number for the option. `socket` defines it only if the headers that Python was built with did."""


class SocketStream(httpcore2.AsyncNetworkStream):
    """Ignores httpcore's timeouts for single steps, since one deadline covers the whole request."""

    def __init__(self, connected_socket: socket.socket) -> None:
        self._socket = connected_socket
        self._write_buffer = b""
        # Some systems reject socket options, and these are optional.
        with suppress(OSError):
            connected_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Makes "writable" mean that the kernel has sent everything. Lambda freezes the kernel with the process.
            connected_socket.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, 1)

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> SocketStream:
        try:
            self._socket = tls_socket = ssl_context.wrap_socket(
                self._socket, server_hostname=server_hostname, do_handshake_on_connect=False
            )
            while True:
                try:
                    tls_socket.do_handshake()
                    return self
                except _WOULD_BLOCK_ERRORS as error:
                    wants_write = isinstance(error, ssl.SSLWantWriteError)
                await self._wait_until_ready(read=not wants_write, write=wants_write)
        except BaseException:
            self._socket.close()
            raise

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        """Only buffers the bytes: `read` sends the headers and the body together."""
        self._write_buffer += buffer

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._write_buffer and (early_response := await self._flush_write_buffer()):
            return early_response
        if not self._is_ready(select.POLLIN):
            await self._wait_until_ready(read=True, write=False)
        while (data := self._receive_available()) is None:
            await self._wait_until_ready(read=True, write=False)
        return data

    async def aclose(self) -> None:
        self._socket.close()

    def get_extra_info(self, info: str) -> bool | None:
        if info == "is_readable":
            return self._socket.fileno() < 0 or self._is_ready(select.POLLIN)
        return None

    async def _flush_write_buffer(self) -> bytes:
        """Sends the whole request, unless the receiver rejects it or disconnects. Returns the bytes received so far."""
        unsent_bytes, self._write_buffer = memoryview(self._write_buffer), b""
        buffer, is_reading = response_buffer.current_buffer.get(), True
        # A receiver may respond and then disconnect, so a failed write is left for the next read to report.
        with suppress(ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError):
            while True:
                with suppress(*_WOULD_BLOCK_ERRORS):
                    while unsent_bytes:
                        unsent_bytes = unsent_bytes[self._socket.send(unsent_bytes) :]
                if not unsent_bytes and self._is_ready(select.POLLOUT):
                    break
                await self._wait_until_ready(read=is_reading, write=True)
                if is_reading:
                    is_reading = (
                        self._receive_available() != b"" and len(buffer.data) < response_buffer.MAX_RECEIVED_BYTES
                    )
                if (head := buffer.parse_final_head()) and head.status >= 300:
                    break
        return buffer.data

    def _receive_available(self) -> bytes | None:
        """Returns None if no bytes are available yet, and empty bytes once the receiver has closed its side."""
        buffer = response_buffer.current_buffer.get()
        if len(buffer.data) >= response_buffer.MAX_RECEIVED_BYTES:
            raise httpx.RemoteProtocolError(f"The response exceeds {response_buffer.MAX_RECEIVED_BYTES:,} bytes.")
        try:
            data = self._socket.recv(_READ_SIZE)
        except _WOULD_BLOCK_ERRORS:
            return None
        buffer.data += data
        return data

    def _is_ready(self, event: int) -> bool:
        poll = select.poll()
        poll.register(self._socket, event)
        return bool(poll.poll(0))

    async def _wait_until_ready(self, *, read: bool, write: bool) -> None:
        loop, ready_event, file_descriptor = asyncio.get_running_loop(), asyncio.Event(), self._socket.fileno()
        if read:
            loop.add_reader(file_descriptor, ready_event.set)
        if write:
            loop.add_writer(file_descriptor, ready_event.set)
        try:
            await ready_event.wait()
        finally:
            if read:
                loop.remove_reader(file_descriptor)
            if write:
                loop.remove_writer(file_descriptor)
