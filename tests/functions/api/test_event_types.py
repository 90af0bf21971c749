"""Event types that are set through the API."""

import io
import json

import pytest

from pombo_core.model.access import SYSTEM_ACTOR
from pombo_core.telemetry import logger
from pombo_functions.api.main import Api
from pombo_functions.container import Container
from tests.support.svix import SvixClient

AMOUNT_SCHEMA = {"type": "object", "required": ["amount"], "properties": {"amount": {"type": "integer"}}}


@pytest.fixture
def call_other_instance(deployment):
    """Calls the API as the admin on a second instance, so that the first instance's caches are not updated."""
    other_api = Api(Container(deployment.settings, deployment.environment, deployment.function_session))

    def send_request(method, name, body=None):
        original_api, deployment.functions["api"] = deployment.functions["api"], other_api
        try:
            return deployment.admin.request(method, f"/event-types/{name}", body).expect_success()
        finally:
            deployment.functions["api"] = original_api

    return send_request


def post_event(deployment, event_type, data):
    return deployment.admin.post("/events", {"workspace": "acme", "type": event_type, "data": data})


def test_type_is_stored_and_listed_after_those_of_the_settings(deployment):
    definition = {"label": "Paid", "description": "Money came.", "default": False, "deprecated": True}
    definition |= {"schema": AMOUNT_SCHEMA, "example": {"amount": 1}}
    saved_type = deployment.admin.put("/event-types/Invoice.Paid", definition).expect_success()
    assert saved_type.items() >= (definition | {"id": "Invoice.Paid", "archived": False, "has_schema": True}).items()
    assert saved_type["updated_by"].startswith("key_")
    assert deployment.owner.get("/event-types/invoice.paid").expect_success() == saved_type | {"updated_by": None}
    listed_types = deployment.admin.list_all("/event-types", limit=7)
    assert [listed_type["id"] for listed_type in listed_types] == [
        *(entry.id for entry in deployment.settings.catalogue.events),
        "Invoice.Paid",
    ]
    assert listed_types[-1] == saved_type


def test_identical_definition_changes_nothing(deployment):
    saved_type = deployment.admin.put("/event-types/invoice.paid", {"schema": AMOUNT_SCHEMA}).expect_success()
    deployment.advance_clock(60)
    assert deployment.admin.put("/event-types/INVOICE.PAID", {"schema": AMOUNT_SCHEMA}).expect_success() == saved_type


def test_omitted_field_defaults_to_the_value_in_the_settings(deployment):
    original_type = deployment.admin.get("/event-types/domain.deleted").expect_success()
    deployment.admin.put("/event-types/domain.deleted", {"label": "Gone", "default": True}).expect_success()
    updated_type = deployment.admin.put("/event-types/domain.deleted", {"deprecated": True}).expect_success()
    assert updated_type | {"updated_at": None, "updated_by": None} == original_type | {"deprecated": True}


@pytest.mark.parametrize(
    ("name", "body", "code"),
    [
        ("a..b", {}, "malformed_event_type"),
        ("webhook.test", {}, "reserved_event_type"),
        ("a", {"schema": []}, "invalid_schema"),
        ("a", {"schema": {"type": "text"}}, "invalid_schema"),
        ("a", {"schema": {"$schema": []}}, "invalid_schema"),
        ("a", {"schema": {"$ref": "other.json"}}, "invalid_schema"),
        ("a", {"schema": {"$ref": "#"}}, "invalid_schema"),
        ("a", {"schema": AMOUNT_SCHEMA, "example": {}}, "invalid_example"),
        ("a", {"schema": {"description": "x" * 400_000}}, "event_type_too_large"),
        ("a", {"example": "x" * 300_000}, "event_type_too_large"),
    ],
)
def test_invalid_definition_is_rejected_and_not_stored(deployment, name, body, code):
    assert deployment.admin.put(f"/event-types/{name}", body).error["code"] == code
    assert deployment.admin.get(f"/event-types/{name}").status == 404


