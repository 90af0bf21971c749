"""Custom formats: the requests sent, the secrets accepted, and what a change of format preserves."""

import base64
import hmac

import pytest
from standardwebhooks import Webhook

import pombo

BARE_FORMAT = {"envelope": False}
ACME_FORMAT = {
    "envelope": False,
    "routing_headers": False,
    "signature": {"token": "v1={signature}"},
    "headers": {"Acme-Signature": "t={timestamp},{tokens}", "Acme-Topic": "{event_type}"},
}
TEXT_SECRET = "an old secret: ação"


def rotate_secret(deployment, endpoint, secret):
    return deployment.owner.post(f"/webhooks/{endpoint['id']}/rotate-secret", {"signing_secret": secret})


def deliver_event(deployment, receiver, data=None):
    deployment.publish_event(data)
    deployment.run_pending()
    return receiver.requests[-1]


def test_svix_sends_the_data_alone_under_one_id_however_often(make_deployment, make_receiver):
    deployment, receiver, key = make_deployment(profile="svix"), make_receiver(410, 200), bytes(range(75))
    endpoint = deployment.create_endpoint(receiver, signing_secret="whsec_" + base64.b64encode(key).decode())
    event_id = deployment.publish_event(b'{"id": "own", "n": 1.10}')
    deployment.run_pending()
    deployment.advance_and_run(6)
    deployment.owner.post(f"/webhooks/{endpoint['id']}/deliveries/{deployment.list_attempts(endpoint)[0]['id']}/replay")

    assert [(sent_request.body, sent_request.headers["svix-id"]) for sent_request in receiver.requests] == [
        (b'{"id": "own", "n": 1.10}', event_id)
    ] * 3
    for request in receiver.requests:
        assert Webhook(key).verify(request.body, request.headers) == {"id": "own", "n": 1.1}
        for name in ("id", "timestamp", "signature"):
            assert request.headers[f"svix-{name}"] == request.headers[f"webhook-{name}"]
        assert [name for name in request.headers if name.startswith("x-")] == []


def test_svix_disables_an_endpoint_only_after_five_days_of_failures(make_deployment, make_receiver):
    deployment = make_deployment(profile="svix", retry_schedule=[])
    endpoint, enabled_states = deployment.create_endpoint(make_receiver(410)), []
    for hours in (0, 119, 2):
        deployment.advance_clock(hours * 3600)
        deployment.publish_event()
        deployment.run_pending()
        enabled_states.append(deployment.get_endpoint(endpoint)["enabled"])
    assert enabled_states == [True, True, False]


@pytest.mark.parametrize(("profile", "max_bytes"), [("standard", 64), ("svix", 75)])
def test_secret_over_the_limit_is_rejected_with_the_limit(make_deployment, receiver, profile, max_bytes):
    body = {"url": receiver.url, "signing_secret": "whsec_" + base64.b64encode(bytes(max_bytes + 1)).decode()}
    assert f"24 to {max_bytes} bytes" in make_deployment(profile=profile).owner.post("/webhooks", body).error["message"]


def test_every_placeholder_and_signature_key_is_applied(make_deployment, receiver):
    signature = {
        "content": "{{body}}{id}:{body}:{event_type}",
        "key": "base64",
        "algorithm": "sha512",
        "encoding": "base64",
        "token": "s={signature}",
        "separator": "; ",
    }
    placeholders = "{app} {environment} {workspace} {endpoint_id} {event_id} {attempt_id} {attempt} {idempotency_key}"
    headers = {"All": "{tokens}", "One": "{token}", "{brand}-Facts": placeholders, "Fixed": "{{1}}", "x-pombo-app": ""}
    deployment = make_deployment(format={"signature": signature, "headers": headers | {"user-agent": "Acme/2"}})
    endpoint = deployment.create_endpoint(receiver)
    secrets = [rotate_secret(deployment, endpoint, None).expect_success()["signing_secret"], endpoint["signing_secret"]]
    request = deliver_event(deployment, receiver, b'{"a":"{id}"}')
    sent_headers, event_id, [attempt] = request.headers, request.json["id"], deployment.list_attempts(endpoint)

    content = f"{{body}}{event_id}:".encode() + request.body + b":email.sent"
    new_token, old_token = (
        "s=" + base64.b64encode(hmac.digest(base64.b64decode(secret[6:]), content, "sha512")).decode()
        for secret in secrets
    )
    assert (sent_headers["all"], sent_headers["one"], sent_headers["fixed"], sent_headers["user-agent"]) == (
        f"{new_token}; {old_token}",
        old_token,
        "{1}",
        "Acme/2",
    )
    assert (
        sent_headers["pombo-facts"]
        == f"pombo development acme {endpoint['id']} {event_id} {attempt['id']} 1 {event_id}"
    )
    assert ("x-pombo-app" in sent_headers, sent_headers["x-pombo-event"]) == (False, "email.sent")

    deployment.advance_clock(25 * 3600)
    sent_headers = deliver_event(deployment, receiver).headers
    assert sent_headers["one"] == sent_headers["all"]


