"""Tests the requests, retries and exceptions of `IamPublisher` against mocked Lambda responses."""

import io
import json

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from botocore.exceptions import ReadTimeoutError

import pombo

FUNCTION_ARN = "arn:aws:lambda:eu-west-1:123456789012:function:hooks-publish:live"
EVENT = {"id": "evt_1", "workspace": "acme", "type": "a.b", "timestamp": "2027-01-02T00:00:00Z", "repeated": False}
ACCEPTED_RESPONSE = 200, {}, {"status": 202, "body": EVENT}
READ_TIMEOUT = ReadTimeoutError(endpoint_url="https://lambda.test")
CRASH_RESPONSE = 200, {"x-amz-function-error": "Unhandled"}, {"errorMessage": "Task timed out"}


def build_lambda_error(status, code):
    return status, {"x-amzn-errortype": code}, {"message": "No."}


class RawBody(io.BytesIO):
    def stream(self):
        yield self.read()


class MockLambda:
    def __init__(self, *responses):
        self.responses, self.requests, self.sleep_durations = list(responses), [], []
        session = boto3.Session()
        session.events.register("before-send.lambda.Invoke", self.handle_request)
        self.publisher = pombo.IamPublisher(FUNCTION_ARN, "acme", session=session, sleep=self.sleep_durations.append)

    def handle_request(self, request, **_):
        self.requests.append(request)
        response = self.responses.pop(0)
        if isinstance(response, Exception):
            raise response
        status, headers, body = response
        return AWSResponse(request.url, status, headers, RawBody(json.dumps(body).encode()))

    @property
    def payloads(self):
        return [json.loads(request.body) for request in self.requests]


def test_bytes_are_sent_unmodified_to_function_region():
    data = '{"z":9007199254740993, "a":1.10,"t":"ação\\u00e7"}'
    mock_lambda = MockLambda(ACCEPTED_RESPONSE)
    assert mock_lambda.publisher.publish("a.b", data.encode(), idempotency_key="mine").id == "evt_1"
    assert mock_lambda.payloads == [
        {"event": f'{{"workspace":"acme","type":"a.b","data":{data}}}', "idempotency_key": "mine"}
    ]
    assert b"/eu-west-1/lambda/" in mock_lambda.requests[0].headers["Authorization"]


@pytest.mark.parametrize(
    "failure",
    [
        READ_TIMEOUT,
        CRASH_RESPONSE,
        build_lambda_error(429, "TooManyRequestsException"),
        build_lambda_error(409, "ResourceConflictException"),
        build_lambda_error(500, "ServiceException"),
    ],
)
def test_transient_error_is_retried_with_same_idempotency_key(failure):
    mock_lambda = MockLambda(failure, failure, ACCEPTED_RESPONSE, ACCEPTED_RESPONSE)
    assert mock_lambda.publisher.publish("a.b", {}).id == "evt_1"
    mock_lambda.publisher.publish("a.b", {})
    first_key, second_key, third_key, next_call_key = (payload["idempotency_key"] for payload in mock_lambda.payloads)
    assert first_key == second_key == third_key != next_call_key
    assert len(mock_lambda.sleep_durations) == 2


@pytest.mark.parametrize(
    ("failure", "error_type"), [(READ_TIMEOUT, pombo.ApiConnectionError), (CRASH_RESPONSE, pombo.ApiError)]
)
def test_retry_count_is_limited(failure, error_type):
    mock_lambda = MockLambda(*[failure] * 4)
    with pytest.raises(error_type, match="hooks-publish"):
        mock_lambda.publisher.publish("a.b", {})
    assert len(mock_lambda.requests) == 4


@pytest.mark.parametrize(
    ("response", "error_type", "code"),
    [
        (
            (200, {}, {"status": 422, "body": {"error": {"type": "t", "code": "c", "message": "No."}}}),
            pombo.ValidationError,
            "c",
        ),
        (build_lambda_error(403, "AccessDeniedException"), pombo.PermissionDeniedError, "AccessDeniedException"),
        (build_lambda_error(404, "ResourceNotFoundException"), pombo.NotFoundError, "ResourceNotFoundException"),
        (build_lambda_error(413, "RequestTooLargeException"), pombo.InvalidRequestError, "RequestTooLargeException"),
        ((200, {}, {"statusCode": 200}), pombo.ApiError, "unexpected_answer"),
        ((200, {}, None), pombo.ApiError, "unexpected_answer"),
    ],
)
def test_client_error_raises_specific_exception_without_retry(response, error_type, code):
    with pytest.raises(error_type) as exc_info:
        MockLambda(response).publisher.publish("a.b", {})
    assert (type(exc_info.value), exc_info.value.code) == (error_type, code)


def test_bytes_that_are_not_utf8_are_rejected_before_sending():
    with pytest.raises(pombo.UsageError, match="UTF-8"):
        MockLambda().publisher.publish("a.b", b'"\xe9"')


def test_error_names_missing_requirement(monkeypatch):
    with pytest.raises(pombo.UsageError, match="POMBO_PUBLISH_FUNCTION"):
        pombo.IamPublisher()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(pombo.UsageError, match="credentials"), pombo.IamPublisher(FUNCTION_ARN, "acme") as publisher:
        publisher.publish("a.b", {})
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    with pytest.raises(pombo.UsageError, match="region"):
        pombo.IamPublisher("only-a-name")