def test_new_type_is_usable_immediately_on_every_instance(deployment, call_other_instance, receiver):
    deployment.configure(ingest={"queue": True})
    deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    call_other_instance("PUT", "invoice.paid")
    deployment.publish_event(type="invoice.paid")
    deployment.run_pending()
    call_other_instance("PUT", "order.made")
    deployment.create_endpoint(receiver, event_types=["order.*"])
    call_other_instance("PUT", "order.sent")
    deployment.send_message({"workspace": "acme", "type": "order.sent", "data": {}})
    deployment.run_pending()
    types = [json.loads(request.body)["type"] for request in receiver.requests]
    assert types == ["email.sent", "invoice.paid", "order.sent", "order.sent"]


def test_dispatcher_does_not_drop_a_type_that_just_joined_the_default_set(deployment, receiver):
    deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    deployment.admin.put("/event-types/domain.deleted", {"default": True}).expect_success()
    deployment.publish_event(type="domain.deleted")
    deployment.run_pending()
    assert len(receiver.requests) == 2


def test_changed_schema_applies_within_five_seconds(deployment, call_other_instance):
    call_other_instance("PUT", "invoice.paid", {"schema": {"type": "object"}})
    post_event(deployment, "invoice.paid", {}).expect_success()
    call_other_instance("PUT", "invoice.paid", {"schema": AMOUNT_SCHEMA})
    deployment.advance_clock(4.5)
    assert post_event(deployment, "invoice.paid", {}).error["code"] == "schema_violation"
    post_event(deployment, "invoice.paid", {"amount": 1}).expect_success()


@pytest.mark.parametrize("events", ["email", "any"])
def test_archived_type_is_rejected_and_its_pending_events_are_still_delivered(deployment, receiver, events):
    deployment.configure(events=events)
    deployment.admin.put("/event-types/invoice.paid").expect_success()
    subscribed_endpoint, wildcard_endpoint = (
        deployment.create_endpoint(receiver, event_types=["invoice.paid"]),
        deployment.create_endpoint(receiver),
    )
    event_id = deployment.publish_event(type="invoice.paid")
    assert deployment.admin.delete("/event-types/invoice.paid").expect_success()["deleted"]
    deployment.advance_and_run(5)

    assert len(receiver.requests) == 2
    assert deployment.owner.get(f"/events/{event_id}").expect_success()["type"] == "invoice.paid"
    attempt_path = (
        f"/webhooks/{wildcard_endpoint['id']}/deliveries/{deployment.list_attempts(wildcard_endpoint)[0]['id']}"
    )
    assert deployment.owner.get(attempt_path).expect_success()["replay_refusal"] is None
    deployment.owner.post(f"{attempt_path}/replay").expect_success()
    assert "archived" in post_event(deployment, "invoice.paid", {}).error["message"]
    assert deployment.owner.post("/webhooks", {"url": receiver.url, "event_types": ["invoice.paid"]}).status == 422
    deployment.owner.patch(
        f"/webhooks/{subscribed_endpoint['id']}", {"event_types": ["invoice.paid", "email.sent"]}
    ).expect_success()
    assert deployment.admin.get("/event-types/invoice.paid").expect_success()["archived"]
    assert (
        "invoice.paid" not in deployment.owner.get("/webhooks/events").text + deployment.admin.get("/event-types").text
    )
    assert "invoice.paid" in deployment.admin.get("/event-types", archived="true").text

    deployment.admin.put("/event-types/invoice.paid").expect_success()
    post_event(deployment, "invoice.paid", {}).expect_success()


def test_open_catalogue_leaves_a_type_out_of_the_default_set(deployment, receiver):
    deployment.configure(events="any")
    deployment.admin.put("/event-types/noise", {"default": False}).expect_success()
    deployment.create_endpoint(receiver)
    deployment.publish_event(type="noise")
    deployment.publish_event(type="other")
    deployment.run_pending()
    assert [json.loads(request.body)["type"] for request in receiver.requests] == ["other"]


