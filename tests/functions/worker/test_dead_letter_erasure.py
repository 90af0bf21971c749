"""Deleting a workspace erases its messages from every dead-letter queue."""

import json

import pytest
from msgspec import to_builtins

from pombo_core.aws.jobs import EraseWorkspace, PublishOperationalEvent
from pombo_core.model.settings import SesSource
from pombo_core.operations.ingest_owner import find_workspace_ids
from tests.support.sources import (
    build_bus_event,
    build_event,
    disable_long_polling,
    list_dead_letters,
    move_to_dead_letter_queue,
)


@pytest.fixture
def deployment(make_deployment):
    return disable_long_polling(make_deployment(ingest={"queue": True}))


def list_dead_letter_bodies(deployment, queue):
    return [dead_letter["body"] for dead_letter in list_dead_letters(deployment, queue)]


def test_only_data_of_the_deleted_workspace_is_erased(deployment, receiver):
    deployment.create_workspace("birch").post("/webhooks", {"url": receiver.url}).expect_success()
    deployment.create_endpoint(receiver)
    acme_uid, birch_uid = (deployment.containers["api"].workspace_store.find(name).uid for name in ("acme", "birch"))
    for name in ("acme", "birch"):
        deployment.send_message(build_event(workspace=name, type="misspelt"))
    deployment.run_pending()
    for name, workspace_uid in (("acme", acme_uid), ("birch", birch_uid)):
        deployment.publish_event(workspace=name)
        deployment.send_message(build_event(workspace=name), "ingest", "dlq")
        deployment.send_message(
            to_builtins(PublishOperationalEvent(workspace_uid, "event.failed", {})), "chores", "dlq"
        )
    deployment.send_message(to_builtins(EraseWorkspace(acme_uid)), "chores", "dlq")
    move_to_dead_letter_queue(deployment, "first")

    deployment.admin.delete("/workspaces/acme").expect_success()
    deployment.run_pending()
    assert [json.loads(body)["workspace"] for body in list_dead_letter_bodies(deployment, "ingest")] == [
        "birch",
        "birch",
    ]
    assert [json.loads(body)["tasks"][0]["uid"] for body in list_dead_letter_bodies(deployment, "first")] == [birch_uid]
    remaining_jobs = {
        (job["chore"], job["uid"]) for job in map(json.loads, list_dead_letter_bodies(deployment, "chores"))
    }
    assert remaining_jobs == {("Announce", birch_uid), ("EraseWorkspace", acme_uid)}


def test_message_in_flight_during_the_deletion_is_also_erased(deployment):
    deployment.admin.delete("/workspaces/acme").expect_success()
    deployment.run_pending()
    deployment.send_message(build_event())
    deployment.run_pending()
    assert deployment.count_messages("ingest", "dlq") == 1
    deployment.advance_and_run(901)
    assert deployment.count_messages("ingest", "dlq") == 0


def test_new_workspace_with_the_same_id_keeps_its_dead_letters(deployment):
    deployment.send_message(build_event("old", type="misspelt"))
    deployment.run_pending()
    deployment.admin.delete("/workspaces/acme").expect_success()
    deployment.advance_clock(1)
    deployment.create_workspace("acme")
    deployment.send_message(build_event("new", type="misspelt"))
    deployment.run_pending()
    deployment.advance_and_run(901)
    assert [json.loads(body)["data"] for body in list_dead_letter_bodies(deployment, "ingest")] == ["new"]


def test_message_in_flight_at_another_consumer_is_not_missed(deployment):
    deployment.send_message(build_event(), "ingest", "dlq")
    deployment.sqs.receive_message(QueueUrl=deployment.get_resource("ingest", "dlq"), VisibilityTimeout=2000)
    deployment.admin.delete("/workspaces/acme").expect_success()
    for _ in range(4):
        deployment.advance_and_run(901)
    assert deployment.count_messages("ingest", "dlq") == 0


@pytest.mark.parametrize(
    ("body", "expected_workspaces"),
    [
        (json.dumps({"data": {"workspace": "birch"}, "workspace": " acme "}), {"acme"}),
        ("\N{BYTE ORDER MARK}" + json.dumps(build_event()), {"acme"}),
        (build_bus_event({"workspace": "acme"}), {"acme"}),
        ('{"workspace": "acme", "data": {"cut sh', {"acme"}),
        (json.dumps({"eventType": "Unheard of", "mail": {"tags": {"workspace": ["acme"]}}}), {"acme"}),
        (json.dumps({"data": {"workspace": "birch"}}), set()),
        ("[]", set()),
    ],
)
def test_owner_is_found_in_a_message_that_was_rejected(body, expected_workspaces):
    assert find_workspace_ids(body, SesSource(workspace_tag="workspace")) == expected_workspaces
