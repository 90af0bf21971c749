"""Publishing by SQS and by EventBridge."""

import json
import logging

import pytest

from pombo_core.telemetry import logger
from tests.support.deployment import VISIBILITY_SECONDS
from tests.support.sources import (
    Outage,
    build_bus_event,
    build_event,
    disable_long_polling,
    list_dead_letters,
    list_published_events,
)

BUS_CONFIG = {"event_bus": "default", "event_sources": ["com.example.mail"]}
MIB = 1024 * 1024
BYTE_SENSITIVE_DATA = '{"z":9007199254740993, "a":1.10,"c":1e400,"t":"ação 😀 \\u0000"}'


@pytest.fixture
def deployment(make_deployment):
    return disable_long_polling(make_deployment(ingest={"queue": True, **BUS_CONFIG}))


def build_raw_event(text):
    return f'{{"workspace":"acme","type":"email.sent","data":{text}}}'


@pytest.mark.parametrize("wrap", [str, build_bus_event], ids=["queue", "bus"])
def test_data_reaches_the_receiver_byte_for_byte(deployment, receiver, wrap):
    deployment.create_endpoint(receiver)
    deployment.send_message(wrap(build_raw_event(BYTE_SENSITIVE_DATA)))
    deployment.run_pending()

    [request] = receiver.requests
    assert request.body.endswith(f'"data":{BYTE_SENSITIVE_DATA}}}'.encode())
    assert (deployment.count_messages("ingest"), deployment.count_messages("ingest", "dlq")) == (0, 0)


@pytest.mark.parametrize("wrap", [str, build_bus_event], ids=["queue", "bus"])
def test_largest_data_that_the_api_accepts_is_accepted(deployment, wrap):
    data = "x" * (256 * 1024 - 2)
    deployment.send_message(wrap(json.dumps(build_event(data))))
    deployment.run_pending()
    assert [published_event["data"] for published_event in list_published_events(deployment.owner)] == [data]


def test_message_with_editor_artifacts_is_parsed_like_a_clean_one(deployment):
    edited_message = json.dumps(build_event({"n": 1}, workspace=" acme ", type="Email.Sent "), indent=2).replace(
        "\n", "\r\n"
    )
    deployment.send_message(f"\ufeff{edited_message}\r\n")
    deployment.send_message(f"\ufeff {build_bus_event(edited_message)}\r\n")
    deployment.run_pending()
    assert [
        (published_event["type"], published_event["data"])
        for published_event in list_published_events(deployment.owner)
    ] == [("email.sent", {"n": 1})] * 2


def test_detail_type_is_the_type_unless_the_detail_names_one(deployment):
    deployment.send_message(build_bus_event({"workspace": "acme", "data": 1}, id="a", detail_type="email.queued"))
    deployment.send_message(build_bus_event(build_event(2), id="b", detail_type="email.queued"))
    deployment.run_pending()
    assert {
        published_event["data"]: published_event["type"] for published_event in list_published_events(deployment.owner)
    } == {1: "email.queued", 2: "email.sent"}


def test_redelivered_message_is_delivered_once(deployment, receiver):
    deployment.create_endpoint(receiver)
    deployment.send_message(build_event())
    records = deployment.receive_batch("ingest")
    assert deployment.functions["ingest"]({"Records": records * 2}, None) == {"batchItemFailures": []}
    assert deployment.process_batch("ingest", records) == []
    deployment.run_pending()
    deployment.advance_and_run(60)
    assert len(list_published_events(deployment.owner)) == len(receiver.requests) == 1


