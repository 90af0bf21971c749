"""Signing secrets. The tests that are parametrized by key store are the conformance suite of both stores."""

import base64
import logging
from contextlib import suppress

import msgspec
import pytest
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from standardwebhooks import Webhook, WebhookVerificationError

import pombo
from pombo.resources import WebhookWithSecret
from pombo_core.endpoints.commits import EndpointCommitter
from pombo_core.endpoints.keyring_store import KeyringUnreadableError
from pombo_core.model.endpoint import Keyring


@pytest.fixture(params=["secrets-manager", "sealed"])
def deployment_per_key_store(request, make_deployment):
    return make_deployment(key_store=request.param)


def build_secret(size):
    return "whsec_" + base64.b64encode(bytes(range(size))).decode()


def find_signing_secrets(deployment, receiver, *secrets):
    """Returns the secrets that sign the next delivery, and asserts that it has no other signature."""
    deployment.publish_event()
    deployment.run_pending()
    request, valid_secrets = receiver.requests[-1], []
    for secret in secrets:
        with suppress(WebhookVerificationError):
            Webhook(secret).verify(request.body, request.headers)
            valid_secrets.append(secret)
    assert len(request.headers["webhook-signature"].split()) == len(valid_secrets)
    return valid_secrets


def rotate_secret(deployment, endpoint, **body):
    return deployment.owner.post(f"/webhooks/{endpoint['id']}/rotate-secret", body).expect_success()["signing_secret"]


def test_store_returns_what_was_put_until_it_is_deleted(deployment_per_key_store):
    container = deployment_per_key_store.containers["api"]
    store = container.sealed_backend if container.settings.key_store == "sealed" else container.secrets_manager_backend
    ref = container.endpoint_committer.build_keyring_ref("ws_1", "wh_1")
    keyring = Keyring("a", "b", auth={"type": "basic", "password": "é"}, headers={"X": "y"})
    store.put(ref, keyring)
    store.put(ref, keyring)
    assert store.get(ref) == keyring
    store.delete(ref)
    store.delete(ref)
    with pytest.raises(KeyringUnreadableError):
        store.get(ref)


def test_both_secrets_sign_until_the_grace_period_ends(deployment_per_key_store, receiver):
    deployment = deployment_per_key_store
    endpoint = deployment.create_endpoint(receiver)
    old_secret, new_secret = endpoint["signing_secret"], rotate_secret(deployment, endpoint)
    deployment.advance_clock(24 * 3600 - 60)
    assert find_signing_secrets(deployment, receiver, old_secret, new_secret) == [old_secret, new_secret]
    assert deployment.get_endpoint(endpoint)["signing_secret_previous_expires_at"]
    deployment.advance_clock(61)
    assert find_signing_secrets(deployment, receiver, old_secret, new_secret) == [new_secret]
    assert deployment.get_endpoint(endpoint)["signing_secret_previous_expires_at"] is None


def test_zero_grace_period_stops_the_old_secret_on_a_warm_dispatcher(deployment_per_key_store, receiver):
    endpoint = deployment_per_key_store.create_endpoint(receiver)
    old_secret = endpoint["signing_secret"]
    assert find_signing_secrets(deployment_per_key_store, receiver, old_secret) == [old_secret]
    new_secret = rotate_secret(deployment_per_key_store, endpoint, previous_secret_grace_hours=0)
    assert find_signing_secrets(deployment_per_key_store, receiver, old_secret, new_secret) == [new_secret]
    assert len(deployment_per_key_store.list_keyrings()) == 1


def test_another_rotation_drops_the_oldest(deployment_per_key_store, receiver):
    endpoint = deployment_per_key_store.create_endpoint(receiver, signing_secret=build_secret(24))
    rotate_secret(deployment_per_key_store, endpoint, signing_secret=build_secret(64))
    third_secret = deployment_per_key_store.owner.post(
        f"/webhooks/{endpoint['id']}/regenerate-secret"
    ).expect_success()["signing_secret"]
    assert find_signing_secrets(
        deployment_per_key_store, receiver, build_secret(24), build_secret(64), third_secret
    ) == [build_secret(64), third_secret]


def test_edit_racing_a_rotation_cannot_restore_the_leaked_secret(deployment_per_key_store, receiver, monkeypatch):
    deployment, commit, rotated_secrets = deployment_per_key_store, EndpointCommitter.commit_with_keyring, []
    endpoint = deployment.create_endpoint(receiver)

    def commit_after_rotation(*arguments):
        monkeypatch.undo()
        rotated_secrets.append(rotate_secret(deployment, endpoint, previous_secret_grace_hours=0))
        return commit(*arguments)

    monkeypatch.setattr(EndpointCommitter, "commit_with_keyring", commit_after_rotation)
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"headers": {"X-A": "1"}}).expect_success()
    assert find_signing_secrets(deployment, receiver, endpoint["signing_secret"], *rotated_secrets) == rotated_secrets
    assert (receiver.requests[-1].headers["x-a"], len(deployment.list_keyrings())) == ("1", 1)


