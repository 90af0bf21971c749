"""A loopback HTTP server that records requests and returns configured responses."""

import json
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class ReceivedRequest:
    target: str
    headers: dict
    """The header names are lower case."""
    header_names: list
    body: bytes
    peer_port: int

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        with suppress(OSError):
            if self.server.uses_tls:
                self.connection.do_handshake()
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        target = self.requestline.split()[1]
        self.server.requests.append(ReceivedRequest(target, headers, list(self.headers), body, self.client_address[1]))
        response = self.server.take_next_response()
        if callable(response):
            response = response(self)
        if response is None:
            self.close_connection = True
        else:
            self.write_response(*(response if isinstance(response, tuple) else (response,)))

    do_GET = do_POST  # noqa: N815

    def write_response(self, status, headers=(), body=b"ok"):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """Returns its responses in order, and repeats the last one.

    A response is a status, a tuple (status, headers, body), None to close the connection, or a function that takes the
    handler and returns one of these.
    """

    request_queue_size = 512

    def __init__(self, *responses, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.connections = []
        self.uses_tls = certificate is not None
        self.closing_event = threading.Event()
        self._lock = threading.Lock()
        self.set_responses(*responses or (200,))
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def url(self):
        return f"{'https' if self.uses_tls else 'http'}://127.0.0.1:{self.server_port}/hook"

    def set_responses(self, *responses):
        self._responses = list(responses)

    def take_next_response(self):
        with self._lock:
            return self._responses.pop(0) if len(self._responses) > 1 else self._responses[0]

    def drop_connections(self):
        for connection in self.connections:
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def close(self):
        self.closing_event.set()
        self.shutdown()
        self.drop_connections()
        self.server_close()


def hang_until_closed(handler):
    handler.server.closing_event.wait(30)
