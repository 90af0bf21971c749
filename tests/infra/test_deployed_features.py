"""Tests destinations, templates, tokens, ordering, scheduling, pausing and cancelling on the emulated stack."""

import json
import ssl
from datetime import UTC, datetime, timedelta

import pytest
import trustme
from standardwebhooks import Webhook

from pombo import ValidationError
from pombo_core.aws import schema
from pombo_local.emulator import ACCOUNT_ID, REGION
from tests.infra.deployed import STACK_NAME, verify_request, wait_for_attempts
from tests.support.certificates import issue_client_certificate
from tests.support.polling import wait_until

CUSTOMER_ACCOUNT_ID = "222233334444"


class CustomerAccount:
    """A second AWS account. The emulator treats a 12-digit access key as the root user of that account id."""

    def __init__(self, deployed_stack, name):
        self.name, session = name, deployed_stack.emulator.create_session()
        self.iam, self.sqs, self.events = (
            session.client(service, aws_access_key_id=CUSTOMER_ACCOUNT_ID, aws_secret_access_key="test")
            for service in ("iam", "sqs", "events")
        )
        self._emulator_queue_url = self.sqs.create_queue(QueueName=name)["QueueUrl"]
        self.queue_url = f"https://sqs.{REGION}.amazonaws.com/{CUSTOMER_ACCOUNT_ID}/{name}"
        self.queue_arn = f"arn:aws:sqs:{REGION}:{CUSTOMER_ACCOUNT_ID}:{name}"

    def create_role(self, trust_policy, actions, resource_arn):
        role = self.iam.create_role(RoleName=self.name, AssumeRolePolicyDocument=json.dumps(trust_policy))["Role"]
        policy = {
            "Version": "2012-10-17",
            "Statement": [{"Effect": "Allow", "Action": actions, "Resource": resource_arn}],
        }
        self.iam.put_role_policy(RoleName=self.name, PolicyName="send", PolicyDocument=json.dumps(policy))
        return role["Arn"]

    def create_bus(self):
        """Creates an event bus that forwards its events to the queue."""
        arn = self.events.create_event_bus(Name=self.name)["EventBusArn"]
        self.events.put_rule(Name="all", EventBusName=self.name, EventPattern='{"source": ["pombo.webhooks"]}')
        self.events.put_targets(Rule="all", EventBusName=self.name, Targets=[{"Id": "queue", "Arn": self.queue_arn}])
        allow_statement = {
            "Effect": "Allow",
            "Principal": {"Service": "events.amazonaws.com"},
            "Action": "sqs:SendMessage",
            "Resource": self.queue_arn,
        }
        policy = json.dumps({"Version": "2012-10-17", "Statement": [allow_statement]})
        self.sqs.set_queue_attributes(QueueUrl=self._emulator_queue_url, Attributes={"Policy": policy})
        return arn

    def wait_for_message(self):
        def receive_messages():
            return self.sqs.receive_message(QueueUrl=self._emulator_queue_url, MessageAttributeNames=["All"]).get(
                "Messages"
            )

        [message] = wait_until(receive_messages, timeout=30)
        return message


@pytest.fixture
def customer_account(deployed_stack, client):
    return CustomerAccount(deployed_stack, client.workspace)


def get_verified_event_ids(requests, endpoint):
    return [verify_request(request, endpoint)["id"] for request in requests]


def test_event_reaches_a_queue_in_another_account(client, customer_account):
    role_arn = customer_account.create_role(
        client.webhooks.destinations().trust_policy, "sqs:SendMessage", customer_account.queue_arn
    )
    endpoint = client.webhooks.create(
        type="sqs", destination={"queue_url": customer_account.queue_url, "role_arn": role_arn}
    )

    event = client.events.publish("email.sent", {})

    assert [attempt.error for attempt in wait_for_attempts(client, endpoint, 1)] == [None]
    message = customer_account.wait_for_message()
    headers = {name: value["StringValue"] for name, value in message["MessageAttributes"].items()}
    assert Webhook(endpoint.signing_secret).verify(message["Body"], headers)["id"] == event.id


def test_event_reaches_a_bus_in_another_account(client, customer_account):
    bus_arn = customer_account.create_bus()
    role_arn = customer_account.create_role(client.webhooks.destinations().trust_policy, ["events:PutEvents"], bus_arn)
    endpoint = client.webhooks.create(type="eventbridge", destination={"event_bus_arn": bus_arn, "role_arn": role_arn})

    event = client.events.publish("email.sent", {})

    assert [attempt.error for attempt in wait_for_attempts(client, endpoint, 1)] == [None]
    detail = json.loads(customer_account.wait_for_message()["Body"])["detail"]
    assert Webhook(endpoint.signing_secret).verify(detail["body"], detail["headers"])["id"] == event.id


def test_role_without_external_id_or_in_deployment_account_is_rejected(client, customer_account):
    policy = client.webhooks.destinations().trust_policy
    del policy["Statement"][0]["Condition"]
    role_arn = customer_account.create_role(policy, "sqs:SendMessage", customer_account.queue_arn)

    for arn, code in ((role_arn, "role_unguarded"), (role_arn.replace(CUSTOMER_ACCOUNT_ID, ACCOUNT_ID), "own_account")):
        with pytest.raises(ValidationError) as exc_info:
            client.webhooks.create(type="sqs", destination={"queue_url": customer_account.queue_url, "role_arn": arn})
        assert exc_info.value.code == code


