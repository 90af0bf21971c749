"""Assumes customers' IAM roles, and rejects any role that another workspace could also assume."""

import json
import secrets
from collections.abc import Callable, Mapping
from typing import Any

from botocore.exceptions import ClientError

from pombo_core.model.aws_targets import AwsTarget, derive_external_id
from pombo_core.model.endpoint import Endpoint

SESSION_DURATION_SECONDS = 900
UNGUARDED_ROLE_MESSAGE = (
    "the role can be assumed without this workspace's external id; make its trust policy require it"
)

ClientFactory = Callable[[str, str, Mapping[str, str]], Any]
"""Creates a boto3 client from a service name, a region, and the `Credentials` of an STS response."""


class UnguardedRoleError(Exception):
    """The role's trust policy does not check the external id, so any customer who knows its ARN could use it."""


class RoleAssumer:
    def __init__(self, sts: Any) -> None:
        self._sts = sts

    def is_unguarded(self, role_arn: str, endpoint_id: str) -> bool:
        """True if the role can be assumed with a missing or incorrect external id.

        False for a role that does not exist yet, or does not trust the dispatcher. The probes use the real session
        name and a well-formed external id, since a trust policy can match either with a wildcard.
        """
        invalid_external_ids: list[dict[str, str]] = [{}, {"ExternalId": derive_external_id(secrets.token_hex(16))}]
        return any(
            self._can_assume_role(role_arn, endpoint_id, external_id_parameter)
            for external_id_parameter in invalid_external_ids
        )

    def get_credentials(self, endpoint: Endpoint, target: AwsTarget, actions: list[str]) -> Mapping[str, str]:
        """Returns credentials restricted to `actions` on `target`, whatever else the role allows."""
        if self.is_unguarded(target.role_arn, endpoint.id):
            raise UnguardedRoleError
        statements = [
            {"Effect": "Allow", "Action": actions, "Resource": target.arn},
            # Required if the queue or bus is encrypted with a customer-managed KMS key.
            {"Effect": "Allow", "Action": ["kms:GenerateDataKey", "kms:Decrypt"], "Resource": "*"},
        ]
        return self._assume_role(
            target.role_arn, endpoint.id, statements, ExternalId=derive_external_id(endpoint.workspace_uid)
        )

    def _can_assume_role(self, role_arn: str, session_name: str, external_id_parameter: dict[str, str]) -> bool:
        try:
            self._assume_role(
                role_arn, session_name, [{"Effect": "Deny", "Action": "*", "Resource": "*"}], **external_id_parameter
            )
        except ClientError as error:
            if error.response["Error"]["Code"] not in ("AccessDenied", "RegionDisabledException"):
                raise
            return False
        return True

    def _assume_role(
        self, role_arn: str, session_name: str, statements: list[Any], **external_id_parameter: str
    ) -> Mapping[str, str]:
        policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
        response = self._sts.assume_role(
            RoleArn=role_arn,
            RoleSessionName=session_name,
            DurationSeconds=SESSION_DURATION_SECONDS,
            Policy=policy,
            **external_id_parameter,
        )
        credentials: Mapping[str, str] = response["Credentials"]
        return credentials
