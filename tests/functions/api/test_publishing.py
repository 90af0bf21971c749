import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pombo import parse
from pombo.catalogue.data import MAX_DATA_BYTES
from pombo.catalogue.schemas import find_schema_violation
from pombo.json_depth import is_document_too_deep
from pombo_core.model.errors import InvalidInputError
from pombo_core.publishing.publisher import Submission
from pombo_functions.api.routes.publishing import EventBody


def build_event(**fields):
    return {"workspace": "acme", "type": "email.sent", "data": {}, **fields}


def build_raw_event(data):
    return b'{"workspace":"acme","type":"email.sent","data":' + data + b"}"


def list_received_types(receiver):
    return sorted(request.json["type"] for request in receiver.requests)


@pytest.mark.parametrize(
    ("event_types", "expected_subscription", "expected_types"),
    [
        ([], ["*"], ["email.sent"]),
        (["*"], ["*"], ["email.sent"]),
        (["email.*"], ["email.*"], ["email.replied", "email.sent"]),
        ([" Domain.Verified ", "domain.verified"], ["domain.verified"], ["domain.verified"]),
        (["*", "DOMAIN.*"], ["*", "domain.*"], ["domain.verified", "email.sent"]),
    ],
)
def test_subscription_selects_the_event_types(deployment, receiver, event_types, expected_subscription, expected_types):
    assert deployment.create_endpoint(receiver, event_types=event_types)["event_types"] == expected_subscription
    for event_type in ("email.sent", "email.replied", "domain.verified"):
        deployment.publish_event(type=event_type)
    deployment.run_pending()
    assert list_received_types(receiver) == expected_types


def test_unknown_type_is_rejected_on_subscribe_and_on_publish(deployment, receiver):
    for unknown_type in ("email.snet", "invoice.*", "webhook.test", "a b"):
        assert deployment.owner.post("/webhooks", {"url": receiver.url, "event_types": [unknown_type]}).status == 422
        assert deployment.admin.post("/events", build_event(type=unknown_type)).status == 422
    assert (
        "Did you mean email.sent?" in deployment.admin.post("/events", build_event(type="email.snet")).error["message"]
    )


def test_open_catalogue_accepts_every_well_formed_type(make_deployment, receiver):
    deployment = make_deployment(events="any")
    deployment.create_endpoint(receiver)
    deployment.publish_event(type="invoice.paid")
    deployment.run_pending()
    assert list_received_types(receiver) == ["invoice.paid"]
    assert deployment.admin.post("/events", build_event(type='a"b')).status == 422


def test_operators_catalogue_checks_data_against_the_schema(make_deployment, tmp_path):
    schema = {"type": "object", "required": ["total"], "properties": {"total": {"type": "integer"}}}
    (tmp_path / "e.json").write_text(
        json.dumps({"events": [{"id": "paid", "schema": schema, "example": {"total": 1}}]})
    )
    deployment = make_deployment(events=str(tmp_path / "e.json"))

    assert deployment.publish_event({"total": 5}, type="paid")
    error = deployment.admin.post("/events", build_event(type="paid", data={"total": "MARKER"})).error
    assert (error["code"], "data.total" in error["message"], "MARKER" in str(error)) == (
        "schema_violation",
        True,
        False,
    )
    assert deployment.owner.get("/webhooks/events").expect_success()["events"][0]["example"] == {"total": 1}


def test_filter_excludes_events_that_do_not_match(deployment, receiver):
    deployment.create_endpoint(
        receiver, filter={"type": [{"prefix": "email."}], "data": {"n": [{"numeric": [">", 5]}]}}
    )
    matching_event_ids = {deployment.publish_event(b'{"n":%s}' % n) for n in (b"6", b"1e400", b"9" * 5000)}
    deployment.publish_event({"n": 5})
    deployment.publish_event("text")
    deployment.run_pending()
    assert {request.headers["webhook-id"] for request in receiver.requests} == matching_event_ids


def test_change_applies_from_the_next_publish(deployment, receiver):
    deployment.publish_event()
    endpoint = deployment.create_endpoint(receiver)
    expected_event_id = deployment.publish_event()
    deployment.run_pending()
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"event_types": ["domain.*"]}).expect_success()
    deployment.publish_event()
    deployment.run_pending()
    assert [request.json["id"] for request in receiver.requests] == [expected_event_id]


