"""Listing, redriving and discarding dead letters."""

import json

import pytest

from pombo_core.aws import schema
from tests.support.deployment import VISIBILITY_SECONDS, ApiClient
from tests.support.sources import (
    Outage,
    build_event,
    disable_long_polling,
    list_dead_letters,
    list_published_events,
    move_to_dead_letter_queue,
    redrive_dead_letters,
)


@pytest.fixture
def deployment(make_deployment):
    return disable_long_polling(make_deployment(ingest={"queue": True}))


def register_after_call(deployment, operation, callback):
    deployment.containers["api"].aws_clients.get_client("sqs").meta.events.register(
        f"after-call.sqs.{operation}", lambda **_: callback()
    )


def test_only_an_admin_may_list_or_redrive(deployment):
    publisher_client = ApiClient(
        deployment,
        deployment.admin.post("/keys", {"name": "app", "scopes": ["events:publish"]}).expect_success()["key"],
    )
    for client in (publisher_client, deployment.owner, deployment.create_member("ana", owner=True)):
        assert (client.get("/dead-letters").status, client.post("/dead-letters/redrive").status) == (403, 403)


def test_list_is_newest_first_across_queues_and_consumes_nothing(deployment):
    for number, queue in enumerate(["chores", "ingest", "chores"]):
        deployment.send_message(str(number), queue, "dlq")
        deployment.advance_clock(1)

    first_page, second_page = (deployment.admin.get("/dead-letters").expect_success() for _ in range(2))
    assert first_page == second_page
    assert [(dead_letter["queue"], dead_letter["body"]) for dead_letter in first_page["data"]] == [
        ("chores", "2"),
        ("ingest", "1"),
        ("chores", "0"),
    ]
    assert first_page["counts"] == dict.fromkeys(schema.QUEUES, 0) | {"chores": 2, "ingest": 1}


def test_limit_truncates_the_list_but_not_the_counts(deployment):
    for number in range(25):
        deployment.send_message(str(number), "ingest", "dlq")
    response = deployment.admin.get("/dead-letters", queue=" Ingest ", limit=12).expect_success()
    assert (len({dead_letter["id"] for dead_letter in response["data"]}), response["counts"]) == (12, {"ingest": 25})
    assert len(list_dead_letters(deployment)) == 25


def test_large_dead_letters_are_returned_untruncated_up_to_the_response_limit(deployment):
    body = '"' * 1_000_000
    for _ in range(3):
        deployment.send_message(body, "ingest", "dlq")
    assert [dead_letter["body"] for dead_letter in list_dead_letters(deployment)] == [body]


def test_unknown_queue_is_rejected_with_the_list_of_valid_queues(deployment):
    del deployment.environment[schema.get_variable_name("ingest", "dlq")]
    deployment.restart()
    assert "ingest" not in deployment.admin.get("/dead-letters").expect_success()["counts"]
    for response in (
        deployment.admin.get("/dead-letters", queue="ingest"),
        deployment.admin.post("/dead-letters/redrive", {"queue": "ingest"}),
    ):
        assert (response.status, response.error["param"]) == (422, "queue")
        assert response.error["message"].endswith("first, bulk, retry, slow, batched, chores.")


def test_eventbridge_failure_reason_is_shown(deployment):
    attributes = {"ERROR_MESSAGE": {"DataType": "String", "StringValue": "Access denied"}}
    deployment.send_message("{}", "ingest", "dlq", MessageAttributes=attributes)
    assert list_dead_letters(deployment)[0]["reason"] == "Access denied"


