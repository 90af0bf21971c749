"""Behaviour that all endpoint types share, from publishing to delivery."""

import json
from typing import get_args

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from pombo.resources import EndpointType
from tests.support.customer_account import ALL_DESTINATION_TYPES, CustomerAccount

DATA = '{"z":9007199254740993,"a":1.10,"c":1e400,"t":"ação 😀 <b>\u2028 \\u0000"}'


class HttpDestination:
    def __init__(self, deployment, receiver):
        self.fields = {"url": receiver.url}
        self._receiver = receiver

    def list_deliveries(self, endpoint):
        return [(request.headers, request.body.decode()) for request in self._receiver.requests]

    def set_failing(self, should_fail):
        self._receiver.set_responses(503 if should_fail else 200)


class PullDestination:
    def __init__(self, deployment, receiver):
        self.fields = {"type": "pull"}
        self._owner = deployment.owner
        self._deliveries = []

    def list_deliveries(self, endpoint):
        path = f"/webhooks/{endpoint['id']}/messages"
        messages = self._owner.list_all(path)
        self._owner.post(f"{path}/ack", {"ids": [message["id"] for message in messages]}).expect_success()
        self._deliveries += [(message["headers"], message["body"]) for message in messages]
        return self._deliveries


class SqsDestination:
    def __init__(self, deployment, receiver):
        self._account = CustomerAccount(deployment)
        self.fields = self._create_target()

    def _create_target(self):
        return self._account.create_queue()

    def list_deliveries(self, endpoint):
        return self._account.list_deliveries()

    def set_failing(self, should_fail):
        self._account.error_codes = dict.fromkeys(["SendMessage", "PutEvents"] if should_fail else [], "InternalError")


class EventBridgeDestination(SqsDestination):
    def _create_target(self):
        return self._account.create_bus()


DESTINATION_CLASSES = {
    "http": HttpDestination,
    "pull": PullDestination,
    "sqs": SqsDestination,
    "eventbridge": EventBridgeDestination,
}
parametrize_push_types = pytest.mark.parametrize(
    "endpoint_type", [name for name in DESTINATION_CLASSES if name != "pull"]
)


class EndpointUnderTest:
    """An endpoint and its destination. `resource` is the API's response to creating the endpoint."""

    def __init__(self, deployment, destination):
        self.deployment = deployment
        self.destination = destination
        self.resource = deployment.owner.post("/webhooks", destination.fields).expect_success()
        self.path = f"/webhooks/{self.resource['id']}"

    def list_deliveries(self):
        """Runs all pending work, and returns everything that the customer received."""
        for _ in range(3):
            self.deployment.advance_and_run(1)
            deliveries = self.destination.list_deliveries(self.resource)
        return [({name.lower(): value for name, value in headers.items()}, body) for headers, body in deliveries]

    def list_received_event_ids(self):
        return [headers["x-pombo-event-id"] for headers, _ in self.list_deliveries()]

    def update_endpoint(self, **fields):
        return self.deployment.owner.patch(self.path, fields).expect_success()

    def list_outcomes(self):
        return [(attempt["trigger"], attempt["status"]) for attempt in self.deployment.list_attempts(self.resource)]


@pytest.fixture(params=DESTINATION_CLASSES)
def endpoint_type(request):
    return request.param


@pytest.fixture
def deployment(make_deployment):
    return make_deployment(destinations=ALL_DESTINATION_TYPES, retry_schedule=[60], disable_after=2)


@pytest.fixture
def endpoint(deployment, receiver, endpoint_type):
    return EndpointUnderTest(deployment, DESTINATION_CLASSES[endpoint_type](deployment, receiver))


def test_suite_covers_every_endpoint_type():
    assert set(DESTINATION_CLASSES) == set(get_args(EndpointType))


def test_event_arrives_once_signed_and_unchanged_and_is_logged(deployment, endpoint, endpoint_type):
    event_id = deployment.publish_event(DATA.encode())
    [(headers, body)] = endpoint.list_deliveries()
    assert Webhook(endpoint.resource["signing_secret"]).verify(body, headers)["id"] == headers["webhook-id"] == event_id
    assert DATA in body
    [attempt] = deployment.list_attempts(endpoint.resource)
    assert (attempt["id"], attempt["status"], attempt["error"]) == (headers["x-pombo-delivery-id"], "delivered", None)
    assert DATA in deployment.owner.get(f"{endpoint.path}/deliveries/{attempt['id']}").text
    assert deployment.owner.get(f"/events/{event_id}").expect_success()["endpoints"][0]["outcome"] == "delivered"
    assert deployment.owner.get("/webhooks/stats").expect_success()["totals"]["delivered"] == 1
    fetched_endpoint = deployment.get_endpoint(endpoint.resource)
    assert (fetched_endpoint["type"], fetched_endpoint["last_delivery_status"]) == (endpoint_type, "delivered")
    patched_endpoint = endpoint.update_endpoint(
        **{name: fetched_endpoint[name] for name in ("type", "url", "destination")}
    )
    assert patched_endpoint["version"] == fetched_endpoint["version"]


