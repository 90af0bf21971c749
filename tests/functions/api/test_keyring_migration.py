"""Migrating keyrings between the key stores."""

import pytest

from pombo_core.endpoints import keyring_migration
from tests.reliability.fault_injection import find_signing_secrets


def move_all_keyrings(deployment, **options):
    pages = [deployment.admin.post("/keyrings/move", options).expect_success()]
    while pages[-1]["has_more"]:
        pages.append(
            deployment.admin.post("/keyrings/move", options | {"cursor": pages[-1]["next_cursor"]}).expect_success()
        )
    return sum(page["moved"] for page in pages), [lost_keyring for page in pages for lost_keyring in page["lost"]]


@pytest.mark.parametrize(("old_store", "new_store"), [("secrets-manager", "sealed"), ("sealed", "secrets-manager")])
def test_every_keyring_is_migrated_and_the_old_copies_are_deleted_a_minute_later(
    make_deployment, receiver, monkeypatch, old_store, new_store
):
    monkeypatch.setattr(keyring_migration, "BATCH_SIZE", 2)
    deployment = make_deployment(key_store=old_store)
    secrets = [deployment.create_endpoint(receiver, headers={"X-Key": "k"})["signing_secret"] for _ in range(3)]
    for name, endpoint_count in (("empty", 0), ("bare", 0), ("one", 1), ("two", 2)):
        owner = deployment.create_workspace(name)
        for _ in range(endpoint_count):
            owner.post("/webhooks", {"url": receiver.url}).expect_success()
    deployment.configure(key_store=new_store)

    assert (move_all_keyrings(deployment, dry_run=True), len(deployment.list_keyrings())) == ((6, []), 6)
    assert (move_all_keyrings(deployment), len(deployment.list_keyrings())) == ((6, []), 12)
    assert move_all_keyrings(deployment) == (0, [])
    deployment.advance_and_run(61)
    assert [name.startswith("keyring#") for name in deployment.list_keyrings()] == [new_store == "sealed"] * 6
    deployment.publish_event()
    deployment.run_pending()
    assert sorted(
        secret for request in receiver.requests for secret in find_signing_secrets(request, secrets)
    ) == sorted(secrets)
    assert {request.headers["x-key"] for request in receiver.requests} == {"k"}


def test_missing_keyring_is_reported_and_the_others_are_migrated(deployment, receiver):
    lost_endpoint, _ = deployment.create_endpoint(receiver), deployment.create_endpoint(receiver)
    [name] = [name for name in deployment.list_keyrings() if lost_endpoint["id"] in name]
    deployment.secrets_manager.delete_secret(SecretId=name, ForceDeleteWithoutRecovery=True)
    deployment.advance_clock(600)
    deployment.configure(key_store="sealed")
    assert move_all_keyrings(deployment) == (1, [{"workspace": "acme", "endpoint_id": lost_endpoint["id"]}])


def test_invalid_cursor_is_rejected(deployment):
    assert deployment.admin.post("/keyrings/move", {"cursor": "next"}).error["code"] == "invalid_cursor"


def test_endpoint_keeps_its_old_keyring_until_the_new_secret_can_be_read(make_deployment, receiver):
    deployment = make_deployment(key_store="sealed")
    endpoint = deployment.create_endpoint(receiver)
    deployment.configure(key_store="secrets-manager")
    deployment.stale_secrets.lag_seconds = 300
    assert deployment.admin.post("/keyrings/move").status == 503
    deployment.publish_event()
    deployment.run_pending()
    assert find_signing_secrets(receiver.requests[0], [endpoint["signing_secret"]])

    deployment.stale_secrets.lag_seconds = 0
    assert move_all_keyrings(deployment) == (1, [])
    deployment.advance_and_run(901)
    assert len(deployment.list_keyrings()) == 1
