"""Tests that the client decodes responses from newer and older servers."""

import json
import random
from datetime import UTC, datetime

import httpx
import msgspec
import pytest
from msgspec import inspect

import pombo
from pombo import resources
from pombo._responses import decode_response

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)
RESPONSE_TYPES = [
    resource_type
    for resource_type in vars(resources).values()
    if isinstance(resource_type, type)
    and issubclass(resource_type, msgspec.Struct)
    and resource_type is not resources.Page
]


def build_sample(type_info, enum_value=None):
    """Builds a value with every field set. `enum_value`, if provided, replaces every enum member."""
    match type_info:
        case inspect.StructType():
            return type_info.cls(**{field.name: build_sample(field.type, enum_value) for field in type_info.fields})
        case inspect.LiteralType():
            return enum_value or type_info.values[0]
        case inspect.UnionType():
            return build_sample(next(member for member in type_info.types if member != inspect.NoneType()), enum_value)
        case inspect.Metadata():
            return build_sample(type_info.type, enum_value)
        case inspect.ListType():
            return [build_sample(type_info.item_type, enum_value)]
        case inspect.DictType():
            return {"name": build_sample(type_info.value_type, enum_value)}
        case inspect.RawType():
            return msgspec.Raw(b'{"price": 1.10}')
        case inspect.DateTimeType():
            return NOON
        case inspect.StrType():
            return "text"
    return 1


def build_sample_json(resource_type, **overrides):
    return json.loads(msgspec.json.encode(build_sample(inspect.type_info(resource_type)))) | overrides


def create_mock_client(*bodies):
    responses = iter(bodies)
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=next(responses)))
    return pombo.Client("https://pombo.test", "key", "acme", transport=transport, sleep=lambda _: None)


def build_page(*items):
    return {"object": "list", "data": items, "has_more": False, "next_cursor": None, "total": len(items)}


@pytest.mark.parametrize("enum_value", [None, "new_value"])
@pytest.mark.parametrize("resource_type", RESPONSE_TYPES)
def test_every_response_is_fully_decoded_with_any_enum_values(resource_type, enum_value):
    response = build_sample(inspect.type_info(resource_type), enum_value)
    assert decode_response(msgspec.json.encode(response), resource_type) == response


@pytest.mark.parametrize("resource_type", RESPONSE_TYPES)
def test_new_fields_new_kinds_and_field_order_do_not_affect_decoding(resource_type):
    response, shuffle = build_sample(inspect.type_info(resource_type)), random.Random(0).shuffle

    def to_newer_version(value):
        if isinstance(value, list):
            return list(map(to_newer_version, value))
        if not isinstance(value, msgspec.Struct):
            return value
        fields = [(name, to_newer_version(member)) for name, member in msgspec.structs.asdict(value).items()]
        shuffle(fields)
        return {"object": "new_kind", "new_field": {"a": [None]}} | dict(fields)

    assert decode_response(msgspec.json.encode(to_newer_version(response)), resource_type) == response


def test_unknown_endpoint_kind_does_not_fail_page_decoding():
    auth = {"type": "new_kind", "scopes": ["a"], "audience": None}
    unknown_endpoint = build_sample_json(resources.Webhook, id="wh_2", url=None, auth=auth, signing="new_method")
    known_endpoint, new_endpoint = create_mock_client(
        build_page(build_sample_json(resources.Webhook), unknown_endpoint)
    ).webhooks.list()
    assert (known_endpoint.url, known_endpoint.created_at) == ("text", NOON)
    assert (new_endpoint.id, new_endpoint.url, new_endpoint.auth, new_endpoint.signing) == (
        "wh_2",
        None,
        auth,
        "new_method",
    )


def test_field_that_an_older_server_lacks_is_none():
    older_body = build_sample_json(resources.Delivery)
    del older_body["sent_at"]
    (attempt,) = create_mock_client(build_page(older_body)).deliveries.list()
    assert (attempt.created_at, attempt.sent_at) == (NOON, None)


def test_recovery_polling_continues_through_unknown_status():
    pending_recovery = build_sample_json(resources.Recovery, status="new_status", finished_at=None)
    client = create_mock_client(pending_recovery, build_sample_json(resources.Recovery, status="completed"))
    recoveries = client.recoveries.follow(client.recoveries.get("wh_1", "rec_1"))
    assert [recovery.status for recovery in recoveries] == ["new_status", "completed"]


@pytest.mark.parametrize("body", [{}, {"message": "Hello"}, [], None, "ok"])
def test_json_from_unrelated_server_is_not_accepted_as_response(body):
    with pytest.raises(pombo.ApiError, match="did not return a Pombo response"):
        create_mock_client(body).events.publish("a.b", {})
