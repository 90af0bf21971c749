"""Tests the IAM permissions of each role, including those that the emulator does not enforce."""

import json
import re

import pytest

from pombo_core.aws import schema
from tests.infra.syntheses import BUS_ARN, KEYRING_ARN_PATTERN
from tests.infra.templates import get_role_actions, to_list, to_text


def test_state_machine_may_only_queue_jobs_and_retries(default_synthesis):
    queues = ("QueuesChores", "QueuesRetry")
    assert get_role_actions(default_synthesis.template, "WaitsMachineRole") == {
        queue: {"sqs:SendMessage"} for queue in queues
    }


def test_no_role_has_a_managed_policy_or_a_wildcard_action(full_synthesis):
    for name, role in full_synthesis.get_resources("IAM::Role").items():
        assert "ManagedPolicyArns" not in role
        actions = set().union(*get_role_actions(full_synthesis.template, name).values())
        assert actions
        assert not [action for action in actions if "*" in action]


def test_each_function_may_write_its_own_log(full_synthesis):
    for name in schema.TIMEOUT_SECONDS:
        log_group = to_text(full_synthesis.get_function(name)["LoggingConfig"]["LogGroup"])
        assert full_synthesis.get_allowed_actions(name)[log_group] == {"logs:CreateLogStream", "logs:PutLogEvents"}


@pytest.mark.parametrize(
    ("secret", "expected"),
    [
        ("StorageAdminKey", {"api": "Get"}),
        ("StorageTokenKey", {"api": "Get"}),
        ("StorageSealingKey", {"api": "Get", "dispatcher": "Get", "worker": "Get Put"}),
        (KEYRING_ARN_PATTERN.format("staging"), {"api": "Create Delete Get", "dispatcher": "Get", "worker": "Delete"}),
    ],
)
def test_secrets_are_accessible_only_to_functions_that_use_them_even_when_sealed(
    alternative_synthesis, secret, expected
):
    actions_by_function = {
        name: " ".join(
            sorted(re.findall(r":(\w+?)Secret", " ".join(alternative_synthesis.get_allowed_actions(name)[secret])))
        )
        for name in schema.TIMEOUT_SECONDS
        if secret in alternative_synthesis.get_allowed_actions(name)
    }
    assert actions_by_function == expected


def test_publish_function_has_only_publish_permissions(default_synthesis):
    allowed_actions, delivery_queues = (
        default_synthesis.get_allowed_actions("publish"),
        {"QueuesFirst", "QueuesBulk", "QueuesRetry", "QueuesSlow"},
    )

    assert set(allowed_actions) == {"FunctionsPublishLogs", "StorageRegistry", "StorageEvents"} | delivery_queues
    assert allowed_actions["StorageRegistry"] <= {"dynamodb:GetItem", "dynamodb:Query"}


def test_publish_policy_allows_invoking_only_publish_alias(default_synthesis):
    policy = default_synthesis.get_resources("IAM::ManagedPolicy")[default_synthesis.get_outputs()["PublishPolicyArn"]]
    (statement,) = policy["PolicyDocument"]["Statement"]

    assert statement["Action"] == "lambda:InvokeFunction"
    assert (
        to_text(statement["Resource"])
        == default_synthesis.get_outputs()["PublishFunctionArn"]
        == "FunctionsPublishFunctionAliaslive"
    )


def test_only_dispatcher_may_assume_roles_if_enabled_and_none_in_own_account(default_synthesis, alternative_synthesis):
    def list_assume_role_statements(synthesis):
        return [
            (name, statement["Effect"], to_text(statement["Resource"]))
            for name, policy in synthesis.get_resources("IAM::Policy").items()
            for statement in policy["PolicyDocument"]["Statement"]
            if "sts:AssumeRole" in to_list(statement["Action"])
        ]

    assert list_assume_role_statements(default_synthesis) == []
    assert list_assume_role_statements(alternative_synthesis) == [
        ("FunctionsDispatcherRoleDefaultPolicy", "Allow", "arn:<Partition>:iam::*:role/*"),
        ("FunctionsDispatcherRoleDefaultPolicy", "Deny", "arn:<Partition>:iam::<AccountId>:role/*"),
    ]


def test_api_may_write_attempts_only_for_pull_endpoints(default_synthesis, alternative_synthesis):
    def can_write_attempts(synthesis):
        return any(
            "Attempts" in resource and "dynamodb:PutItem" in actions
            for resource, actions in synthesis.get_allowed_actions("api").items()
        )

    assert (can_write_attempts(default_synthesis), can_write_attempts(alternative_synthesis)) == (True, False)


def test_no_role_may_use_kms_or_tag_unless_configured(default_synthesis):
    assert not re.findall("kms:|TagResource", json.dumps(default_synthesis.template))


def test_mail_may_be_sent_only_from_the_configured_address(default_synthesis, full_synthesis):
    policy = full_synthesis.get_resources("IAM::Policy")["FunctionsWorkerRoleDefaultPolicy"]
    (statement,) = [
        candidate
        for candidate in policy["PolicyDocument"]["Statement"]
        if "ses:SendEmail" in to_list(candidate["Action"])
    ]

    assert statement["Condition"] == {"StringEquals": {"ses:FromAddress": "webhooks@example.com"}}
    assert "arn:<Partition>:ses:<Region>:<AccountId>:identity/*" in map(to_text, statement["Resource"])
    assert "ses:" not in json.dumps(default_synthesis.template)


def test_operational_events_may_go_only_to_the_configured_bus(default_synthesis, full_synthesis, alternative_synthesis):
    default_bus_arn = "arn:<Partition>:events:<Region>:<AccountId>:event-bus/default"

    assert (
        default_synthesis.get_allowed_actions("worker")[default_bus_arn]
        == full_synthesis.get_allowed_actions("worker")[BUS_ARN]
        == {"events:PutEvents"}
    )
    assert "events:PutEvents" not in json.dumps(alternative_synthesis.template)


def test_queues_and_topics_reject_plain_http(full_synthesis):
    for name in full_synthesis.get_resources("SQS::Queue") | full_synthesis.get_resources("SNS::Topic"):
        deny_conditions = [
            statement["Condition"]
            for statement in full_synthesis.get_policy_statements(name)
            if statement["Effect"] == "Deny"
        ]
        assert deny_conditions == [{"Bool": {"aws:SecureTransport": "false"}}], name
