"""Tests `pombo adopt` on the `pombo dev` emulator. tests/infra/test_taking_over.py deploys the printed settings."""

import json
import secrets
import tomllib

import boto3
import pytest

from pombo_core.settings_file import parse_settings


@pytest.fixture
def boto_session(dev_server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", dev_server["aws_endpoint_url"])
    return boto3.Session()


def build_table_definition(key_names=("pk", "sk")):
    return {
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [
            {"AttributeName": key_name, "KeyType": key_type}
            for key_name, key_type in zip(key_names, ("HASH", "RANGE"), strict=True)
        ],
        "AttributeDefinitions": [{"AttributeName": key_name, "AttributeType": "S"} for key_name in key_names],
    }


def create_and_delete_stack(boto_session, stack_name, *constructs):
    retained_table = {"Type": "AWS::DynamoDB::Table", "DeletionPolicy": "Retain"}
    resources = {
        f"{construct}StorageEvents0123ABCD": retained_table
        | {"Properties": build_table_definition() | {"TableName": f"{construct}-{secrets.token_hex(4)}"}}
        for construct in constructs
    }
    cloudformation = boto_session.client("cloudformation")
    stack_id = cloudformation.create_stack(StackName=stack_name, TemplateBody=json.dumps({"Resources": resources}))[
        "StackId"
    ]
    cloudformation.get_waiter("stack_create_complete").wait(StackName=stack_id, WaiterConfig={"Delay": 1})
    cloudformation.delete_stack(StackName=stack_id)
    cloudformation.get_waiter("stack_delete_complete").wait(StackName=stack_id, WaiterConfig={"Delay": 1})
    return stack_id


def test_adopt_idempotently_enables_stream_ttl_and_backups_on_restored_table(cli, boto_session):
    dynamodb, table_arguments = boto_session.client("dynamodb"), {"TableName": "restored-attempts"}
    dynamodb.create_table(**table_arguments, **build_table_definition())

    first_output, second_output = (cli("adopt", "--attempts", " restored-attempts ").stdout for _ in range(2))

    table_description = dynamodb.describe_table(**table_arguments)["Table"]
    assert first_output == second_output
    assert parse_settings(tomllib.loads(first_output)).existing.attempts == table_description["LatestStreamArn"]
    assert table_description["StreamSpecification"]["StreamViewType"] == "NEW_IMAGE"
    assert dynamodb.describe_time_to_live(**table_arguments)["TimeToLiveDescription"]["AttributeName"] == "ttl"
    backups = dynamodb.describe_continuous_backups(**table_arguments)["ContinuousBackupsDescription"]
    assert backups["PointInTimeRecoveryDescription"]["PointInTimeRecoveryStatus"] == "ENABLED"


def test_unrelated_table_is_not_modified(cli, boto_session):
    dynamodb = boto_session.client("dynamodb")
    dynamodb.create_table(TableName="orders", **build_table_definition(("customer", "order")))

    assert "not one of Pombo's tables" in cli("adopt", "--events", "orders", exit_code=1).stderr
    assert dynamodb.describe_time_to_live(TableName="orders")["TimeToLiveDescription"]["TimeToLiveStatus"] == "DISABLED"


def test_error_names_missing_resource(cli, boto_session):
    assert "no table absent in us-east-1" in cli("adopt", "--registry", "absent", exit_code=4).stderr
    assert "No stack absent" in cli("adopt", "--stack", "absent", exit_code=4).stderr
    assert "--stack" in cli("adopt", exit_code=2).stderr


def test_stack_with_two_pombo_constructs_requires_selecting_one(cli, boto_session):
    create_and_delete_stack(boto_session, "two-pombos", "Hooks", "StagingHooks")

    assert "--construct StagingHooks" in cli("adopt", "--stack", "two-pombos", exit_code=2).stderr
    assert ":table/StagingHooks-" in cli("adopt", "--stack", "two-pombos", "--construct", "staging-hooks").stdout
