"""Tests delivery to queues and buses in a second emulated account, configured as in docs/cli.md."""

import json

import httpx
import pytest

import pombo
from pombo_local.background import run_dev_in_background
from pombo_local.emulator import EmulatorSession

CUSTOMER_ACCOUNT_ID = "123456789012"
QUEUE_URL = f"https://sqs.us-east-1.amazonaws.com/{CUSTOMER_ACCOUNT_ID}/webhooks"


@pytest.fixture(scope="module")
def dev_server(tmp_path_factory):
    with run_dev_in_background(tmp_path_factory.mktemp("dev"), 'destinations = ["sqs", "eventbridge"]') as dev_server:
        yield dev_server


@pytest.fixture
def client(dev_server):
    with pombo.Client(dev_server["url"], dev_server["api_key"], transport=httpx.HTTPTransport()) as client:
        yield client


@pytest.fixture(scope="module")
def customer_session(dev_server):
    return EmulatorSession(dev_server["aws_endpoint_url"], account=CUSTOMER_ACCOUNT_ID)


def create_role(customer_session, name, trust_policy):
    return customer_session.client("iam").create_role(RoleName=name, AssumeRolePolicyDocument=json.dumps(trust_policy))[
        "Role"
    ]["Arn"]


def test_queue_gets_a_signed_message_once_the_role_exists(client, customer_session):
    sqs = customer_session.client("sqs")
    queue_url = sqs.create_queue(QueueName="webhooks")["QueueUrl"]
    destination = {"queue_url": QUEUE_URL, "role_arn": f"arn:aws:iam::{CUSTOMER_ACCOUNT_ID}:role/queue"}
    endpoint = client.webhooks.create(type="sqs", destination=destination)
    assert client.webhooks.test(endpoint.id).delivery.error.startswith("access_denied")

    create_role(customer_session, "queue", client.webhooks.destinations().trust_policy)
    assert client.webhooks.test(endpoint.id).delivery.error is None
    [message] = sqs.receive_message(QueueUrl=queue_url, MessageAttributeNames=["All"])["Messages"]
    headers = json.loads(message["MessageAttributes"]["headers"]["StringValue"])
    pombo.verify(message["Body"], headers, endpoint.signing_secret)


def test_bus_gets_an_event_once_it_exists(client, customer_session):
    destination = {
        "event_bus_arn": f"arn:aws:events:us-east-1:{CUSTOMER_ACCOUNT_ID}:event-bus/webhooks",
        "role_arn": create_role(customer_session, "bus", client.webhooks.destinations().trust_policy),
    }
    endpoint = client.webhooks.create(type="eventbridge", destination=destination)
    assert client.webhooks.test(endpoint.id).delivery.error.startswith("not_found")

    customer_session.client("events").create_event_bus(Name="webhooks")
    assert client.webhooks.test(endpoint.id).delivery.error is None


@pytest.mark.parametrize("condition", [{}, {"StringLike": {"sts:ExternalId": "pombo-*"}}])
def test_role_that_other_workspaces_could_assume_is_rejected(client, customer_session, condition):
    policy = client.webhooks.destinations().trust_policy
    policy["Statement"][0]["Condition"] = condition
    role_arn = create_role(customer_session, f"open{len(condition)}", policy)
    with pytest.raises(pombo.ValidationError) as exc_info:
        client.webhooks.create(type="sqs", destination={"queue_url": QUEUE_URL, "role_arn": role_arn})
    assert exc_info.value.code == "role_unguarded"
