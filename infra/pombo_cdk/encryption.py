"""Encrypts every resource that stores data with the operator's KMS key.

The key is set on the L1 (CloudFormation) resources. The L2 constructs would add wildcard grants, and a key policy that
references Pombo's topics and rules, which creates a dependency cycle.
"""

from aws_cdk import Aws
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_logs as logs
from aws_cdk import aws_secretsmanager as secretsmanager
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from pombo_core.model.errors import SettingsError
from pombo_core.model.settings import Settings

KEY_USAGE_ACTIONS = [
    "kms:Decrypt",
    "kms:DescribeKey",
    "kms:Encrypt",
    "kms:GenerateDataKey",
    "kms:ReEncryptFrom",
    "kms:ReEncryptTo",
]
STORAGE_SERVICES = ("dynamodb", "logs", "secretsmanager", "sns", "sqs")
"""These services use the key with the caller's permissions. CloudWatch Logs also needs a key policy statement."""


def apply_encryption_key(scope: Construct, key: kms.IKey, settings: Settings) -> None:
    if ":alias/" in key.key_arn:
        raise SettingsError(
            "`encryption_key` is an alias. Pass the key itself: IAM cannot grant access through an alias"
        )
    for child in scope.node.find_all():
        match child:
            case dynamodb.CfnTable():
                child.sse_specification = dynamodb.CfnTable.SSESpecificationProperty(
                    sse_enabled=True, sse_type="KMS", kms_master_key_id=key.key_arn
                )
            case sqs.CfnQueue():
                child.sqs_managed_sse_enabled = None
                child.kms_master_key_id = key.key_arn
            case sns.CfnTopic():
                child.kms_master_key_id = key.key_arn
            case secretsmanager.CfnSecret() | logs.CfnLogGroup():
                child.kms_key_id = key.key_arn
            case iam.Role():
                child.add_to_policy(_build_via_service_statement(key))
    for statement in (_build_logs_statement(), _build_sender_services_statement(settings)):
        key.add_to_resource_policy(statement)


def _build_via_service_statement(key: kms.IKey) -> iam.PolicyStatement:
    """Allow a role to use the key through the storage services, but not to call KMS directly."""
    services = [f"{service}.{Aws.REGION}.amazonaws.com" for service in STORAGE_SERVICES]
    return iam.PolicyStatement(
        actions=KEY_USAGE_ACTIONS, resources=[key.key_arn], conditions={"StringEquals": {"kms:ViaService": services}}
    )


def _build_logs_statement() -> iam.PolicyStatement:
    log_group_arn_pattern = f"arn:{Aws.PARTITION}:logs:{Aws.REGION}:{Aws.ACCOUNT_ID}:log-group:*"
    return iam.PolicyStatement(
        principals=[iam.ServicePrincipal(f"logs.{Aws.REGION}.amazonaws.com")],
        actions=["kms:Encrypt", "kms:Decrypt", "kms:ReEncrypt*", "kms:GenerateDataKey*", "kms:DescribeKey"],
        resources=["*"],
        conditions={"ArnLike": {"kms:EncryptionContext:aws:logs:arn": log_group_arn_pattern}},
    )


def _build_sender_services_statement(settings: Settings) -> iam.PolicyStatement:
    """Allow the service principals that send to a topic or a queue to use the key."""
    sender_services = ["cloudwatch"]
    if settings.ingest.event_bus:
        sender_services.append("events")
    if settings.ingest.ses:
        sender_services += ["ses", "sns"]
    return iam.PolicyStatement(
        principals=[iam.ServicePrincipal(f"{service}.amazonaws.com") for service in sender_services],
        actions=["kms:Decrypt", "kms:GenerateDataKey*"],
        resources=["*"],
        # Not every service passes aws:SourceAccount to KMS. The topic and queue policies exclude other accounts.
        conditions={"StringEqualsIfExists": {"aws:SourceAccount": Aws.ACCOUNT_ID}},
    )
