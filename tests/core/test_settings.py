import json

import msgspec
import pytest
import trustme

from pombo_core.model.errors import SettingsError
from pombo_core.model.settings import Settings
from pombo_core.settings_file import load_settings


@pytest.fixture
def load_toml(tmp_path):
    def write_and_load(toml_text, **files):
        for name, content in {"pombo_toml": toml_text, **files}.items():
            (tmp_path / name.replace("_", ".")).write_bytes(content.encode())
        return load_settings(tmp_path / "pombo.toml")

    return write_and_load


def test_empty_file_gives_the_defaults(load_toml):
    settings = load_toml("")
    assert settings == Settings()
    assert (settings.timeout_seconds, settings.retry_schedule) == (5, (60, 300, 1500, 7200))
    assert len(settings.catalogue.events) == 20


def test_explicit_key_overrides_the_profile(load_toml):
    settings = load_toml('profile = "kobana"\ntimeout_seconds = 3')
    assert (settings.brand, settings.app, settings.timeout_seconds, settings.catalogue.open) == (
        "Kobana",
        "inbox",
        3,
        True,
    )


def test_windows_encoding_and_spelling_variants_parse_to_the_same_settings(load_toml):
    assert load_toml('\ufeffprofile = " Kobana"\r\nenvironment = "SANDBOX"\r\n') == load_toml(
        'profile="kobana"\nenvironment="sandbox"'
    )


def test_custom_environment_name_is_accepted_and_normalized(load_toml):
    assert load_toml('environment = " EU-Staging2"').deployment_name == "pombo-eu-staging2"


@pytest.mark.parametrize(
    ("toml_text", "expected_sizes_mb"),
    [("", (512, 512)), ("memory_mb = 1024", (1024, 1024)), ("memory_mb.tally = 1769", (512, 1769))],
)
def test_memory_is_set_for_all_functions_or_per_function(load_toml, toml_text, expected_sizes_mb):
    assert tuple(map(load_toml(toml_text).get_memory_mb, ("api", "tally"))) == expected_sizes_mb


@pytest.mark.parametrize(
    ("toml_text", "expected_size_mb"),
    [("", 320), ("memory_mb.api = 1024", 320), ("memory_mb = 512", 512), ('destinations = ["http", "sqs"]', 512)],
)
def test_dispatcher_memory_is_320_mb_unless_configured_or_aws_destinations_are_enabled(
    load_toml, toml_text, expected_size_mb
):
    assert load_toml(toml_text).get_memory_mb("dispatcher") == expected_size_mb


@pytest.mark.parametrize(
    ("toml_text", "expected_message"),
    [
        ("timeout = 5", "did you mean `timeout_seconds`"),
        ("catalogue = 1", "unknown key `catalogue`"),
        ("timeout_seconds = 21", "timeout_seconds"),
        ("timeout_seconds = nan", "timeout_seconds"),
        ('disable_after = "5"', "disable_after"),
        ("retry_schedule = [60, -1]", "retry_schedule[1]"),
        ('profile = "other"', "profile"),
        ('environment = "my staging"', "a word of up to 30 letters, digits and hyphens - at `environment`"),
        (f'environment = "{"a" * 31}"', "environment"),
        ("memory_mb = 64", "memory_mb"),
        ("memory_mb = { taly = 1024 }", "`memory_mb.taly` is not a function. Use one of api, dispatcher"),
        ('tags = { "AWS:team" = "a" }', "not beginning aws:"),
        ('tags = { team = "a,b" }', "tags"),
        ('[existing]\nregistry = "my-table"', "`pombo adopt` prints it - at `existing.registry`"),
        ('brand = "My Brand"', "brand"),
        ('profile = "openemail"\napp = "x"', "app"),
        ('profile = "kobana"\nretention_days = 1', "retention_days"),
        ('allow_networks = ["10.0.0.1/8"]', "allow_networks"),
        ('extra_ca_file = "pombo.toml"', "extra_ca_file"),
        ('events = "missing.toml"', "events"),
        ('mail_from = "nobody"', "mail_from"),
        ('[domain]\nname = "a.example"', "certificate_arn"),
        ('[console]\nframe_origins = ["https://a.example; script-src *"]', "frame_origins"),
        ('[console]\nframe_origins = ["https://a.example\\n"]', "frame_origins"),
        ('[ingest]\nevent_bus = "default"', "event_sources"),
        ("profile = ", "line 1"),
    ],
)
def test_error_names_the_invalid_key_or_value(load_toml, toml_text, expected_message):
    with pytest.raises(SettingsError) as exc_info:
        load_toml(toml_text + "\n")
    assert expected_message in str(exc_info.value)
    assert "regex" not in str(exc_info.value)


@pytest.mark.parametrize(
    ("mail_from", "expected"),
    [
        ("a@example.com", "a@example.com"),
        ("Acme, Inc <a@example.com>", '"Acme, Inc" <a@example.com>'),
        ("Ação <a@example.com>", "=?utf-8?b?QcOnw6Nv?= <a@example.com>"),
    ],
)
def test_sender_display_name_is_quoted_or_encoded_as_needed(load_toml, mail_from, expected):
    assert load_toml(f'mail_from = "{mail_from}"').mail_from == expected


def test_referenced_files_are_embedded_in_the_settings(load_toml):
    events = [{"id": "invoice.paid", "schema": {"required": ["total"]}, "example": {"total": 1}}, "invoice.due"]
    pem = trustme.CA().cert_pem.bytes().decode()
    settings = load_toml(
        'events = "e.json"\nextra_ca_file = "ca.pem"', e_json=json.dumps({"events": events}), ca_pem=pem
    )
    assert ([entry.id for entry in settings.catalogue.events], settings.extra_ca) == (
        ["invoice.paid", "invoice.due"],
        pem,
    )
    assert msgspec.json.decode(msgspec.json.encode(settings), type=Settings) == settings


@pytest.mark.parametrize(
    ("catalogue", "expected_message"),
    [
        ("events = []", "no event types"),
        ('events = ["a.b", "A.B"]', "twice"),
        ('events = ["a b"]', "'a b'"),
        ('[[events]]\nid = "a"\nlable = "A"', "lable"),
        ('[[events]]\nid = "a"\nschema = {type = "thing"}', "schema is invalid"),
        ('[[events]]\nid = "a"\nschema = {"$ref" = "other.json"}', "other.json"),
        ('[[events]]\nid = "a"\nschema = {type = "object"}\nexample = 1', "example violates"),
    ],
)
def test_invalid_catalogue_is_rejected_with_the_cause(load_toml, catalogue, expected_message):
    with pytest.raises(SettingsError, match=expected_message):
        load_toml('events = "e.toml"', e_toml=catalogue)