@pytest.mark.parametrize(
    ("messages", "event_count"),
    [
        ([build_event(), build_event()], 2),
        ([build_event(idempotency_key="k"), build_event(idempotency_key="k")], 1),
        ([build_event(idempotency_key=""), build_event(idempotency_key="")], 2),
        ([build_bus_event(build_event(), id="a"), build_bus_event(build_event(), id="a")], 1),
        ([build_bus_event(build_event(), id="a"), build_bus_event(build_event(), id="b")], 2),
        (
            [
                build_bus_event(build_event(idempotency_key="k"), id="a"),
                build_bus_event(build_event(idempotency_key="k"), id="b"),
            ],
            1,
        ),
    ],
)
def test_duplicates_are_detected_by_their_key_or_else_by_the_bus_event_id(deployment, messages, event_count):
    for message in messages:
        deployment.send_message(message)
    deployment.run_pending()
    assert (len(list_published_events(deployment.owner)), list_dead_letters(deployment)) == (event_count, [])


def test_idempotency_key_is_shared_by_the_api_and_the_queue(deployment):
    event_id = deployment.publish_event(b"{}", key="k")
    deployment.send_message(build_event(idempotency_key="k"))
    deployment.send_message(build_event({"other": 1}, idempotency_key="k"))
    deployment.run_pending()
    assert [published_event["id"] for published_event in list_published_events(deployment.owner)] == [event_id]
    [dead_letter] = list_dead_letters(deployment)
    assert dead_letter["reason"].startswith("idempotency_key_reused")


def test_rejected_message_is_dead_lettered_intact_with_its_cause_and_blocks_no_other(deployment):
    causes = {
        "hello": "invalid_json",
        "[1]": "invalid_value: The body must be a JSON object",
        build_raw_event("NaN"): "invalid_json",
        build_raw_event("[" * 101 + "]" * 101): "json_too_deep",
        build_raw_event("[" * 50_000): "json_too_deep",
        json.dumps(build_event("x" * 256 * 1024)): "data_too_large",
        json.dumps(build_event("x" * 900_000)): "body_too_large",
        json.dumps(
            build_event(type="email.snet")
        ): "unknown_event_type: email.snet is not in the catalogue. Did you mean",
        json.dumps(build_event(workspace="nobody")): (
            "workspace_not_found: There is no such workspace. Check its id, or create it first. (workspace nobody)"
        ),
        json.dumps(build_event(eventType="Send")): "unknown_field: eventType",
        json.dumps(build_event(**{"a\x00\uffff": 1})): "unknown_field: a\ufffd\ufffd",
        json.dumps(build_event(idempotency_key="k" * 256)): "invalid_idempotency_key",
        json.dumps({"type": "email.sent", "data": {}}): "missing_field: workspace",
        json.dumps(
            {"detail-type": "email.sent", "detail": build_event()}
        ): "invalid_value: The message is not a valid EventBridge",
        build_bus_event({"workspace": "acme", "data": {}}): "malformed_event_type",
        build_bus_event([]): "invalid_value: The body must be a JSON object",
        build_bus_event(
            build_event(), source="com.example.shop"
        ): "source_not_enabled: `ingest.event_sources` does not list",
        json.dumps({"eventType": "Send", "mail": {}}): "source_not_enabled: The message is an SES record",
    }
    for message in [*causes, build_event("good")]:
        deployment.send_message(message)
    deployment.run_pending()

    reasons = {dead_letter["body"]: dead_letter["reason"] for dead_letter in list_dead_letters(deployment)}
    assert [reasons[body][: len(cause)] for body, cause in causes.items()] == list(causes.values())
    assert [published_event["data"] for published_event in list_published_events(deployment.owner)] == ["good"]
    assert deployment.count_messages("ingest") == 0


def test_message_with_no_room_for_its_reason_is_still_dead_lettered(deployment):
    deployment.send_message("x" * MIB)
    deployment.run_pending()
    assert [dead_letter["body"] for dead_letter in list_dead_letters(deployment)] == ["x" * MIB]


