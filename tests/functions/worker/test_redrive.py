"""Work that failed with an internal error is redriven automatically."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from botocore.awsrequest import AWSResponse

from pombo_core.aws import schema
from tests.support.sources import (
    build_event,
    disable_long_polling,
    list_dead_letters,
    list_published_events,
    move_to_dead_letter_queue,
)
from tests.support.strict_aws import build_error_response

DAY_SECONDS = 86400


@pytest.fixture
def deployment(make_deployment):
    return disable_long_polling(make_deployment(ingest={"queue": True}))


def register_before_call(deployment, service, operation, hook):
    deployment.containers["worker"].aws_clients.get_client(service).meta.events.register(
        f"before-call.*.{operation}", hook
    )


def run_scheduled_redrive(deployment):
    deployment.run_scheduled_worker()
    deployment.run_pending()


def test_delivery_that_fails_for_weeks_is_sent_once_the_outage_ends(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    deployment.publish_event({"n": 1})
    for _ in range(3):
        move_to_dead_letter_queue(deployment, "first")
        deployment.advance_clock(9 * DAY_SECONDS)
        deployment.run_scheduled_worker()
        assert deployment.count_messages("first", "dlq") == 0

    [record] = deployment.receive_batch("first")
    assert list(json.loads(record["body"])) == ["tasks"]
    deployment.process_batch("first", [record])
    assert [request.json["data"] for request in receiver.requests] == [{"n": 1}]
    assert [attempt["status"] for attempt in deployment.list_attempts(endpoint)] == ["delivered"]


def test_delivery_whose_event_has_expired_is_logged(deployment, receiver):
    deployment.configure(retention_days=1)
    endpoint = deployment.create_endpoint(receiver)
    deployment.publish_event()
    move_to_dead_letter_queue(deployment, "first")
    deployment.advance_clock(2 * DAY_SECONDS)
    run_scheduled_redrive(deployment)
    assert ([attempt["error"] for attempt in deployment.list_attempts(endpoint)], receiver.requests) == (
        ["event_expired"],
        [],
    )


def test_message_that_never_succeeds_is_left_to_expire(deployment, receiver):
    deployment.configure(retention_days=1)
    deployment.create_endpoint(receiver)
    deployment.publish_event()
    for dead_letter_count in (0, 1):
        move_to_dead_letter_queue(deployment, "first")
        deployment.advance_clock(8 * DAY_SECONDS)
        deployment.run_scheduled_worker()
        assert deployment.count_messages("first", "dlq") == dead_letter_count


def test_dead_lettered_job_is_redriven(deployment):
    deployment.publish_event()
    deployment.admin.delete("/workspaces/acme").expect_success()
    deployment.run_streams()
    while deployment.count_messages("chores"):
        move_to_dead_letter_queue(deployment, "chores")
    assert deployment.scan_rows("events")
    run_scheduled_redrive(deployment)
    assert (deployment.scan_rows("events"), deployment.count_messages("chores", "dlq")) == ([], 0)


def test_ingested_event_is_redriven_past_dead_letters_reserved_for_the_operator(deployment):
    for number in range(12):
        deployment.send_message(build_event(number, workspace="nobody"))
    deployment.send_message("x" * 1024 * 1024)
    deployment.run_pending()
    for queue in ("retry", "chores"):
        deployment.send_message("unreadable", queue, "dlq")
    retained_ids = {dead_letter["id"] for dead_letter in list_dead_letters(deployment)}
    deployment.send_message(build_event())
    move_to_dead_letter_queue(deployment, "ingest")

    run_scheduled_redrive(deployment)
    assert len(list_published_events(deployment.owner)) == 1
    assert {dead_letter["id"] for dead_letter in list_dead_letters(deployment)} == retained_ids
    assert (deployment.count_messages("retry", "dlq"), deployment.count_messages("chores", "dlq")) == (1, 1)


def test_redrive_too_large_for_one_invocation_is_completed_by_jobs(deployment):
    for number in range(35):
        deployment.send_message(build_event(number), "ingest", "dlq")
    register_before_call(deployment, "sqs", "ReceiveMessage", lambda **_: deployment.advance_clock(30))
    deployment.run_scheduled_worker()
    assert deployment.count_messages("ingest", "dlq") == 15
    deployment.run_pending()
    assert (len(deployment.owner.list_all("/events")), deployment.count_messages("ingest", "dlq")) == (35, 0)


def test_job_that_the_stream_skipped_is_taken_from_the_outbox_and_not_again_from_the_stream(deployment):
    deployment.run_pending()
    deployment.admin.delete("/workspaces/acme").expect_success()
    skipped_records, job_count = deployment.take_stream_records("registry"), deployment.count_messages("chores")
    deployment.run_scheduled_worker()
    assert deployment.count_messages("chores") == job_count
    assert not any("ttl" in record["dynamodb"]["NewImage"] for record in skipped_records)

    deployment.advance_clock(600)
    deployment.run_scheduled_worker()
    assert deployment.count_messages("chores") == job_count + len(skipped_records) > job_count
    deployment.functions["worker"]({"Records": skipped_records}, None)
    assert deployment.count_messages("chores") == job_count + len(skipped_records) > job_count


def test_failed_timers_are_redriven_while_step_functions_allows_it(deployment):
    """moto can neither fail an execution on demand nor redrive one."""
    now, redriven_names = datetime.now(UTC), []
    stop_dates = {"recent": now, "running again": now, "too old": now - timedelta(days=15)}

    def list_executions(params, **_):
        assert json.loads(params["body"])["statusFilter"] == "FAILED"
        executions = [{"executionArn": name, "stopDate": stopped_at} for name, stopped_at in stop_dates.items()]
        return AWSResponse("", 200, {}, None), {"executions": executions}

    def redrive_execution(params, **_):
        if (name := json.loads(params["body"])["executionArn"]) != "recent":
            return build_error_response("ExecutionNotRedrivable" if name == "running again" else "AccessDenied")
        redriven_names.append(name)
        return AWSResponse("", 200, {}, None), {}

    register_before_call(deployment, "stepfunctions", "ListExecutions", list_executions)
    register_before_call(deployment, "stepfunctions", "RedriveExecution", redrive_execution)
    deployment.run_scheduled_worker()
    assert redriven_names == ["recent"]


def test_error_in_one_source_blocks_no_other_and_both_are_logged_for_the_alarm(deployment, caplog):
    deployment.send_message(build_event(), "ingest", "dlq")
    register_before_call(
        deployment, "stepfunctions", "ListExecutions", lambda **_: build_error_response("AccessDenied")
    )
    caplog.clear()
    deployment.run_scheduled_worker()
    lines = {getattr(line, schema.REDRIVE_LOG_FIELD): line.message for line in caplog.records}
    assert deployment.count_messages("ingest") == 1
    assert lines == {"ingest": "sent work back", "waits": "could not send work back"}


def test_idle_redrive_reads_no_message_and_writes_nothing(deployment):
    calls = set()
    for service in ("sqs", "dynamodb", "stepfunctions"):
        register_before_call(deployment, service, "*", lambda model, **_: calls.add(model.name))
    deployment.containers["worker"].redrive_service.run(datetime.now(UTC))
    assert calls == {"GetQueueAttributes", "Query", "ListExecutions"}
