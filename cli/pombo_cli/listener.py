"""A loopback HTTP server that verifies and reports each request, and sends the configured response."""

import functools
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx

import pombo

MAX_BODY_BYTES = 1024 * 1024
_HOP_BY_HOP_HEADERS = {"connection", "content-length", "expect", "host", "keep-alive", "transfer-encoding"}

Headers = list[tuple[str, str]]


class ReceivedRequest(NamedTuple):
    path: str
    headers: Headers
    body: bytes
    verified: bool | None
    """None if no secret is configured."""
    status: int
    remark: str | None


@dataclass
class Responder:
    secrets: list[str]
    forward_url: str | None
    failure_status: int
    remaining_failures: float
    delay_seconds: float
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def handle_request(self, path: str, headers: Headers, body: bytes) -> ReceivedRequest:
        try:
            if self.secrets:
                pombo.verify(body, headers, self.secrets)
        except pombo.VerificationError as error:
            return ReceivedRequest(path, headers, body, False, 401, str(error))
        time.sleep(self.delay_seconds)
        with self._lock:
            self.remaining_failures -= 1
            should_fail = self.remaining_failures >= 0
        if should_fail:
            status, remark = self.failure_status, "Simulated failure."
        elif self.forward_url:
            status, remark = _forward_request(self.forward_url, headers, body)
        else:
            status, remark = 200, None
        return ReceivedRequest(path, headers, body, True if self.secrets else None, status, remark)


def _forward_request(url: str, headers: Headers, body: bytes) -> tuple[int, str]:
    forwarded_headers = [
        (name.encode(), value.encode("latin-1")) for name, value in headers if name.lower() not in _HOP_BY_HOP_HEADERS
    ]
    try:
        response = httpx.post(
            url, content=body, headers=forwarded_headers, timeout=20, verify=_get_tls_context(), trust_env=False
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return 502, f"Could not forward: {str(error) or type(error).__name__}"
    return response.status_code, "Forwarded."


@functools.cache
def _get_tls_context() -> ssl.SSLContext:
    """Cached: loading the CA certificates takes ten times as long as a request, and httpx does it even for http."""
    return httpx.create_ssl_context(trust_env=False)


def create_server(port: int, responder: Responder, report: Callable[[ReceivedRequest], object]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        def do_POST(self) -> None:
            content_length = self.headers.get("Content-Length", "")
            if not content_length.isdecimal():
                self.send_error(411)
            elif len(content_length) > 9 or int(content_length) > MAX_BODY_BYTES:
                self.send_error(413, "A body may be 1 MiB at most")
            else:
                self._send_and_report(
                    responder.handle_request(self.path, self.headers.items(), self.rfile.read(int(content_length)))
                )

        def _send_and_report(self, request: ReceivedRequest) -> None:
            response_body = b"" if request.status in (204, 304) else (request.remark or "").encode()
            try:
                self.send_response(request.status)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.send_header("Content-Length", str(len(response_body)))
                self.end_headers()
                self.wfile.write(response_body)
            except ConnectionError:
                request = request._replace(remark="The sender closed the connection before the response.")
            report(request)

        def log_message(self, format: str, *args: object) -> None:
            """Suppress the default access log, because `report` prints each request."""

    class Server(ThreadingHTTPServer):
        # All attempts of a batch connect at the same time.
        request_queue_size = 128

    return Server(("127.0.0.1", port), Handler)