def test_pull_endpoint_returns_events_in_order_as_they_are_acknowledged(client):
    endpoint = client.webhooks.create(type="pull", ordered=True)
    events = [client.events.publish("email.sent", {"n": n}, ordering_key="a") for n in range(2)]

    for event in events:
        [message] = wait_until(lambda: list(client.messages.list(endpoint.id)), timeout=120)
        assert Webhook(endpoint.signing_secret).verify(message.body, message.headers)["id"] == event.id
        assert client.messages.ack(endpoint.id, [message.id]).acknowledged == [message.id]

    assert [attempt.status for attempt in wait_for_attempts(client, endpoint, 2)] == ["delivered"] * 2


def test_ordered_event_waits_for_retry_of_previous_event(client, receiver):
    receiver.statuses["/hook"] = [503]
    endpoint = client.webhooks.create(f"{receiver.url}/hook", ordered=True)

    first_id, second_id = (client.events.publish("email.sent", {}, ordering_key="a").id for _ in range(2))

    assert get_verified_event_ids(receiver.wait_for_requests("/hook", 3), endpoint) == [first_id, first_id, second_id]


def test_scheduled_event_is_delivered_at_scheduled_time(client, receiver):
    endpoint = client.webhooks.create(f"{receiver.url}/hook")
    deliver_at = datetime.now(UTC) + timedelta(seconds=5)

    event = client.events.publish("email.sent", {}, deliver_at=deliver_at)

    assert get_verified_event_ids(receiver.wait_for_requests("/hook", 1), endpoint) == [event.id]
    assert wait_for_attempts(client, endpoint, 1)[0].sent_at >= deliver_at


def test_paused_endpoint_receives_backlog_except_cancelled_event(deployed_stack, client, receiver):
    endpoint = client.webhooks.create(f"{receiver.url}/hook", paused=True)
    cancelled_id, delivered_id = (client.events.publish("email.sent", {}).id for _ in range(2))
    wait_until(
        lambda: (
            sum(row["pk"]["S"].endswith(f"{endpoint.id}#backlog") for row in deployed_stack.scan_table("attempts")) == 2
        ),
        timeout=120,
    )

    cancellation = client.cancellations.create(event_ids=[cancelled_id])
    wait_until(lambda: datetime.now(UTC) > cancellation.created_at + timedelta(seconds=5), timeout=120)
    client.webhooks.update(endpoint.id, paused=False)

    errors = {attempt.event_id: attempt.error for attempt in wait_for_attempts(client, endpoint, 2)}
    assert errors == {cancelled_id: "event_cancelled", delivered_id: None}
    assert get_verified_event_ids(receiver.requests["/hook"], endpoint) == [delivered_id]


def test_templated_event_arrives_with_a_token_and_is_logged_as_sent(client, receiver, make_receiver):
    token_server = make_receiver((200, {}, b'{"access_token": "the-token"}'))
    auth = {"type": "oauth2", "token_url": token_server.url, "client_id": "id", "client_secret": "secret"}
    endpoint = client.webhooks.create(f"{receiver.url}/shaped", auth=auth, template={"sum": "{{ data.n }}"})

    client.events.publish("email.sent", b'{"n":1.10}')

    (request,) = receiver.wait_for_requests("/shaped", 1)
    assert verify_request(request, endpoint) == {"sum": 1.1}
    assert dict(request.headers)["authorization"] == "Bearer the-token"
    (attempt,) = wait_for_attempts(client, endpoint, 1)
    assert bytes(client.deliveries.get(endpoint.id, attempt.id).payload) == b'{"sum":1.10}'


def test_event_reaches_a_receiver_that_requires_a_client_certificate(client, make_receiver, certificate_authority):
    def record_subject(handler):
        subjects.append(dict(part[0] for part in handler.connection.getpeercert()["subject"]))
        return 200

    subjects, client_authority = [], trustme.CA()
    server = make_receiver(record_subject, certificate=certificate_authority.issue_cert("127.0.0.1"))
    server.socket.context.verify_mode = ssl.CERT_REQUIRED
    client_authority.configure_trust(server.socket.context)
    endpoint = client.webhooks.create(server.url, client_certificate=issue_client_certificate(client_authority, "acme"))
    endpoint_without_certificate = client.webhooks.create(server.url)

    event = client.events.publish("email.sent", {})

    assert [attempt.status for attempt in wait_for_attempts(client, endpoint, 1)] == ["delivered"]
    assert wait_for_attempts(client, endpoint_without_certificate, 1)[0].status == "failed"
    assert [subject["commonName"] for subject in subjects] == ["acme"]
    assert get_verified_event_ids(server.requests, endpoint) == [event.id]
    client.webhooks.delete(
        endpoint_without_certificate.id
    )  # Otherwise the retry would connect to the port after the server has closed.


def test_expiring_client_certificate_triggers_warning(deployed_stack, client, receiver):
    url = receiver.url.replace("http:", "https:")
    client.webhooks.create(url, client_certificate=issue_client_certificate(trustme.CA(), expires_in_days=3))

    deployed_stack.create_aws_client("lambda").invoke(
        FunctionName=f"{STACK_NAME}-worker", Payload=json.dumps(schema.REDRIVE_EVENT)
    )

    wait_until(
        lambda: [entry.type for entry in client.webhooks.activity()] == ["certificate_expiring", "created"], timeout=120
    )
