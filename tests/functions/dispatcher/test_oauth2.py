"""The client credentials grant, from publishing to a real token server and receiver."""

import base64
import json
from urllib.parse import parse_qs

import pytest

from pombo.resources import MASK
from tests.support.receiver import hang_until_closed

SECRET = "s3cret/of+the client"


def build_token_response(value, **extra_fields):
    return 200, {}, json.dumps({"access_token": value, "token_type": "Bearer", **extra_fields}).encode()


def build_auth(url, **extra_fields):
    return {"type": "oauth2", "token_url": url, "client_id": "my:id", "client_secret": SECRET, **extra_fields}


def list_bearer_tokens(receiver):
    return [request.headers["authorization"].removeprefix("Bearer ") for request in receiver.requests]


def get_last_attempt(deployment, endpoint):
    return deployment.owner.get(
        f"/webhooks/{endpoint['id']}/deliveries/{deployment.list_attempts(endpoint)[-1]['id']}"
    ).expect_success()


def test_one_token_serves_a_batch_and_later_events_until_it_expires(deployment, make_receiver, receiver):
    long_token = "j" * 6000
    token_server = make_receiver(build_token_response(long_token, expires_in="600"), build_token_response("second"))
    deployment.create_endpoint(receiver, auth=build_auth(token_server.url, scope="read write"))
    assert token_server.requests == []
    for seconds in (0, 500, 50):
        deployment.publish_event(), deployment.publish_event()
        deployment.advance_and_run(seconds)
    assert list_bearer_tokens(receiver) == [long_token] * 4 + ["second"] * 2
    token_request, _ = token_server.requests
    assert parse_qs(token_request.body.decode()) == {"grant_type": ["client_credentials"], "scope": ["read write"]}
    assert base64.b64decode(token_request.headers["authorization"].split()[1]) == b"my%3Aid:s3cret%2Fof%2Bthe+client"


def test_token_serves_one_keyring(deployment, make_receiver, receiver):
    token_server = make_receiver(
        build_token_response("one"), build_token_response("two"), build_token_response("three")
    )
    first_endpoint, second_endpoint = (
        deployment.create_endpoint(receiver, auth=build_auth(token_server.url)) for _ in range(2)
    )
    for endpoint in (first_endpoint, second_endpoint, first_endpoint):
        deployment.owner.post(f"/webhooks/{endpoint['id']}/test").expect_success()
    deployment.owner.patch(
        f"/webhooks/{first_endpoint['id']}", {"auth": first_endpoint["auth"] | {"credentials_in": "Body"}}
    ).expect_success()
    deployment.owner.post(f"/webhooks/{first_endpoint['id']}/test").expect_success()
    assert list_bearer_tokens(receiver) == ["one", "two", "one", "three"]
    assert "authorization" not in token_server.requests[-1].headers
    assert parse_qs(token_server.requests[-1].body.decode())["client_secret"] == [SECRET]


@pytest.mark.parametrize("second_status", [200, 401])
def test_status_401_fetches_one_new_token_and_tokens_are_masked(deployment, make_receiver, second_status):
    token_server = make_receiver(build_token_response("stale-token"), build_token_response("fresh-token"))
    receiver = make_receiver(401, (second_status, {}, b"stale-token, then fresh-token"))
    endpoint = deployment.create_endpoint(receiver, auth=build_auth(token_server.url))
    deployment.publish_event()
    deployment.run_pending()
    assert list_bearer_tokens(receiver) == ["stale-token", "fresh-token"]
    attempt = get_last_attempt(deployment, endpoint)
    assert (attempt["attempt"], attempt["response_code"]) == (1, second_status)
    assert attempt["response_body"] == f"{MASK}, then {MASK}"


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        ((401, {}, json.dumps({"error": "invalid_client", "got": SECRET}).encode()), "HTTP 401 (invalid_client)"),
        (410, "HTTP 410"),
        ((302, {"Location": "/other"}, b""), "HTTP 302"),
        ((200, {}, b"<html>"), "usable access_token"),
        (build_token_response("two\r\nlines"), "usable access_token"),
        (build_token_response("proof", token_type="DPoP"), "other than Bearer"),
        (hang_until_closed, "timeout"),
    ],
)
def test_attempt_without_a_token_is_retried(make_deployment, make_receiver, receiver, response, expected_message):
    deployment, token_server = make_deployment(timeout_seconds=2), make_receiver(response, build_token_response("good"))
    endpoint = deployment.create_endpoint(receiver, auth=build_auth(token_server.url))
    deployment.publish_event()
    deployment.run_pending()
    attempt = get_last_attempt(deployment, endpoint)
    assert attempt["error"].startswith("oauth2: ")
    assert expected_message in attempt["error"]
    assert "s3cret" not in json.dumps(attempt)
    deployment.advance_and_run(70)
    assert list_bearer_tokens(receiver) == ["good"]


def test_token_url_passes_the_address_guard_on_saving_and_on_sending(deployment, receiver):
    deployment.dns["inside.example"] = ["10.0.0.5"]
    endpoint = deployment.create_endpoint(receiver, auth=build_auth("https://later.example/token"))
    for url, code in (("https://inside.example/token", "address_refused"), ("inside.example", "invalid_url")):
        created_response = deployment.owner.post("/webhooks", {"url": receiver.url, "auth": build_auth(url)})
        changed_response = deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"auth": build_auth(url)})
        assert {
            (response.error["code"], response.error["param"]) for response in (created_response, changed_response)
        } == {(code, "auth.token_url")}
    deployment.dns["later.example"] = ["10.0.0.5"]
    deployment.restart()
    deployment.publish_event()
    deployment.run_pending()
    assert "address_refused" in get_last_attempt(deployment, endpoint)["error"]
    assert deployment.connection_attempts == []


def test_secret_is_never_shown_and_the_authorization_header_is_reserved(deployment, receiver):
    auth = build_auth("https://id.example/token")
    endpoint = deployment.create_endpoint(receiver, auth=auth | {"scope": None})
    assert endpoint["auth"] == auth | {"client_secret": MASK}
    masked_auth = (
        deployment.create_member("ana", scopes=["webhooks:read"])
        .get(f"/webhooks/{endpoint['id']}")
        .expect_success()["auth"]
    )
    assert set(masked_auth.values()) == {"oauth2", MASK}
    assert "s3cret" not in json.dumps(deployment.scan_rows(), default=str)
    assert deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"headers": {"authorization": "x"}}).status == 422