def test_delivery_dead_letter_shows_its_tasks_and_is_delivered_after_a_redrive(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    # After this event the workspace is not idle, so its messages have a message group.
    deployment.publish_event({"n": 0})
    deployment.run_pending()
    event_id = deployment.publish_event({"n": 1})
    move_to_dead_letter_queue(deployment, "first")

    [dead_letter] = list_dead_letters(deployment, "first")
    message = json.loads(dead_letter["body"])
    assert (list(message), dead_letter["reason"]) == (["tasks"], None)
    assert [(task["endpoint"], task["event"]) for task in message["tasks"]] == [(endpoint["id"], event_id)]

    response = redrive_dead_letters(deployment)
    assert (response["moved"], response["has_more"]) == (1, False)
    [record] = deployment.receive_batch("first")
    assert record["attributes"]["MessageGroupId"] == message["tasks"][0]["uid"]
    deployment.process_batch("first", [record])
    assert [request.json["data"] for request in receiver.requests] == [{"n": 0}, {"n": 1}]
    assert deployment.count_messages("first", "dlq") == 0


def test_unparseable_delivery_dead_letter_is_shown_verbatim(deployment):
    deployment.send_message("not a task", "retry", "dlq")
    assert list_dead_letters(deployment, "retry")[0]["body"] == "not a task"


def test_rejected_event_is_published_once_its_cause_is_fixed(deployment):
    deployment.send_message(build_event(workspace="late"), MessageGroupId="late")
    deployment.send_message("untouched", "chores", "dlq")
    deployment.run_pending()
    late_client = deployment.create_workspace("late")

    assert redrive_dead_letters(deployment, queue="ingest")["moved"] == 1
    [record] = deployment.receive_batch("ingest")
    assert record["attributes"]["MessageGroupId"] == "late"
    deployment.process_batch("ingest", [record])
    assert len(list_published_events(late_client)) == 1
    assert (deployment.count_messages("ingest", "dlq"), deployment.count_messages("chores", "dlq")) == (0, 1)


def test_event_that_was_published_but_never_acknowledged_is_not_published_again(deployment):
    deployment.send_message(build_event())
    deployment.functions["ingest"]({"Records": deployment.receive_batch("ingest")}, None)
    deployment.advance_clock(VISIBILITY_SECONDS + 1)
    move_to_dead_letter_queue(deployment, "ingest")

    assert redrive_dead_letters(deployment)["moved"] == 1
    deployment.run_pending()
    assert len(list_published_events(deployment.owner)) == 1


@pytest.mark.parametrize("operation", ["SendMessage", "DeleteMessage"])
def test_partially_failed_redrive_loses_and_duplicates_nothing(deployment, operation):
    deployment.send_message(build_event(workspace="late"))
    deployment.run_pending()
    late_client = deployment.create_workspace("late")
    outage = Outage(deployment, "sqs", operation)
    assert deployment.admin.post("/dead-letters/redrive").status == 503
    outage.end()

    assert redrive_dead_letters(deployment)["moved"] == 1
    deployment.run_pending()
    assert (len(list_published_events(late_client)), deployment.count_messages("ingest", "dlq")) == (1, 0)


def test_redrive_terminates_although_each_message_is_immediately_rejected_again(deployment):
    for number in range(25):
        deployment.send_message(f"bad {number}")
    deployment.run_pending()

    def delay_and_reject_again():
        deployment.advance_clock(8)
        deployment.run_pending()

    register_after_call(deployment, "ReceiveMessage", delay_and_reject_again)
    responses = [redrive_dead_letters(deployment, queue="ingest")]
    while responses[-1]["has_more"] and len(responses) < 10:
        responses.append(redrive_dead_letters(deployment, queue="ingest", before=responses[-1]["before"]))

    assert (responses[0]["moved"], responses[0]["has_more"]) == (20, True)
    assert (sum(response["moved"] for response in responses), responses[-1]["has_more"]) == (25, False)
    assert deployment.count_messages("ingest", "dlq") == 25


def test_dead_letters_newer_than_before_remain_and_can_be_listed_immediately(deployment):
    deployment.send_message("early", "chores", "dlq")
    deployment.advance_clock(3600)
    deployment.send_message("late", "chores", "dlq")
    assert redrive_dead_letters(deployment, before="2027-03-01T13:00:00Z")["moved"] == 1
    assert [dead_letter["body"] for dead_letter in list_dead_letters(deployment, "chores")] == ["late"]


def test_repeated_redrive_with_an_idempotency_key_moves_no_newer_message(deployment):
    deployment.send_message("bad")
    deployment.run_pending()
    assert deployment.admin.post("/dead-letters/redrive", key="k").expect_success()["moved"] == 1
    deployment.advance_and_run(1)
    assert deployment.admin.post("/dead-letters/redrive", key="k").expect_success()["moved"] == 0
    assert deployment.admin.post("/dead-letters/redrive", {"queue": "first"}, key="k").status == 409


def test_discarding_removes_one_message_and_leaves_the_others_visible(deployment):
    for number in range(25):
        deployment.send_message(str(number), "ingest", "dlq")
    deployment.send_message("job", "chores", "dlq")
    [job], rejected_letter = list_dead_letters(deployment, "chores"), list_dead_letters(deployment)[0]

    assert (
        deployment.admin.delete(f"/dead-letters/{job['id']}", queue="ingest").error["code"] == "dead_letter_not_found"
    )
    assert deployment.admin.delete(f"/dead-letters/{job['id'].upper()}").expect_success()["id"] == job["id"]
    response = deployment.admin.delete(f"/dead-letters/{rejected_letter['id']}", queue="ingest").expect_success()
    assert response == {"object": "dead_letter", "id": rejected_letter["id"], "deleted": True}
    assert (list_dead_letters(deployment, "chores"), len(list_dead_letters(deployment))) == ([], 24)
    assert deployment.admin.delete(f"/dead-letters/{rejected_letter['id']}").status == 404


def test_discard_that_times_out_does_not_report_the_message_as_missing(deployment):
    for number in range(25):
        deployment.send_message(str(number), "ingest", "dlq")
    register_after_call(deployment, "ReceiveMessage", lambda: deployment.advance_clock(8))
    assert deployment.admin.delete("/dead-letters/unseen", queue="ingest").status == 503
