"""Tests `pombo login` against a stack on the `pombo dev` emulator. The stack's outputs point to that server."""

import json
import stat

import boto3
import pytest

from pombo_cli import login_store


@pytest.fixture
def deploy_stack(dev_server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", dev_server["aws_endpoint_url"])

    def deploy_stack(stack_name, secret_name="pombo/admin_key", constructs=("",)):
        session = boto3.Session()
        secret = session.client("secretsmanager").describe_secret(SecretId=secret_name)
        outputs = {"ShopApiUrl": {"Value": "https://shop.test"}}
        for construct in constructs:
            outputs[f"{construct}ApiUrl"] = {"Value": dev_server["url"]}
            outputs[f"{construct}AdminKeySecretArn"] = {"Value": secret["ARN"]}
        template = {"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}, "Outputs": outputs}
        cloudformation = session.client("cloudformation")
        cloudformation.create_stack(StackName=stack_name, TemplateBody=json.dumps(template))
        cloudformation.get_waiter("stack_create_complete").wait(StackName=stack_name, WaiterConfig={"Delay": 1})

    return deploy_stack


def test_login_is_stored_privately_and_used_until_logout(cli, deploy_stack, dev_server):
    deploy_stack("pombo-staging")
    assert dev_server["admin_key"] not in cli("login", "--environment", "Staging").output
    assert stat.S_IMODE(login_store.get_login_path().stat().st_mode) == 0o600
    assert "admin" in cli.run_json("whoami")["scopes"]
    cli("logout")
    assert "pombo login" in cli("whoami", exit_code=2).stderr


def test_invalid_key_is_not_stored(cli, deploy_stack):
    deploy_stack("pombo-development", "pombo/token_key")
    cli("login", "--environment", "development", exit_code=3)
    assert not login_store.get_login_path().exists()


def test_deployment_is_found_in_stack_of_any_name(cli, deploy_stack, dev_server):
    deploy_stack("Shop", constructs=["Hooks"])
    cli("login", "--stack", "Shop")
    assert (login_store.load_login().url, login_store.load_login().aws_region) == (dev_server["url"], "us-east-1")


def test_stack_with_two_pombo_constructs_or_none_is_reported(cli, deploy_stack):
    deploy_stack("Two", constructs=["Live", "TestHooks"])
    for construct_options in ([], ["--construct", "Other"]):
        assert (
            "'Live', 'TestHooks'. Select one with --construct"
            in cli("login", "--stack", "Two", *construct_options, exit_code=2).stderr
        )
    cli("login", "--stack", "Two", "--construct", "test/hooks")
    deploy_stack("None", constructs=[])
    assert "contains no Pombo" in cli("login", "--stack", "None", exit_code=1).stderr


def test_error_names_missing_stack_or_profile(cli, deploy_stack):
    assert "no stack pombo-production in eu-west-1" in cli("login", "--region", "eu-west-1", exit_code=4).stderr
    assert "absent" in cli("login", "--profile", "absent", exit_code=1).stderr


def test_stored_key_is_never_sent_to_another_url(cli, receiver, monkeypatch):
    login_store.save_login(login_store.Login("https://pombo.test", "the admin key"))
    monkeypatch.setenv("POMBO_URL", receiver.url)
    assert "POMBO_KEY" in cli("root-key", "rotate", exit_code=2).stderr
    assert receiver.requests == []
