"""Applications, endpoints, event types and the portal."""

import base64

from standardwebhooks import Webhook

from tests.support.deployment import ApiClient
from tests.support.svix import SvixClient, get_validation_error

URL = "http://127.0.0.1:9/hook"
VERSION_2_HEADERS = {"user-agent": "svix-libs/2.9.1/python"}


def build_secret(size):
    return base64.b64encode(bytes(range(size))).decode()


def test_application_is_a_workspace_whose_id_is_its_uid(deployment, svix):
    create_response = svix.post("/app", {"name": "Beta", "uid": "beta", "metadata": {"plan": " a "}})
    assert (create_response.status, create_response.json["id"], create_response.json["uid"]) == (201, "beta", "beta")
    assert deployment.admin.get("/workspaces/beta").expect_success()["metadata"] == {"plan": " a "}
    app_without_uid = svix.post("/app", {"name": "Gamma"}).expect_success()
    assert app_without_uid["uid"] is None
    assert svix.list_ids("/app", limit=1) == ["acme", "beta", app_without_uid["id"]]
    assert svix.list_ids("/app", limit=2, order="descending") == [app_without_uid["id"], "beta", "acme"]
    assert svix.list_ids("/app", iterator="beta") == [app_without_uid["id"]]

    deployment.advance_clock(5)
    patched_app = svix.patch("/app/beta", {"name": "B"}).expect_success()
    assert (patched_app["name"], patched_app["metadata"]) == ("B", {"plan": " a "})
    assert patched_app["updatedAt"] > patched_app["createdAt"] == create_response.json["createdAt"]
    assert svix.put("/app/beta", {"name": "B", "uid": "beta"}).expect_success()["metadata"] == {}
    assert svix.put("/app/delta", {"name": "D", "uid": "delta"}).status == 201
    assert get_validation_error(svix.patch("/app/beta", {"name": None})) == ("body.name", "invalid_value")
    for uid in ("other", None):
        assert get_validation_error(svix.patch("/app/beta", {"uid": uid})) == ("body.uid", "unsupported_field")
    assert svix.delete("/app/beta").status == 204
    assert svix.get("/app/beta").json == {"code": "not_found", "detail": "There is no such application."}


def test_duplicate_uid_is_a_conflict_unless_requested_or_repeated(svix):
    first_response = svix.post("/app", {"name": "Beta", "uid": "beta"}, key="one")
    repeat_response = svix.post("/app", {"name": "Other", "uid": "beta"}, key="one")
    assert (repeat_response.status, repeat_response.json) == (201, first_response.json)
    for _ in range(2):
        assert svix.post("/app", {"name": "Other", "uid": "beta"}, key="two").json["code"] == "conflict"
    existing_response = svix.post("/app", {"name": "Other", "uid": "beta"}, get_if_exists="true")
    assert (existing_response.status, existing_response.json) == (200, first_response.json)
    assert (
        svix.post("/app", {"name": "C"}, key="three").expect_success()
        == svix.post("/app", {"name": "C"}, key="three").expect_success()
    )


def test_endpoint_accepts_and_returns_both_field_spellings(deployment, svix):
    v1_endpoint = svix.post(
        "~/endpoint", {"url": URL, "uid": "one", "filterTypes": ["a.b"], "rateLimit": 5, "version": 1}
    ).expect_success()
    v2_endpoint = svix.post(
        "~/endpoint", {"url": URL, "eventTypes": ["a.b"], "filterTypes": None, "throttleRate": 5}
    ).expect_success()
    for endpoint in (v1_endpoint, v2_endpoint):
        assert (endpoint["filterTypes"], endpoint["eventTypes"]) == (["a.b"], ["a.b"])
        assert (endpoint["rateLimit"], endpoint["throttleRate"]) == (5, 5)
    native_endpoint = deployment.get_endpoint(v1_endpoint)
    assert (native_endpoint["reference"], native_endpoint["event_types"], native_endpoint["rate_limit"]) == (
        "one",
        ["a.b"],
        5,
    )
    assert svix.get("~/endpoint/one").expect_success() == v1_endpoint
    assert svix.list_ids("~/endpoint", limit=1) == [v2_endpoint["id"], v1_endpoint["id"]]
    conflicting_fields = {"url": URL, "eventTypes": ["a.b"], "filterTypes": ["c.d"]}
    assert get_validation_error(svix.post("~/endpoint", conflicting_fields)) == ("body.eventTypes", "invalid_value")
    assert get_validation_error(svix.post("~/endpoint", {"url": URL, "filterTypes": ["a b"]}))[0] == "body.eventTypes"
    assert svix.post("~/endpoint", {"url": URL, "uid": "one"}).status == 409
    assert "Authorization header" in svix.post("~/endpoint", {"url": URL.replace("//", "//a:b@")}).text


