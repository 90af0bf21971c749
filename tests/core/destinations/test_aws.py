"""Delivery to SQS queues and EventBridge buses in a customer's account."""

import json
import threading

import pytest
from botocore.exceptions import ConnectionClosedError
from standardwebhooks import Webhook

from pombo_core.model.aws_targets import parse_aws_target, validate_destination
from pombo_core.model.errors import InvalidInputError, SettingsError
from pombo_core.settings_file import parse_settings
from tests.support.customer_account import (
    ALL_DESTINATION_TYPES,
    CUSTOMER_ACCOUNT_ID,
    CUSTOMER_ROLE_ARN,
    CustomerAccount,
)
from tests.support.mocked_aws import ACCOUNT_ID

QUEUE_URL = f"https://sqs.us-east-1.amazonaws.com/{CUSTOMER_ACCOUNT_ID}/hooks"
BUS_ARN = f"arn:aws:events:us-east-1:{CUSTOMER_ACCOUNT_ID}:event-bus/hooks"


@pytest.fixture
def deployment(make_deployment):
    return make_deployment(destinations=ALL_DESTINATION_TYPES)


@pytest.fixture
def account(deployment):
    return CustomerAccount(deployment)


def create_endpoint(deployment, fields):
    return deployment.owner.post("/webhooks", fields).expect_success()


def send_test_event(deployment, endpoint):
    return deployment.owner.post(f"/webhooks/{endpoint['id']}/test").expect_success()["delivery"]


def test_destinations_setting_is_case_insensitive_and_its_error_lists_the_choices():
    assert parse_settings({}).destinations == ("http", "pull")
    assert parse_settings({"destinations": [" SQS", "http", "sqs"]}).destinations == ("sqs", "http")
    for invalid_value in ([], ["kafka"]):
        with pytest.raises(SettingsError, match="http, pull, sqs, eventbridge"):
            parse_settings({"destinations": invalid_value})


def test_external_id_is_specific_to_the_workspace_and_cannot_be_set(deployment, account):
    destination_info = deployment.owner.get("/webhooks/destinations").expect_success()
    other_client = deployment.create_workspace("other")
    fields = account.create_queue()
    assert create_endpoint(deployment, fields)["destination"] == fields["destination"] | {
        "external_id": destination_info["external_id"],
        "principal": destination_info["principal"],
    }
    [statement] = destination_info["trust_policy"]["Statement"]
    assert statement["Condition"] == {"StringEquals": {"sts:ExternalId": destination_info["external_id"]}}

    fields["destination"]["external_id"] = destination_info["external_id"]
    other_endpoint = other_client.post("/webhooks", fields).expect_success()
    assert other_endpoint["destination"]["external_id"] != destination_info["external_id"]
    send_test_event(deployment, deployment.owner.list_all("/webhooks")[0])
    assert (
        other_client.post(f"/webhooks/{other_endpoint['id']}/test")
        .expect_success()["delivery"]["error"]
        .startswith("access_denied")
    )
    assert len(account.list_deliveries()) == 1


@pytest.mark.parametrize(
    "is_trusted",
    [
        lambda _: True,
        lambda external_id: external_id is None,
        lambda external_id: external_id is not None,
        lambda external_id: (external_id or "").startswith("pombo-"),
    ],
)
def test_role_that_does_not_require_the_external_id_is_rejected_on_save_and_on_send(deployment, account, is_trusted):
    fields = account.create_queue()
    endpoint = create_endpoint(deployment, fields)
    account.is_trusted = is_trusted
    changed_fields = {"destination": fields["destination"] | {"role_arn": CUSTOMER_ROLE_ARN + "2"}}
    for response in (
        deployment.owner.post("/webhooks", fields),
        deployment.owner.patch(f"/webhooks/{endpoint['id']}", changed_fields),
    ):
        assert (response.status, response.error["code"]) == (422, "role_unguarded")
        assert endpoint["destination"]["external_id"] in response.error["message"]
    deployment.publish_event()
    deployment.run_pending()
    assert deployment.list_attempts(endpoint)[0]["error"].startswith("role_unguarded")
    assert account.list_deliveries() == []


def test_trust_policy_can_be_added_after_the_endpoint_is_saved(deployment, account):
    original_check = account.is_trusted
    account.is_trusted = lambda _: False
    endpoint = create_endpoint(deployment, account.create_queue())
    assert "trust policy" in send_test_event(deployment, endpoint)["error"]
    account.is_trusted = original_check
    assert send_test_event(deployment, endpoint)["status"] == "delivered"


def test_probes_without_the_external_id_are_otherwise_identical_to_the_real_request(deployment, account):
    endpoint = create_endpoint(deployment, account.create_queue())
    send_test_event(deployment, endpoint)
    assert [(call["RoleArn"], call["RoleSessionName"]) for call in account.assume_role_calls] == [
        (CUSTOMER_ROLE_ARN, endpoint["id"])
    ] * 5


