"""Under any fault in a publish, an accepted event is delivered once."""

import json
import random
from types import SimpleNamespace

from tests.reliability.fault_injection import empty_scenario, get_attempt_chains, retry_request


def build_oversized_data():
    """Returns data that is too large to embed in a queue message, so that the dispatcher must read the event's row."""
    return {"padding": random.randbytes(50_000).hex()}


def list_published_event_ids(simulation):
    return [event["id"] for event in simulation.owner.list_all("/events")][::-1]


def prepare_publish_scenario(simulation):
    simulation.create_endpoint("one")
    simulation.create_endpoint("limited", rate_limit=100)
    event = {"workspace": "acme", "type": "email.sent", "data": build_oversized_data()}

    def scenario():
        response = retry_request(simulation, lambda: simulation.admin.post("/events", event, key="key-1"))
        return response.expect_success()["id"]

    def check(event_id):
        assert list_published_event_ids(simulation) == [event_id]
        assert get_attempt_chains(simulation) == {("one", event_id): [200], ("limited", event_id): [200]}
        assert all(json.loads(request.body)["data"] == event["data"] for request in simulation.external.requests)

    return scenario, check


def test_published_event_is_delivered_once(simulation, inject_faults):
    inject_faults(simulation, *prepare_publish_scenario(simulation), functions=["api"])


def test_batch_is_delivered_once_with_batch_and_per_event_idempotency_keys(simulation, inject_faults):
    for name in "abcd":
        simulation.create_endpoint(name)
    key_fields = [{}, {"idempotency_key": "event-key"}, {}]
    events = [{"workspace": "acme", "type": "email.sent", "data": n, **fields} for n, fields in enumerate(key_fields)]
    batch = {"events": [*events, {"workspace": "unknown", "type": "email.sent", "data": 0}]}

    def check(response):
        *accepted_entries, rejected_entry = response["data"]
        event_ids = [entry["id"] for entry in accepted_entries]
        assert rejected_entry["error"]["type"] == "not_found_error"
        assert sorted(list_published_event_ids(simulation)) == sorted(event_ids)
        assert get_attempt_chains(simulation) == {(name, event_id): [200] for name in "abcd" for event_id in event_ids}

    def scenario():
        return retry_request(
            simulation, lambda: simulation.admin.post("/events/batch", batch, key="key-1")
        ).expect_success()

    inject_faults(simulation, scenario, check, functions=["api"])


def test_event_published_by_lambda_invocation_is_delivered_once(simulation, inject_faults):
    simulation.create_endpoint("one")
    event = {"workspace": "acme", "type": "email.sent", "data": {}}
    payloads = [
        {"event": json.dumps(event), "idempotency_key": "key-1"},
        {"batch": json.dumps({"events": [event, event]}), "idempotency_key": "key-1"},
    ]

    def invoke(payload):
        responses = (
            simulation.functions["publish"](payload, SimpleNamespace(aws_request_id="req_1")) for _ in range(4)
        )
        return next(response["body"] for response in responses if "errorType" not in response)

    def check(responses):
        single_result, batch = responses
        event_ids = [entry["id"] for entry in (single_result, *batch["data"])]
        assert sorted(list_published_event_ids(simulation)) == sorted(event_ids)
        assert get_attempt_chains(simulation) == {("one", event_id): [200] for event_id in event_ids}

    inject_faults(simulation, lambda: list(map(invoke, payloads)), check, functions=["publish"])


def test_ingest_publishes_each_message_once_and_dead_letters_rejected_messages(make_simulation, inject_faults):
    simulation = make_simulation(ingest={"queue": True})
    simulation.create_endpoint("one")
    for workspace in ("acme", "unknown", "acme"):
        simulation.send_message({"workspace": workspace, "type": "email.sent", "data": {}})

    def check(_):
        event_ids = list_published_event_ids(simulation)
        assert len(event_ids) == 2
        assert get_attempt_chains(simulation) == {("one", event_id): [200] for event_id in event_ids}
        assert {
            json.loads(dead_letter)["workspace"] for dead_letter in simulation.list_message_bodies("ingest", "dlq")
        } == {"unknown"}

    inject_faults(simulation, empty_scenario, check, functions=["ingest"])
