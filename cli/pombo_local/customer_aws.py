"""A proxy for the emulator's STS and EventBridge, which makes a customer's account behave as on AWS.

The emulator lets anyone assume any role, which Pombo would reject as unprotected, so the proxy evaluates trust
policies. The emulator also finds an event bus only by name, so the proxy extracts the name from the ARN.
"""

import json
import threading
from functools import cache
from urllib.parse import parse_qsl

import httpx
from botocore.exceptions import ClientError
from ministack.core.iam_evaluator import EvalContext, evaluate_trust_policy  # type: ignore[import-untyped]

from pombo_local.emulator import ACCOUNT_ID, REGION, EmulatorSession
from pombo_local.server import Request, Response

ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL_EVENTBRIDGE")

_ACCESS_DENIED_RESPONSE = Response(
    403,
    b"<ErrorResponse><Error><Type>Sender</Type><Code>AccessDenied</Code>"
    b"<Message>The emulator has no such role, or its trust policy does not allow this.</Message>"
    b"</Error></ErrorResponse>",
    [("content-type", "text/xml")],
)


class CustomerAwsProxy:
    """Treats every request as coming from the role `principal_arn`."""

    def __init__(self, emulator_url: str, principal_arn: str) -> None:
        self._http = httpx.Client(base_url=emulator_url, timeout=60, trust_env=False)
        self._principal_arn = principal_arn
        self._client_lock = threading.Lock()
        self._get_iam_client = cache(lambda account_id: EmulatorSession(emulator_url, account=account_id).client("iam"))

    def handle_request(self, request: Request) -> Response:
        headers, body = {name: value for name, value in request.headers if name != "content-length"}, request.body
        match headers.get("x-amz-target"):
            case "AWSEvents.DescribeEventBus":
                body = json.dumps({"Name": json.loads(body)["Name"].rpartition("/")[2]}).encode()
            case None if not self._can_assume_role(dict(parse_qsl(body.decode()))):
                return _ACCESS_DENIED_RESPONSE
        response = self._http.post("/", headers=headers, content=body)
        return Response(response.status_code, response.content, [("content-type", response.headers["content-type"])])

    def close(self) -> None:
        self._http.close()

    def _can_assume_role(self, parameters: dict[str, str]) -> bool:
        role_arn = parameters["RoleArn"]
        with self._client_lock:
            iam = self._get_iam_client(role_arn.split(":")[4])
        try:
            policy = iam.get_role(RoleName=role_arn.rpartition("/")[2])["Role"]["AssumeRolePolicyDocument"]
        except ClientError:
            return False
        context = EvalContext(
            principal_arn=self._principal_arn,
            principal_type="AssumedRole",
            principal_account=ACCOUNT_ID,
            action="sts:AssumeRole",
            resource_arn=role_arn,
            region=REGION,
            service_context={f"sts:{name.lower()}": parameters.get(name) for name in ("ExternalId", "RoleSessionName")},
        )
        return bool(evaluate_trust_policy(json.dumps(policy), self._principal_arn, context))
