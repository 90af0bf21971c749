"""Tests the main workflows on a stack deployed to the emulator. Each test uses a separate workspace."""

import json
from datetime import UTC, datetime, timedelta
from functools import partial

import boto3
import httpx
import pytest
from botocore.config import Config
from standardwebhooks import WebhookVerificationError

from pombo import ApiError, IamPublisher, NewEvent, NotFoundError, PomboError
from pombo_core.aws import schema
from pombo_local.emulator import REGION
from tests.infra.deployed import verify_request, wait_for_attempts
from tests.support.polling import wait_until

DATA = b'{"z":9007199254740993,"a":1.10}'


@pytest.mark.parametrize("path", ["/health", "/openapi.json", "/docs", "/console/"])
def test_public_pages_are_served_from_the_assets(deployed_stack, path):
    assert httpx.get(deployed_stack.url + path, trust_env=False, timeout=60).status_code == 200


def test_event_fails_waits_in_step_functions_and_arrives_verified(deployed_stack, client, receiver):
    def get_timer_statuses():
        state_machine_arn = deployed_stack.environment_variables[schema.get_variable_name("wait", "machine")]
        executions = deployed_stack.create_aws_client("stepfunctions").list_executions(
            stateMachineArn=state_machine_arn
        )["executions"]
        return {execution["name"]: execution["status"] for execution in executions}

    earlier_timers = get_timer_statuses()
    receiver.statuses["/flaky"] = [503]
    endpoint = client.webhooks.create(f"{receiver.url}/flaky")

    event = client.events.publish("email.sent", DATA)

    first_request, second_request = receiver.wait_for_requests("/flaky", 2)
    assert verify_request(second_request, endpoint)["id"] == event.id
    assert first_request.body == second_request.body
    assert DATA in second_request.body
    attempts = wait_for_attempts(client, endpoint, 2)
    assert [(entry.status, entry.response_code) for entry in attempts] == [("failed", 503), ("delivered", 200)]
    assert {status for name, status in get_timer_statuses().items() if name not in earlier_timers} == {"SUCCEEDED"}
    assert DATA in bytes(client.deliveries.get(endpoint.id, attempts[0].id).payload)
    assert [entry.id for entry in client.events.list()] == [client.events.get(event.id).id]
    wait_until(lambda: client.webhooks.stats().totals.attempts == 2, timeout=120)


def test_test_send_and_a_replay_go_through_the_dispatcher(client, receiver):
    endpoint = client.webhooks.create(f"{receiver.url}/hook", auth={"type": "bearer", "token": "second-factor"})

    test_result = client.webhooks.test(endpoint.id)
    client.events.publish("email.sent", {})
    _, published_attempt = wait_for_attempts(client, endpoint, 2)
    replay_result = client.deliveries.replay(endpoint.id, published_attempt.id)

    assert test_result.delivery.status == replay_result.delivery.status == "delivered"
    event_types = [verify_request(request, endpoint)["type"] for request in receiver.wait_for_requests("/hook", 3)]
    assert event_types == ["webhook.test", "email.sent", "email.sent"]
    assert dict(receiver.requests["/hook"][0].headers)["authorization"] == "Bearer second-factor"
    assert [entry.type for entry in client.webhooks.activity()] == ["replayed", "tested", "created"]


def test_rotation_signs_with_both_secrets_until_grace_period_is_ended(deployed_stack, client, receiver):
    existing_keyrings = deployed_stack.list_keyring_names()
    endpoint = client.webhooks.create(f"{receiver.url}/hook")

    first_rotation = client.webhooks.rotate_secret(endpoint.id)
    client.webhooks.test(endpoint.id)
    second_rotation = client.webhooks.rotate_secret(endpoint.id, previous_secret_grace_hours=0)
    client.webhooks.test(endpoint.id)

    request_during_grace, request_after_grace = receiver.wait_for_requests("/hook", 2)
    assert verify_request(request_during_grace, endpoint) == verify_request(request_during_grace, first_rotation)
    assert verify_request(request_after_grace, second_rotation)
    with pytest.raises(WebhookVerificationError):
        verify_request(request_after_grace, first_rotation)
    client.webhooks.delete(endpoint.id)
    wait_until(lambda: deployed_stack.list_keyring_names() <= existing_keyrings, timeout=120)


