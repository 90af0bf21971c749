"""Publishes events with AWS credentials, by invoking a deployment's publish function."""

import re
import time
from collections.abc import Callable
from typing import Self

import msgspec

# Lazy because only the `iam` extra installs them.
lazy import boto3
lazy from botocore import exceptions
lazy from botocore.config import Config

from pombo._arguments import get_environment_default, require_argument
from pombo._errors import ApiConnectionError, ApiError, UsageError, build_api_error
from pombo._publishing import BasePublisher, PublishRequestKind
from pombo._responses import decode_error, decode_response
from pombo._retries import RetryPolicy, resolve_idempotency_key

_ARN_REGION_PATTERN = re.compile(r"arn:[\w-]+:lambda:([\w-]+):")


class _InvokeResponse(msgspec.Struct):
    status: int
    body: msgspec.Raw


class IamPublisher(BasePublisher):
    """Publishes with the process's AWS credentials instead of an API key. Thread-safe.

    `function` is the stack output `PublishFunctionArn`. It defaults to `POMBO_PUBLISH_FUNCTION`.
    """

    def __init__(
        self,
        function: str | None = None,
        workspace: str | None = None,
        *,
        session: boto3.Session | None = None,
        timeout: float = 35,  # Longer than the function's 29 s timeout.
        max_retries: int = 3,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self.function = require_argument("publish_function", function).strip()
        self._default_workspace = get_environment_default("workspace") if workspace is None else workspace
        self._retry_policy = RetryPolicy(max_retries, sleep)
        arn_match = _ARN_REGION_PATTERN.match(self.function)
        try:
            # botocore does not retry a function error, so `RetryPolicy` performs all retries.
            config = Config(connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 1})
            self._lambda_client = (session or boto3.Session()).client(
                "lambda", arn_match[1] if arn_match else None, config=config
            )
        except ImportError:
            raise UsageError("IamPublisher requires boto3. Install Pombo with its `iam` extra.") from None
        except exceptions.BotoCoreError as error:
            raise UsageError(f"Cannot create a Lambda client for {self.function}: {error}") from None

    def close(self) -> None:
        self._lambda_client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send_publish_request[T](
        self, response_type: type[T], request_kind: PublishRequestKind, body: bytes, idempotency_key: str | None
    ) -> T:
        try:
            # `body` is sent as a string, because Lambda parses the payload, which would reformat the numbers in `data`.
            payload = msgspec.json.encode(
                {request_kind: body.decode(), "idempotency_key": resolve_idempotency_key(idempotency_key)}
            )
        except UnicodeDecodeError:
            raise UsageError("data is not JSON: its bytes are not UTF-8.") from None
        return self._retry_policy.run(lambda _: self._parse_response(self._invoke(payload), response_type))

    def _invoke(self, payload: bytes) -> bytes:
        try:
            response = self._lambda_client.invoke(FunctionName=self.function, Payload=payload)
            document = response["Payload"].read()
        except exceptions.ClientError as error:
            metadata = error.response["ResponseMetadata"]
            code = error.response["Error"]["Code"]
            raise build_api_error(
                metadata["HTTPStatusCode"], code, str(error), request_id=metadata.get("RequestId")
            ) from error
        except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
            raise ApiConnectionError(f"No response from {self.function}: {error}") from error
        except exceptions.BotoCoreError as error:
            raise UsageError(f"Cannot invoke {self.function}: {error}") from error
        if "FunctionError" in response:
            raise ApiError(
                "unavailable",
                f"{self.function} failed: {document[:200].decode(errors='replace')}",
                status=503,
                request_id=response["ResponseMetadata"].get("RequestId"),
            )
        return document

    def _parse_response[T](self, document: bytes, response_type: type[T]) -> T:
        try:
            response = decode_response(document, _InvokeResponse)
            if response.status >= 300:
                raise decode_error(bytes(response.body), response.status)
            return decode_response(bytes(response.body), response_type)
        except ValueError as error:
            message = f"{self.function} did not return a Pombo response. Check that it is the publish function: {error}"
            raise ApiError("unexpected_answer", message, status=200) from None
