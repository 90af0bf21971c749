import base64

import pytest

from pombo.resources import MASK
from pombo_core.endpoints.commits import EndpointCommitter

PUBLIC_URL = "https://hooks.example.com/in"


def test_endpoint_is_created_listed_changed_and_deleted(deployment):
    create_response = deployment.owner.post(
        "/webhooks", {"url": f"  {PUBLIC_URL}?b=%7e&a=1\n", "description": "Orders"}
    )
    endpoint, path = create_response.json, f"/webhooks/{create_response.json['id']}"
    assert (create_response.status, endpoint["object"], endpoint["url"]) == (201, "webhook", f"{PUBLIC_URL}?b=%7e&a=1")
    assert len(base64.b64decode(endpoint["signing_secret"].removeprefix("whsec_"))) == 32
    newer_endpoint = deployment.create_endpoint(PUBLIC_URL)
    assert [listed_endpoint["id"] for listed_endpoint in deployment.owner.list_all("/webhooks", limit=1)] == [
        newer_endpoint["id"],
        endpoint["id"],
    ]
    assert "signing_secret" not in deployment.get_endpoint(endpoint)

    patched_endpoint = deployment.owner.patch(
        path, {"description": None, "rate_limit": 5, "enabled": False}
    ).expect_success()
    assert patched_endpoint == deployment.get_endpoint(endpoint)
    assert (patched_endpoint["description"], patched_endpoint["rate_limit"], patched_endpoint["disabled_by"]) == (
        None,
        5,
        "user",
    )
    assert patched_endpoint["url"] == endpoint["url"]

    assert deployment.owner.delete(path).expect_success() == {
        "object": "webhook",
        "id": endpoint["id"],
        "deleted": True,
    }
    assert (
        deployment.owner.get(path).status,
        deployment.owner.delete(path).status,
        len(deployment.list_keyrings()),
    ) == (404, 404, 1)


def test_private_address_is_rejected_on_create_and_on_update(make_deployment):
    deployment = make_deployment(environment="production", allow_networks=None)
    deployment.dns = {"inside.example": ["10.0.0.1"], "mixed.example": ["93.184.216.34", "fd00::1"]}
    path = f"/webhooks/{deployment.create_endpoint('https://not-yet.example/')['id']}"
    hosts = ["127.0.0.1", "localhost", "[::1]", "169.254.169.254", "2130706433", "inside.example", "mixed.example"]
    for url in [*(f"https://{host}/" for host in hosts), "http://not-yet.example/"]:
        for response in (deployment.owner.post("/webhooks", {"url": url}), deployment.owner.patch(path, {"url": url})):
            assert (response.status, response.error["param"]) == (422, "url"), url
    assert (deployment.connection_attempts, len(deployment.list_keyrings())) == ([], 1)


def test_name_that_later_resolves_to_a_private_address_fails_the_attempt(deployment):
    endpoint = deployment.create_endpoint(PUBLIC_URL)
    deployment.dns["hooks.example.com"] = ["10.0.0.1"]
    deployment.publish_event()
    deployment.run_pending()
    assert [attempt["error"].partition(":")[0] for attempt in deployment.list_attempts(endpoint)] == ["address_refused"]
    assert deployment.connection_attempts == []


def test_endpoint_limit_is_enforced_in_a_race_and_orphans_no_secret(make_deployment, monkeypatch):
    deployment = make_deployment(max_endpoints=1)
    commit = EndpointCommitter.commit_with_keyring

    def commit_after_concurrent_create(*arguments):
        monkeypatch.undo()
        concurrent_endpoints.append(deployment.create_endpoint(PUBLIC_URL))
        return commit(*arguments)

    concurrent_endpoints = []
    monkeypatch.setattr(EndpointCommitter, "commit_with_keyring", commit_after_concurrent_create)
    assert deployment.owner.post("/webhooks", {"url": PUBLIC_URL}).error["code"] == "endpoint_limit_reached"
    assert (len(deployment.owner.list_all("/webhooks")), len(deployment.list_keyrings())) == (1, 1)
    deployment.owner.delete(f"/webhooks/{concurrent_endpoints[0]['id']}").expect_success()
    assert deployment.create_endpoint(PUBLIC_URL)


