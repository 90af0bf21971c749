"""Shared helpers for the tests of event sources and dead letters."""

import json

from pombo_core.aws import schema
from tests.support.deployment import VISIBILITY_SECONDS
from tests.support.strict_aws import build_error_response


def build_event(data=None, **fields):
    return {"workspace": "acme", "type": "email.sent", "data": {} if data is None else data} | fields


def build_bus_event(detail, *, id="bus-1", source="com.example.mail", detail_type="Mail went out"):
    """Builds an event as an EventBridge rule delivers it to a queue. `detail` may be encoded JSON."""
    envelope = {"version": "0", "id": id, "detail-type": detail_type, "source": source, "resources": []}
    text = detail if isinstance(detail, str) else json.dumps(detail)
    return json.dumps(envelope).removesuffix("}") + f', "detail": {text}}}'


def disable_long_polling(deployment):
    """Disables long polling, which only adds delay on moto, where a short poll returns every message."""

    def remove_wait_time(params, **_):
        assert params.pop("WaitTimeSeconds") > 0, "a short poll can miss messages"

    deployment.function_session.events.register("before-parameter-build.sqs.ReceiveMessage", remove_wait_time)
    deployment.recreate_clients()
    return deployment


def list_published_events(client):
    """Returns the workspace's events, oldest first."""
    return [client.get(f"/events/{event['id']}").expect_success() for event in client.list_all("/events")[::-1]]


def list_dead_letters(deployment, queue="ingest", **query):
    return deployment.admin.get("/dead-letters", queue=queue, **query).expect_success()["data"]


def move_to_dead_letter_queue(deployment, queue):
    """Receives a batch without acknowledging it until SQS moves it to the dead-letter queue."""
    for _ in range(schema.MAX_RECEIVES + 1):
        deployment.receive_batch(queue)
        deployment.advance_clock(VISIBILITY_SECONDS + 1)


def redrive_dead_letters(deployment, **body):
    return deployment.admin.post("/dead-letters/redrive", body).expect_success()


class Outage:
    """Fails `operation` in the ingest and API functions if `predicate` accepts the request body, until `end()`."""

    def __init__(self, deployment, service, operation, predicate=lambda request_body: True):
        self._is_active = True
        self._predicate = predicate
        for function in ("ingest", "api"):
            client = deployment.containers[function].aws_clients.get_client(service)
            client.meta.events.register(f"before-call.*.{operation}", self._fail_call)

    def _fail_call(self, params, **_):
        return (
            build_error_response("InternalError", 500)
            if self._is_active and self._predicate(params["body"].decode())
            else None
        )

    def end(self):
        self._is_active = False
