"""Delivers to a customer's EventBridge bus.

EventBridge rewrites the JSON that it carries, which would break a signature. The event detail therefore contains the
signed `body` as a string, and its parsed form as `payload` for rules to match.
"""

import json
import math
from datetime import datetime
from typing import Any

from botocore.exceptions import ClientError

from pombo_core.destinations.aws.destination import (
    AwsDestination,
    build_aws_error_outcome,
    build_delivered_outcome,
    build_too_large_outcome,
)
from pombo_core.destinations.interface import OutboundRequest
from pombo_core.model.aws_targets import AwsTarget
from pombo_core.model.retry import AttemptOutcome

MAX_ENTRY_BYTES = 1_000_000
MAX_DETAIL_TYPE_LENGTH = 128


class EventBridgeDestination(AwsDestination):
    service = "events"
    actions = ["events:PutEvents", "events:DescribeEventBus"]  # noqa: RUF012

    def check_target(self, client: Any, target: AwsTarget) -> AttemptOutcome | None:
        """PutEvents reports success for a bus that does not exist, and drops the event."""
        try:
            client.describe_event_bus(Name=target.arn)
        except ClientError as error:
            if (code := error.response["Error"]["Code"]) == "ResourceNotFoundException":
                return build_aws_error_outcome(
                    code, error.response["Error"].get("Message", ""), "events:DescribeEventBus"
                )
        return None

    def put_message(
        self, client: Any, target: AwsTarget, outbound_request: OutboundRequest, now: datetime
    ) -> AttemptOutcome:
        body = outbound_request.body.decode()
        payload = json.loads(body, parse_int=_parse_integer, parse_float=_parse_float)
        detail = {"headers": dict(outbound_request.build_signed_headers(now)), "body": body, "payload": payload}
        entry = {
            "Source": f"{outbound_request.header_format.brand.lower()}.webhooks",
            "DetailType": outbound_request.task.event_type[:MAX_DETAIL_TYPE_LENGTH],
            "Detail": json.dumps(detail, ensure_ascii=False, separators=(",", ":")),
        }
        if sum(len(text.encode()) for text in entry.values()) >= MAX_ENTRY_BYTES:
            return build_too_large_outcome("the 1 MB that EventBridge takes")
        [result] = client.put_events(Entries=[entry | {"EventBusName": target.arn}])["Entries"]
        if code := result.get("ErrorCode"):
            return build_aws_error_outcome(code, result.get("ErrorMessage", ""), "events:PutEvents")
        return build_delivered_outcome(result["EventId"])


def _parse_integer(digits: str) -> int | str:
    """Returns an integer that exceeds 64 bits as a string, because EventBridge rejects such numbers."""
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**63 else digits


def _parse_float(digits: str) -> float | str:
    return float(digits) if math.isfinite(float(digits)) else digits