def test_keys_and_tokens_work_until_revoked(deployed_stack, client):
    client.members.put(client.workspace, "ana", email="ana@example.com", scopes=["webhooks:read"])
    token = client.members.create_token(client.workspace, "ana")
    key = client.workspace_keys.create(client.workspace, name="ci", scopes=["webhooks:read"])
    publisher_key = client.operator_keys.create(name="product", scopes=["events:publish"])

    assert token.console_url.startswith(deployed_stack.outputs["ConsoleUrl"])
    for credential in (token.token, key.key):
        with deployed_stack.create_client(key=credential) as reader:
            assert list(reader.webhooks.list()) == []
    assert client.members.delete(client.workspace, "ana").deleted
    assert client.workspace_keys.delete(client.workspace, key.id).deleted
    assert client.operator_keys.delete(publisher_key.id).deleted


def test_disabled_endpoint_triggers_email_and_is_then_recovered(deployed_stack, client, receiver):
    since = datetime.now(UTC) - timedelta(minutes=1)
    deployed_stack.create_aws_client("ses").verify_email_identity(EmailAddress="webhooks@example.com")
    client.members.put(client.workspace, "bo", email="bo@example.com", scopes=["webhooks:read"])
    receiver.statuses["/gone"] = [410]
    endpoint = client.webhooks.create(f"{receiver.url}/gone")

    rejected_event = client.events.publish("email.sent", {})
    (email,) = wait_until(deployed_stack.list_sent_emails, timeout=120)
    missed_event = client.events.publish("email.bounced", {})

    assert email["To"] == ["bo@example.com"]
    assert "410" in email["BodyText"]
    assert client.webhooks.get(endpoint.id).disabled_by == "system"

    client.webhooks.update(endpoint.id, enabled=True)
    recovery = client.recoveries.start(endpoint.id, since=since)

    _, *recovered_requests = receiver.wait_for_requests("/gone", 3)
    assert {verify_request(request, endpoint)["id"] for request in recovered_requests} == {
        rejected_event.id,
        missed_event.id,
    }
    wait_until(lambda: client.recoveries.get(endpoint.id, recovery.id).status == "completed", timeout=120)
    wait_until(lambda: client.recoveries.get(endpoint.id, recovery.id).delivered == 2, timeout=120)


def test_rate_limit_spreads_a_batch_and_drops_nothing(client, receiver):
    endpoint = client.webhooks.create(f"{receiver.url}/hook", rate_limit=2)

    batch = client.events.publish_batch([NewEvent("email.sent", {"n": n}) for n in range(8)])

    attempts = wait_for_attempts(client, endpoint, 8)
    assert {entry.event_id for entry in attempts} == {entry.id for entry in batch.data}
    assert {(entry.status, entry.attempt) for entry in attempts} == {("delivered", 1)}
    send_times = sorted(entry.sent_at for entry in attempts)
    assert send_times[-1] - send_times[0] > timedelta(seconds=2)


def test_events_are_ingested_from_queue_bus_and_ses(deployed_stack, client, receiver):
    endpoint = client.webhooks.create(f"{receiver.url}/hook")
    event = {"workspace": client.workspace, "type": "email.sent"}

    deployed_stack.create_aws_client("sqs").send_message(
        QueueUrl=deployed_stack.outputs["IngestQueueUrl"],
        MessageBody=json.dumps(event | {"data": {"message_id": "queue"}}),
    )
    detail = json.dumps(event | {"data": {"message_id": "bus"}})
    deployed_stack.create_aws_client("events").put_events(
        Entries=[{"Source": "com.example.mail", "DetailType": "email.sent", "Detail": detail}]
    )

    mail = {"messageId": "ses", "timestamp": "2026-01-01T00:00:00Z", "tags": {"workspace": [client.workspace]}}
    deployed_stack.create_aws_client("sns").publish(
        TopicArn=deployed_stack.outputs["SesTopicArn"],
        Message=json.dumps({"eventType": "Send", "mail": mail, "send": {}}),
    )

    ingest_sources = {
        verify_request(request, endpoint)["data"]["message_id"] for request in receiver.wait_for_requests("/hook", 3)
    }
    assert ingest_sources == {"queue", "bus", "ses"}


