"""Tests the client's requests, retries and exceptions against mocked responses."""

import json
import pickle
import ssl
import subprocess
import sys
import threading
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
import trustme

import pombo

EVENT = {
    "object": "event",
    "id": "evt_1",
    "workspace": "acme",
    "type": "a.b",
    "timestamp": "2027-01-02T00:00:00Z",
}
READ_TIMEOUT = httpx.ReadTimeout("timed out")


def build_ok_response(body):
    return httpx.Response(200, json=body)


def build_page_response(ids=(), cursor=None):
    data = [{"object": "workspace", "id": id, "name": id, "created_at": "2027-01-02T00:00:00Z"} for id in ids]
    return build_ok_response({"object": "list", "data": data, "has_more": cursor is not None, "next_cursor": cursor})


def build_error_response(status, code="some_code", **headers):
    error_body = {"type": "t", "code": code, "message": "Because.", "param": "url", "request_id": "req_1"}
    return httpx.Response(status, json={"error": error_body}, headers=headers)


class MockServer:
    def __init__(self, *responses, url="https://pombo.test", workspace="acme"):
        self.responses, self.requests, self.sleep_durations = list(responses), [], []
        self.client = pombo.Client(
            url, "key", workspace, transport=httpx.MockTransport(self.handle_request), sleep=self.sleep_durations.append
        )

    def handle_request(self, request):
        self.requests.append(request)
        response = self.responses.pop(0)
        if isinstance(response, Exception):
            raise response
        return response


def get_imported_modules(code):
    program = f"import sys, pombo; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_package_imports_heavy_modules_lazily():
    assert not get_imported_modules("pombo.verify") & {"httpx", "cryptography"}
    assert "httpx" not in get_imported_modules("pombo.IamPublisher")
    assert not get_imported_modules("from pombo import *") & {"boto3", "botocore", "pydantic"}


def test_url_key_and_workspace_are_read_from_environment_as_pasted(monkeypatch):
    monkeypatch.setenv("POMBO_URL", " https://pombo.test/stage/v1/\n")
    monkeypatch.setenv("POMBO_KEY", "key\r\n")
    monkeypatch.setenv("POMBO_WORKSPACE", "acme ")
    server = MockServer(build_page_response())
    list(pombo.Client(transport=httpx.MockTransport(server.handle_request)).webhooks.list())
    (request,) = server.requests
    assert request.url == "https://pombo.test/stage/v1/webhooks?limit=100"
    assert (request.headers["authorization"], request.headers["x-workspace"]) == ("Bearer key", "acme")


@pytest.mark.parametrize(
    ("url", "key", "expected_message"),
    [
        (None, "k", "POMBO_URL"),
        ("https://pombo.test", None, "POMBO_KEY"),
        ("pombo.test", "k", "https://"),
        ("https://u:hidden@pombo.test", "k", "credentials"),
        ("https://pombo.test:port", "k", "https://"),
        ("https://pombo.test", "hidden\nhidden", "printable ASCII"),
    ],
)
def test_invalid_setting_error_names_setting_and_omits_value(url, key, expected_message):
    with pytest.raises(pombo.UsageError, match=expected_message) as exc_info:
        pombo.Client(url, key)
    assert "hidden" not in str(exc_info.value)


def test_empty_key_does_not_fall_back_to_environment(monkeypatch):
    monkeypatch.setenv("POMBO_KEY", "the admin key")
    with pytest.raises(pombo.UsageError):
        pombo.Client("https://pombo.test", "")


def test_for_workspace_does_not_modify_original_client():
    server = MockServer(build_page_response(), build_page_response())
    list(server.client.for_workspace("other").webhooks.list())
    list(server.client.webhooks.list())
    assert [request.headers["x-workspace"] for request in server.requests] == ["other", "acme"]


@pytest.mark.parametrize("member_id", ["", " ", ".", "..", None, "m/tokens", "m%2Ftokens", "m?x", "m#x"])
def test_id_cannot_change_request_route(member_id):
    with pytest.raises(pombo.UsageError):
        MockServer().client.members.delete("acme", member_id)


def test_bytes_are_sent_unmodified():
    data = b'{"z":9007199254740993, "a":1.10,"c":1e400}'
    server = MockServer(build_ok_response(EVENT))
    server.client.events.publish("a.b", data)
    assert server.requests[0].content == b'{"workspace":"acme","type":"a.b","data":' + data + b"}"


