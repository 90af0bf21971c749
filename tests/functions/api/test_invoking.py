"""The API's invocation of the dispatcher for a test send or a replay."""

import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, ConnectTimeoutError, EndpointConnectionError, ReadTimeoutError

from pombo_core.aws.dispatcher_function import MAX_TRIES, DispatcherFunction
from pombo_core.model.attempt import Task

NOT_INVOKED_ERRORS = [
    EndpointConnectionError(endpoint_url="lambda"),
    ConnectTimeoutError(endpoint_url="lambda"),
    ClientError({"Error": {"Code": "TooManyRequestsException"}}, "Invoke"),
]


def fail_invocations(deployment, *errors):
    def raise_next_error(**_):
        if pending_errors:
            raise pending_errors.pop()

    pending_errors = list(errors)
    deployment.function_session.events.register("before-call.lambda.Invoke", raise_next_error)


@pytest.mark.parametrize("error", NOT_INVOKED_ERRORS, ids=lambda error: type(error).__name__)
def test_invocation_that_did_not_run_is_retried(deployment, receiver, error):
    fail_invocations(deployment, error, error)
    response = deployment.owner.post(f"/webhooks/{deployment.create_endpoint(receiver)['id']}/test").expect_success()
    assert (response["delivery"]["status"], len(receiver.requests)) == ("delivered", 1)


def test_idempotency_key_is_released_immediately_if_no_invocation_ran(deployment, receiver):
    fail_invocations(deployment, *NOT_INVOKED_ERRORS[:1] * MAX_TRIES)
    path = f"/webhooks/{deployment.create_endpoint(receiver)['id']}/test"
    assert [deployment.owner.post(path, key="k").status for _ in range(3)] == [503, 200, 200]
    assert len(receiver.requests) == 1


def test_invocation_that_may_have_run_is_not_retried_before_its_timeout(deployment, receiver):
    fail_invocations(deployment, ReadTimeoutError(endpoint_url="lambda"))
    path = f"/webhooks/{deployment.create_endpoint(receiver)['id']}/test"
    assert ([deployment.owner.post(path, key="k").status for _ in range(2)], receiver.requests) == ([503, 409], [])
    deployment.advance_clock(deployment.settings.max_attempt_duration.total_seconds())
    assert deployment.owner.post(path, key="k").expect_success()["delivery"]["status"] == "delivered"


def test_no_invocation_uses_a_connection_that_has_been_idle():
    class DroppingHandler(BaseHTTPRequestHandler):
        """Keeps a connection alive and closes it on its second request, like a peer that has discarded it."""

        protocol_version, used = "HTTP/1.1", False

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.close_connection = self.used
            if not self.used:
                self.used = True
                client_addresses.append(self.client_address)
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    client_addresses = []
    with ThreadingHTTPServer(("127.0.0.1", 0), DroppingHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url, no_retry_config = f"http://127.0.0.1:{server.server_port}", Config(retries={"total_max_attempts": 1})
        function = DispatcherFunction(
            boto3.Session().client("lambda", endpoint_url=url, config=no_retry_config), "dispatcher"
        )
        try:
            for _ in range(3):
                function.invoke(Task("ws", "wh", "evt", "a.b", datetime.now(UTC), "test"))
        finally:
            server.shutdown()
    assert len(set(client_addresses)) == 3
