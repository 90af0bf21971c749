from datetime import timedelta

import pytest


def test_workspace_is_put_listed_and_renamed(deployment):
    first = deployment.admin.put("/workspaces/org|7@a.example", {"name": "One"}).expect_success()
    assert deployment.admin.put("/workspaces/org|7@a.example", {"name": "Two"}).expect_success() == first | {
        "name": "Two"
    }
    assert [
        (workspace["id"], workspace["name"]) for workspace in deployment.admin.list_all("/workspaces", limit=1)
    ] == [
        ("org|7@a.example", "Two"),
        ("acme", "Acme"),
    ]
    assert [deployment.admin.put(f"/workspaces/{invalid_id}").status for invalid_id in ("a b", "x" * 129, "é")] == [
        422
    ] * 3


def test_members_are_listed_newest_first_and_checked(deployment):
    for name in ("cai", "ana", "ben"):
        deployment.create_member(name)
    assert [member["id"] for member in deployment.admin.list_all("/workspaces/acme/members", limit=2)] == [
        "ben",
        "ana",
        "cai",
    ]
    for body in (
        {"email": "a"},
        {"email": "a@b.example\r\nBcc: c@d.example"},
        {"email": "a@b.example", "scopes": ["admin"]},
    ):
        assert deployment.admin.put("/workspaces/acme/members/dee", body).status == 422


@pytest.mark.parametrize("key_store", ["secrets-manager", "sealed"])
def test_deletion_erases_all_workspace_data_and_no_other_data(make_deployment, make_receiver, monkeypatch, key_store):
    monkeypatch.setattr(
        "pombo_core.operations.erasure.JOB_TIME_BUDGET", timedelta()
    )  # so that the erasure needs many jobs
    deployment, receiver = make_deployment(key_store=key_store), make_receiver(500, 200, 500)
    neighbour_client = deployment.create_workspace("other")
    neighbour_client.post("/webhooks", {"url": "https://hooks.example.com"}).expect_success()
    workspace_uid = deployment.containers["api"].workspace_store.find("acme").uid
    ana_client, endpoint = deployment.create_member("ana"), deployment.create_endpoint(receiver, rate_limit=100)
    rows_before = [row for row in deployment.scan_rows() if workspace_uid not in str(row)]
    deployment.create_endpoint(make_receiver(410))
    deployment.publish_event(key="k")
    deployment.run_pending()
    deployment.owner.post(f"/webhooks/{endpoint['id']}/test", key="k").expect_success()
    deployment.owner.post(f"/webhooks/{endpoint['id']}/recover", {"since": "2027-01-01"}).expect_success()
    deployment.publish_event()

    request_count = len(receiver.requests)
    assert deployment.admin.delete("/workspaces/acme").expect_success() == {
        "object": "workspace",
        "id": "acme",
        "deleted": True,
    }
    assert [
        deployment.owner.get("/me").status,
        ana_client.get("/me").status,
        deployment.admin.get("/workspaces/acme").status,
    ] == [
        401,
        401,
        404,
    ]
    for _ in range(2):
        deployment.advance_and_run(1000)
    assert (deployment.scan_rows(), len(deployment.list_keyrings()), len(receiver.requests)) == (
        rows_before,
        1,
        request_count,
    )


def test_id_can_be_reused_immediately_and_inherits_nothing(deployment, receiver):
    ana_client, old_key, old_event_id = (
        deployment.create_member("ana"),
        deployment.owner,
        deployment.publish_event(key="k"),
    )
    deployment.create_endpoint(receiver)
    deployment.admin.delete("/workspaces/acme").expect_success()
    assert deployment.admin.post("/events", {"workspace": "acme", "type": "email.sent", "data": 1}).status == 404
    deployment.owner = deployment.create_workspace("acme")
    deployment.create_member("ana")
    endpoint, new_event_id = deployment.create_endpoint(receiver), deployment.publish_event(key="k")
    deployment.advance_and_run(0)
    deployment.advance_and_run(1000)

    assert (old_key.get("/me").status, ana_client.get("/me").status) == (401, 401)
    assert [event["id"] for event in deployment.owner.list_all("/events")] == [new_event_id] != [old_event_id]
    assert (
        [listed_endpoint["id"] for listed_endpoint in deployment.owner.list_all("/webhooks")],
        len(deployment.list_attempts(endpoint)),
    ) == ([endpoint["id"]], 1)


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
@pytest.mark.parametrize("path", ["/v1/workspaces/acme", "/v1/workspaces/acme/members/ana"])
def test_id_that_the_gateway_decoded_or_truncated_does_not_match_a_shorter_id(deployment, method, path):
    deployment.create_member("ana")
    rows_before, body = deployment.scan_rows(), {"email": "new@example.com"} if "members" in path else {"name": "New"}

    def get_status(raw_path, query="", original_path=None):
        def call_with_raw_path(event, context):
            event["requestContext"]["http"]["path"] = original_path or raw_path
            return api(event | {"rawPath": raw_path, "rawQueryString": query}, context)

        api, deployment.functions["api"] = deployment.functions["api"], call_with_raw_path
        status = deployment.admin.request(method, path, body).status
        deployment.functions["api"] = api
        return status

    truncated_statuses = [
        get_status(path, query="x"),
        get_status(path, query="x/members/bo"),
        get_status(path, original_path=f"{path}%3Fx"),
    ]
    suffixed_statuses = [
        get_status(path + suffix) for suffix in ("/", "//", "?x", "?", "#x", "%3Fx", "%2F", "\n", "/..")
    ]
    assert (truncated_statuses, set(suffixed_statuses) - {400, 404, 422}, deployment.scan_rows()) == (
        [400] * 3,
        set(),
        rows_before,
    )