@pytest.mark.parametrize("key_stores", [("secrets-manager", "sealed"), ("sealed", "secrets-manager")])
def test_switching_stores_loses_no_key(make_deployment, receiver, key_stores):
    deployment = make_deployment(key_store=key_stores[0])
    endpoint = deployment.create_endpoint(receiver)
    old_secret = endpoint["signing_secret"]
    deployment.configure(key_store=key_stores[1])
    assert find_signing_secrets(deployment, receiver, old_secret) == [old_secret]
    new_secret = rotate_secret(deployment, endpoint)
    deployment.advance_and_run(1000)
    assert find_signing_secrets(deployment, receiver, old_secret, new_secret) == [old_secret, new_secret]
    assert [name.startswith("keyring#") for name in deployment.list_keyrings()] == [key_stores[1] == "sealed"]


def list_sealed_rows(deployment):
    return [row for row in deployment.scan_rows("registry") if row["sk"]["S"].startswith("keyring#")]


def test_root_key_rotation_reseals_every_keyring_and_changes_no_secret(make_deployment, receiver):
    deployment = make_deployment(key_store="sealed")
    secret = deployment.create_endpoint(receiver)["signing_secret"]
    version = deployment.admin.post("/root-key/rotate", key="k").expect_success()["id"]
    deployment.run_pending()
    deployment.create_endpoint(receiver, event_types=["domain.*"])  # by an API that still has the old root key cached
    assert deployment.admin.post("/root-key/rotate", key="k").expect_success()["id"] == version
    deployment.advance_and_run(301)

    assert [version in row["d"]["S"] for row in list_sealed_rows(deployment)] == [True, True]
    deployment.restart()
    assert find_signing_secrets(deployment, receiver, secret) == [secret]


def test_sealed_keyring_cannot_be_decrypted_in_another_row(make_deployment, receiver):
    deployment = make_deployment(key_store="sealed")
    deployment.create_endpoint(receiver)
    [row], container = list_sealed_rows(deployment), deployment.containers["dispatcher"]
    ref = deployment.containers["api"].endpoint_committer.build_keyring_ref("ws_other", "wh_other")
    moved_row = row | {"pk": {"S": ref.workspace_uid}, "sk": {"S": f"keyring#{ref.endpoint_id}#{ref.id}"}}
    deployment.dynamodb.put_item(TableName=deployment.get_resource("registry", "table"), Item=moved_row)
    with pytest.raises(InvalidTag):
        container.keyring_store.get(ref)


def test_response_that_quotes_auth_or_headers_is_masked_in_the_log(deployment, make_receiver):
    receiver = make_receiver(lambda handler: (401, {}, f"{handler.headers} hunter22 1".encode()))
    auth = {"type": "basic", "username": "ana", "password": "hunter22"}
    path = (
        f"/webhooks/{deployment.create_endpoint(receiver, auth=auth, headers={'X-Key': 'k3y-k3y', 'X-N': '1'})['id']}"
    )
    response_body = deployment.owner.get(
        f"{path}/deliveries/{deployment.owner.post(f'{path}/test').expect_success()['id']}"
    ).expect_success()["response_body"]
    assert response_body.endswith("Authorization: ********\nX-Key: ********\nX-N: 1\n\n ******** 1")


def test_lost_keyring_logs_a_failure_and_a_rotation_without_grace_period_fixes_it(deployment_per_key_store, receiver):
    deployment, container = deployment_per_key_store, deployment_per_key_store.containers["worker"]
    endpoint = deployment.create_endpoint(receiver, headers={"X-A": "1"})
    container.keyring_store.delete(
        container.endpoint_store.list_by_workspace(container.workspace_store.find("acme").uid)[0].keyring_ref
    )
    deployment.publish_event()
    for _ in range(13):
        deployment.advance_and_run(901)
    assert [(attempt["attempt"], attempt["error"]) for attempt in deployment.list_attempts(endpoint)] == [
        (1, "signing_key_unreadable")
    ]

    for action in ("rotate-secret", "test"):
        assert deployment.owner.post(f"/webhooks/{endpoint['id']}/{action}").error["code"] == "secret_lost"
    new_secret = rotate_secret(deployment, endpoint, previous_secret_grace_hours=0)
    assert (find_signing_secrets(deployment, receiver, new_secret), deployment.get_endpoint(endpoint)["headers"]) == (
        [new_secret],
        {},
    )


