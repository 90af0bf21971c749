import json
from datetime import UTC, datetime

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.support.deployment import ApiClient


def sign_token(claims, private_key, algorithm):
    return jwt.encode(claims, jwt.Key.load(private_key, algorithm), headers={"kid": "1"})


def test_key_is_shown_once_and_is_rejected_within_five_seconds_of_revocation_on_another_instance(deployment):
    created_key = deployment.admin.post("/keys", {"name": "Backend", "scopes": ["admin"]}).expect_success()
    client, warm_api = ApiClient(deployment, created_key["key"]), deployment.functions["api"]
    listed_response = client.get("/keys")
    assert (listed_response.json["data"][0]["name"], created_key["key"] in listed_response.text) == ("Backend", False)

    deployment.restart()
    deployment.admin.delete(f"/keys/{created_key['id']}").expect_success()
    deployment.functions["api"] = warm_api
    deployment.advance_clock(4)
    assert client.get("/keys").status == 401


def test_key_made_at_deployment_can_be_revoked_and_replaced(deployment):
    [initial_key] = deployment.admin.list_all("/keys")
    deployment.admin.delete(f"/keys/{initial_key['id']}").expect_success()
    assert deployment.admin.get("/keys").status == 401
    replacement = "r.!." + "r" * 44
    deployment.secrets_manager.put_secret_value(
        SecretId=deployment.get_resource("admin_key", "secret"), SecretString=replacement + "\n"
    )
    deployment.advance_clock(2)
    assert len(ApiClient(deployment, replacement).list_all("/keys")) == 1


def test_revoked_workspace_key_is_rejected_immediately(deployment):
    [key] = deployment.admin.list_all("/workspaces/acme/keys")
    deployment.create_workspace("other")
    assert deployment.admin.delete(f"/workspaces/other/keys/{key['id']}").status == 404
    deployment.admin.delete(f"/workspaces/acme/keys/{key['id']}").expect_success()
    assert deployment.owner.get("/webhooks").status == 401


def test_token_reflects_its_member_and_is_permanently_invalid_after_removal(deployment):
    ana_client, path = deployment.create_member("ana", owner=True), "/workspaces/acme/members/ana"
    assert ana_client.get("/me").expect_success()["can_write"]
    deployment.admin.put(path, {"email": " ana@faß.example ", "scopes": ["Webhooks:Read"]}).expect_success()
    assert (
        ana_client.get("/me").expect_success()["can_write"],
        deployment.admin.get(path).expect_success()["email"],
    ) == (
        False,
        "ana@xn--fa-hia.example",
    )
    deployment.admin.delete(path).expect_success()
    assert ana_client.get("/me").status == 401
    deployment.create_member("ana", owner=True)
    assert ana_client.get("/me").status == 401


def test_token_expires_and_is_passed_in_the_url_fragment(deployment):
    deployment.create_member("ana")
    created_token = deployment.admin.post("/workspaces/acme/members/ana/tokens", {"ttl_seconds": 60}).expect_success()
    assert created_token["console_url"] == f"https://hooks.example.com/console/#token={created_token['token']}"
    deployment.advance_clock(62)
    assert ApiClient(deployment, created_token["token"]).get("/webhooks").error["code"] == "token_expired"


def test_token_that_pombo_did_not_sign_is_rejected(deployment):
    claims = jwt.decode(deployment.create_member("ana").credential, options={"verify_signature": False})
    for forged_token in (jwt.encode(claims, jwt.Key.from_secret("k" * 48)), jwt.encode(claims, None, "none")):
        assert ApiClient(deployment, forged_token).get("/webhooks").status == 401


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({}, 200),
        ({"nbf": 1803903605}, 200),
        ({"nbf": 1803904000}, 401),
        ({"aud": "other"}, 401),
        ({"iss": "https://other.example"}, 401),
        ({"exp": 1}, 401),
        ({"sub": "stranger"}, 401),
        ({"org": "other"}, 401),
        ({"org": None}, 401),
        ({"key": ec.generate_private_key(ec.SECP256R1())}, 401),
    ],
)
def test_token_of_the_operators_issuer_is_checked_through_jwks(make_deployment, make_receiver, change, status):
    key = ec.generate_private_key(ec.SECP256R1())
    jwks = {"keys": [jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "1"}]}
    issuer = make_receiver((200, {}, json.dumps(jwks).encode()))
    deployment = make_deployment(
        jwt={"issuer": "https://id.example", "audience": "hooks", "jwks_url": issuer.url, "workspace_claim": "org"}
    )
    member_client = deployment.create_member("ana")
    claims = {"iss": "https://id.example", "aud": "hooks", "sub": "ana", "org": "acme", "key": key}
    claims |= {"exp": datetime.now(UTC).timestamp() + 60, **change}
    signing_key = claims.pop("key")
    assert ApiClient(deployment, sign_token(claims, signing_key, "ES256")).get("/webhooks").status == status
    assert member_client.get("/webhooks").status == 200


def test_rsa_key_without_alg_accepts_any_rsa_algorithm_and_invalid_jwks_returns_503(make_deployment, make_receiver):
    key = rsa.generate_private_key(65537, 2048)
    jwks = {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "1"}]}
    issuer = make_receiver((200, {}, b"<html>"), (200, {}, json.dumps(jwks).encode()))
    deployment = make_deployment(jwt={"issuer": "id", "audience": "hooks", "jwks_url": issuer.url})
    deployment.create_member("ana")
    claims = {"iss": "id", "aud": "hooks", "sub": "ana", "workspace": "acme", "exp": 2**31}
    tokens = [sign_token(claims, key, algorithm) for algorithm in ("RS256", "RS256", "PS256", "RS512")]
    tokens.append(sign_token(claims, ec.generate_private_key(ec.SECP256R1()), "ES256"))
    assert [ApiClient(deployment, token).get("/me").status for token in tokens] == [503, 200, 200, 200, 401]


def test_http_api_without_a_client_certificate_accepts_only_member_tokens(deployment):
    ana_client = deployment.create_member("ana")
    domain = {"name": "a.example", "certificate_arn": "arn:aws:acm:x", "truststore_uri": "s3://bucket/roots.pem"}
    deployment.configure(domain=domain)
    certificate_context = {"authentication": {"clientCert": {"subjectDN": "CN=backend"}}}
    assert [
        client.get("/me", context=certificate_context).status
        for client in (deployment.admin, deployment.owner, ana_client)
    ] == [200] * 3
    assert [client.get("/me").status for client in (deployment.admin, deployment.owner, ana_client)] == [401, 401, 200]


def test_admin_must_name_a_workspace_on_its_routes(deployment):
    assert deployment.admin.get("/webhooks").error["code"] == "workspace_required"
    assert deployment.admin.get("/webhooks", headers={"X-Workspace": "none"}).status == 404