@pytest.mark.parametrize(
    ("data", "expected"), [({"on": date(2027, 1, 2)}, {"on": "2027-01-02"}), ("{}", "{}"), (None, None)]
)
def test_python_values_are_encoded(data, expected):
    server = MockServer(build_ok_response(EVENT))
    server.client.events.publish("a.b", data)
    assert json.loads(server.requests[0].content)["data"] == expected


@pytest.mark.parametrize("data", [b'{},"workspace":"other"', b"", {"v": float("nan")}, object(), "\ud800"])
def test_data_that_is_not_one_json_value_is_rejected_before_sending(data):
    with pytest.raises(pombo.UsageError, match="not JSON"):
        MockServer().client.events.publish("a.b", data)


def test_update_sends_only_provided_fields_and_none_clears_field():
    server = MockServer(build_error_response(422))
    with pytest.raises(pombo.ValidationError):
        server.client.webhooks.update("wh_1", event_types="email.*", filter=None)
    assert json.loads(server.requests[0].content) == {"event_types": ["email.*"], "filter": None}


def test_filters_are_encoded_in_api_format():
    server = MockServer(build_page_response())
    since = datetime(2027, 1, 2, tzinfo=UTC)
    list(server.client.deliveries.list(endpoint_ids=("a", "b"), since=since, until=1800000000))
    assert dict(server.requests[0].url.params) == {
        "limit": "100",
        "endpoint_ids": "a,b",
        "since": "2027-01-02T00:00:00+00:00",
        "until": "1800000000",
    }


def test_list_fetches_pages_lazily():
    server = MockServer(build_page_response("ab", "c1"), build_page_response("", "c2"), build_page_response("c"))
    workspaces = server.client.workspaces.list()
    assert (next(workspaces).id, len(server.requests)) == ("a", 1)
    assert [workspace.id for workspace in workspaces] == ["b", "c"]
    assert [request.url.params.get("cursor") for request in server.requests] == [None, "c1", "c2"]


@pytest.mark.parametrize(
    "failure",
    [
        READ_TIMEOUT,
        build_error_response(503),
        build_error_response(409, "idempotency_in_progress"),
        httpx.Response(429, json={"message": "Slow"}),
    ],
)
def test_transient_error_is_retried_with_same_idempotency_key(failure):
    server = MockServer(failure, failure, build_ok_response(EVENT), build_ok_response(EVENT))
    assert server.client.events.publish("a.b", {}).id == "evt_1"
    server.client.events.publish("a.b", {})
    first_key, second_key, third_key, next_call_key = (
        request.headers["idempotency-key"] for request in server.requests
    )
    assert first_key == second_key == third_key != next_call_key
    assert server.sleep_durations[0] < server.sleep_durations[1]


def test_batch_event_defaults_to_client_workspace():
    server = MockServer(build_ok_response({"object": "batch", "data": []}))
    server.client.events.publish_batch([pombo.NewEvent("a.b", b"1"), pombo.NewEvent("a.b", 2, "other", "mine")])
    assert json.loads(server.requests[0].content)["events"] == [
        {"type": "a.b", "data": 1, "workspace": "acme"},
        {"type": "a.b", "data": 2, "workspace": "other", "idempotency_key": "mine"},
    ]


def test_retry_after_is_honored_up_to_limit():
    server = MockServer(
        build_error_response(429, **{"retry-after": "7"}),
        build_error_response(429, **{"retry-after": "9999"}),
        build_ok_response(EVENT),
    )
    server.client.events.publish("a.b", {})
    assert server.sleep_durations == [7, 60]


def test_rate_limit_error_after_last_retry_includes_retry_delay():
    with pytest.raises(pombo.RateLimitError) as exc_info:
        MockServer(*[build_error_response(429, **{"retry-after": "7"})] * 4).client.webhooks.test("wh_1")
    assert (exc_info.value.retry_after, exc_info.value.is_transient) == (7, True)


def test_version_conflict_after_lost_response_notes_possible_earlier_success():
    server = MockServer(READ_TIMEOUT, build_error_response(409, "version_conflict"))
    with pytest.raises(pombo.ConflictError, match="may have made that change"):
        server.client.webhooks.update("wh_1", enabled=False, version=3)
    assert [request.headers["if-match"] for request in server.requests] == ['"3"'] * 2


