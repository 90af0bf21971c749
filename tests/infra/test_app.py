"""Tests the output of `app.py` and lints its template."""

import json
import subprocess
import sys

import pytest

from pombo_local.emulator import build_clean_environment
from tests.infra.syntheses import KEYRING_ARN_PATTERN
from tests.infra.templates import ROOT, run_app


def test_cdk_nag_reports_no_findings(each_synthesis):
    assert each_synthesis.get_nag_findings() == []


def test_cfn_lint_reports_no_findings(each_synthesis):
    assert each_synthesis.get_lint_findings() == []


def test_invalid_config_key_aborts_synthesis_with_only_its_message(tmp_path):
    result = run_app(tmp_path, "retention_day = 3")

    assert result.returncode == 1
    assert result.stderr.endswith("unknown key `retention_day`; did you mean `retention_days`?\n")
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("app", ["app.py", "cli/pombo_cli/templates/app.py.txt"])
@pytest.mark.parametrize(("variables", "executable"), [({}, "node"), ({"JSII_NODE": "node-26"}, "node-26")])
def test_synthesis_without_node_exits_with_one_message(tmp_path, app, variables, executable):
    environment = build_clean_environment() | {"PATH": str(tmp_path)} | variables

    result = subprocess.run([sys.executable, ROOT / app], cwd=tmp_path, env=environment, capture_output=True, text=True)

    (message,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert message.startswith("Node 26 is required")
    assert f"`{executable}` was not found" in message


def test_synthesis_prints_notification_destination_if_no_sender_is_set(default_synthesis, full_synthesis):
    assert "`mail_from` is not set" in default_synthesis.stderr
    assert "mail_from" not in full_synthesis.stderr


def test_synthesis_prints_key_store_cost(default_synthesis):
    metadata = (default_synthesis.directory / "cdk.out" / "pombo-production.metadata.json").read_text()
    assert "$0.40 a month for each endpoint" in metadata


def test_each_environment_has_separate_stack(default_synthesis, alternative_synthesis):
    assert (default_synthesis.directory / "cdk.out" / "pombo-production.template.json").exists()
    assert (alternative_synthesis.directory / "cdk.out" / "pombo-staging.template.json").exists()
    assert KEYRING_ARN_PATTERN.format("staging") in alternative_synthesis.get_allowed_actions("dispatcher")


def test_default_stack_has_no_prerequisites_in_new_account(default_synthesis):
    manifest = json.loads((default_synthesis.directory / "cdk.out" / "manifest.json").read_text())

    assert "missing" not in manifest
    assert list(default_synthesis.template["Parameters"]) == ["BootstrapVersion"]
    assert "ReservedConcurrentExecutions" not in json.dumps(default_synthesis.template)
    assert {function["MemorySize"] for function in default_synthesis.get_resources("Lambda::Function").values()} == {
        256,
        320,
        512,
    }


def test_lambda_logs_only_the_invocations_that_fail(default_synthesis):
    for function in default_synthesis.get_resources("Lambda::Function").values():
        assert function["LoggingConfig"].items() >= {"LogFormat": "JSON", "SystemLogLevel": "WARN"}.items()


def test_function_memory_matches_settings(full_synthesis):
    assert [full_synthesis.get_function(name)["MemorySize"] for name in ("api", "tally")] == [512, 1769]


def test_outputs_appear_with_their_options(default_synthesis, full_synthesis):
    required_outputs = {
        "ApiUrl",
        "ConsoleUrl",
        "AdminKeySecretArn",
        "AlarmTopicArn",
        "PublishFunctionArn",
        "PublishPolicyArn",
    }
    optional_outputs = {"IngestQueueUrl", "SesTopicArn", "EgressAddresses", "DomainTarget", "DomainTargetZoneId"}

    assert set(default_synthesis.get_outputs()) == required_outputs
    assert set(full_synthesis.get_outputs()) == required_outputs | optional_outputs
