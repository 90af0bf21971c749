"""Validates and parses an AWS destination: a customer's SQS queue or EventBridge bus, and the role to assume.

The AWS SDK derives the hostname from the validated region. No other customer input affects which host is called.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from pombo_core.model.errors import InvalidInputError, quote_value

AWS_ENDPOINT_TYPES = ("sqs", "eventbridge")

# The patterns are compiled on first use, to keep them out of the cold start of functions that never need them.
_REGION_PATTERN = r"(?P<region>[a-z]{2}(-gov)?-(central|east|west|(north|south)(east|west)?)-[0-9]{1,2})"
_PARTITION_PATTERN = r"arn:(?P<partition>aws|aws-cn|aws-us-gov)"
_ACCOUNT_PATTERN = r"(?P<account>[0-9]{12})"
_QUEUE_NAME_PATTERN = r"(?P<name>[\w-]{1,80}|[\w-]{1,75}\.fifo)"
_ROLE_ARN_PATTERN = rf"{_PARTITION_PATTERN}:iam::{_ACCOUNT_PATTERN}:role/([\w+=,.@-]+/){{0,20}}[\w+=,.@-]{{1,64}}"
_QUEUE_URL_PATTERN = (
    rf"(?i:https://sqs\.{_REGION_PATTERN}\.amazonaws\.com(\.cn)?)/{_ACCOUNT_PATTERN}/{_QUEUE_NAME_PATTERN}/?"
)
_BUS_ARN_PATTERN = rf"{_PARTITION_PATTERN}:events:{_REGION_PATTERN}:{_ACCOUNT_PATTERN}:event-bus/[\w.-]{{1,256}}"
_DESTINATION_FIELDS = {
    "role_arn": (_ROLE_ARN_PATTERN, "arn:aws:iam::123456789012:role/webhooks"),
    "queue_url": (_QUEUE_URL_PATTERN, "https://sqs.us-east-1.amazonaws.com/123456789012/webhooks"),
    "event_bus_arn": (_BUS_ARN_PATTERN, "arn:aws:events:us-east-1:123456789012:event-bus/default"),
}
_TARGET_FIELDS = {"sqs": "queue_url", "eventbridge": "event_bus_arn"}
_READ_ONLY_FIELDS = ("external_id", "principal")


class AwsTarget(NamedTuple):
    role_arn: str
    region: str
    arn: str
    address: str
    """The queue's URL, or the bus's ARN."""


def validate_destination(destination: Mapping[str, str] | None, _: Any = None) -> dict[str, str] | None:
    """Accepts and drops the fields that responses add, since only Pombo sets them."""
    fields = {name: value.strip() for name, value in (destination or {}).items() if name not in _READ_ONLY_FIELDS}
    for name, value in fields.items():
        param = f"destination.{name[:128]}"
        if name not in _DESTINATION_FIELDS:
            raise InvalidInputError(
                "unknown_field",
                f"`destination` has no field {quote_value(name)}. Its fields are {', '.join(_DESTINATION_FIELDS)}.",
                param=param,
            )
        pattern, example = _DESTINATION_FIELDS[name]
        if len(value) > 1024 or not re.fullmatch(pattern, value, re.ASCII):
            raise InvalidInputError(
                "invalid_destination",
                f"{param}: the format is invalid. Write it as AWS shows it, such as {example}.",
                param=param,
            )
    return fields or None


def check_aws_target(endpoint_type: str, destination: Mapping[str, str], principal: str) -> None:
    """`principal` is the dispatcher's role ARN, which identifies the deployment's own account."""
    required_fields = (_TARGET_FIELDS[endpoint_type], "role_arn")
    for name in sorted(destination.keys() ^ set(required_fields), key=destination.__contains__):
        code = "invalid_destination" if name in destination else "missing_field"
        message = (
            f"destination.{name}: it is {'not allowed' if name in destination else 'required'}. "
            f"An {endpoint_type} endpoint takes exactly {' and '.join(required_fields)}."
        )
        raise InvalidInputError(code, message, param=f"destination.{name}")
    target = parse_aws_target(destination)
    _, partition, _, _, account, _ = principal.split(":")
    for name, arn in zip(required_fields, (target.arn, target.role_arn), strict=True):
        if arn.split(":")[4] == account:
            message = f"destination.{name}: it is in the sender's own AWS account. Use a resource in your account."
            raise InvalidInputError("own_account", message, param=f"destination.{name}")
        if arn.split(":")[1] != partition:
            message = f"destination.{name}: it is in the AWS partition {arn.split(':')[1]}. Use one in {partition}."
            raise InvalidInputError("invalid_destination", message, param=f"destination.{name}")


def parse_aws_target(destination: Mapping[str, str]) -> AwsTarget:
    if bus_arn := destination.get("event_bus_arn"):
        return AwsTarget(destination["role_arn"], bus_arn.split(":")[3], bus_arn, bus_arn)
    queue_match = re.fullmatch(_QUEUE_URL_PATTERN, destination["queue_url"], re.ASCII)
    assert queue_match
    region, account, queue_name = queue_match["region"].lower(), queue_match["account"], queue_match["name"]
    partition = "aws-cn" if region.startswith("cn-") else "aws-us-gov" if "-gov-" in region else "aws"
    host = f"sqs.{region}.amazonaws.com" + (".cn" if partition == "aws-cn" else "")
    arn = f"arn:{partition}:sqs:{region}:{account}:{queue_name}"
    return AwsTarget(destination["role_arn"], region, arn, f"https://{host}/{account}/{queue_name}")


def derive_external_id(workspace_uid: str) -> str:
    """Returns the workspace's external id. It is not secret: it protects a role because no customer can choose it."""
    return "pombo-" + hashlib.sha256(f"external id {workspace_uid}".encode()).hexdigest()[:32]


def build_trust_policy(principal: str, workspace_uid: str) -> dict[str, Any]:
    statement = {
        "Effect": "Allow",
        "Principal": {"AWS": principal},
        "Action": "sts:AssumeRole",
        "Condition": {"StringEquals": {"sts:ExternalId": derive_external_id(workspace_uid)}},
    }
    return {"Version": "2012-10-17", "Statement": [statement]}
