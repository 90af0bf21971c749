"""Serves the API handler on a loopback port, for the SDKs, the CLI and the console."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.deployment import Deployment
from pombo_local.emulator import build_clean_environment, create_listening_socket, get_socket_url
from pombo_local.gateway import to_http_response, to_lambda_event
from pombo_local.server import Request, Response, run_http_server


@contextmanager
def serve_api_on_loopback(deployment: Deployment) -> Iterator[str]:
    """Yields the server's URL. Requests are serialized, so that the meter attributes usage to the right one."""
    lock = threading.Lock()

    def handle_request(request: Request) -> Response:
        with lock:
            return to_http_response(deployment.invoke("api", to_lambda_event(request)))

    with create_listening_socket(0) as listener, run_http_server(listener, handle_request):
        yield get_socket_url(listener)


def build_admin_environment(deployment: Deployment, url: str, workspace_id: str) -> dict[str, str]:
    """Returns the environment variables for a process that calls the API at `url` with the admin key."""
    return build_clean_environment() | {
        "POMBO_URL": url,
        "POMBO_KEY": deployment.admin_key,
        "POMBO_WORKSPACE": workspace_id,
    }