def test_any_printable_secret_signs_as_text_and_verifies(make_deployment, receiver):
    deployment = make_deployment(format=ACME_FORMAT)
    endpoint = deployment.create_endpoint(receiver)
    for secret in (
        TEXT_SECRET,
        "x" * 16,
        "é" * 256,
        "0f" * 16,
        "whsec_not-base64!",
        "whsec_" + "A" * 12,
        "whsk_but_only_text",
    ):
        assert rotate_secret(deployment, endpoint, secret + "\r\n").expect_success()["signing_secret"] == secret
        request = deliver_event(deployment, receiver)
        now = request.headers["webhook-timestamp"]
        digest = hmac.digest(secret.encode(), f"{now}.".encode() + request.body, "sha256").hex()
        assert request.headers["acme-signature"].startswith(f"t={now},v1={digest},v1=")
        assert pombo.verify(request.body, request.headers, secret) == request.json
        assert deployment.get_endpoint(endpoint)["signing"] == "hmac"
    assert Webhook(secret.encode()).verify(request.body, request.headers) == request.json
    assert "current secret" in rotate_secret(deployment, endpoint, secret).error["message"]


def test_invalid_text_secret_is_rejected(make_deployment, receiver):
    deployment = make_deployment(format=ACME_FORMAT)
    endpoint = deployment.create_endpoint(receiver)
    for secret in ("x" * 15, "x" * 257, "two\nlines of a secret", "whsk_" + "A" * 43 + "="):
        assert rotate_secret(deployment, endpoint, secret).error["code"] == "invalid_signing_secret"
    deployment.configure()
    assert rotate_secret(deployment, endpoint, TEXT_SECRET).error["code"] == "invalid_signing_secret"


def test_endpoint_may_set_the_user_agent_and_a_json_content_type(deployment, receiver):
    custom_headers = {"user-agent": "Acme/1.0", "Content-Type": "application/vnd.acme+json; charset=UTF-8"}
    deployment.create_endpoint(receiver, headers=custom_headers)
    request = deliver_event(deployment, receiver)
    assert [request.headers[name.lower()] for name in custom_headers] == list(custom_headers.values())
    assert len(request.header_names) == len({name.lower() for name in request.header_names})
    for invalid_value in ("text/plain", "application/jsonl", "application/json; charset=latin-1", ""):
        response = deployment.owner.post("/webhooks", {"url": receiver.url, "headers": {"Content-Type": invalid_value}})
        assert response.error["param"] == "headers.Content-Type"


def test_endpoint_cannot_replace_a_header_of_the_format(make_deployment, receiver):
    body = {"url": receiver.url, "headers": {"ACME-signature": "mine"}}
    assert make_deployment(format=ACME_FORMAT).owner.post("/webhooks", body).error["code"] == "invalid_header"


@pytest.mark.parametrize(
    ("old_config", "new_config"),
    [
        ({"format": ACME_FORMAT}, {}),
        ({}, {"format": ACME_FORMAT}),
        ({"format": ACME_FORMAT}, {"format": ACME_FORMAT | {"envelope": True, "headers": {"Other": "{token}"}}}),
        ({"format": {"time_field": "at", "headers": {"A": "1"}}, "brand": "Old"}, {"profile": "svix"}),
        ({"profile": "openemail", "brand": "Old"}, {"profile": "openemail"}),
    ],
)
def test_event_keeps_its_format_through_retries_replays_and_the_log(
    make_deployment, make_receiver, old_config, new_config
):
    deployment, receiver = make_deployment(**old_config), make_receiver(503, 200)
    endpoint = deployment.create_endpoint(receiver)
    first_request = deliver_event(deployment, receiver)
    deployment.configure(**new_config)
    deployment.advance_and_run(70)
    attempt_path = f"/webhooks/{endpoint['id']}/deliveries/{deployment.list_attempts(endpoint)[0]['id']}"
    deployment.owner.post(f"{attempt_path}/replay")

    assert [(request.body, request.header_names) for request in receiver.requests] == [
        (first_request.body, first_request.header_names)
    ] * 3
    assert deployment.owner.get(attempt_path).expect_success()["payload"] == first_request.json
    assert deliver_event(deployment, receiver).header_names != first_request.header_names


