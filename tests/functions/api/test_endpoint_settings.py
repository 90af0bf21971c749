"""Behaviour that every endpoint setting derives from its declaration."""

import inspect

import pytest

import pombo
from pombo.resources import MASK, Webhook
from pombo_core.model.endpoint_settings import ENDPOINT_SETTINGS
from tests.support.certificates import build_fixed_certificate

PUBLIC_URL = "https://hooks.example.com/in"
SAMPLE_VALUES = {
    "url": "https://hooks.example.com/PRIVATE?PRIVATE",
    "description": "Orders",
    "event_types": ["email.sent"],
    "filter": {"data": {"to": ["PRIVATE", {"prefix": "PRIVATE"}], "$or": [{"a": ["PRIVATE"]}, {"b": {"c": [7]}}]}},
    "template": {"routing_key": "PRIVATE", "summary": "{{ type }}"},
    "client_certificate": build_fixed_certificate(),
    "rate_limit": 2.5,
    "channels": ["eu"],
    "reference": "ep_1",
    "metadata": {"plan": "pro"},
    "paused": True,
    "ordered": True,
    "auth": {"type": "basic", "username": "PRIVATE", "password": "PRIVATE"},
    "headers": {"X-Team": "PRIVATE"},
}
"""A value for each setting, with PRIVATE wherever a reader must not see it."""

parametrize_settings = pytest.mark.parametrize(
    "name", [name for name in ENDPOINT_SETTINGS if name not in ("type", "destination")]
)
"""The settings of an http endpoint. The other two settings are tested with the destinations."""


@parametrize_settings
def test_resource_and_client_have_the_setting(name):
    with pombo.Client("https://a.example", "key") as client:
        methods = client.webhooks.create, client.webhooks.update
    assert name in Webhook.__struct_fields__
    assert all(name in inspect.signature(method).parameters for method in methods)


@parametrize_settings
def test_setting_is_stored_and_logged_and_survives_a_round_trip(deployment, name):
    plain_endpoint, created_endpoint = (
        deployment.create_endpoint(PUBLIC_URL),
        deployment.create_endpoint(PUBLIC_URL, **{name: SAMPLE_VALUES[name]}),
    )
    path = f"/webhooks/{plain_endpoint['id']}"
    stored_value = deployment.get_endpoint(created_endpoint)[name]
    deployment.owner.delete(f"/webhooks/{created_endpoint['id']}").expect_success()
    patched_endpoint = deployment.owner.patch(path, {name: SAMPLE_VALUES[name]}).expect_success()
    assert (
        plain_endpoint[name] != patched_endpoint[name] == deployment.get_endpoint(plain_endpoint)[name] == stored_value
    )
    assert deployment.owner.list_all(f"{path}/activity")[0]["detail"]["changed"] == [name]

    for client in (deployment.owner, deployment.create_member("reader")):
        assert (
            deployment.owner.patch(path, {name: client.get(path).expect_success()[name]}).expect_success()
            == patched_endpoint
        )
    if name != "url":
        assert deployment.owner.patch(path, {name: None}).expect_success()[name] == plain_endpoint[name]


def test_reader_sees_the_shape_of_the_settings_and_none_of_their_values(deployment):
    path, reader_client = (
        f"/webhooks/{deployment.create_endpoint(PUBLIC_URL)['id']}",
        deployment.create_member("reader"),
    )
    unmasked_endpoint = deployment.owner.patch(path, SAMPLE_VALUES).expect_success()
    assert (unmasked_endpoint["filter"], unmasked_endpoint["auth"]["username"]) == (SAMPLE_VALUES["filter"], "PRIVATE")

    for read_path in (path, "/webhooks", "/openemail/webhooks", f"{path}/activity"):
        assert reader_client.get(read_path).expect_success()
        assert "PRIVATE" not in reader_client.get(read_path).text
    masked_endpoint = reader_client.get(path).expect_success()
    assert masked_endpoint["filter"] == {"data": {"to": [MASK], "$or": [{"a": [MASK]}, {"b": {"c": [MASK]}}]}}
    assert masked_endpoint["auth"] == {"type": "basic", "username": MASK, "password": MASK}


def test_empty_filter_means_none(deployment, receiver):
    created_endpoint, changed_endpoint = (
        deployment.create_endpoint(receiver, filter={}),
        deployment.create_endpoint(receiver, filter={"id": ["never"]}),
    )
    assert (
        created_endpoint["filter"],
        deployment.owner.patch(f"/webhooks/{changed_endpoint['id']}", {"filter": {}}).expect_success()["filter"],
    ) == (
        None,
        None,
    )
    deployment.publish_event()
    deployment.run_pending()
    assert len(receiver.requests) == 2


def test_error_names_the_field_and_the_remedy(deployment):
    cases = [
        (
            {"headers": {"A-One": None}},
            "headers.A-One: must be a string, in double quotes, not null. Omit it to set no value.",
        ),
        ({"headers": []}, 'headers: must be a JSON object, such as {"name": "value"}.'),
        ({"auth": "token"}, 'auth: must be a JSON object, such as {"name": "value"}.'),
        ({"auth": {"type": "bearer"}}, "auth.token: this field is required."),
        ({"auth": {"type": "digest"}}, "auth: `type` must be one of 'basic', 'bearer', 'header', 'oauth2'."),
        ({"event_types": ["email.sent", 5]}, "event_types: entry 2 must be a string, in double quotes."),
        ({"event_type": []}, "event_type: unknown field. Rename it to event_types, or remove it."),
        ({"rate_limit": "5"}, "rate_limit: must be a number, without quotes."),
        ({"rate_limit": 1001}, "rate_limit: must be at most 1,000."),
        ({"description": "x" * 1001}, "description: must have at most 1,000 characters."),
        ({"signing": "rsa"}, "signing: must be 'hmac' or 'ed25519'."),
        ({"url": None}, "url: this field is required."),
    ]
    for fields, message in cases:
        error = deployment.owner.post("/webhooks", {"url": PUBLIC_URL, **fields}).error
        assert (error["message"], error["param"]) == (message, message.partition(":")[0])


def test_other_naming_convention_preserves_the_name_of_an_invalid_header(deployment):
    response = deployment.owner.post("/openemail/webhooks", {"url": PUBLIC_URL, "headers": {"a_b": None}})
    assert response.error["param"] == "headers.a_b"


def test_auth_without_a_type_is_rejected_with_the_list_of_types(deployment):
    missing_type_message, unknown_type_message = (
        deployment.owner.post("/webhooks", {"url": PUBLIC_URL, "auth": auth}).error["message"]
        for auth in ({}, {"type": "x"})
    )
    types = unknown_type_message.split("'")[1::2]
    assert "oauth2" in types
    assert all(name in missing_type_message for name in types)
