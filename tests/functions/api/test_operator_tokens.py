"""Operator tokens and the API routes that the operator console uses."""

from datetime import timedelta

import pytest

from tests.support.deployment import ApiClient

CERTIFICATE_CONTEXT = {"authentication": {"clientCert": {"subjectDN": "CN=operator"}}}
MUTUAL_TLS_DOMAIN = {
    "name": "hooks.example.com",
    "certificate_arn": "arn:aws:acm:x",
    "truststore_uri": "s3://roots/all.pem",
}


def create_key_client(deployment, *scopes):
    created_key = deployment.admin.post("/keys", {"name": "Ana", "scopes": scopes}).expect_success()
    return created_key["id"], ApiClient(deployment, created_key["key"])


def create_token_client(client, context=None, **fields):
    return ApiClient(
        client.deployment, client.post("/operator-tokens", fields, context=context).expect_success()["token"]
    )


def test_link_contains_a_token_that_expires(deployment):
    created_token = deployment.admin.post("/operator-tokens", {"ttl_seconds": 60}).expect_success()
    assert created_token["console_url"] == f"https://hooks.example.com/console/#token={created_token['token']}"
    identity = ApiClient(deployment, created_token["token"]).get("/me").expect_success()
    assert (identity["scopes"], identity["workspace"], identity["expires_at"]) == (
        ["admin"],
        None,
        created_token["expires_at"],
    )
    deployment.advance_clock(62)
    assert ApiClient(deployment, created_token["token"]).get("/me").error["code"] == "token_expired"
    assert deployment.admin.post("/operator-tokens", {"ttl_seconds": 8 * 3600 + 1}).status == 422


def test_token_is_revoked_with_its_key(deployment):
    key_id, key = create_key_client(deployment, "support")
    token, admin_token = create_token_client(key), create_token_client(deployment.admin)
    token.get("/workspaces").expect_success()
    deployment.admin.delete(f"/keys/{key_id}").expect_success()
    assert token.get("/workspaces").status == 401

    admin_token.get("/me").expect_success()
    deployment.secrets_manager.put_secret_value(
        SecretId=deployment.get_resource("admin_key", "secret"), SecretString="n" * 48
    )
    deployment.advance_clock(600)
    assert admin_token.get("/me").status == 401


def test_token_has_no_scope_that_its_key_lacks(deployment):
    _, key = create_key_client(deployment, "support", "events:publish")
    assert create_token_client(key).get("/me").expect_success()["scopes"] == ["support"]
    for scope, status in (("admin", 403), ("event_types:write", 403), ("events:publish", 422)):
        assert key.post("/operator-tokens", {"scopes": [scope]}).status == status
    assert create_token_client(deployment.admin, scopes=["support"]).get("/dead-letters").status == 403


def test_under_mutual_tls_only_a_certificate_makes_a_token_that_works_without_one(deployment):
    older_token = create_token_client(deployment.admin)
    deployment.configure(domain=MUTUAL_TLS_DOMAIN)
    assert older_token.get("/workspaces").error["code"] == "certificate_required"
    assert deployment.admin.post("/operator-tokens").error["code"] == "certificate_required"
    token = create_token_client(deployment.admin, CERTIFICATE_CONTEXT)
    token.get("/workspaces").expect_success()
    for path in ("/operator-tokens", "/keys", "/workspaces/acme/keys", "/events"):
        assert token.post(path, context=CERTIFICATE_CONTEXT).status == 403


def test_workspace_access_is_audited_once_per_token(deployment):
    deployment.create_workspace("other")
    key_id, key = create_key_client(deployment, "support")
    acme_headers = {"X-Workspace": "acme"}
    for token in (create_token_client(key), create_token_client(key)):
        token.get("/workspaces").expect_success()
        for path in ("/webhooks", "/me"):
            token.get(path, headers=acme_headers).expect_success()
            deployment.restart()
    entries = [
        (entry["type"], entry["endpoint_id"], entry["actor"]["id"], entry["actor"]["label"])
        for entry in deployment.owner.list_all("/webhooks/activity")
    ]
    assert entries == [("visited", None, key_id, "Pombo")] * 2
    assert key.list_all("/webhooks/activity", headers=acme_headers)[0]["actor"]["label"] == "Ana"
    assert key.list_all("/webhooks/activity", headers={"X-Workspace": "other"}) == []


@pytest.mark.parametrize(
    ("search_text", "expected_ids"),
    [(" SAO  paulo", ["org_77"]), ("G_7", ["org_78", "org_77"]), ("ação", ["org_78"]), ("%", [])],
)
def test_workspace_is_found_by_part_of_its_id_or_name(deployment, search_text, expected_ids):
    for workspace, name in (("org_77", "Padaria São Paulo"), ("org_78", "AÇÃO Ltda"), ("zed", "Zed")):
        deployment.admin.put(f"/workspaces/{workspace}", {"name": name}).expect_success()
    assert [
        listed_workspace["id"]
        for listed_workspace in deployment.admin.list_all("/workspaces", search=search_text, limit=1)
    ] == expected_ids


def test_workspace_search_that_times_out_resumes_from_its_cursor(deployment, monkeypatch):
    for n in range(9):
        deployment.admin.put(f"/workspaces/w{n}", {"name": "Common" if n % 4 else "Rare"}).expect_success()
    monkeypatch.setattr("pombo_core.workspaces.workspace_service.SEARCH_TIME_BUDGET", timedelta(seconds=-1))
    page = deployment.admin.get("/workspaces", search="nothing", limit=1).expect_success()
    assert (page["data"], page["has_more"]) == ([], True)
    assert [workspace["id"] for workspace in deployment.admin.list_all("/workspaces", search="rare", limit=1)] == [
        "w8",
        "w4",
        "w0",
    ]