def test_recovery_sends_in_the_format_at_publish_time(make_deployment, receiver):
    deployment = make_deployment(format=ACME_FORMAT)
    endpoint = deployment.create_endpoint(receiver, enabled=False)
    deployment.publish_event(b"[1]")
    deployment.configure()
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"enabled": True})
    deployment.owner.post(f"/webhooks/{endpoint['id']}/recover")
    deployment.advance_and_run(120)
    assert [(request.body, request.headers["acme-topic"]) for request in receiver.requests] == [(b"[1]", "email.sent")]


def test_custom_format_costs_one_write_per_function_instance(make_deployment, receiver):
    deployment, calls = make_deployment(format=ACME_FORMAT), []
    deployment.create_endpoint(receiver)
    for container in deployment.containers.values():
        container.aws_clients.get_client("dynamodb").meta.events.register(
            "provide-client-params", lambda params, **_: calls.append(repr(params))
        )
    for _ in range(3):
        deliver_event(deployment, receiver)
    assert sum("'formats'" in call for call in calls) == 1


def test_filter_applies_to_the_data_without_an_envelope(make_deployment, receiver):
    deployment = make_deployment(format=BARE_FORMAT)
    deployment.create_endpoint(receiver, filter={"type": ["paid"], "data": {"n": [1]}})
    expected = b'{"type":"paid","data":{"n":1}}'
    for data in (expected, b'{"type":"paid","n":1}', b"[]", b'"paid"', b"null", b"1"):
        deployment.publish_event(data)
    deployment.run_pending()
    assert [request.body for request in receiver.requests] == [expected]


@pytest.mark.parametrize(
    ("old_config", "pattern", "new_config"),
    [
        ({}, {"data": {"n": [1]}}, BARE_FORMAT),
        (BARE_FORMAT, {"n": [1]}, {}),
        (
            {"time_field": "at"},
            {"$or": [{"at": [{"prefix": "2027"}]}, {"id": ["none"]}], "data": {"n": [1]}},
            BARE_FORMAT,
        ),
    ],
)
def test_filter_keeps_its_meaning_when_the_format_changes(make_deployment, receiver, old_config, pattern, new_config):
    deployment = make_deployment(format=old_config)
    endpoint = deployment.create_endpoint(receiver, filter=pattern)
    deployment.configure(format=new_config)
    assert deployment.owner.patch(
        f"/webhooks/{endpoint['id']}", {"filter": pattern, "description": "Saved again"}
    ).expect_success()
    deployment.publish_event(b'{"n":2}')
    assert b'{"n":1}' in deliver_event(deployment, receiver, b'{"n":1}').body
    assert len(receiver.requests) == 1


def test_test_send_identifies_itself_without_an_envelope(make_deployment, receiver):
    deployment = make_deployment(format=BARE_FORMAT)
    endpoint = deployment.create_endpoint(receiver)
    deployment.owner.post(f"/webhooks/{endpoint['id']}/test")
    assert receiver.requests[0].json.items() >= {("type", "webhook.test"), ("endpoint_id", endpoint["id"])}


def test_credential_can_read_the_filter_and_secret_rules_of_the_format(deployment):
    for format, expected in (({}, (True, False)), (ACME_FORMAT, (False, True))):
        deployment.configure(format=format)
        identity = deployment.owner.get("/me").expect_success()
        assert (identity["envelope"], identity["text_secrets"]) == expected
    deployment.configure(svix_api=True)
    assert deployment.owner.get("/me").expect_success()["max_secret_bytes"] == 75


def test_retry_on_and_disable_on_determine_the_action_after_a_response(make_deployment, make_receiver):
    deployment = make_deployment(retry_on=[404, "3XX"], disable_on=["402"])
    endpoints = {status: deployment.create_endpoint(make_receiver(status)) for status in (404, 302, 500, 410, 402)}
    deployment.publish_event()
    deployment.run_pending()
    assert [
        status for status, endpoint in endpoints.items() if deployment.list_attempts(endpoint)[0]["next_attempt_at"]
    ] == [404, 302]
    assert [status for status, endpoint in endpoints.items() if not deployment.get_endpoint(endpoint)["enabled"]] == [
        402
    ]