def test_recovery_sends_an_event_of_a_new_type(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, event_types=["email.sent"])
    deployment.admin.put("/event-types/invoice.paid").expect_success()
    deployment.publish_event(type="invoice.paid")
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"event_types": ["*"]}).expect_success()
    deployment.owner.post(f"/webhooks/{endpoint['id']}/recover").expect_success()
    for _ in range(3):
        deployment.advance_and_run(30)
    assert len(receiver.requests) == 1


def test_schema_is_read_only_for_a_type_that_is_published_and_only_once(deployment, receiver):
    for name in ("a", "b", "c"):
        deployment.admin.put(f"/event-types/{name}", {"schema": AMOUNT_SCHEMA}).expect_success()
    read_types = []
    deployment.function_session.events.register(
        "before-send.dynamodb",
        lambda request, **_: read_types.extend(n for n in "abc" if f"type#{n}".encode() in request.body),
    )
    deployment.restart()
    deployment.create_endpoint(receiver)
    for path in ("/event-types", "/webhooks/events"):
        assert "amount" not in deployment.owner.get(path, schemas="false").text
    for _ in range(2):
        deployment.publish_event({"amount": 1}, type="b")
        deployment.advance_and_run(10)
    assert (read_types, len(receiver.requests)) == (["b"], 2)


def test_catalogue_too_large_for_one_response_is_paginated(deployment):
    for number in range(16):
        deployment.admin.put(
            f"/event-types/large.n{number}", {"schema": {"description": "x" * 380_000}}
        ).expect_success()
    assert deployment.owner.get("/webhooks/events").error["code"] == "catalogue_too_large"
    assert len(deployment.owner.get("/webhooks/events", schemas="false").expect_success()["events"]) == 36
    assert sum(listed_type["schema"] is not None for listed_type in deployment.owner.list_all("/event-types")) == 16


def test_api_and_dispatcher_make_no_extra_call_to_detect_changes(deployment, receiver):
    revision_reads = []
    deployment.function_session.events.register(
        "before-send.dynamodb.GetItem", lambda request, **_: revision_reads.extend([1] * (b"revisions" in request.body))
    )
    deployment.restart()
    deployment.create_endpoint(receiver)
    for delay_seconds in (0, 1.5, 1, 2.9, 60):
        deployment.advance_clock(delay_seconds)
        deployment.publish_event()
        deployment.process_batch("first", deployment.receive_batch("first"))
    assert (revision_reads, len(receiver.requests)) == ([], 5)


def test_every_change_is_logged_with_its_type_and_its_key(make_deployment, monkeypatch):
    deployment = make_deployment(svix_api=True)
    key = deployment.admin.get("/me").expect_success()["id"]
    monkeypatch.setattr(logger.registered_handler, "stream", log := io.StringIO())
    deployment.admin.put("/event-types/invoice.paid", {}).expect_success()
    deployment.admin.delete("/event-types/invoice.paid").expect_success()
    assert SvixClient(deployment.admin).delete("/event-type/invoice.paid", expunge="true").status == 204
    lines = [line for line in map(json.loads, log.getvalue().splitlines()) if line.get("event_type") == "invoice.paid"]
    assert [(line["message"], line["actor"]) for line in lines] == [
        (f"event type {change}", key) for change in ("changed", "changed", "removed")
    ]


def test_removed_type_reverts_to_the_settings_or_is_deleted(deployment):
    original_type = deployment.admin.get("/event-types/email.sent").expect_success()
    for name in ("email.sent", "invoice.paid"):
        deployment.admin.put(f"/event-types/{name}", {"schema": AMOUNT_SCHEMA}).expect_success()
        deployment.containers["api"].event_type_service.remove(name, SYSTEM_ACTOR)
    assert deployment.admin.get("/event-types/email.sent").expect_success() == original_type
    assert [post_event(deployment, name, {}).status for name in ("email.sent", "invoice.paid")] == [202, 422]