def test_only_the_dispatcher_calls_sts(deployment, account):
    create_endpoint(deployment, account.create_queue())
    assert "sts" in deployment.containers["dispatcher"].aws_clients._clients
    assert "sts" not in deployment.containers["api"].aws_clients._clients


def test_role_session_allows_only_the_target_and_is_reused_until_shortly_before_expiry(deployment, account):
    create_endpoint(deployment, account.create_queue())
    account.assume_role_calls.clear()
    for _ in range(12):
        deployment.publish_event()
    deployment.run_pending()
    [assume_role_call] = [call for call in account.assume_role_calls if account.is_trusted(call.get("ExternalId"))]
    assert json.loads(assume_role_call["Policy"])["Statement"][0] == {
        "Effect": "Allow",
        "Action": ["sqs:SendMessage"],
        "Resource": f"arn:aws:sqs:us-east-1:{CUSTOMER_ACCOUNT_ID}:hooks",
    }
    deployment.advance_clock(assume_role_call["DurationSeconds"] - 60)
    deployment.publish_event()
    deployment.run_pending()
    assert (len(account.assume_role_calls), len(account.list_deliveries())) == (6, 13)


@pytest.mark.parametrize(
    ("endpoint_type", "destination", "code", "param"),
    [
        (
            "sqs",
            {"queue_url": QUEUE_URL.replace(CUSTOMER_ACCOUNT_ID, ACCOUNT_ID)},
            "own_account",
            "destination.queue_url",
        ),
        (
            "sqs",
            {"role_arn": CUSTOMER_ROLE_ARN.replace(CUSTOMER_ACCOUNT_ID, ACCOUNT_ID)},
            "own_account",
            "destination.role_arn",
        ),
        (
            "eventbridge",
            {"event_bus_arn": BUS_ARN.replace(CUSTOMER_ACCOUNT_ID, ACCOUNT_ID)},
            "own_account",
            "destination.event_bus_arn",
        ),
        (
            "sqs",
            {"role_arn": CUSTOMER_ROLE_ARN.replace("aws", "aws-cn")},
            "invalid_destination",
            "destination.role_arn",
        ),
        ("sqs", {"event_bus_arn": BUS_ARN}, "invalid_destination", "destination.event_bus_arn"),
        ("eventbridge", {}, "missing_field", "destination.event_bus_arn"),
        ("sqs", {"access_key": "AKIA"}, "unknown_field", "destination.access_key"),
        ("pull", {}, "invalid_value", "destination"),
    ],
)
def test_invalid_destination_is_rejected_before_the_role_is_assumed(
    deployment, account, endpoint_type, destination, code, param
):
    base_destination = {"role_arn": CUSTOMER_ROLE_ARN} | ({"queue_url": QUEUE_URL} if endpoint_type == "sqs" else {})
    response = deployment.owner.post(
        "/webhooks", {"type": endpoint_type, "destination": base_destination | destination}
    )
    assert (response.status, response.error["code"], response.error["param"]) == (422, code, param)
    assert account.assume_role_calls == []


@pytest.mark.parametrize(
    "host",
    [
        "sqs.us-east-1.amazonaws.com.example",
        "sqs.us-east-1.amazonaws.com@a.example",
        "sqs.us-east-1.amazonaws.com:8443",
        "sqs.s3-external-1.amazonaws.com",
        "sqs.a.example/.amazonaws.com",
        "sqs.u\u017f-east-1.amazonaws.com",
        "a.example",
    ],
)
def test_queue_url_or_bus_arn_with_a_non_aws_host_is_rejected(host):
    with pytest.raises(InvalidInputError):
        validate_destination({"queue_url": f"https://{host}/{CUSTOMER_ACCOUNT_ID}/hooks"})
    with pytest.raises(InvalidInputError):
        validate_destination({"event_bus_arn": BUS_ARN.replace("us-east-1", host)})


def test_pasted_queue_url_is_normalized():
    destination = {
        "queue_url": f" HTTPS://SQS.US-East-1.amazonaws.com/{CUSTOMER_ACCOUNT_ID}/hooks/\n",
        "role_arn": f"{CUSTOMER_ROLE_ARN} ",
    }
    assert parse_aws_target(validate_destination(destination))[1:] == (
        "us-east-1",
        f"arn:aws:sqs:us-east-1:{CUSTOMER_ACCOUNT_ID}:hooks",
        QUEUE_URL,
    )


def test_characters_that_sqs_rejects_are_escaped_before_signing(deployment, account):
    endpoint = create_endpoint(deployment, account.create_queue())
    deployment.publish_event('"\uffff \\\\\ufffe \\u0000"'.encode())
    deployment.run_pending()
    [message] = account.get_messages()
    attributes = {name: value["StringValue"] for name, value in message.message_attributes.items()}
    assert Webhook(endpoint["signing_secret"]).verify(message.body, attributes)["data"] == "\uffff \\\ufffe \0"


