"""Tests `pombo smoke` against `pombo dev`. A loopback receiver mocks the AWS account's APIs."""

import json

import pytest

from pombo_cli import login_store
from pombo_cli.commands import smoke


def list_smoke_workspaces(admin_client):
    return [workspace for workspace in admin_client.workspaces.list() if workspace.id.startswith("smoke-")]


def build_account_responses(concurrency, production_access):
    bodies = {"AccountLimit": {"ConcurrentExecutions": concurrency}}, {"ProductionAccessEnabled": production_access}
    return [(200, {}, json.dumps(body).encode()) for body in bodies]


@pytest.fixture
def mock_aws(make_receiver, monkeypatch):
    mock_aws = make_receiver()
    monkeypatch.setenv("AWS_ENDPOINT_URL", mock_aws.url)
    return mock_aws


@pytest.fixture
def remote_deployment(monkeypatch):
    """Makes the CLI treat the `pombo dev` server as a deployment in an AWS account."""
    monkeypatch.setattr(smoke, "LOCAL_HOSTS", ())


def test_smoke_passes_deletes_its_workspace_and_skips_aws_calls_for_local_stack(cli, admin_client, receiver, mock_aws):
    assert [step["ok"] for step in cli.run_json("smoke", receiver.url)] == [True] * 6
    assert (list_smoke_workspaces(admin_client), mock_aws.requests) == ([], [])


def test_smoke_reports_failed_step_and_still_cleans_up(cli, admin_client, receiver):
    receiver.set_responses(400)
    lines = cli("smoke", receiver.url, exit_code=1).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["ok", "FAILED", "ok"]
    assert "responded with 400" in lines[1]
    assert not list_smoke_workspaces(admin_client)


def test_smoke_warns_about_new_account_quotas_in_login_region(cli, admin_client, receiver, mock_aws, remote_deployment):
    mock_aws.set_responses(*build_account_responses(10, production_access=False))
    login_store.save_login(login_store.Login(admin_client.url, "key", aws_region="eu-west-1"))
    *_, concurrency_line, ses_line = cli("smoke", receiver.url).stdout.splitlines()
    assert concurrency_line.startswith("WARN   Lambda concurrency: 10 concurrent executions in eu-west-1.")
    assert ses_line.startswith("WARN   SES: in the sandbox in eu-west-1")


def test_established_account_gets_no_warning(cli, admin_client, receiver, mock_aws, remote_deployment):
    mock_aws.set_responses(*build_account_responses(1000, production_access=True))
    assert [(step["note"], step["warning"]) for step in cli.run_json("smoke", receiver.url)[6:]] == [
        ("1,000 concurrent executions in us-east-1.", False),
        ("production access in us-east-1.", False),
    ]


def test_unreadable_account_does_not_fail_smoke(cli, admin_client, receiver, mock_aws, remote_deployment, monkeypatch):
    mock_aws.set_responses((403, {"x-amzn-errortype": "AccessDeniedException"}, b"{}"))
    assert cli("smoke", receiver.url).stdout.count("not read: An error occurred (AccessDeniedException)") == 2
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert "no AWS credentials" in cli("smoke", receiver.url).stdout