def test_no_response_raises_connection_error():
    server = MockServer(*[READ_TIMEOUT] * 4)
    with pytest.raises(pombo.ApiConnectionError, match=r"pombo\.test: timed out"):
        server.client.me()
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("status", "error_type"),
    [
        (400, pombo.InvalidRequestError),
        (401, pombo.AuthenticationError),
        (403, pombo.PermissionDeniedError),
        (404, pombo.NotFoundError),
        (409, pombo.ConflictError),
        (410, pombo.SecretAlreadyShownError),
        (413, pombo.InvalidRequestError),
        (422, pombo.ValidationError),
    ],
)
def test_client_error_raises_specific_exception_without_retry(status, error_type):
    with pytest.raises(pombo.ApiError) as exc_info:
        MockServer(build_error_response(status)).client.webhooks.delete("wh_1")
    api_error = exc_info.value
    assert type(api_error) is error_type
    assert (api_error.status, api_error.code, api_error.param, api_error.request_id) == (
        status,
        "some_code",
        "url",
        "req_1",
    )


@pytest.mark.parametrize(
    ("status", "error_type"),
    [
        (413, pombo.InvalidRequestError),
        (429, pombo.RateLimitError),
        (503, pombo.ApiError),
        (302, pombo.ApiError),
    ],
)
def test_gateway_responses_raise_typed_exceptions(status, error_type):
    response = httpx.Response(status, json={"message": "No"}, headers={"apigw-requestid": "gw_1"})
    with pytest.raises(error_type, match=f"returned {status}") as exc_info:
        MockServer(*[response] * 4).client.me()
    assert (exc_info.value.code, exc_info.value.request_id) == (f"http_{status}", "gw_1")


def test_non_pombo_server_is_detected():
    with pytest.raises(pombo.ApiError, match="did not return a Pombo response"):
        MockServer(httpx.Response(200, text="<html>")).client.me()


def test_secret_in_lost_response_is_reported_as_lost():
    with pytest.raises(pombo.SecretAlreadyShownError, match=r"succeeded, but its response was lost\. Because"):
        MockServer(READ_TIMEOUT, build_error_response(410)).client.webhooks.create("https://a.example")


def test_delete_with_lost_response_succeeds():
    assert MockServer(READ_TIMEOUT, build_error_response(404)).client.webhooks.delete("wh_1").deleted


def test_client_certificate_opens_a_mutual_tls_connection(tmp_path, monkeypatch):
    class HealthHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b'HTTP/1.0 200 OK\r\nContent-Length: 15\r\n\r\n{"status":"ok"}')

    certificate_authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate_authority.issue_cert("127.0.0.1").configure_cert(context)
    certificate_authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    client_certificate = certificate_authority.issue_cert("client.test")
    certificate_authority.cert_pem.write_to_path(tmp_path / "roots.pem")
    client_certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    client_certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))

    with HTTPServer(("127.0.0.1", 0), HealthHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"https://127.0.0.1:{server.server_port}"
        try:
            with pombo.Client(url, "k", max_retries=0) as client, pytest.raises(pombo.ApiConnectionError):
                client.health()
            with pombo.Client(url, "k", client_cert=tmp_path / "cert.pem", client_key=tmp_path / "key.pem") as client:
                assert client.health().status == "ok"
        finally:
            server.shutdown()


def test_error_names_unreadable_certificate(tmp_path):
    with pytest.raises(pombo.UsageError, match=r"absent\.pem"):
        pombo.Client("https://pombo.test", "k", client_cert=tmp_path / "absent.pem")


def test_error_survives_pickling_as_between_worker_processes():
    server = MockServer(*[build_error_response(429, "rate_limited", **{"Retry-After": "7"})] * 4)
    with pytest.raises(pombo.RateLimitError) as exc_info:
        server.client.me()
    unpickled_error = pickle.loads(pickle.dumps(exc_info.value))
    assert (type(unpickled_error), str(unpickled_error), vars(unpickled_error)) == (
        pombo.RateLimitError,
        "Because.",
        vars(exc_info.value),
    )
    assert (unpickled_error.code, unpickled_error.param, unpickled_error.retry_after) == ("rate_limited", "url", 7)