REJECTED_BODIES = {
    "nan": (build_raw_event(b'{"v":NaN}'), 400, "not valid JSON"),
    "bad utf-8": (build_raw_event(b'"\xff"'), 400, "UTF-8"),
    "bare line end": (build_raw_event(b'"a\nb"'), 400, "not valid JSON"),
    "bad escape": (build_raw_event(b'"\\x"'), 400, "not valid JSON"),
    "leading zero": (build_raw_event(b"01"), 400, "not valid JSON"),
    "trailing comma": (build_raw_event(b"[1,]"), 400, "not valid JSON"),
    "101 deep": (build_raw_event(b"[" * 101 + b"]" * 101), 422, "100 deep"),
    "5,000 deep": (build_raw_event(b"[" * 5000 + b"]" * 5000), 422, "100 deep"),
    "a byte too large": (build_raw_event(b'"' + b"x" * (MAX_DATA_BYTES - 1) + b'"'), 413, "256 KiB"),
    "far too large": (build_raw_event(b"[" + b"0," * 2_000_000 + b"0]"), 413, "256 KiB"),
    "not an object": (b"[]", 422, "object"),
    "no data": (b'{"workspace":"acme","type":"email.sent"}', 422, "data"),
    "unknown field": (build_raw_event(b'1,"extra":1'), 422, "extra"),
    "unknown workspace": (json.dumps(build_event(workspace="other")).encode(), 404, "workspace"),
}


def test_invalid_event_is_rejected_with_its_cause_and_stores_nothing(deployment):
    tracemalloc.start()
    responses = {name: deployment.admin.post("/events", body) for name, (body, _, _) in REJECTED_BODIES.items()}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    for name, (_, status, cause) in REJECTED_BODIES.items():
        assert (responses[name].status, cause in responses[name].text) == (status, True), (name, responses[name].text)
    assert deployment.scan_rows("events") == []
    assert peak < 64_000_000


