"""The resources that the functions use, and the environment variables that identify them."""

from dataclasses import dataclass

from aws_cdk import aws_kms as kms
from aws_cdk import aws_sns as sns
from aws_cdk import aws_stepfunctions as stepfunctions

from pombo_cdk.assets import SETTINGS_FILE
from pombo_cdk.queues import Queues
from pombo_cdk.storage import Storage
from pombo_core.aws.schema import get_variable_name

ALIAS_NAME = "live"
"""Every trigger and caller invokes this alias of a function, never the unpublished $LATEST."""


@dataclass(frozen=True)
class Resources:
    deployment_name: str
    """For example, pombo-production."""
    storage: Storage
    queues: Queues
    timer_state_machine: stepfunctions.StateMachine
    alarm_topic: sns.ITopic
    console_url: str
    encryption_key: kms.IKey | None

    @property
    def keyring_prefix(self) -> str:
        return f"{self.deployment_name}/endpoints/"

    def get_function_name(self, function_name: str) -> str:
        return f"{self.deployment_name}-{function_name}"

    def get_alias_name(self, function_name: str) -> str:
        return f"{self.get_function_name(function_name)}:{ALIAS_NAME}"

    def build_environment_variables(self) -> dict[str, str]:
        return {
            **{get_variable_name(name, "table"): table.table_name for name, table in self.storage.tables.items()},
            **{get_variable_name(name, "secret"): arn for name, arn in self.storage.secret_arns.items()},
            **{get_variable_name(name, "queue"): queue.queue_url for name, queue in self.queues.source.items()},
            **{get_variable_name(name, "dlq"): queue.queue_url for name, queue in self.queues.dead_letter.items()},
            get_variable_name("keyring", "prefix"): self.keyring_prefix,
            get_variable_name("wait", "machine"): self.timer_state_machine.state_machine_arn,
            get_variable_name("dispatcher", "function"): self.get_alias_name("dispatcher"),
            get_variable_name("alarm", "topic"): self.alarm_topic.topic_arn,
            get_variable_name("console", "url"): self.console_url,
            get_variable_name("settings", "file"): SETTINGS_FILE,
            **({get_variable_name("encryption", "key"): self.encryption_key.key_arn} if self.encryption_key else {}),
        }