def test_patch_preserves_and_put_replaces_only_svix_fields(deployment, svix):
    path = svix.create_endpoint(URL, description="D", channels=["c"], headers={"X-Key": "k"}, disabled=True)
    native_endpoint = {"id": path.rpartition("/")[2]}
    deployment.owner.patch(f"/webhooks/{native_endpoint['id']}", {"filter": {"data": {"a": [1]}}}).expect_success()
    patched_endpoint = svix.patch(path, {"channels": None}).expect_success()
    assert (patched_endpoint["description"], patched_endpoint["channels"], patched_endpoint["disabled"]) == (
        "D",
        None,
        True,
    )
    assert patched_endpoint["updatedAt"] > patched_endpoint["createdAt"]
    replaced_endpoint = svix.put(path, {"url": URL}).expect_success()
    assert (replaced_endpoint["description"], replaced_endpoint["disabled"], replaced_endpoint["eventTypes"]) == (
        "",
        False,
        None,
    )
    assert (
        deployment.get_endpoint(native_endpoint)["filter"],
        list(deployment.get_endpoint(native_endpoint)["headers"]),
    ) == ({"data": {"a": [1]}}, ["X-Key"])
    assert svix.put("~/endpoint/new", {"url": URL, "uid": "new"}).status == 201
    assert [svix.delete("~/endpoint/new").status for _ in range(2)] == [204, 404]


def test_repeated_create_returns_the_same_endpoint(svix):
    responses = [svix.post("~/endpoint", {"url": URL, "uid": "one"}, key="k") for _ in range(2)]
    assert [(response.status, response.json) for response in responses] == [(201, responses[0].json)] * 2
    assert len(svix.list_ids("~/endpoint")) == 1


def test_secret_of_75_bytes_signs_and_each_reading_is_audited(deployment, svix, receiver):
    path = svix.create_endpoint(receiver, secret=build_secret(75))
    key = svix.get(f"{path}/secret").expect_success()["key"]
    assert key == "whsec_" + build_secret(75)
    svix.create_message({"a": 1})
    deployment.run_pending()
    assert Webhook(key).verify(receiver.requests[0].body, receiver.requests[0].headers) == {"a": 1}
    assert [entry["type"] for entry in deployment.owner.list_all("/webhooks/activity")] == ["secret_read", "created"]
    assert get_validation_error(svix.post("~/endpoint", {"url": URL, "secret": build_secret(76)}))[0] == "body.secret"


def test_ed25519_private_key_is_never_returned(deployment, svix):
    native_endpoint = deployment.create_endpoint(URL, signing="ed25519")
    path = f"~/endpoint/{native_endpoint['id']}/secret"
    assert svix.get(path).expect_success() == {"key": native_endpoint["public_key"]}
    assert svix.post(f"{path}/rotate", headers=VERSION_2_HEADERS).expect_success() == {
        "key": deployment.get_endpoint(native_endpoint)["public_key"]
    }


def test_rotation_happens_once_and_returns_the_secret_to_version_2(deployment, svix, receiver):
    path = svix.create_endpoint(receiver) + "/secret"
    old_secret = svix.get(path).expect_success()["key"]
    assert [svix.post(f"{path}/rotate", {}, key="k").status for _ in range(2)] == [204, 204]
    svix.create_message()
    deployment.run_pending()
    for key in (old_secret, svix.get(path).expect_success()["key"]):
        Webhook(key).verify(receiver.requests[0].body, receiver.requests[0].headers)
    rotation = {"key": build_secret(24), "gracePeriodSeconds": 0}
    for _ in range(2):
        assert svix.post(f"{path}/rotate", rotation, key="l", headers=VERSION_2_HEADERS).expect_success() == {
            "key": "whsec_" + build_secret(24)
        }
    svix.create_message()
    deployment.run_pending()
    assert len(receiver.requests[1].headers["svix-signature"].split()) == 1


