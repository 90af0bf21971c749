"""The runbook's drill: listing the failing endpoints among 10,000 workspaces."""

import json

from moto.dynamodb.models import dynamodb_backends

from tests.support.deployment import ApiClient

WORKSPACE_COUNT, FAILING_COUNT = 10_000, 20


def add_healthy_workspaces(deployment, template_workspace, count):
    """Copies a workspace that the API created directly into moto, because so many API calls are too slow."""
    workspace_uid = next(
        row["uid"]["S"]
        for row in deployment.scan_rows("registry")
        if row["pk"]["S"] == f"workspace#{template_workspace}"
    )
    template_rows = [
        row
        for row in deployment.scan_rows("registry")
        if workspace_uid in json.dumps(row) and "#activity" not in row["pk"]["S"]
    ]
    endpoint_id = next(row["sk"]["S"][-32:] for row in template_rows if row["sk"]["S"].startswith("endpoint#wh"))
    rows_json, table = (
        json.dumps(template_rows),
        dynamodb_backends["123456789012"]["us-east-1"].tables[deployment.get_resource("registry", "table")],
    )
    table.stream_shard = None
    for n in range(count):
        copied_json = rows_json.replace(workspace_uid, f"{workspace_uid[:-5]}{n:05x}").replace(
            endpoint_id, f"{endpoint_id[:-5]}{n:05x}"
        )
        for row in json.loads(copied_json.replace(template_workspace, f"customer{n}")):
            table.put_item(row)


def test_twenty_failing_among_ten_thousand_are_listed_without_reading_the_healthy(deployment, receiver, make_receiver):
    failing_receiver, names = make_receiver(503), [f"broken{n}" for n in range(FAILING_COUNT)]
    for name, url in {"model": receiver.url, **dict.fromkeys(names, failing_receiver.url)}.items():
        deployment.admin.put(f"/workspaces/{name}").expect_success()
        deployment.admin.post("/webhooks", {"url": url}, headers={"X-Workspace": name}).expect_success()
    events = [{"workspace": name, "type": "email.sent", "data": {}} for name in ("model", *names)]
    deployment.admin.post("/events/batch", {"events": events}).expect_success()
    deployment.run_pending()
    support_client = ApiClient(
        deployment, deployment.admin.post("/keys", {"scopes": ["support"]}).expect_success()["key"]
    )
    add_healthy_workspaces(deployment, "model", WORKSPACE_COUNT - FAILING_COUNT)
    assert (
        support_client.get("/webhooks", headers={"X-Workspace": "customer9000"}).expect_success()["data"][0][
            "failing_since"
        ]
        is None
    )

    rows_read = []

    def count_rows(parsed, **_):
        batch_row_count = sum(map(len, parsed.get("Responses", {}).values()))
        rows_read.append(parsed.get("ScannedCount", 0) + batch_row_count + ("Item" in parsed))

    deployment.function_session.events.register("after-call.dynamodb", count_rows)
    deployment.restart()
    page = support_client.get("/endpoints", health="failing").expect_success()
    assert ([endpoint["workspace"] for endpoint in page["data"]], page["has_more"]) == (names[::-1], False)
    # One read for the key, one for the list, and one for each endpoint and its workspace.
    assert rows_read == [1, FAILING_COUNT, 2 * FAILING_COUNT]
