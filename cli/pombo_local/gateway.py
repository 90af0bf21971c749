"""Emulates the API Gateway HTTP API (payload format 2.0) and Lambda's Invoke API."""

import base64
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from pombo_local.emulator import ACCOUNT_ID, LOOPBACK
from pombo_local.functions import FunctionError, FunctionPool, PayloadTooLargeError
from pombo_local.server import Request, Response, build_json_response

TEXT_CONTENT_TYPES = ("application/json", "application/xml", "application/javascript", "text/")


def handle_api_request(api_pool: FunctionPool, request: Request, warn: Callable[[str], None]) -> Response:
    try:
        payload = api_pool.invoke(msgspec.json.encode(to_lambda_event(request)))
    except PayloadTooLargeError:
        return build_json_response(413, {"message": "Request Entity Too Large"})
    except FunctionError as error:
        warn(f"{api_pool.function_name} failed. {error}")
        return build_json_response(500, {"message": "Internal Server Error"})
    return to_http_response(msgspec.json.decode(payload))


def handle_invoke_request(function_name: str, pool: FunctionPool, request: Request) -> Response:
    if (request.method, request.path) != ("POST", f"/2015-03-31/functions/{function_name}/invocations"):
        return _build_error_response(404, "ResourceNotFoundException", f"Only {function_name} can be invoked.")
    try:
        return Response(200, pool.invoke(request.body or b"{}"))
    except PayloadTooLargeError:
        return _build_error_response(413, "RequestTooLargeException", "The payload is over 6 MB.")
    except FunctionError as error:
        body = msgspec.json.encode({"errorType": error.error_type, "errorMessage": str(error)})
        return Response(200, body, [("x-amz-function-error", "Unhandled")])


def to_lambda_event(request: Request) -> dict[str, Any]:
    headers = _join_repeated_values(request.headers)
    event = {
        "version": "2.0",
        "routeKey": "$default",
        # Despite the name, an HTTP API decodes it.
        "rawPath": request.path,
        "rawQueryString": request.query,
        "headers": headers,
        "requestContext": {
            "accountId": ACCOUNT_ID,
            "apiId": "local",
            "domainName": headers.get("host", LOOPBACK),
            "http": {
                "method": request.method,
                "path": request.path,
                "protocol": "HTTP/1.1",
                "sourceIp": LOOPBACK,
                "userAgent": headers.get("user-agent", ""),
            },
            "requestId": str(uuid.uuid4()),
            "routeKey": "$default",
            "stage": "$default",
            "time": time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime()),
            "timeEpoch": int(time.time() * 1000),
        },
        "isBase64Encoded": False,
    }
    if request.query:
        event["queryStringParameters"] = _join_repeated_values(parse_qsl(request.query, keep_blank_values=True))
    if cookies := headers.pop("cookie", None):
        event["cookies"] = cookies.split("; ")
    if request.body:
        event |= _encode_body(request.body, headers.get("content-type", ""))
    return event


def to_http_response(lambda_response: dict[str, Any]) -> Response:
    body = lambda_response.get("body") or ""
    headers = [
        *((name, str(value)) for name, value in lambda_response.get("headers", {}).items()),
        *(("set-cookie", cookie) for cookie in lambda_response.get("cookies", [])),
    ]
    return Response(
        lambda_response["statusCode"],
        base64.b64decode(body) if lambda_response.get("isBase64Encoded") else body.encode(),
        [(name, value) for name, value in headers if name.lower() != "content-length"],
    )


def _encode_body(body: bytes, content_type: str) -> dict[str, Any]:
    if content_type.lower().startswith(TEXT_CONTENT_TYPES):
        with suppress(UnicodeDecodeError):
            return {"body": body.decode()}
    return {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}


def _join_repeated_values(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    values_by_name: dict[str, list[str]] = {}
    for name, value in pairs:
        values_by_name.setdefault(name, []).append(value)
    return {name: ",".join(values) for name, values in values_by_name.items()}


def _build_error_response(status: int, error_type: str, message: str) -> Response:
    return Response(status, msgspec.json.encode({"message": message}), [("x-amzn-errortype", error_type)])
