"""Tests the `pombo.testing` module."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import standardwebhooks

import pombo
from pombo.testing import FakeClient, new_key_pair, new_secret, sign, signed_event
from tests.support.manual import read_code_blocks

PAID_EVENT_TYPE = {"id": "invoice.paid", "schema": {"type": "object", "required": ["cents"]}}


@pytest.fixture
def catalogue_file(tmp_path):
    (tmp_path / "events.json").write_text(json.dumps({"events": [PAID_EVENT_TYPE, "note"]}))
    return tmp_path / "events.json"


def test_fake_records_published_events(catalogue_file):
    fake_client = FakeClient(catalogue_file, "acme")
    first_event = fake_client.events.publish("Invoice.Paid", {"cents": 1}, channels=["eu"])
    fake_client.for_workspace("birch").events.publish_batch([pombo.NewEvent("note", b"[1]"), pombo.NewEvent("nope", 2)])
    assert [(event.workspace, event.type, event.data, event.options) for event in fake_client.published] == [
        ("acme", "invoice.paid", {"cents": 1}, {"channels": ["eu"]}),
        ("birch", "note", [1], {}),
    ]
    assert fake_client.published[0].id == first_event.id


def test_fake_responses_match_service_responses(deployment, catalogue_file):
    deployment.configure(events=str(catalogue_file))
    fake_client = FakeClient(catalogue_file, "acme")
    for event_type, data, key, options in [
        ("invoice.payed", {}, None, {}),
        ("invoice paid", {}, None, {}),
        ("webhook.test", {}, None, {}),
        ("invoice.paid", {}, None, {}),
        ("note", "x" * 262_143, None, {}),
        ("note", 1, "once", {}),
        ("note", 1, "once", {}),
        ("note", 2, "once", {}),
        ("note", 1, None, {"reference": "r"}),
        ("note", 1, None, {"reference": "r"}),
    ]:
        real_response = deployment.admin.post(
            "/events", {"workspace": "acme", "type": event_type, "data": data, **options}, key=key
        )
        try:
            fake_outcome = 202, fake_client.events.publish(event_type, data, idempotency_key=key, **options).repeated
        except pombo.ApiError as error:
            fake_outcome = error.status, error.code
        assert fake_outcome == (
            real_response.status,
            real_response.json["repeated"] if real_response.status == 202 else real_response.error["code"],
        )
    assert len(fake_client.published) == 2


def test_fake_reports_unsupported_operations():
    with pytest.raises(pombo.UsageError, match="only publishes"):
        FakeClient("any").workspaces.put("acme")


def test_signed_event_passes_both_verifiers():
    secret = new_secret()
    body, headers = signed_event("invoice.paid", {"name": "Olá"}, secret)
    event = pombo.verify(body, headers, secret)
    assert event == standardwebhooks.Webhook(secret).verify(body, headers)
    assert (event["id"], event["type"], event["data"]) == (headers["webhook-id"], "invoice.paid", {"name": "Olá"})


def test_signed_event_is_byte_for_byte_what_the_service_sends(deployment, receiver):
    secret = deployment.create_endpoint(receiver)["signing_secret"]
    deployment.publish_event(b'{"n": 1.10}')
    deployment.run_pending()
    [real_request] = receiver.requests
    published_at = datetime.fromisoformat(real_request.json["timestamp"])
    assert (
        signed_event("email.sent", b'{"n": 1.10}', secret, id=real_request.json["id"], at=published_at).body
        == real_request.body
    )
    sent_at = datetime.fromtimestamp(int(real_request.headers["webhook-timestamp"]), UTC)
    signed_request = sign(real_request.body, secret, id=real_request.json["id"], at=sent_at)
    assert signed_request.headers["webhook-signature"] == real_request.headers["webhook-signature"]


def test_request_can_be_signed_with_key_pair_or_past_timestamp():
    private_key, public_key = new_key_pair()
    assert pombo.verify(*sign("[1]", private_key), public_key) == [1]
    with pytest.raises(pombo.VerificationError, match="ago"):
        pombo.verify(*sign("[1]", private_key, at=datetime.now(UTC) - timedelta(hours=1)), public_key)
    for invalid_secret in (public_key, "not a secret!"):
        with pytest.raises(pombo.UsageError):
            sign("[1]", invalid_secret)


def test_manual_examples_run():
    namespace = {}
    exec("".join(read_code_blocks("clients.md", "python", section="Testing your own code")), namespace)
    assert len(namespace["fake"].published) == 1


def test_unknown_type_with_no_near_match_names_the_remedy():
    with pytest.raises(pombo.ValidationError, match="Add it with `pombo catalogue push`"):
        FakeClient("email", workspace="acme").events.publish("zzz", {})