def test_event_too_large_for_the_queue_fails_permanently_with_that_reason(deployment, account):
    endpoint = create_endpoint(deployment, account.create_queue(MaximumMessageSize="1024"))
    deployment.publish_event("x" * 2000)
    deployment.run_pending()
    [attempt] = deployment.list_attempts(endpoint)
    assert (attempt["error"].partition(":")[0], attempt["next_attempt_at"]) == ("too_large", None)


def test_event_that_is_too_large_for_a_bus_is_not_sent(deployment, account, monkeypatch):
    monkeypatch.setattr("pombo_core.destinations.aws.eventbridge.MAX_ENTRY_BYTES", 4000)
    endpoint = create_endpoint(deployment, account.create_bus())
    deployment.publish_event("x" * 2000)
    deployment.run_pending()
    [attempt] = deployment.list_attempts(endpoint)
    assert (attempt["error"].partition(":")[0], attempt["next_attempt_at"]) == ("too_large", None)
    assert account.list_deliveries() == []


def test_fifo_queue_gets_a_group_for_each_ordering_key(deployment, account):
    create_endpoint(deployment, account.create_queue("hooks.fifo", FifoQueue="true") | {"ordered": True})
    for ordering_key in "aba":
        deployment.admin.post(
            "/events", {"workspace": "acme", "type": "email.sent", "data": ordering_key, "ordering_key": ordering_key}
        ).expect_success()
        deployment.run_pending()
    first_group, second_group, third_group = (message.group_id for message in account.get_messages("hooks.fifo"))
    assert first_group == third_group != second_group


def test_bus_rule_matches_the_payload_and_out_of_range_numbers_become_strings(deployment, account):
    create_endpoint(
        deployment,
        account.create_bus(**{"detail-type": ["email.sent"], "detail": {"payload": {"data": {"plan": ["pro"]}}}}),
    )
    deployment.publish_event({"plan": "free"})
    deployment.publish_event(b'{"plan":"pro","n":[9223372036854775807,9223372036854775808,1e400,1.5]}')
    deployment.run_pending()
    [message] = account.get_messages()
    numbers = json.loads(message.body)["detail"]["payload"]["data"]["n"]
    assert numbers == [2**63 - 1, str(2**63), "1e400", 1.5]


@pytest.mark.parametrize("create_destination", [CustomerAccount.create_queue, CustomerAccount.create_bus])
def test_missing_queue_or_bus_is_a_failure_that_is_retried(deployment, account, create_destination):
    fields = json.loads(json.dumps(create_destination(account)).replace("/hooks", "/missing"))
    endpoint = create_endpoint(deployment, fields)
    deployment.publish_event()
    deployment.run_pending()
    [attempt] = deployment.list_attempts(endpoint)
    assert attempt["error"].startswith("not_found")
    assert attempt["next_attempt_at"]


def test_delivery_to_a_bus_does_not_require_describe_event_bus(deployment, account):
    account.error_codes["DescribeEventBus"] = "AccessDeniedException"
    assert send_test_event(deployment, create_endpoint(deployment, account.create_bus()))["status"] == "delivered"


def test_stale_idle_connection_does_not_count_as_an_endpoint_failure(deployment, account):
    errors = [ConnectionClosedError(endpoint_url="AWS")]

    def drop_connection(**_):
        if errors:
            raise errors.pop()

    deployment.function_session.events.register("before-call.sqs.SendMessage", drop_connection)
    assert send_test_event(deployment, create_endpoint(deployment, account.create_queue()))["status"] == "delivered"
    assert not errors


def test_nothing_is_sent_after_the_deadline(make_deployment):
    deployment = make_deployment(destinations=ALL_DESTINATION_TYPES, timeout_seconds=0.2)
    account = CustomerAccount(deployment)
    timed_out = threading.Event()
    endpoint = create_endpoint(deployment, account.create_queue())
    is_trusted = account.is_trusted
    account.is_trusted = lambda external_id: timed_out.wait(30) and is_trusted(external_id)
    assert send_test_event(deployment, endpoint)["error"].startswith("timeout")
    timed_out.set()
    deployment.functions["dispatcher"].sender._destinations["sqs"]._executor.shutdown()
    assert account.list_deliveries() == []


def test_event_that_is_cancelled_while_the_role_is_assumed_is_not_sent(deployment, account):
    endpoint = create_endpoint(deployment, account.create_queue())
    is_trusted = account.is_trusted
    event_id = deployment.publish_event()

    def cancel_during_check(external_id):
        if is_trusted(external_id):
            deployment.admin.post("/cancellations", {"event_ids": [event_id]}).expect_success()
            deployment.advance_clock(6)
        return is_trusted(external_id)

    account.is_trusted = cancel_during_check
    deployment.run_pending()
    assert [attempt["error"] for attempt in deployment.list_attempts(endpoint)] == ["event_cancelled"]
    assert account.list_deliveries() == []