def test_data_is_validated_against_the_catalogue_schema(deployment, tmp_path):
    catalogue = tmp_path / "events.json"
    catalogue.write_text(json.dumps({"events": [{"id": "invoice.paid", "schema": {"required": ["total"]}}]}))
    deployment.configure(events=str(catalogue), ingest={"queue": True})
    deployment.send_message(build_event({"total": 1}, type="invoice.paid"))
    deployment.send_message(build_event(type="invoice.paid"))
    deployment.run_pending()
    assert [published_event["data"] for published_event in list_published_events(deployment.owner)] == [{"total": 1}]
    assert list_dead_letters(deployment)[0]["reason"].startswith("schema_violation")


def test_plain_message_is_rejected_where_only_the_bus_is_a_source(deployment):
    deployment.configure(ingest=BUS_CONFIG)
    deployment.send_message(build_event())
    deployment.run_pending()
    assert "`ingest.queue = true`" in list_dead_letters(deployment)[0]["reason"]
    assert list_published_events(deployment.owner) == []


def test_rejection_is_logged_once_and_without_its_data(deployment, caplog):
    logging.getLogger(logger.name).addHandler(caplog.handler)
    try:
        deployment.send_message(build_event("MARKER", MARKER=1))
        deployment.send_message(build_event("MARKER"))
        deployment.run_pending()
    finally:
        logging.getLogger(logger.name).removeHandler(caplog.handler)

    [log_record] = {record for record in caplog.records if record.msg == "refused"}
    assert log_record.environment == deployment.settings.environment
    assert (log_record.codes, log_record.dead_letter) == (["unknown_field"], list_dead_letters(deployment)[0]["id"])
    assert "MARKER" not in repr([vars(record) for record in caplog.records])


@pytest.mark.parametrize(
    ("service", "operation"),
    [("dynamodb", "Query"), ("dynamodb", "PutItem"), ("sqs", "SendMessageBatch")],
)
def test_transient_error_leaves_the_message_on_its_queue_and_it_is_delivered_once(
    deployment, receiver, service, operation
):
    deployment.create_endpoint(receiver)
    deployment.send_message(build_event(1))
    deployment.send_message(build_event(2))
    outage = Outage(deployment, service, operation)
    assert len(deployment.process_batch("ingest", deployment.receive_batch("ingest"))) == 2
    outage.end()
    for seconds in (VISIBILITY_SECONDS + 1, 20, 20):
        deployment.advance_and_run(seconds)

    assert sorted(request.json["data"] for request in receiver.requests) == [1, 2]
    assert (len(list_published_events(deployment.owner)), list_dead_letters(deployment)) == (2, [])


def test_events_that_could_not_be_stored_together_are_stored_one_by_one(deployment, receiver):
    deployment.create_endpoint(receiver)
    deployment.send_message(build_event(1))
    deployment.send_message(build_event(2))
    outage = Outage(deployment, "dynamodb", "BatchWriteItem")
    assert deployment.process_batch("ingest", deployment.receive_batch("ingest")) == []
    outage.end()
    for _ in range(2):
        deployment.advance_and_run(20)
    assert sorted(request.json["data"] for request in receiver.requests) == [1, 2]


def test_internal_error_on_one_message_fails_no_other(deployment):
    deployment.send_message(build_event(workspace="unlucky"))
    deployment.send_message(build_event())
    Outage(deployment, "dynamodb", "GetItem", predicate=lambda request: "unlucky" in request)
    records = deployment.receive_batch("ingest")
    assert deployment.process_batch("ingest", records) == [
        record["messageId"] for record in records if "unlucky" in record["body"]
    ]
    assert len(list_published_events(deployment.owner)) == 1


def test_rejected_message_stays_on_its_queue_until_it_is_dead_lettered(deployment):
    deployment.send_message("hello")
    outage = Outage(deployment, "sqs", "SendMessage")
    assert len(deployment.process_batch("ingest", deployment.receive_batch("ingest"))) == 1
    outage.end()
    deployment.advance_and_run(VISIBILITY_SECONDS + 1)
    assert [dead_letter["body"] for dead_letter in list_dead_letters(deployment)] == ["hello"]
