"""The publish function, invoked as an application in any language would."""

import json
from types import SimpleNamespace

import pytest

from pombo_core.model.errors import UnavailableError
from pombo_functions.container import Container
from pombo_functions.publish import main

DATA = '{"z":9007199254740993, "a":1.10,"c":1e400,"t":"ação\\u00e7"}'


def build_event(data="{}", type="email.sent", workspace="acme"):
    return f'{{"workspace": "{workspace}", "type": "{type}", "data": {data}}}'


def build_batch(*events):
    return f'{{"events": [{",".join(events)}]}}'


@pytest.fixture
def invoke(deployment):
    handler = main.create_handler(Container(deployment.settings, deployment.environment, deployment.function_session))
    return lambda payload: json.loads(json.dumps(handler(payload, SimpleNamespace(aws_request_id="req_1"))))


def test_data_reaches_the_receiver_byte_for_byte(deployment, invoke, receiver):
    deployment.create_endpoint(receiver)
    single_response, batch_response = (
        invoke({"event": build_event(DATA)}),
        invoke({"batch": build_batch(build_event(DATA))}),
    )
    deployment.run_pending()
    assert (single_response["status"], batch_response["status"]) == (202, 202)
    bodies = {json.loads(request.body)["id"]: request.body for request in receiver.requests}
    assert set(bodies) == {single_response["body"]["id"], batch_response["body"]["data"][0]["id"]}
    assert all(DATA.encode() in body for body in bodies.values())


@pytest.mark.parametrize(
    ("payload_key", "path", "text"),
    [("event", "/events", build_event()), ("batch", "/events/batch", build_batch(build_event()))],
)
def test_repeat_is_recognised_also_when_it_comes_over_http(deployment, invoke, receiver, payload_key, path, text):
    deployment.create_endpoint(receiver)
    responses = [invoke({payload_key: text, "idempotency_key": "mine"})["body"] for _ in range(2)]
    responses.append(deployment.admin.post(path, text.encode(), key="mine").expect_success())
    deployment.run_pending()
    deployment.advance_and_run(900)
    events = [response["data"][0] if payload_key == "batch" else response for response in responses]
    assert [published_event["repeated"] for published_event in events] == [False, True, True]
    assert len({published_event["id"] for published_event in events}) == len(receiver.requests) == 1


@pytest.mark.parametrize(
    "text",
    [
        build_event(type="email.misspelt"),
        build_event(workspace="absent"),
        build_event("{1}"),
        build_event(f'"{"x" * 300_000}"'),
        "[]",
        "",
    ],
    ids=["type", "workspace", "malformed", "large", "array", "empty"],
)
def test_rejection_is_the_same_as_over_http(deployment, invoke, text):
    http_response = deployment.admin.post("/events", text.encode())
    error = http_response.error | {"request_id": "req_1"}
    assert invoke({"event": text}) == {"status": http_response.status, "body": {"error": error}}


def test_rejected_event_in_a_batch_does_not_affect_the_others(invoke):
    rejected_entry, accepted_entry = invoke({"batch": build_batch(build_event(workspace="absent"), build_event())})[
        "body"
    ]["data"]
    assert (rejected_entry["error"]["code"], accepted_entry["type"]) == ("workspace_not_found", "email.sent")


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ({}, "either `event` or `batch`"),
        (None, "either `event` or `batch`"),
        ({"event": build_event(), "batch": build_batch(build_event())}, "either `event` or `batch`"),
        ({"event": json.loads(build_event())}, "event: must be a string"),
        ({"event": build_event('"\ud800"')}, "event"),
        ({"event": build_event(), "idempotency_key": "k" * 256}, "256 characters. Use at most 255"),
        ({"rawPath": "/v1/workspaces", "headers": {}}, "rawPath"),
    ],
)
def test_any_other_payload_is_rejected_with_its_cause(deployment, invoke, payload, cause):
    response = invoke(payload)
    assert response["status"] == 422
    assert cause in response["body"]["error"]["message"]
    assert deployment.owner.get("/events").expect_success()["data"] == []


def test_internal_error_fails_the_invocation_without_exposing_details(deployment, invoke):
    def raise_error(**_):
        raise RuntimeError("the customer's data")

    deployment.function_session.events.register("before-send.sqs", raise_error)
    deployment.function_session.events.register("before-send.dynamodb", raise_error)
    with pytest.raises(UnavailableError, match="same idempotency key") as exc_info:
        invoke({"event": build_event()})
    assert exc_info.value.__suppress_context__