def test_headers_are_patched_by_name_and_their_values_stay_secret(deployment, svix, receiver):
    path = svix.create_endpoint(receiver) + "/headers"
    assert svix.put(path, {"headers": {"A": "1", "B": "2", "C": "3", "D": "4"}}).status == 204
    assert svix.patch(path, {"headers": {"b": None, "c": "new", "E": "5"}, "deleteHeaders": ["D"]}).status == 204
    assert svix.get(path).expect_success() == {"headers": {}, "sensitive": ["A", "c", "E"]}
    assert get_validation_error(svix.patch(path, {"headers": {"svix-id": "x"}})) == (
        "body.headers.svix-id",
        "invalid_header",
    )
    svix.create_message()
    deployment.run_pending()
    assert [receiver.requests[0].headers.get(name) for name in "abcde"] == ["1", None, "new", None, "5"]


def test_event_type_is_created_once_archived_and_expunged(deployment, svix):
    schemas = {"1": {"type": "object", "required": ["id"], "examples": [{"id": 1}]}}
    body = {"name": "user.created", "description": "New", "schemas": schemas}
    create_response = svix.post("/event-type", body, key="k")
    assert (create_response.status, create_response.json["schemas"]) == (201, schemas)
    assert svix.post("/event-type", body, key="k").expect_success() == create_response.json
    assert [svix.post("/event-type", body, key="l").json["code"] for _ in range(2)] == ["event_type_exists"] * 2
    assert deployment.admin.get("/event-types/user.created").expect_success()["example"] == {"id": 1}
    assert svix.create_message({"no": "id"})
    assert get_validation_error(svix.post("/event-type", body | {"schemas": {"1": {"type": 5}}}))[0] == "body.schemas"

    assert svix.put("/event-type/a.first", {"description": ""}).status == 201
    assert svix.patch("/event-type/user.created", {"deprecated": True}).expect_success()["schemas"] == schemas
    assert [event_type["schemas"] for event_type in svix.list_all("/event-type", limit=1)] == [None, None]
    assert [event_type["schemas"] for event_type in svix.list_all("/event-type", with_content="true")] == [
        None,
        schemas,
    ]
    assert svix.delete("/event-type/user.created").status == 204
    assert [event_type["name"] for event_type in svix.list_all("/event-type")] == ["a.first"]
    assert [event_type["archived"] for event_type in svix.list_all("/event-type", include_archived="true")] == [
        False,
        True,
    ]
    assert svix.post("/event-type", body).expect_success()["archived"] is False
    assert svix.delete("/event-type/user.created", expunge="true").status == 204
    assert svix.get("/event-type/user.created").status == 404


def test_portal_token_opens_one_workspace_until_it_is_logged_out(deployment, svix):
    access = svix.post("/auth/app-portal-access/acme", {"sessionId": "ada"}, key="k").expect_success()
    deployment.advance_clock(2)
    assert svix.post("/auth/app-portal-access/acme", {"sessionId": "ada"}, key="k").expect_success() == access
    assert access["url"] == f"https://hooks.example.com/console/#token={access['token']}"
    portal_client = ApiClient(deployment, access["token"])
    portal_client.post("/webhooks", {"url": URL}).expect_success()
    assert portal_client.list_all("/webhooks/activity")[0]["actor"]["label"] == "ada"
    deployment.create_workspace("other")
    assert portal_client.get("/webhooks", headers={"x-workspace": "other"}).status == 404

    reader_client = ApiClient(
        deployment, svix.post("/auth/app-portal-access/acme", {"readOnly": True}).expect_success()["token"]
    )
    assert reader_client.post("/webhooks", {"url": URL}).status == 403
    assert SvixClient(portal_client).post("/auth/logout").status == 204
    assert (portal_client.get("/me").status, reader_client.get("/me").status) == (401, 200)
    assert svix.post("/auth/logout").status == 403
    svix.delete("~")
    svix.post("/app", {"name": "Again", "uid": "acme"}).expect_success()
    assert reader_client.get("/me").status == 401


def test_portal_lists_a_flagged_type_only_with_its_flag(deployment, svix):
    svix.post("/event-type", {"name": "open", "description": ""}).expect_success()
    svix.post("/event-type", {"name": "beta", "description": "", "featureFlags": ["early"]}).expect_success()
    for flags, names, status in (([], ["open"], 404), (["early"], ["beta", "open"], 200)):
        portal_client = ApiClient(
            deployment, svix.post("/auth/app-portal-access/acme", {"featureFlags": flags}).expect_success()["token"]
        )
        assert [
            event_type["id"] for event_type in portal_client.get("/webhooks/events").expect_success()["events"]
        ] == names
        assert [event_type["id"] for event_type in portal_client.list_all("/event-types")] == names
        assert portal_client.get("/event-types/beta").status == status