def test_replay_and_test_event_are_delivered_and_a_rotation_applies_immediately(deployment, endpoint):
    event_id = deployment.publish_event()
    endpoint.list_deliveries()
    rotation = deployment.owner.post(
        f"{endpoint.path}/rotate-secret", {"previous_secret_grace_hours": 0}
    ).expect_success()
    replay = deployment.owner.post(
        f"{endpoint.path}/deliveries/{deployment.list_attempts(endpoint.resource)[0]['id']}/replay"
    ).expect_success()
    endpoint.update_endpoint(enabled=False)
    test_send = deployment.owner.post(f"{endpoint.path}/test").expect_success()
    assert replay["delivery"]["status"] == test_send["delivery"]["status"] == "delivered"
    assert endpoint.list_received_event_ids() == [event_id, event_id, test_send["event_id"]]
    headers, body = endpoint.list_deliveries()[1]
    Webhook(rotation["signing_secret"]).verify(body, headers)
    with pytest.raises(WebhookVerificationError):
        Webhook(endpoint.resource["signing_secret"]).verify(body, headers)
    assert endpoint.list_outcomes() == [
        ("publish", "delivered"),
        ("replay", "delivered"),
        ("test", "delivered"),
    ]


def test_resumed_endpoint_receives_all_uncancelled_events_in_order(deployment, endpoint):
    endpoint.update_endpoint(paused=True, ordered=True)
    first_event_id, cancelled_event_id, last_event_id = (deployment.publish_event(n) for n in range(3))
    assert endpoint.list_received_event_ids() == []
    deployment.admin.post("/cancellations", {"event_ids": [cancelled_event_id]}).expect_success()
    deployment.advance_and_run(5)
    endpoint.update_endpoint(paused=False)
    endpoint.list_deliveries()
    deployment.advance_and_run(20)
    deployment.advance_and_run(20)
    assert endpoint.list_received_event_ids() == [first_event_id, last_event_id]
    assert [
        attempt["error"]
        for attempt in deployment.list_attempts(endpoint.resource)
        if attempt["event_id"] == cancelled_event_id
    ] == ["event_cancelled"]


def test_recovery_sends_only_missed_events(deployment, endpoint):
    delivered_event_id = deployment.publish_event()
    endpoint.list_deliveries()
    endpoint.update_endpoint(enabled=False)
    missed_event_id = deployment.publish_event()
    endpoint.update_endpoint(enabled=True)
    recovery = deployment.owner.post(f"{endpoint.path}/recover").expect_success()
    assert endpoint.list_received_event_ids() == [delivered_event_id, missed_event_id]
    deployment.advance_and_run(30)
    finished_recovery = deployment.owner.get(f"{endpoint.path}/recoveries/{recovery['id']}").expect_success()
    assert (finished_recovery["status"], finished_recovery["delivered"], finished_recovery["already_delivered"]) == (
        "completed",
        1,
        1,
    )


def test_deleting_the_workspace_leaves_no_row_of_the_endpoint(deployment, endpoint):
    deployment.publish_event()
    deployment.run_pending()
    deployment.admin.delete("/workspaces/acme").expect_success()
    deployment.run_pending()
    deployment.advance_and_run(901)
    assert endpoint.resource["id"] not in json.dumps(deployment.scan_rows(), default=str)


@parametrize_push_types
def test_failure_is_logged_with_its_reason_and_retried(deployment, endpoint):
    endpoint.destination.set_failing(True)
    event_id = deployment.publish_event()
    deployment.run_pending()
    endpoint.destination.set_failing(False)
    deployment.advance_and_run(70)
    assert endpoint.list_received_event_ids()[-1] == event_id
    assert endpoint.list_outcomes() == [("publish", "failed"), ("publish", "delivered")]
    assert deployment.list_attempts(endpoint.resource)[0]["error"]


@parametrize_push_types
def test_endpoint_that_keeps_failing_is_disabled_and_its_members_are_notified(deployment, endpoint):
    deployment.create_member("ana")
    endpoint.destination.set_failing(True)
    deployment.publish_event()
    deployment.publish_event()
    deployment.run_pending()
    deployment.advance_and_run(70)
    disabled_endpoint = deployment.get_endpoint(endpoint.resource)
    assert disabled_endpoint["disabled_by"] == "system"
    assert deployment.list_attempts(endpoint.resource)[-1]["error"] in disabled_endpoint["disabled_reason"]
    assert len(deployment.list_sent_mail()) == 1


def test_type_that_is_not_enabled_is_rejected_and_its_endpoints_log_failures(deployment, endpoint, endpoint_type):
    deployment.configure(destinations=[name for name in ALL_DESTINATION_TYPES if name != endpoint_type])
    response = deployment.owner.post("/webhooks", endpoint.destination.fields)
    assert (response.status, response.error["code"]) == (422, "unsupported_type")
    deployment.publish_event()
    deployment.run_pending()
    [attempt] = deployment.list_attempts(endpoint.resource)
    assert attempt["error"].startswith("not_offered")
    assert attempt["next_attempt_at"]
