"""The demo's receiver. It records each request, and fails the first request to `FLAKY_PATH`."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue

from pombo_local.emulator import create_listening_socket, get_socket_url
from pombo_local.lifecycle import LocalStackError
from pombo_local.server import Request, Response, build_json_response, run_http_server

FLAKY_PATH = "/flaky"
TIMEOUT_SECONDS = 30


class Receiver:
    def __init__(self, url: str) -> None:
        self.url = url
        self._requests: defaultdict[str, SimpleQueue[Request]] = defaultdict(SimpleQueue)
        self._lock = threading.Lock()
        self._has_failed = False

    def handle_request(self, request: Request) -> Response:
        with self._lock:
            self._requests[request.path].put(request)
            if request.path == FLAKY_PATH and not self._has_failed:
                self._has_failed = True
                return build_json_response(503, {"error": "Restarting, back in a moment."})
        return build_json_response(200, {"received": True})

    def wait_for_request(self, path: str) -> Request:
        with self._lock:
            requests = self._requests[path]
        try:
            return requests.get(timeout=TIMEOUT_SECONDS)
        except Empty:
            raise LocalStackError(f"No request reached {self.url}{path} within {TIMEOUT_SECONDS} s.") from None


@contextmanager
def run_receiver() -> Iterator[Receiver]:
    with create_listening_socket(0) as listener:
        receiver = Receiver(get_socket_url(listener))
        with run_http_server(listener, receiver.handle_request):
            yield receiver
