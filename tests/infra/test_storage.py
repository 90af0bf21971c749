"""Tests the stateful resources."""

import json
from pathlib import Path

from pombo_core.aws import schema
from tests.infra.templates import get_resources_by_type


def test_logical_ids_of_stateful_resources_never_change(each_synthesis):
    """If a logical id changes, CloudFormation creates a new, empty resource. An HTTP API gets a new URL."""
    pinned_ids = set(Path(__file__).with_name("logical_ids.txt").read_text().split())
    resource_types = (
        "DynamoDB::Table",
        "SQS::Queue",
        "SecretsManager::Secret",
        "StepFunctions::StateMachine",
        "ApiGatewayV2::Api",
    )
    actual_ids = {
        name
        for resource_type in resource_types
        for name in get_resources_by_type(each_synthesis.template, resource_type)
    }

    optional_parts = {
        "Ingest": "IngestQueueUrl" in each_synthesis.get_outputs(),
        "Console": len(get_resources_by_type(each_synthesis.template, resource_types[-1])) > 1,
    }
    absent_parts = [part for part, is_present in optional_parts.items() if not is_present]
    assert actual_ids == {name for name in pinned_ids if not any(part in name for part in absent_parts)}


def test_stateful_resources_are_retained_and_have_no_fixed_physical_names(full_synthesis):
    name_property_by_type = {
        "AWS::DynamoDB::Table": "TableName",
        "AWS::SQS::Queue": "QueueName",
        "AWS::SecretsManager::Secret": "Name",
        "AWS::Logs::LogGroup": "LogGroupName",
    }
    for name, resource in full_synthesis.template["Resources"].items():
        if resource["Type"] in name_property_by_type:
            assert resource["DeletionPolicy"] == "RetainExceptOnCreate", name
            assert resource["UpdateReplacePolicy"] == "Retain", name
            assert name_property_by_type[resource["Type"]] not in resource["Properties"], name
        else:
            assert resource.get("DeletionPolicy", "Delete") == "Delete", name


def test_tables_expire_rows_and_can_be_restored(default_synthesis):
    tables = default_synthesis.get_resources("DynamoDB::Table")

    assert len(tables) == len(schema.TABLES)
    for table in tables.values():
        assert table["TimeToLiveSpecification"] == {"AttributeName": schema.TTL_ATTRIBUTE, "Enabled": True}
        assert table["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}


def test_root_secrets_are_generated_at_deployment_with_unchanged_parameters(default_synthesis):
    """Changed generation parameters make CloudFormation replace the secret, which loses every key sealed with it."""
    secrets = default_synthesis.get_resources("SecretsManager::Secret").values()

    assert [secret["GenerateSecretString"] for secret in secrets] == [
        {"ExcludePunctuation": True, "PasswordLength": 48}
    ] * len(schema.ROOT_SECRETS)
    assert "resolve:secretsmanager" not in json.dumps(default_synthesis.template)


def test_log_groups_expire(full_synthesis):
    assert {group["RetentionInDays"] for group in full_synthesis.get_resources("Logs::LogGroup").values()} == {30}
