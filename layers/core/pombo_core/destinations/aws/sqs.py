"""Delivers to a customer's SQS queue: the body as the message, and the headers as its attributes."""

import json
from datetime import datetime
from typing import Any

from botocore.exceptions import ClientError

from pombo_core.destinations.aws.destination import AwsDestination, build_delivered_outcome, build_too_large_outcome
from pombo_core.destinations.interface import OutboundRequest
from pombo_core.model.aws_targets import AwsTarget
from pombo_core.model.retry import AttemptOutcome

_SIGNATURE_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")
_ESCAPES = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}
"""JSON allows these two characters in a string, but SQS rejects them. Escaping them preserves the JSON value."""


class SqsDestination(AwsDestination):
    service = "sqs"
    actions = ["sqs:SendMessage"]  # noqa: RUF012

    def put_message(
        self, client: Any, target: AwsTarget, outbound_request: OutboundRequest, now: datetime
    ) -> AttemptOutcome:
        body = outbound_request.body.decode().translate(_ESCAPES)
        headers = dict(outbound_request._replace(body=body.encode()).build_signed_headers(now))
        # A message has ten attributes at most, so the other headers share one.
        attributes = {name: value for name, value in headers.items() if name.lower() in _SIGNATURE_HEADERS}
        attributes["headers"] = json.dumps(headers)
        try:
            response = client.send_message(
                QueueUrl=target.address,
                MessageBody=body,
                MessageAttributes={
                    attribute_name: {"DataType": "String", "StringValue": attribute_value}
                    for attribute_name, attribute_value in attributes.items()
                },
                **(_build_fifo_parameters(outbound_request) if target.address.endswith(".fifo") else {}),
            )
        except ClientError as error:
            # The maximum message size is set per queue, and exceeding it has no dedicated error code.
            if "must be shorter than" in error.response["Error"].get("Message", ""):
                return build_too_large_outcome("the queue's maximum message size")
            raise
        return build_delivered_outcome(response["MessageId"])


def _build_fifo_parameters(outbound_request: OutboundRequest) -> dict[str, str]:
    """For an ordered endpoint, each ordering key maps to one FIFO message group."""
    task = outbound_request.task
    return {
        "MessageGroupId": task.ordering_position.partition("#")[0] if task.ordering_position else task.endpoint_id,
        "MessageDeduplicationId": f"{task.endpoint_id}-{task.idempotency_key}",
    }
