"""Queues are not restored with a table, so they can contain jobs for a deletion that the restore reverted."""

import pytest
from standardwebhooks import Webhook

from pombo_core.aws.jobs import IN_FLIGHT_TIMEOUT_SECONDS


@pytest.mark.parametrize("deleted_kind", ["endpoint", "workspace"])
def test_queued_erasure_does_not_erase_restored_data(make_deployment, receiver, deleted_kind):
    deployment = make_deployment(key_store="sealed")
    endpoint = deployment.create_endpoint(receiver)
    deployment.run_pending()
    backup = [row for row in deployment.scan_rows("registry") if not row["pk"]["S"].startswith("chore#")]
    if deleted_kind == "endpoint":
        deployment.owner.delete(f"/webhooks/{endpoint['id']}").expect_success()
    else:
        deployment.admin.delete("/workspaces/acme").expect_success()
    deployment.run_pending()

    for row in backup:
        deployment.dynamodb.put_item(TableName=deployment.get_resource("registry", "table"), Item=row)
    deployment.advance_and_run(IN_FLIGHT_TIMEOUT_SECONDS + 1)
    deployment.restart()
    event_id = deployment.publish_event()
    deployment.run_pending()

    [request] = receiver.requests
    assert Webhook(endpoint["signing_secret"]).verify(request.body, request.headers)["id"] == event_id
