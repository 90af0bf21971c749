import json
import secrets

import pytest
from typer.testing import CliRunner

import pombo
from pombo_cli.main import app
from pombo_local.background import run_dev_in_background


@pytest.fixture(autouse=True)
def _isolated_home_directory(monkeypatch, tmp_path):
    for name in ("HOME", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home"))


class Cli:
    """Runs `pombo`, and checks its exit code."""

    def __call__(self, *arguments, exit_code=0, input=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    def run_json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture(scope="package")
def dev_server(tmp_path_factory):
    with run_dev_in_background(tmp_path_factory.mktemp("dev"), "[ingest]\nqueue = true") as connection_info:
        yield connection_info


@pytest.fixture
def admin_client(dev_server, monkeypatch):
    """Returns an admin client for a new workspace, and configures the CLI to use that workspace."""
    monkeypatch.setenv("POMBO_URL", dev_server["url"])
    monkeypatch.setenv("POMBO_KEY", dev_server["admin_key"])
    monkeypatch.setenv("POMBO_WORKSPACE", f"w{secrets.token_hex(4)}")
    with pombo.Client() as client:
        client.workspaces.put(client.workspace, name="Acme")
        yield client