def test_caller_can_publish_only_with_publish_policy(deployed_stack, client, receiver):
    endpoint = client.webhooks.create(f"{receiver.url}/hook")
    iam = deployed_stack.create_aws_client("iam")
    iam.create_user(UserName="product")
    access_key = iam.create_access_key(UserName="product")["AccessKey"]
    session = boto3.Session(access_key["AccessKeyId"], access_key["SecretAccessKey"], region_name=REGION)
    session.client = partial(session.client, endpoint_url=deployed_stack.emulator.url, config=Config(proxies={}))

    with IamPublisher(deployed_stack.outputs["PublishFunctionArn"], client.workspace, session=session) as publisher:
        with pytest.raises(PomboError, match="not authorized"):
            publisher.publish("email.sent", {})
        iam.attach_user_policy(UserName="product", PolicyArn=deployed_stack.outputs["PublishPolicyArn"])
        event = publisher.publish("email.sent", DATA)
        batch = publisher.publish_batch([NewEvent("email.sent", {"n": n}) for n in range(2)])
        with pytest.raises(ApiError, match=r"no\.such\.type"):
            publisher.publish("no.such.type", {})

    received_ids = {verify_request(request, endpoint)["id"] for request in receiver.wait_for_requests("/hook", 3)}
    assert received_ids == {event.id, *(entry.id for entry in batch.data)}


def test_rejected_event_stays_in_dead_letter_queue_until_redriven(deployed_stack, client):
    body = json.dumps({"workspace": "late", "type": "email.sent", "data": {}})
    deployed_stack.create_aws_client("sqs").send_message(
        QueueUrl=deployed_stack.outputs["IngestQueueUrl"], MessageBody=body
    )
    admin_headers = {"Authorization": f"Bearer {deployed_stack.admin_key}"}

    with httpx.Client(
        base_url=f"{deployed_stack.url}/v1", headers=admin_headers, trust_env=False, timeout=30
    ) as http_client:
        (message,) = wait_until(lambda: http_client.get("/dead-letters").json()["data"], timeout=120)
        assert (message["queue"], message["body"]) == ("ingest", body)
        assert "workspace_not_found" in message["reason"]
        client.workspaces.put("late", name="Late")
        assert http_client.post("/dead-letters/redrive", json={}).json()["moved"] == 1

    wait_until(lambda: list(client.for_workspace("late").events.list()), timeout=120)


def test_deleting_a_workspace_erases_its_rows_and_secrets(deployed_stack, client, receiver):
    existing_keyrings = deployed_stack.list_keyring_names()
    endpoint = client.webhooks.create(f"{receiver.url}/hook")
    event = client.events.publish("email.sent", {})
    wait_for_attempts(client, endpoint, 1)

    def find_remaining_data():
        table_dump = repr([deployed_stack.scan_table(table) for table in schema.TABLES])
        return [resource_id for resource_id in (endpoint.id, event.id) if resource_id in table_dump] + [
            *deployed_stack.list_keyring_names() - existing_keyrings
        ]

    assert len(find_remaining_data()) == 3
    client.workspaces.delete(client.workspace)

    with pytest.raises(NotFoundError):
        client.workspaces.get(client.workspace)
    wait_until(lambda: not find_remaining_data(), timeout=120)


def test_upgrade_to_sealed_keys_keeps_every_secret_through_a_root_key_rotation(deployed_stack, client, receiver):
    old_endpoint = client.webhooks.create(f"{receiver.url}/older")
    admin_key, keyrings = deployed_stack.admin_key, deployed_stack.list_keyring_names()
    root_key_arn = deployed_stack.environment_variables[schema.get_variable_name("sealing_key", "secret")]
    root_key = deployed_stack.get_secret_value(root_key_arn)

    deployed_stack.config = f'key_store = "sealed"\n{deployed_stack.config}'
    deployed_stack.deploy()
    new_endpoint = client.webhooks.create(f"{receiver.url}/newer")
    client.root_key.rotate()
    wait_until(lambda: deployed_stack.get_secret_value(root_key_arn) != root_key, timeout=120)
    client.events.publish("email.sent", {})

    assert verify_request(*receiver.wait_for_requests("/older", 1), old_endpoint) == verify_request(
        *receiver.wait_for_requests("/newer", 1), new_endpoint
    )
    assert deployed_stack.admin_key == admin_key
    assert deployed_stack.list_keyring_names() <= keyrings
