"""The IAM permissions of each function's code. Those of its event sources are in `functions.py`."""

from collections.abc import Iterable
from email.utils import parseaddr
from typing import Any

from aws_cdk import Aws, Stack
from aws_cdk import aws_iam as iam

from pombo_cdk.nag import suppress_nag_rule
from pombo_cdk.resources import Resources
from pombo_core.aws import schema
from pombo_core.model.settings import Settings

READ_ACTIONS = "GetItem Query"


class Grants:
    def __init__(self, role: iam.Role, resources: Resources) -> None:
        self.role = role
        self.resources = resources

    def add_statement(self, service: str, actions: str, arns: Iterable[str], **options: Any) -> None:
        qualified_actions = [f"{service}:{action}" for action in actions.split()]
        self.role.add_to_policy(iam.PolicyStatement(actions=qualified_actions, resources=list(arns), **options))

    def allow_table(self, table_name: str, actions: str) -> None:
        self.add_statement("dynamodb", actions, [self.resources.storage.tables[table_name].table_arn])

    def allow_send_message(self, *queue_names: str) -> None:
        self.add_statement("sqs", "SendMessage", (self.resources.queues.source[name].queue_arn for name in queue_names))

    def allow_dead_letter_queues(self, actions: str, *queue_names: str) -> None:
        self.add_statement("sqs", actions, (self.resources.queues.dead_letter[name].queue_arn for name in queue_names))

    def allow_root_secrets(self, actions: str, *secret_names: str) -> None:
        self.add_statement(
            "secretsmanager", actions, (self.resources.storage.secret_arns[name] for name in secret_names)
        )

    def allow_keyrings(self, actions: str) -> None:
        """Granted for either `key_store`, because after a switch older keyrings remain in Secrets Manager."""
        arn = self.build_wildcard_arn(
            "secretsmanager", f"secret:{self.resources.keyring_prefix}", "Each keyring is a secret, created at runtime."
        )
        self.add_statement("secretsmanager", actions, [arn])

    def allow_cross_account_assume_role(self) -> None:
        suppress_nag_rule(
            self.role,
            "IAM5[Resource::arn:<AWS::Partition>:iam::*:role/*]",
            "Each customer specifies a role in their own account.",
        )
        self.add_statement("sts", "AssumeRole", [f"arn:{Aws.PARTITION}:iam::*:role/*"])
        self.add_statement(
            "sts", "AssumeRole", [f"arn:{Aws.PARTITION}:iam::{Aws.ACCOUNT_ID}:role/*"], effect=iam.Effect.DENY
        )

    def build_timer_executions_arn(self) -> str:
        state_machine_name = self.resources.timer_state_machine.state_machine_name
        attribute = ".".join(Stack.of(self.role).resolve(state_machine_name)["Fn::GetAtt"])
        return self.build_wildcard_arn(
            "states",
            f"execution:{state_machine_name}:",
            "Each timer is a separate execution.",
            f"execution:<{attribute}>:",
        )

    def build_wildcard_arn(self, service: str, prefix: str, reason: str, nag_prefix: str | None = None) -> str:
        """Return the ARN pattern `prefix*`. If `prefix` contains a token, `nag_prefix` is cdk-nag's form of it."""
        finding = f"arn:<AWS::Partition>:{service}:<AWS::Region>:<AWS::AccountId>:{nag_prefix or prefix}*"
        suppress_nag_rule(self.role, f"IAM5[Resource::{finding}]", reason)
        return self.build_arn(service, f"{prefix}*")

    def build_arn(self, service: str, resource: str) -> str:
        # With a literal account or region, cdk-nag's finding would not match the suppression in `build_wildcard_arn`.
        return f"arn:{Aws.PARTITION}:{service}:{Aws.REGION}:{Aws.ACCOUNT_ID}:{resource}"


def _grant_redrive(grants: Grants) -> None:
    """Allow redriving dead letters. This includes SendMessage on every queue, which publishing and jobs also use."""
    queues = grants.resources.queues
    grants.allow_send_message(*queues.source)
    grants.allow_dead_letter_queues(
        "ReceiveMessage DeleteMessage ChangeMessageVisibility GetQueueAttributes", *queues.dead_letter
    )