def test_invalid_field_returns_a_422_that_names_it(deployment):
    cases = [
        ({"colour": "red"}, "colour"),
        ({"url": None}, "url"),
        ({"description": "x" * 1001}, "description"),
        ({"event_types": "email.sent"}, "event_types"),
        ({"rate_limit": 0}, "rate_limit"),
        ({"rate_limit": True}, "rate_limit"),
        ({"signing": "rsa"}, "signing"),
        ({"filter": {"data": {"a": [{"regex": "a"}]}}}, "filter"),
        ({"auth": {"type": "digest"}}, "auth"),
        ({"auth": {"type": "bearer"}}, "auth.token"),
        ({"auth": {"type": "bearer", "token": "a\nb"}}, "auth.token"),
        ({"auth": {"type": "basic", "username": "a:b", "password": "c"}}, "auth.username"),
        ({"auth": {"type": "header", "name": "HOST", "value": "a"}}, "auth.name"),
        ({"auth": {"type": "bearer", "token": "a"}, "headers": {"authorization": "b"}}, "headers.authorization"),
        ({"headers": {f"X-{n}": "a" for n in range(21)}}, "headers"),
        ({"headers": {"X-A": "1", "x-a": "2"}}, "headers.x-a"),
        ({"headers": {"X-A": "1", " X-A": "2"}}, "headers.X-A"),
        ({"headers": {"X-A": "x" * 17_000}}, "headers"),
        *(
            ({"headers": {name: "a"}}, f"headers.{name}")
            for name in ("Webhook-Signature", "HOST", "x-pombo-event", "a b")
        ),
        *(({"headers": {"X-A": value}}, "headers.X-A") for value in ("é", "a\r\nb: c", 5, None, MASK)),
    ]
    path = f"/webhooks/{deployment.create_endpoint(PUBLIC_URL)['id']}"
    for fields, param in cases:
        for response in (
            deployment.owner.post("/webhooks", {"url": PUBLIC_URL, **fields}),
            deployment.owner.patch(path, fields),
        ):
            assert (response.status, response.error["param"]) == (422, param), fields


@pytest.mark.parametrize(
    ("auth", "name", "value"),
    [
        ({"type": "basic", "username": "ana", "password": " pão "}, "authorization", "Basic YW5hOiBww6NvIA=="),
        ({"type": "bearer", "token": "t0ken"}, "authorization", "Bearer t0ken"),
        ({"type": "header", "name": "X-Api-Key", "value": "t0ken"}, "x-api-key", "t0ken"),
    ],
)
def test_auth_and_headers_are_sent_masked_and_kept_through_a_rotation(deployment, receiver, auth, name, value):
    endpoint = deployment.create_endpoint(receiver, auth=auth, headers={"X-Team": "blue", "X-Old": "1"})
    path, fetched_endpoint = f"/webhooks/{endpoint['id']}", deployment.get_endpoint(endpoint)
    assert (fetched_endpoint["auth"], fetched_endpoint["headers"]) == (
        auth | {list(auth)[-1]: MASK},
        {"X-Team": MASK, "X-Old": MASK},
    )

    deployment.owner.patch(
        path, {"auth": fetched_endpoint["auth"], "headers": {"x-team": MASK, "X-New": "2"}}
    ).expect_success()
    deployment.owner.post(f"{path}/rotate-secret").expect_success()
    deployment.owner.post(f"{path}/test").expect_success()
    deployment.owner.patch(path, {"auth": None, "headers": None}).expect_success()
    deployment.owner.post(f"{path}/test").expect_success()

    first_headers, second_headers = (request.headers for request in receiver.requests)
    assert [first_headers.get(header) for header in (name, "x-team", "x-new", "x-old")] == [value, "blue", "2", None]
    assert (name in second_headers, "x-team" in second_headers, len(deployment.list_keyrings())) == (False, False, 1)


def test_customer_sees_the_brand_and_not_the_name_of_an_operators_key(deployment):
    headers = {"X-Workspace": "acme"}
    deployment.admin.post("/webhooks", {"url": PUBLIC_URL}, headers=headers).expect_success()
    entries = [
        client.get("/webhooks/activity", headers=headers).expect_success()["data"][0]
        for client in (deployment.owner, deployment.admin)
    ]
    assert [entry["actor"]["label"] for entry in entries] == ["Pombo", "Made at deployment"]


