import base64
import json
from functools import partial

import boto3
import httpx
import pytest

from pombo_local.emulator import create_listening_socket, get_socket_url
from pombo_local.functions import MAX_PAYLOAD_BYTES, FunctionPool
from pombo_local.gateway import handle_api_request, handle_invoke_request, to_http_response
from pombo_local.server import Request, run_http_server

JSON_HEADERS = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def http_client(fork_server):
    handler = partial(handle_api_request, FunctionPool(fork_server, "api", 1, {}), warn=pytest.fail)
    with (
        create_listening_socket(0) as listener,
        run_http_server(listener, handler),
        httpx.Client(base_url=get_socket_url(listener), trust_env=False, timeout=60) as http_client,
    ):
        yield http_client


@pytest.fixture(scope="module")
def lambda_client(fork_server):
    handler = partial(handle_invoke_request, "sender", FunctionPool(fork_server, "dispatcher", 1, {"GREETING": "olá"}))
    with create_listening_socket(0) as listener, run_http_server(listener, handler):
        client = boto3.Session("test", "test", region_name="us-east-1").client(
            "lambda", endpoint_url=get_socket_url(listener)
        )
        yield client
        client.close()


def test_request_is_converted_to_payload_v2_event(http_client):
    headers = [("X-Twice", "a"), ("X-TWICE", "b"), ("Cookie", "a=1; b=2")]
    event = http_client.get("/v1/a%20b?id=1&id=2&empty=&at=%2B03", headers=headers).json()
    assert (event["version"], event["requestContext"]["http"]["method"]) == ("2.0", "GET")
    assert (event["rawPath"], event["rawQueryString"]) == ("/v1/a b", "id=1&id=2&empty=&at=%2B03")
    assert event["queryStringParameters"] == {"id": "1,2", "empty": "", "at": "+03"}
    assert (event["headers"]["x-twice"], event["cookies"]) == ("a,b", ["a=1", "b=2"])
    assert "body" not in event


def test_json_body_is_passed_as_text_even_if_chunked(http_client):
    event = http_client.post("/", content=iter([b'{"a":"\xc3', b'\xa9"}']), headers=JSON_HEADERS).json()
    assert (event["body"], event["isBase64Encoded"]) == ('{"a":"é"}', False)


@pytest.mark.parametrize(
    ("body", "content_type"), [(b"\xff", "application/json"), (b"{}", "application/x-www-form-urlencoded")]
)
def test_other_bodies_are_base64_encoded(http_client, body, content_type):
    event = http_client.post("/", content=body, headers={"Content-Type": content_type}).json()
    assert event["isBase64Encoded"]
    assert base64.b64decode(event["body"]) == body


@pytest.mark.parametrize("size", [MAX_PAYLOAD_BYTES, 3 * MAX_PAYLOAD_BYTES])
def test_request_exceeding_lambda_limit_returns_413(http_client, size):
    assert http_client.post("/", content=b" " * size, headers=JSON_HEADERS).status_code == 413


def test_binary_response_is_decoded():
    response = to_http_response({"statusCode": 201, "body": "/wA=", "isBase64Encoded": True, "cookies": ["a=1"]})
    assert (response.status, response.body, response.headers) == (201, b"\xff\x00", [("set-cookie", "a=1")])


def test_function_error_returns_500_and_logs_warning(fork_server):
    warnings = []
    misconfigured_pool = FunctionPool(fork_server, "dispatcher", 1, {})
    assert handle_api_request(misconfigured_pool, Request("GET", "/", "", [], b""), warnings.append).status == 500
    assert "GREETING" in warnings[0]


def test_boto3_can_invoke_a_function(lambda_client):
    response = lambda_client.invoke(FunctionName="sender", Payload=b"{}")
    assert "FunctionError" not in response
    assert json.load(response["Payload"])["greeting"] == "olá"


def test_invoke_reports_a_failure_as_lambda_does(lambda_client):
    response = lambda_client.invoke(FunctionName="sender", Payload=b'{"raise": "boom"}')
    assert (response["StatusCode"], response["FunctionError"]) == (200, "Unhandled")
    assert json.load(response["Payload"]) == {"errorType": "ValueError", "errorMessage": "boom"}


def test_invoke_rejects_an_unknown_function(lambda_client):
    with pytest.raises(lambda_client.exceptions.ResourceNotFoundException):
        lambda_client.invoke(FunctionName="other")