def grant_api(grants: Grants, settings: Settings) -> None:
    grants.allow_table("registry", f"{READ_ACTIONS} BatchGetItem PutItem UpdateItem DeleteItem ConditionCheckItem")
    grants.allow_table("events", f"{READ_ACTIONS} BatchGetItem PutItem BatchWriteItem")
    # The Svix-compatible API can erase an attempt's response body.
    grants.allow_table("attempts", "BatchGetItem Query" + (" BatchWriteItem" if settings.svix_api else ""))
    grants.allow_keyrings("CreateSecret GetSecretValue DeleteSecret")
    if settings.tags:
        grants.allow_keyrings("TagResource")
    grants.allow_root_secrets("GetSecretValue", *schema.ROOT_SECRETS)
    dispatcher_alias = grants.resources.get_alias_name("dispatcher")
    grants.add_statement("lambda", "InvokeFunction", [grants.build_arn("lambda", f"function:{dispatcher_alias}")])
    _grant_redrive(grants)
    if "pull" in settings.destinations:
        # An acknowledgement is recorded as an attempt, and advances an ordered endpoint's ordering group.
        grants.allow_table("attempts", "PutItem BatchWriteItem")
        grants.allow_table("events", "UpdateItem")


def grant_dispatcher(grants: Grants, settings: Settings) -> None:
    grants.allow_table("registry", f"{READ_ACTIONS} BatchGetItem PutItem UpdateItem")
    grants.allow_table("events", "BatchGetItem Query PutItem UpdateItem BatchWriteItem")
    grants.allow_table("attempts", "BatchGetItem Query PutItem BatchWriteItem")
    grants.allow_keyrings("GetSecretValue")
    grants.allow_root_secrets("GetSecretValue", "sealing_key")
    grants.allow_send_message("retry", "slow", "batched")
    grants.add_statement("states", "StartExecution", [grants.resources.timer_state_machine.state_machine_arn])
    if settings.delivers_to_aws:
        grants.allow_cross_account_assume_role()


def grant_worker(grants: Grants, settings: Settings) -> None:
    grants.allow_table("registry", f"{READ_ACTIONS} Scan PutItem UpdateItem DeleteItem BatchWriteItem BatchGetItem")
    grants.allow_table("events", f"{READ_ACTIONS} BatchGetItem PutItem UpdateItem DeleteItem BatchWriteItem")
    grants.allow_table("attempts", "BatchGetItem Query BatchWriteItem PutItem DeleteItem")
    grants.allow_keyrings("DeleteSecret")
    grants.allow_root_secrets("GetSecretValue PutSecretValue", "sealing_key")
    _grant_redrive(grants)
    grants.add_statement("states", "ListExecutions", [grants.resources.timer_state_machine.state_machine_arn])
    grants.add_statement("states", "RedriveExecution", [grants.build_timer_executions_arn()])
    grants.add_statement("sns", "Publish", [grants.resources.alarm_topic.topic_arn])
    if settings.operations_bus:
        bus = settings.operations_bus
        grants.add_statement(
            "events", "PutEvents", [bus if bus.startswith("arn:") else grants.build_arn("events", f"event-bus/{bus}")]
        )
    if settings.mail_from:
        reason = "The sender's identity may be an address or any parent domain, with a configuration set."
        grants.add_statement(
            "ses",
            "SendEmail",
            [grants.build_wildcard_arn("ses", kind, reason) for kind in ("identity/", "configuration-set/")],
            conditions={"StringEquals": {"ses:FromAddress": parseaddr(settings.mail_from)[1]}},
        )


def grant_rollup(grants: Grants, settings: Settings) -> None:
    grants.allow_send_message("chores")


def _grant_publishing(grants: Grants) -> None:
    grants.allow_table("registry", READ_ACTIONS)
    grants.allow_table("events", "PutItem BatchWriteItem")
    grants.allow_send_message("first", "retry", "slow")


def grant_publish(grants: Grants, settings: Settings) -> None:
    _grant_publishing(grants)
    grants.allow_send_message("bulk")


def grant_ingest(grants: Grants, settings: Settings) -> None:
    _grant_publishing(grants)
    grants.allow_dead_letter_queues("SendMessage", "ingest")


PERMISSIONS = {
    "api": grant_api,
    "dispatcher": grant_dispatcher,
    "worker": grant_worker,
    "tally": grant_rollup,
    "publish": grant_publish,
    "ingest": grant_ingest,
}
