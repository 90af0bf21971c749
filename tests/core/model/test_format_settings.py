import re

import msgspec
import pytest
from msgspec.structs import replace

from pombo_core.model.errors import SettingsError
from pombo_core.model.profiles import PROFILES
from pombo_core.model.settings import Settings
from pombo_core.settings_file import parse_settings


@pytest.mark.parametrize("profile", PROFILES)
def test_profile_is_equivalent_to_setting_its_keys_explicitly(profile):
    assert replace(parse_settings(PROFILES[profile]), profile=profile) == parse_settings({"profile": profile})


def build_signature_config(**signature):
    return {"format": {"signature": signature, "headers": {"Sig": "{tokens}"}}}


def build_headers_config(**templates):
    return {"format": {"headers": {name.replace("_", "-"): template for name, template in templates.items()}}}


@pytest.mark.parametrize(
    ("config", "expected_message"),
    [
        ({"retry_on": ["200"]}, "a status that is not 2xx"),
        ({"retry_on": ["5x"]}, "retry_on[0]"),
        ({"retry_on": "5xx"}, "retry_on"),
        ({"retry_on": [410], "disable_on": [410]}, "both list 410"),
        ({"format": "svix"}, "format"),
        ({"format": {"envelop": False}}, "envelop"),
        ({"format": {"envelope": False, "time_field": "at"}}, "no effect"),
        ({"format": {"time_field": "data"}}, "format.time_field"),
        ({"format": {"time_field": 'a"b'}}, "format.time_field"),
        ({"format": {"signature": {}}}, "no effect"),
        ({"format": {"routing_headers": False}, "app": "shop"}, "no effect"),
        ({"format": {"signature": {"separator": " "}, "headers": {"Sig": "{token}"}}}, "no effect"),
        ({"format": {"headers": {"a b": "1"}}}, "no space or colon"),
        (build_headers_config(Sig="{tokens}"), "need a `[format.signature]`"),
        (build_headers_config(A="{event}"), "has {event}, but takes only"),
        (build_headers_config(A="{body}"), "has {body}"),
        (build_headers_config(A="{id.__class__}"), "has {id.__class__}"),
        (build_headers_config(A="{id:>99}"), "has {id:>99}"),
        (build_headers_config(A="{}"), "has {}"),
        (build_headers_config(A="{id"), "an unmatched brace"),
        (build_headers_config(A="1\r\nB: 2"), "printable ASCII"),
        (build_headers_config(A=1), "format.headers"),
        (build_headers_config(A="1", a="2"), "twice"),
        (build_headers_config(Host="a.example"), "set by the sender"),
        (build_headers_config(Webhook_Id="{event_id}"), "set by the sender"),
        (build_headers_config(Content_Type="text/xml"), "must be a JSON media type"),
        (build_signature_config(content="{timestamp}"), "must contain {body}"),
        (build_signature_config(content="{body}{body}"), "must contain {body}"),
        (build_signature_config(token="v1="), "must contain {signature}"),
        (build_signature_config(token="{signature}\n"), "printable ASCII"),
        (build_signature_config(separator=""), "format.signature.separator"),
        (build_signature_config(encoding="base32"), "format.signature.encoding"),
    ],
)
def test_invalid_format_is_rejected_with_the_cause(config, expected_message):
    with pytest.raises(SettingsError, match=re.escape(expected_message)):
        parse_settings(config)


def test_choices_are_case_insensitive():
    assert parse_settings(build_signature_config(key=" Text", encoding="BASE64")) == parse_settings(
        build_signature_config(encoding="base64")
    )


def test_keys_override_the_profile_individually():
    wire_format = parse_settings({"profile": "svix", **build_headers_config(A="1", SVIX_ID="")}).wire_format
    assert (wire_format.envelope, list(wire_format.get_header_templates("Pombo"))) == (
        False,
        ["svix-timestamp", "svix-signature", "A"],
    )
    unsigned_format = {"signature": False, "headers": {"X-OpenEmail-Signature": ""}}
    assert parse_settings({"profile": "openemail", "format": unsigned_format}).signing_methods == ["hmac", "ed25519"]


@pytest.mark.parametrize(("retry_on", "is_retried"), [("410", True), ("4xx", False), ("any", False)])
def test_status_410_is_retried_only_if_listed_explicitly(retry_on, is_retried):
    settings = parse_settings({"retry_on": [retry_on]})
    assert (410 in settings.retryable_status_codes, 410 in settings.disabling_status_codes) == (
        is_retried,
        not is_retried,
    )


@pytest.mark.parametrize(
    ("config", "expected_name"),
    [
        ({}, "standard"),
        ({"profile": "kobana", "app": "shop", "timeout_seconds": 3}, "kobana"),
        ({"profile": "svix", "brand": "Acme"}, "svix/Acme"),
        (PROFILES["openemail"], "openemail"),
    ],
)
def test_format_that_matches_a_profile_is_named_after_it(config, expected_name):
    assert parse_settings(config).format_name == expected_name


def test_format_survives_a_json_round_trip_of_the_settings():
    settings = parse_settings({"profile": "openemail", **build_headers_config(A="1")})
    deployed_settings = msgspec.json.decode(msgspec.json.encode(settings), type=Settings)
    assert (deployed_settings.wire_format, deployed_settings.format_name) == (
        settings.wire_format,
        settings.format_name,
    )
