"""Tests the Lambda function assets and the layer."""

import re
import subprocess
import sys

import msgspec
import pytest

from pombo_cdk.assets import AWS_SERVICES, LAMBDA_TARGET, find_python
from pombo_core.aws import schema
from pombo_core.model.settings import Settings
from tests.infra.templates import ROOT


@pytest.fixture
def layer_directory(default_synthesis):
    (version,) = default_synthesis.get_resources("Lambda::LayerVersion").values()
    return default_synthesis.get_asset_path(version["Content"]) / "python"


def test_each_function_finds_its_handler_and_its_settings_in_its_asset(alternative_synthesis):
    for name in schema.TIMEOUT_SECONDS:
        function = alternative_synthesis.get_function(name)
        code_directory = alternative_synthesis.get_asset_path(function["Code"])
        settings_json = (code_directory / function["Environment"]["Variables"]["POMBO_SETTINGS_FILE"]).read_bytes()

        assert (function["Runtime"], function["Architectures"]) == ("python3.15", ["arm64"])
        assert (code_directory / f"{function['Handler'].rpartition('.')[0].replace('.', '/')}.py").exists()
        assert msgspec.json.decode(settings_json, type=Settings).key_store == "sealed"


def test_layer_is_built_for_lambda_architecture(layer_directory):
    aarch64 = (183).to_bytes(2, "little")
    assert {library.read_bytes()[18:20] for library in layer_directory.rglob("*.so")} == {aarch64}


def test_layer_contains_runtime_dependencies_and_no_tools(layer_directory):
    assert (layer_directory / "pombo_core" / "aws" / "schema.py").exists()
    assert list(layer_directory.glob("aws_lambda_powertools/**/swagger_ui/*.js"))
    assert not (layer_directory / "pombo_core" / "project").exists()
    assert not {"typer", "rich", "aws_cdk", "ministack", "bin"} & {path.name for path in layer_directory.iterdir()}


def test_layer_keeps_model_of_every_aws_service_used_in_code(layer_directory):
    sources = [*(ROOT / "functions").rglob("*.py"), *(ROOT / "layers").rglob("*.py")]
    referenced_services = {name for source in sources for name in re.findall(r'client\("([\w-]+)"', source.read_text())}

    assert {path.name for path in layer_directory.glob("botocore/data/*/")} == set(AWS_SERVICES) == referenced_services


def test_bytecode_stays_valid_when_zip_resets_timestamps(default_synthesis, layer_directory):
    if find_python(LAMBDA_TARGET.python_version) is None:
        pytest.skip(f"Python {LAMBDA_TARGET.python_version} is not installed")
    code_directory = default_synthesis.get_asset_path(default_synthesis.get_function("api")["Code"])
    for source in (
        layer_directory / "boto3" / "session.py",
        layer_directory / "pombo" / "__init__.py",
        *code_directory.glob("*/__init__.py"),
    ):
        bytecode = (source.parent / "__pycache__" / f"{source.stem}.cpython-315.pyc").read_bytes()
        assert bytecode[4] & 1, "The .pyc header does not have the hash-based flag set."


def test_unchanged_layer_is_not_uploaded_again(default_synthesis, full_synthesis, alternative_synthesis):
    layers = [
        layer
        for synthesis in (default_synthesis, full_synthesis, alternative_synthesis)
        for layer in synthesis.get_resources("Lambda::LayerVersion").values()
    ]
    assert len({layer["Content"]["S3Key"] for layer in layers}) == 1


def test_requirements_txt_is_the_export_of_an_up_to_date_lock_file():
    export_result = subprocess.run(
        ["make", "--silent", "print-requirements", f"VENV={sys.prefix}"], cwd=ROOT, capture_output=True, text=True
    )
    assert export_result.returncode == 0, export_result.stderr
    assert export_result.stdout == (ROOT / "requirements.txt").read_text(), (
        "requirements.txt does not match the lock file. Run `make lock`."
    )
