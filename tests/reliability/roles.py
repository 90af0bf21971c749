"""Checks each AWS call against its function's role, as defined in `infra/pombo_cdk/permissions.py`.

The deployment test enforces the real policies on the main paths. This check also covers the calls that follow a fault.
"""

from fnmatch import fnmatchcase
from functools import cache
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from pombo_cdk.permissions import PERMISSIONS, Grants
from pombo_core.aws import schema
from tests.support.customer_account import targets_customer_account

_TRANSACTION_ACTIONS = {"Put": "PutItem", "Update": "UpdateItem", "Delete": "DeleteItem"}
_IAM_NAMES = {"stepfunctions": "states", "sesv2": "ses", "Invoke": "InvokeFunction"}


class _RecordingRole(Grants):
    """Records a role's grants, with the resource names that calls use in place of ARNs."""

    def __init__(self, get_resource):
        self.role, self.grants = None, []
        queues = {
            attribute_name: {name: SimpleNamespace(queue_arn=get_resource(name, kind)) for name in schema.QUEUES}
            for attribute_name, kind in (("source", "queue"), ("dead_letter", "dlq"))
        }
        self.resources = SimpleNamespace(
            storage=SimpleNamespace(
                tables={name: SimpleNamespace(table_arn=get_resource(name, "table")) for name in schema.TABLES},
                secret_arns={name: get_resource(name, "secret") for name in schema.ROOT_SECRETS},
            ),
            queues=SimpleNamespace(**queues),
            keyring_prefix=get_resource("keyring", "prefix"),
            get_alias_name=lambda name: get_resource(name, "function"),
            timer_state_machine=SimpleNamespace(state_machine_arn=get_resource("wait", "machine")),
            alarm_topic=SimpleNamespace(topic_arn=get_resource("alarm", "topic")),
        )

    def add_statement(self, service, actions, arns, **_):
        self.grants += [(f"{service}:{action}", arn) for arn in arns for action in actions.split()]

    def allow_cross_account_assume_role(self):
        self.add_statement("sts", "AssumeRole", ["*"])

    def build_timer_executions_arn(self):
        return "execution:*"

    def build_wildcard_arn(self, service, prefix, reason):
        return self.build_arn(service, f"{prefix}*")

    def build_arn(self, service, resource):
        return resource.removeprefix("secret:").removeprefix("function:")


def build_role_check(simulation):
    """Returns a function that fails the test for a call which the role would deny."""

    @cache
    def is_allowed(function, action, target):
        role = _RecordingRole(simulation.get_resource)
        PERMISSIONS[function](role, replace(simulation.settings, operations_bus="arn:bus"))
        return any(
            action == granted_action and (target is None or fnmatchcase(target, arn))
            for granted_action, arn in role.grants
        )

    def check_call(function, model, params):
        service = model.service_model.service_name
        if function == "dispatcher" and service != "sts" and targets_customer_account(params):
            return  # This call uses the customer's role.
        for operation, target in _list_required_permissions(model.name, params):
            action = f"{_IAM_NAMES.get(service, service)}:{_IAM_NAMES.get(operation, operation)}"
            if not is_allowed(function, action, target):
                pytest.fail(f"The role of {function} does not allow {action} on {target}.")

    return check_call


def _list_required_permissions(operation, params):
    if "TransactItems" in params:
        writes = [entry for write in params["TransactItems"] for entry in write.items()]
        return [(_TRANSACTION_ACTIONS.get(kind, "ConditionCheckItem"), body["TableName"]) for kind, body in writes]
    if "RequestItems" in params:
        return [(operation, table) for table in params["RequestItems"]]
    resource_keys = ("TableName", "QueueUrl", "SecretId", "Name", "stateMachineArn", "TopicArn", "FunctionName")
    return [(operation.removesuffix("Batch"), next((params[name] for name in resource_keys if name in params), None))]