def test_pasted_bearer_token_is_not_prefixed_twice(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, auth={"type": " Bearer", "token": "Bearer t0ken\n"})
    deployment.owner.post(f"/webhooks/{endpoint['id']}/test").expect_success()
    assert receiver.requests[0].headers["authorization"] == "Bearer t0ken"


def test_audit_log_records_actor_and_action_and_outlives_the_endpoint(deployment, receiver):
    ana_client, other_endpoint = deployment.create_member("ana", owner=True), deployment.create_endpoint(PUBLIC_URL)
    endpoint = ana_client.post("/webhooks", {"url": receiver.url}).expect_success()
    path = f"/webhooks/{endpoint['id']}"
    ana_client.patch(path, {"description": "Orders", "enabled": False}).expect_success()
    ana_client.patch(path, {"description": "Orders"}).expect_success()
    ana_client.patch(path, {"enabled": True}).expect_success()
    ana_client.post(f"{path}/rotate-secret").expect_success()
    ana_client.post(
        f"{path}/deliveries/{ana_client.post(f'{path}/test').expect_success()['id']}/replay"
    ).expect_success()
    assert len(ana_client.list_all(f"{path}/activity", limit=2)) == 7
    ana_client.delete(path).expect_success()

    entries = ana_client.list_all("/webhooks/activity", endpoint_ids=endpoint["id"])[::-1]
    assert [entry["type"] for entry in entries] == [
        *("created", "updated", "disabled", "enabled", "secret_rotated", "tested", "replayed", "removed")
    ]
    assert (entries[1]["detail"], entries[1]["endpoint_label"]) == ({"changed": ["description"]}, "Orders")
    assert entries[1]["actor"] == {"type": "member", "id": "ana", "label": "ana@example.com"}
    assert (
        ana_client.list_all("/webhooks/activity", until=entries[0]["created_at"])[0]["endpoint_id"]
        == other_endpoint["id"]
    )


def test_change_that_names_an_older_version_is_rejected_and_changes_nothing(deployment):
    endpoint = deployment.create_endpoint(PUBLIC_URL)
    path, stale_headers = f"/webhooks/{endpoint['id']}", {"If-Match": str(endpoint["version"])}
    patched_endpoint = deployment.owner.patch(path, {"headers": {"X-A": "1"}}, headers=stale_headers).expect_success()
    assert (endpoint["version"], patched_endpoint["version"]) == (1, 2)

    for response in (
        deployment.owner.patch(path, {"headers": {"X-B": "2"}}, headers=stale_headers),
        deployment.owner.post(f"{path}/rotate-secret", headers=stale_headers),
        deployment.owner.delete(path, headers=stale_headers),
    ):
        assert (response.status, response.error["code"]) == (409, "version_conflict")
    assert (deployment.get_endpoint(endpoint), len(deployment.list_keyrings())) == (patched_endpoint, 1)


def test_version_is_parsed_in_the_formats_that_http_clients_send(deployment):
    path = f"/webhooks/{deployment.create_endpoint(PUBLIC_URL)['id']}"
    for version, etag_format in enumerate(["{}", '"{}"', ' W/"{}" ', "*"], start=1):
        rotation = deployment.owner.post(
            f"{path}/rotate-secret", headers={"If-Match": etag_format.format(version)}
        ).expect_success()
        assert rotation["version"] == version + 1 == deployment.get_endpoint(rotation)["version"]
    assert deployment.owner.patch(path, {}, headers={"If-Match": "latest"}).error["param"] == "If-Match"


def test_repeated_rotation_reports_that_it_took_effect_instead_of_a_version_conflict(deployment):
    path = f"/webhooks/{deployment.create_endpoint(PUBLIC_URL)['id']}/rotate-secret"
    assert [deployment.owner.post(path, headers={"If-Match": "1"}, key="k").status for _ in range(2)] == [200, 410]


def test_deliveries_do_not_change_the_version(deployment, make_receiver):
    endpoint = deployment.create_endpoint(make_receiver(400, 200))
    for _ in range(2):
        deployment.publish_event()
        deployment.run_pending()
    assert deployment.get_endpoint(endpoint)["version"] == 1


def test_admin_reads_the_catalogue_without_naming_a_workspace(deployment):
    assert (
        deployment.admin.get("/webhooks/events").expect_success()
        == deployment.owner.get("/webhooks/events").expect_success()
    )
