"""Invokes the dispatcher function synchronously, for an attempt or a role check that an API caller waits for."""

import json
from typing import Any

from botocore.exceptions import ClientError, ConnectTimeoutError, EndpointConnectionError

from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.model.attempt import Task, TaskMessage
from pombo_core.model.errors import UnavailableError

MAX_TRIES = 4
CHECK_ROLE_KEY = "check_role"
"""The payload key of an invocation that checks whether a customer's role can be assumed without the external id."""
_NOT_INVOKED_ERROR_CODES = {
    "TooManyRequestsException",
    "EC2ThrottledException",
    "ENILimitReachedException",
    "SubnetIPAddressLimitReachedException",
    "ResourceConflictException",
    "ResourceNotReadyException",
}


class NotInvokedError(UnavailableError):
    """The function certainly did not run."""

    def __init__(self) -> None:
        super().__init__("The service is busy, and nothing was sent. Try again.")


class DispatcherFunction:
    def __init__(self, client: Any, function_name: str) -> None:
        """The client must not retry by itself: that could repeat a request to a customer."""
        self._client, self._function_name = client, function_name

    def invoke(self, task: Task) -> None:
        """Sends `task`. After any error other than NotInvokedError, the function may have run."""
        self._invoke_with_retries(TaskMessage([task]).to_json())

    def is_role_unguarded(self, role_arn: str, endpoint_id: str) -> bool:
        response = json.loads(self._invoke_with_retries(json.dumps({CHECK_ROLE_KEY: [role_arn, endpoint_id]})))
        if not isinstance(response, bool):
            raise UnavailableError("The check of `role_arn` got no response from AWS. Try again.")
        return response

    def _invoke_with_retries(self, payload: str) -> bytes:
        for _ in zip(range(MAX_TRIES), iterate_with_backoff(), strict=False):
            if (response := self._try_invoke(payload)) is not None:
                return response
        raise NotInvokedError

    def _try_invoke(self, payload: str) -> bytes | None:
        """Returns the response payload, or None if the function did not run."""
        try:
            response: bytes = self._client.invoke(FunctionName=self._function_name, Payload=payload)["Payload"].read()
        except EndpointConnectionError, ConnectTimeoutError:
            return None
        except ClientError as error:
            if error.response["Error"]["Code"] in _NOT_INVOKED_ERROR_CODES:
                return None
            raise
        finally:
            # An idle connection breaks while Lambda freezes the caller, and a request that fails on it may or may not
            # have arrived. So close it; the client opens a new connection on its next call.
            self._client.close()
        return response