def test_invalid_secret_or_grace_period_is_rejected(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    path = f"/webhooks/{endpoint['id']}/rotate-secret"
    for secret in (
        "whsec_",
        "whsec_ab!c",
        build_secret(23),
        build_secret(65),
        build_secret(32)[6:],
        "whsec_" + "é" * 32,
    ):
        assert deployment.owner.post("/webhooks", {"url": receiver.url, "signing_secret": secret}).status == 422
        assert deployment.owner.post(path, {"signing_secret": secret}).status == 422
    assert deployment.owner.post(path, {"signing_secret": endpoint["signing_secret"]}).status == 422
    assert [deployment.owner.post(path, {"previous_secret_grace_hours": hours}).status for hours in (-1, 169, 168)] == [
        422,
        422,
        200,
    ]


def test_repeated_request_that_returned_a_secret_is_gone_and_has_no_effect(deployment, receiver):
    deployment.create_member("ana")
    endpoint = deployment.owner.post("/webhooks", {"url": receiver.url}, key="k").expect_success()
    path = f"/webhooks/{endpoint['id']}"
    new_secret = deployment.owner.post(f"{path}/rotate-secret", key="k").expect_success()["signing_secret"]
    for response in (
        deployment.owner.post("/webhooks", {"url": receiver.url}, key="k"),
        deployment.owner.post(f"{path}/regenerate-secret", {}, key="k"),
    ):
        assert (response.status, endpoint["id"] in response.text, "still deployed" in response.text) == (
            410,
            True,
            True,
        )
    assert deployment.owner.post(f"{path}/rotate-secret", {"previous_secret_grace_hours": 0}, key="k").status == 409
    assert find_signing_secrets(deployment, receiver, endpoint["signing_secret"], new_secret) == [
        endpoint["signing_secret"],
        new_secret,
    ]

    for path, body in [
        ("/keys", {"scopes": ["admin"]}),
        ("/workspaces/acme/keys", {"scopes": ["webhooks:read"]}),
        ("/workspaces/acme/members/ana/tokens", {}),
    ]:
        assert [deployment.admin.post(path, body, key="k").status for _ in range(2)] == [201, 410]


def test_ed25519_endpoint_shows_a_public_key_and_rotates(deployment_per_key_store, receiver):
    deployment = deployment_per_key_store
    endpoint = deployment.create_endpoint(receiver, signing="ed25519")
    assert rotate_secret(deployment, endpoint) is endpoint["signing_secret"] is None
    fetched_endpoint = deployment.get_endpoint(endpoint)
    assert fetched_endpoint["previous_public_key"] == endpoint["public_key"] != fetched_endpoint["public_key"]
    deployment.publish_event()
    deployment.run_pending()

    [request] = receiver.requests
    content = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    tokens = request.headers["webhook-signature"].split()
    for key, token in zip((fetched_endpoint["public_key"], endpoint["public_key"]), tokens, strict=True):
        public_key = Ed25519PublicKey.from_public_bytes(base64.b64decode(key.removeprefix("whpk_")))
        public_key.verify(base64.b64decode(token.removeprefix("v1a,")), content)
        assert pombo.verify(request.body, request.headers, key)["type"] == "email.sent"


def test_no_secret_is_stored_or_exposed_outside_the_key_store(deployment_per_key_store, make_receiver, caplog):
    deployment, receiver = deployment_per_key_store, make_receiver(500)
    deployment.configure(key_store=deployment.settings.key_store, retry_schedule=[10, 1000], disable_after=1)
    logging.getLogger("pombo").addHandler(caplog.handler)
    deployment.create_member("ana")
    fields = {"url": receiver.url + "/URLMARK?t=URLMARK", "auth": {"type": "bearer", "token": "AUTHMARK"}}
    endpoint = deployment.owner.post("/webhooks", fields | {"headers": {"X-A": "AUTHMARK"}}, key="k").expect_success()
    secrets = [
        endpoint["signing_secret"][6:],
        rotate_secret(deployment, endpoint)[6:],
        "AUTHMARK",
        deployment.owner.credential,
    ]
    errors = [deployment.owner.post("/webhooks", fields | {"signing_secret": "AUTHMARK"}).text]
    errors += [deployment.owner.post("/webhooks", fields | {"headers": {"X-A": "AUTHMARK\n."}}).text]
    sqs_bodies = []
    for container in deployment.containers.values():
        container.aws_clients.get_client("sqs").meta.events.register(
            "before-send", lambda request, **_: sqs_bodies.append(request.body)
        )
    deployment.publish_event()
    for seconds in (0, 15, 1200):
        deployment.advance_and_run(seconds)
    logging.getLogger("pombo").removeHandler(caplog.handler)

    mail = [message.body for message in deployment.list_sent_mail()]
    assert all([mail, sqs_bodies, deployment.list_executions(), caplog.records])
    in_transit = str(
        [mail, sqs_bodies, deployment.list_executions(), errors, [vars(record) for record in caplog.records]]
    )
    at_rest = str(
        [
            deployment.scan_rows(),
            deployment.get_endpoint(endpoint),
            deployment.list_attempts(endpoint),
            deployment.owner.list_all("/webhooks/activity"),
        ]
    )
    assert [secret for secret in [*secrets, "URLMARK"] if secret in in_transit] == []
    assert [secret for secret in [*secrets, deployment.admin_key] if secret in at_rest] == []


def test_printed_response_contains_no_secret(deployment, receiver):
    response = deployment.owner.post("/webhooks", {"url": receiver.url})
    representation = repr(msgspec.json.decode(response.text, type=WebhookWithSecret))
    assert (response.json["id"] in representation, "whsec_" in representation) == (True, False)
