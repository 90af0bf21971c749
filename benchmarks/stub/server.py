"""The stub server. Its arguments are a certificate file and the descriptors of listening sockets to serve TLS on."""

import asyncio
import re
import socket
import ssl
import sys
import zlib
from collections import Counter
from itertools import count
from typing import Any

import msgspec
import uvloop
from aiohttp import web

from benchmarks.stub.services import EventBridgeStub, SecretsManagerStub, SqsStub, StepFunctionsStub
from benchmarks.stub.tables import DynamoDbStub

CONNECTION_OVERHEAD_BYTES = 1000
"""Bytes that a sender transmits to open and close a TLS connection, including packet headers."""


class StubServer:
    def __init__(self) -> None:
        self._units: Counter[str] = Counter()
        self._tables = DynamoDbStub(self._units)
        self._queues = SqsStub(self._units)
        self._state_machines = StepFunctionsStub(self._units)
        # Keyed by the first four characters of the `X-Amz-Target` header.
        self._services = {
            "Dyna": self._tables,
            "Amaz": self._queues,
            "AWSS": self._state_machines,
            "AWSE": EventBridgeStub(self._units),
            "secr": SecretsManagerStub(self._units),
        }
        self._request_counter = count(1)

    async def handle_request(self, request: web.BaseRequest) -> web.Response:
        body = await request.content.read()
        if target := request.headers.get("X-Amz-Target"):
            return self._handle_aws_request(target, body)
        if request.path == "/activity":
            return self._flush_activity()
        header_bytes = (
            sum(len(name) + len(value) + 4 for name, value in request.raw_headers) + len(request.raw_path) + 18
        )
        self._units["bytes out"] += (
            header_bytes + len(body) + (CONNECTION_OVERHEAD_BYTES if "close" in request.query else 0)
        )
        return await self._handle_delivery(request)

    def _handle_aws_request(self, target: str, body: bytes) -> web.Response:
        service, _, operation = target.partition(".")
        method = getattr(self._services[service[:4]], re.sub(r"\B(?=[A-Z])", "_", operation).lower())
        response_body = msgspec.json.encode(method(msgspec.json.decode(body)))
        headers = {"x-amzn-RequestId": "0" * 52, "x-amz-crc32": str(zlib.crc32(response_body))}
        return web.Response(body=response_body, headers=headers, content_type="application/x-amz-json-1.0")

    async def _handle_delivery(self, request: web.BaseRequest) -> web.Response:
        """Query parameters: `seconds` delays the response, `close` closes the connection, `one_in=N` fails 1 in N."""
        if seconds := request.query.get("seconds"):
            await asyncio.sleep(float(seconds))
        should_fail = "one_in" in request.query and next(self._request_counter) % int(request.query["one_in"]) == 0
        self._units["deliveries"] += not should_fail
        response = web.Response(status=503 if should_fail else 200, text='{"ok":true}', content_type="application/json")
        if "close" in request.query:
            response.force_close()
        return response

    def _flush_activity(self) -> web.Response:
        activity: dict[str, Counter[str] | list[Any]] = {
            "units": self._units,
            "sent_messages": self._queues.sent_messages,
            "inserted_rows": self._tables.inserted_rows,
            "execution_inputs": self._state_machines.execution_inputs,
        }
        body = msgspec.json.encode(activity)
        for collection in activity.values():
            collection.clear()
        return web.Response(body=body)


async def serve(certificate_file: str, *descriptors: str) -> None:
    tls_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls_context.load_cert_chain(certificate_file)
    loop = asyncio.get_running_loop()
    server = web.Server(StubServer().handle_request, access_log=None, keepalive_timeout=3600)
    for descriptor in descriptors:
        await loop.create_server(server, sock=socket.socket(fileno=int(descriptor)), ssl=tls_context, backlog=1024)
    # stdin reaches EOF when the parent process exits.
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    uvloop.run(serve(*sys.argv[1:]))
