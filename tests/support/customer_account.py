"""A second AWS account on moto, with a customer's role, queues and buses.

moto does not evaluate IAM policies, so this module simulates the role's trust policy.
"""

import json
from contextlib import suppress

from moto.backends import get_backend

from tests.support.mocked_aws import ACCOUNT_ID, REGION
from tests.support.strict_aws import build_error_response

CUSTOMER_ACCOUNT_ID = "222233334444"
CUSTOMER_ROLE_ARN = f"arn:aws:iam::{CUSTOMER_ACCOUNT_ID}:role/webhooks"
ALL_DESTINATION_TYPES = ["http", "pull", "sqs", "eventbridge"]


class CustomerAccount:
    """A customer's AWS account.

    `is_trusted` returns, for an external id, whether the dispatcher may assume the role. `error_codes` maps an
    operation to the error code that it fails with.
    """

    def __init__(self, deployment):
        self.assume_role_calls, self.error_codes = [], {}
        destination_info = deployment.owner.get("/webhooks/destinations").expect_success()
        self.is_trusted = lambda external_id: external_id == destination_info["external_id"]
        hooks = deployment.function_session.events
        hooks.register("before-parameter-build", self._capture_params)
        hooks.register("before-call", self._authorize_call)
        deployment.recreate_clients()
        sts = deployment.session.client("sts")
        credentials = sts.assume_role(RoleArn=CUSTOMER_ROLE_ARN, RoleSessionName="owner")["Credentials"]
        self.sqs, self.events = (
            deployment.session.client(
                service,
                aws_access_key_id=credentials["AccessKeyId"],
                aws_secret_access_key=credentials["SecretAccessKey"],
                aws_session_token=credentials["SessionToken"],
            )
            for service in ("sqs", "events")
        )

    def create_queue(self, name="hooks", **attributes):
        """Creates a queue, and returns the fields of an endpoint that targets it."""
        self.sqs.create_queue(QueueName=name, Attributes=attributes)
        url = f"https://sqs.{REGION}.amazonaws.com/{CUSTOMER_ACCOUNT_ID}/{name}"
        return {"type": "sqs", "destination": {"queue_url": url, "role_arn": CUSTOMER_ROLE_ARN}}

    def create_bus(self, name="hooks", **pattern):
        """Creates a bus that forwards to a queue of the same name, and returns the fields of an endpoint for it."""
        self.create_queue(name)
        arn = self.events.create_event_bus(Name=name)["EventBusArn"]
        event_pattern = json.dumps({"source": ["pombo.webhooks"], **pattern})
        self.events.put_rule(Name="all", EventBusName=name, EventPattern=event_pattern)
        target = {"Id": "queue", "Arn": f"arn:aws:sqs:{REGION}:{CUSTOMER_ACCOUNT_ID}:{name}"}
        self.events.put_targets(Rule="all", EventBusName=name, Targets=[target])
        return {"type": "eventbridge", "destination": {"event_bus_arn": arn, "role_arn": CUSTOMER_ROLE_ARN}}

    def get_messages(self, name="hooks"):
        """Returns moto's internal list of the queue's messages."""
        return get_backend("sqs")[CUSTOMER_ACCOUNT_ID][REGION].queues[name]._messages

    def list_deliveries(self, name="hooks"):
        """Returns the signed headers and body of each message, whether sent directly or through the bus."""
        deliveries = []
        for message in self.get_messages(name):
            if attribute := message.message_attributes.get("headers"):
                deliveries.append((json.loads(attribute["StringValue"]), message.body))
            else:
                detail = json.loads(message.body)["detail"]
                deliveries.append((detail["headers"], detail["body"]))
        return deliveries

    def _capture_params(self, params, context, **_):
        context["customer_call_params"] = params if targets_customer_account(params) else None

    def _authorize_call(self, model, context, **_):
        if (params := context["customer_call_params"]) is None:
            return None
        if code := self.error_codes.get(model.name):
            return build_error_response(code)
        if model.name == "AssumeRole":
            self.assume_role_calls.append(params)
            return None if self.is_trusted(params.get("ExternalId")) else build_error_response("AccessDenied", 403)
        return None


def targets_customer_account(params):
    """Returns True if the call targets the customer's role, queue or bus."""
    resource_names = [params.get(name, "") for name in ("RoleArn", "QueueUrl", "Name")]
    with suppress(KeyError):
        resource_names += [entry["EventBusName"] for entry in params["Entries"]]
    return any(CUSTOMER_ACCOUNT_ID in name and ACCOUNT_ID not in name for name in resource_names)