def test_data_at_the_limits_is_delivered(deployment, receiver):
    deployment.create_endpoint(receiver)
    incompressible_data = json.dumps(Random(1).randbytes(MAX_DATA_BYTES // 2 - 1).hex()).encode()
    for data in (incompressible_data, b"[" * 100 + b"]" * 100, json.dumps(["[" * 500 + '\\"']).encode()):
        deployment.publish_event(data)
        deployment.run_pending()
        assert receiver.requests[-1].body.endswith(data + b"}")


def test_repeated_key_returns_the_same_event_and_sends_it_once(deployment, make_receiver):
    receiver, new_receiver = make_receiver(), make_receiver()
    deployment.create_endpoint(receiver)
    first = deployment.admin.post("/events", build_event(), key="k").expect_success()
    deployment.create_endpoint(new_receiver)
    expected_repeat = first | {"repeated": True}
    assert (
        deployment.admin.post("/events", build_event(), headers={"X-Idempotency-Key": "k"}).expect_success()
        == expected_repeat
    )
    deployment.run_pending()
    deployment.advance_and_run(60)
    assert (len(receiver.requests), new_receiver.requests, len(deployment.owner.list_all("/events"))) == (1, [], 1)


def test_key_is_bound_to_its_body_its_workspace_and_one_day(deployment):
    deployment.create_workspace("other")
    first_event_id = deployment.publish_event(key="k")
    assert deployment.admin.post("/events", build_event(data=1), key="k").error["code"] == "idempotency_key_reused"
    assert deployment.publish_event(workspace="other", key="k") != first_event_id
    deployment.advance_clock(86_402)
    assert deployment.publish_event(1, key="k") != first_event_id


def test_concurrent_publishes_with_one_key_create_one_event(deployment):
    other_publisher = deployment.containers["ingest"].publisher
    submission = Submission("acme", "email.sent", b"{}", "k")
    with ThreadPoolExecutor() as executor:
        future = executor.submit(other_publisher.publish, [submission], "first")
        assert deployment.publish_event(key="k") == future.result()[0].event.id
    assert len(deployment.owner.list_all("/events")) == 1


def test_batch_returns_a_result_for_each_event_in_order(deployment, receiver):
    deployment.create_endpoint(receiver)
    events = [
        build_event(data=0, idempotency_key="a"),
        build_event(type="x"),
        7,
        build_event(workspace="none"),
        build_event(data=4),
    ]
    events += [
        build_event(data=0, idempotency_key="a"),
        build_event(data=6, idempotency_key="a"),
        build_event(data="x" * 300_000),
    ]
    response = deployment.admin.post("/events/batch", {"events": events})
    deployment.run_pending()

    data = response.json["data"]
    assert response.status == 202
    assert [entry.get("error", {}).get("code") for entry in data] == [
        *(None, "unknown_event_type", "invalid_value", "workspace_not_found", None, None),
        *("idempotency_key_reused", "body_too_large"),
    ]
    assert data[0]["id"] == data[5]["id"] == deployment.publish_event(0, key="a")
    assert sorted(request.json["data"] for request in receiver.requests) == [0, 4]


def test_lone_surrogate_is_reported_and_does_not_affect_other_events_in_the_batch(deployment, receiver):
    deployment.create_endpoint(receiver)
    texts = ["cut \ud83d", "whole 😀", "\ude00 cut", "only looks so: \\ud83d"]
    data = deployment.admin.post(
        "/events/batch", {"events": [build_event(data=text) for text in texts]}
    ).expect_success()["data"]
    deployment.run_pending()
    assert [entry.get("error", {}).get("code") for entry in data] == ["invalid_unicode", None] * 2
    assert {request.json["data"] for request in receiver.requests} == {texts[1], texts[3]}
    assert deployment.admin.post("/events", build_event(data={"\ud83d": 1})).error["param"] == "data"
    assert deployment.admin.post("/events", build_event(**{"\ud83d": 1})).status == 400


@pytest.mark.parametrize(
    ("schema", "valid_values", "invalid_values"),
    [
        ({"multipleOf": 0.01}, [b"19.99", b"0.07", b"9" * 5000, b'"text"'], [b"0.015", b"1e400"]),
        ({"uniqueItems": True}, [b"[1,true]", b'[{"a":1},{"a":[1]}]'], [b"[1,1.0]", b'[{"a":1,"b":2},{"b":2,"a":1}]']),
    ],
)
def test_schema_validates_values_with_json_semantics(schema, valid_values, invalid_values):
    results = [find_schema_violation(schema, parse(data)) is None for data in valid_values + invalid_values]
    assert results == [True] * len(valid_values) + [False] * len(invalid_values)


def test_repeated_batch_returns_the_same_ids_and_accepts_newly_valid_events_once(deployment, receiver):
    deployment.create_endpoint(receiver)
    batch = {"events": [build_event(data=1), build_event(workspace="late")]}
    first_entries = deployment.admin.post("/events/batch", batch, key="k").expect_success()["data"]
    late_client = deployment.create_workspace("late")
    second_entries, third_entries = (
        deployment.admin.post("/events/batch", batch, key="k").expect_success()["data"] for _ in range(2)
    )
    deployment.advance_and_run(60)

    assert [entry["repeated"] for entry in second_entries] == [True, False]
    assert (first_entries[0]["id"], [entry | {"repeated": True} for entry in second_entries]) == (
        second_entries[0]["id"],
        third_entries,
    )
    assert (len(receiver.requests), len(late_client.list_all("/events"))) == (1, 1)
    assert deployment.admin.post("/events/batch", {"events": [build_event()]}, key="k").status == 409


def test_batch_over_the_queues_byte_limit_is_all_delivered(deployment, receiver):
    deployment.create_endpoint(receiver)
    events = [build_event(data=Random(n).randbytes(12_000).hex()) for n in range(100)]
    ids = [entry["id"] for entry in deployment.admin.post("/events/batch", {"events": events}).expect_success()["data"]]
    deployment.run_pending()
    assert {request.json["id"]: request.json["data"] for request in receiver.requests} == {
        event_id: event["data"] for event_id, event in zip(ids, events, strict=True)
    }
    assert [listed_event["id"] for listed_event in deployment.owner.list_all("/events", limit=30)] == ids[::-1]


def test_batch_over_a_limit_is_rejected_with_the_limit(deployment):
    too_many_response = deployment.admin.post("/events/batch", {"events": [build_event()] * 101})
    too_large_response = deployment.admin.post("/events/batch", {"events": [build_event(data="x" * 250_000)] * 11})
    assert (
        too_many_response.status,
        "100" in too_many_response.text,
        too_large_response.status,
        "2.5 MB" in too_large_response.text,
    ) == (
        422,
        True,
        413,
        True,
    )


texts = st.text(st.sampled_from('[]{}"\\a') | st.characters(codec="utf-8"), max_size=8)
documents = st.recursive(
    st.integers() | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=8
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud83d", "a"]), max_size=6), st.booleans())
def test_text_is_rejected_exactly_when_it_contains_a_lone_surrogate(parts, upper_case):
    data = json.dumps("".join(parts))
    data = data.replace("d83d", "D83D").replace("de00", "DE00") if upper_case else data
    fields = EventBody.parse_fields(build_raw_event(data.encode()))
    if any("\ud800" <= character <= "\udfff" for character in json.loads(data)):
        with pytest.raises(InvalidInputError, match="unpaired surrogate"):
            EventBody.from_fields(fields)
    else:
        assert EventBody.from_fields(fields).data == data.encode()


def get_depth(value):
    children = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(get_depth, children), default=0) if isinstance(children, list) else 0


@settings(derandomize=True, deadline=None, database=None)
@given(documents, st.sampled_from([None, 2, "\t"]), st.booleans(), st.integers(95, 101))
def test_data_is_extracted_byte_for_byte_and_its_depth_is_exact(value, indent, ensure_ascii, wrapper_depth):
    data = (
        b"[" * wrapper_depth
        + json.dumps(value, indent=indent, ensure_ascii=ensure_ascii).encode()
        + b"]" * wrapper_depth
    )
    body = b'\xef\xbb\xbf{ "data" : ' + data + b' ,"type":"\\"data\\":1","workspace":"w"}\r\n'
    assert EventBody.from_fields(EventBody.parse_fields(body)).data == data
    assert is_document_too_deep(data) == (get_depth(value) + wrapper_depth > 100)
