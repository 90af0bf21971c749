"""The exact bytes of each wire format, computed from its specification, and the API's second naming convention."""

import base64
import hmac

import pytest


@pytest.mark.parametrize("profile", ["standard", "kobana", "openemail"])
def test_profile_sends_exactly_its_headers_and_body(make_deployment, receiver, profile):
    deployment = make_deployment(profile=profile)
    endpoint = deployment.create_endpoint(receiver)
    secrets = [
        deployment.owner.post(f"/webhooks/{endpoint['id']}/rotate-secret").expect_success()["signing_secret"],
        endpoint["signing_secret"],
    ]
    event = deployment.admin.post(
        "/events", b'{"workspace":"acme","type":"email.sent","data":{"a_b": 1.0}}'
    ).expect_success()
    deployment.run_pending()
    [request], [attempt] = receiver.requests, deployment.list_attempts(endpoint)

    field = "createdAt" if profile == "openemail" else "timestamp"
    body = f'{{"id":"{event["id"]}","type":"email.sent","{field}":"{event["timestamp"]}","data":{{"a_b": 1.0}}}}'
    now, message_id = request.headers["webhook-timestamp"], attempt["id"] if profile == "kobana" else event["id"]
    digests = [
        hmac.digest(base64.b64decode(secret[6:]), f"{message_id}.{now}.{body}".encode(), "sha256") for secret in secrets
    ]
    signature = " ".join("v1," + base64.b64encode(digest).decode() for digest in digests)
    hex_signatures = ",".join(
        "v1=" + hmac.digest(secret.encode(), f"{now}.{body}".encode(), "sha256").hex() for secret in secrets
    )

    def build_routing_headers(brand, app):
        return {
            f"X-{brand}-App": app,
            f"X-{brand}-Environment": "development",
            f"X-{brand}-Webhook-Id": endpoint["id"],
            f"X-{brand}-Event": "email.sent",
            f"X-{brand}-Event-Id": event["id"],
            f"X-{brand}-Delivery-Id": attempt["id"],
            "X-Idempotency-Key": event["id"],
        }

    profile_headers = {
        "standard": build_routing_headers("Pombo", "pombo"),
        "kobana": build_routing_headers("Kobana", "inbox")
        | {"X-Kobana-Timestamp": now, "X-Kobana-Signature": signature},
        "openemail": {
            "X-OpenEmail-Event": "email.sent",
            "X-OpenEmail-Delivery": event["id"],
            "X-OpenEmail-Signature": f"t={now},{hex_signatures}",
        },
    }
    assert request.body.decode() == body
    assert {name: request.headers[name.lower()] for name in request.header_names} == profile_headers[profile] | {
        "Host": f"127.0.0.1:{receiver.server_port}",
        "Content-Length": str(len(body)),
        "Content-Type": "application/json",
        "Accept": "*/*",
        "Accept-Encoding": "identity",
        "User-Agent": f"{deployment.settings.brand}-Webhooks/1",
        "webhook-id": message_id,
        "webhook-timestamp": now,
        "webhook-signature": signature,
    }


def test_kobana_retries_status_410_with_a_new_id_and_the_same_idempotency_key(make_deployment, make_receiver):
    deployment, receiver = make_deployment(profile="kobana"), make_receiver(410, 200)
    endpoint, event_id = deployment.create_endpoint(receiver), deployment.publish_event()
    deployment.run_pending()
    deployment.advance_and_run(70)
    sent_ids = [(request.headers["webhook-id"], request.headers["x-idempotency-key"]) for request in receiver.requests]
    assert sent_ids == [(attempt["id"], event_id) for attempt in deployment.list_attempts(endpoint)]
    assert [attempt["max_attempts"] for attempt in deployment.list_attempts(endpoint)] == [7, 7]


def test_openemail_rejects_ed25519(make_deployment, receiver):
    response = make_deployment(profile="openemail").owner.post("/webhooks", {"url": receiver.url, "signing": "ed25519"})
    assert (response.status, response.error["param"]) == (422, "signing")


def test_openemail_naming_convention_renames_api_fields_but_not_user_data(deployment, receiver):
    fields = {"eventTypes": ["email.*"], "filter": {"data": {"user_id": [1]}}, "headers": {"x_myHeader": "1"}}
    endpoint = deployment.owner.post(
        "/openemail/webhooks", {"url": receiver.url, "addressAllowlist": [], **fields}
    ).expect_success()
    assert (endpoint["eventTypes"], endpoint["filter"], list(endpoint["headers"])) == (
        ["email.*"],
        fields["filter"],
        ["x_myHeader"],
    )
    assert (endpoint["object"], endpoint["secret"][:6], endpoint["domainAllowlist"]) == ("webhook", "whsec_", [])
    assert [name for name in endpoint if "_" in name] == []

    deployment.publish_event(b'{"user_id":1,"signing_secret":1.10}')
    deployment.run_pending()
    page = deployment.owner.get("/openemail/webhooks/deliveries", endpointIds=endpoint["id"]).expect_success()
    assert list(page) == ["object", "data", "hasMore", "nextCursor"]
    detail_response = deployment.owner.get(f"/openemail/webhooks/{endpoint['id']}/deliveries/{page['data'][0]['id']}")
    assert (
        '{"user_id":1,"signing_secret":1.10}' in detail_response.text,
        detail_response.json["attempts"][0]["responseCode"],
    ) == (
        True,
        200,
    )


def test_openemail_naming_convention_applies_to_errors(deployment, receiver):
    body_without_token = {"url": receiver.url, "auth": {"type": "bearer"}}
    assert deployment.owner.post("/openemail/webhooks", body_without_token).error["param"] == "auth.token"
    for name in ("eventTypes", "addressAllowlist", "domainAllowlist"):
        error = deployment.owner.post("/openemail/webhooks", {"url": receiver.url, name: ["x.example"]}).error
        assert (error["type"], error["param"], "requestId" in error) == ("validation_error", name, True)
