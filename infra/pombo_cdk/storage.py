"""The tables and the root secrets: new ones, or those that the settings name as existing."""

from aws_cdk import RemovalPolicy
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_secretsmanager as secretsmanager
from constructs import Construct

from pombo_cdk.nag import suppress_nag_rule
from pombo_core.aws import schema
from pombo_core.model.settings import ExistingResources

RETAIN_POLICY = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE
"""Retains a resource on `cdk destroy`, but not after a failed first deployment.

A retained resource must have no fixed name, or a later stack would collide with it.
"""


class Storage(Construct):
    def __init__(self, scope: Construct, id: str, existing_resources: ExistingResources) -> None:
        super().__init__(scope, id)
        self.tables = {
            name: self._import_table(name, arn)
            if (arn := getattr(existing_resources, name))
            else self._create_table(name, stream)
            for name, stream in schema.TABLES.items()
        }
        self.secret_arns: dict[str, str] = {
            name: getattr(existing_resources, name) or self._create_secret(name) for name in schema.ROOT_SECRETS
        }

    def _import_table(self, name: str, arn: str) -> dynamodb.ITable:
        """`arn` is the stream's ARN if the table has a stream, and otherwise the table's ARN."""
        table_arn, has_stream, _ = arn.partition("/stream/")
        return dynamodb.Table.from_table_attributes(
            self, name.title(), table_arn=table_arn, table_stream_arn=arn if has_stream else None
        )

    def _create_table(self, name: str, stream: schema.Stream | None) -> dynamodb.ITable:
        return dynamodb.Table(
            self,
            name.title(),
            partition_key=dynamodb.Attribute(name=schema.PARTITION_KEY, type=dynamodb.AttributeType.STRING),
            sort_key=dynamodb.Attribute(name=schema.SORT_KEY, type=dynamodb.AttributeType.STRING),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            time_to_live_attribute=schema.TTL_ATTRIBUTE,
            point_in_time_recovery_specification=dynamodb.PointInTimeRecoverySpecification(
                point_in_time_recovery_enabled=True
            ),
            stream=dynamodb.StreamViewType.NEW_IMAGE if stream else None,
            removal_policy=RETAIN_POLICY,
        )

    def _create_secret(self, name: str) -> str:
        secret = secretsmanager.CfnSecret(
            self,
            name.title(),
            description=f"Pombo's {name.replace('_', ' ')}",
            # Any change here makes CloudFormation generate a new value, which would lock out every user.
            generate_secret_string=secretsmanager.CfnSecret.GenerateSecretStringProperty(
                password_length=48, exclude_punctuation=True
            ),
        )
        secret.apply_removal_policy(RETAIN_POLICY)
        suppress_nag_rule(
            secret, "SMG4", "Automatic rotation would invalidate keys and tokens. The operator rotates manually."
        )
        return secret.attr_id
