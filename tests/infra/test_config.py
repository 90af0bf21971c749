import re
import tomllib

import msgspec
import pytest
from aws_cdk import Aws

from pombo.catalogue.files import load_catalogue
from pombo_cdk.config import resolve_settings
from pombo_core.model import settings as declared
from pombo_core.model.errors import SettingsError
from pombo_core.model.formats import Format, Signature
from pombo_core.model.settings import Settings
from pombo_core.settings_file import SETTING_KEYS, parse_settings
from tests.infra.templates import ROOT

SECTIONS = {
    "format": Format,
    "format.signature": Signature,
    "domain": declared.Domain,
    "jwt": declared.Issuer,
    "console": declared.Console,
    "existing": declared.ExistingResources,
    "ingest": declared.Ingest,
    "ingest.ses": declared.SesSource,
}
ALL_KEYS = {
    *SETTING_KEYS,
    *(f"{name}.{key}" for name, section in SECTIONS.items() for key in section.__struct_fields__),
} - set(SECTIONS)


def load_settings_from_text(tmp_path, config):
    (tmp_path / "pombo.toml").write_text(config)
    return resolve_settings(config=str(tmp_path / "pombo.toml"))


def parse_commented_settings(text):
    return tomllib.loads("\n".join(re.findall(r"^# (\[.*|\w+ = .*)$", text, re.MULTILINE)))


def iter_dotted_keys(table, prefix=""):
    for key, value in table.items():
        yield from iter_dotted_keys(value, f"{prefix}{key}.") if prefix + key in SECTIONS else [prefix + key]


@pytest.mark.parametrize(
    "network",
    [
        "127.0.0.1",
        "127.9.0.0/16",
        "169.254.100.1/32",
        "169.0.0.0/8",
        "0.0.0.0/0",
        "0.0.0.0/32",
        "::1",
        "::/0",
        "fe80::/64",
        "::ffff:127.0.0.1",
        "::ffff:a9fe:0/112",
        "::ffff:0:0/96",
    ],
)
def test_network_that_overlaps_loopback_or_link_local_is_rejected(tmp_path, network):
    with pytest.raises(SettingsError, match=r"`allow_networks`: .* overlaps"):
        load_settings_from_text(tmp_path, f'environment = "development"\nallow_networks = ["10.0.0.0/8", "{network}"]')


def test_private_networks_may_be_allowed(tmp_path):
    networks = ("10.0.0.0/8", "100.64.0.0/10", "fd00::/8")
    assert load_settings_from_text(tmp_path, f"allow_networks = {list(networks)}").allow_networks == networks


def test_plain_http_for_the_issuers_keys_is_rejected_even_in_development(tmp_path):
    jwt = '[jwt]\nissuer = "i"\naudience = "a"\njwks_url = "http://login.example.com/keys"'
    with pytest.raises(SettingsError, match=r"`jwt\.jwks_url` must be https"):
        load_settings_from_text(tmp_path, f'environment = "development"\n{jwt}')


def test_missing_config_file_is_rejected_not_treated_as_empty(tmp_path):
    with pytest.raises(SettingsError, match=r"absent\.toml"):
        resolve_settings(config=str(tmp_path / "absent.toml"))


def test_settings_in_code_override_file_and_tags_are_merged(tmp_path):
    (tmp_path / "pombo.toml").write_text('environment = "production"\nbrand = "Acme"\ntags.team = "mail"')

    settings = resolve_settings({"environment": "staging"}, tmp_path / "pombo.toml", {"cost": "42"})

    assert (settings.environment, settings.brand, settings.tags) == ("staging", "Acme", {"team": "mail", "cost": "42"})


@pytest.mark.parametrize(
    "arguments",
    [{"provided_settings": {"ingest": {"event_bus": f"bus-{Aws.REGION}"}}}, {"tags": {"region": Aws.REGION}}],
)
def test_unresolved_cloudformation_token_is_rejected(arguments):
    with pytest.raises(SettingsError, match=r"`(ingest|tags)` contains a CDK token, which is known only at deployment"):
        resolve_settings(**arguments)


def test_example_file_lists_every_key_with_actual_default():
    text = (ROOT / "pombo.toml").read_text()
    defaults, _, _ = text.partition("The rest is off")
    examples = parse_commented_settings(text)

    assert parse_settings(parse_commented_settings(defaults)) == Settings()
    assert set(iter_dotted_keys(examples)) == ALL_KEYS
    assert msgspec.convert(examples, Settings).uses_mutual_tls


def test_manual_lists_every_key():
    rows = re.findall(r"^\| `([a-z_.]+)` \|", (ROOT / "docs" / "settings.md").read_text(), re.MULTILINE)
    assert set(rows) >= ALL_KEYS


def test_manuals_catalogue_loads(tmp_path):
    manual = (ROOT / "docs" / "publishing.md").read_text()
    (example,) = re.findall(r"```toml\n(\[\[events\]\].*?)```", manual, re.DOTALL)
    (tmp_path / "events.toml").write_text(example)

    assert load_catalogue(tmp_path / "events.toml").find("invoice.paid").schema["required"] == ["invoice"]
