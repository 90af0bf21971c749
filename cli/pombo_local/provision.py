"""Creates the stack's AWS resources on an emulator."""

import json
import secrets
from typing import Any

import boto3

from pombo_core.aws import schema
from pombo_core.aws.schema import get_variable_name


def provision_resources(session: boto3.Session, *, visibility_seconds: int = 60) -> dict[str, str]:
    """Create the resources, and return the environment variables that identify them."""
    environment = {**_create_tables(session), **_create_queues(session, visibility_seconds)}
    for name in schema.ROOT_SECRETS:
        secret = session.client("secretsmanager").create_secret(
            Name=f"pombo/{name}", SecretString=secrets.token_hex(24)
        )
        environment[get_variable_name(name, "secret")] = secret["ARN"]
    state_machine = session.client("stepfunctions").create_state_machine(
        name="pombo-wait",
        definition=json.dumps(
            schema.build_timer_state_machine(
                *(environment[get_variable_name(name, "queue")] for name in ("chores", "retry"))
            )
        ),
        roleArn="arn:aws:iam::000000000000:role/pombo-wait",
    )
    account_id = state_machine["stateMachineArn"].split(":")[4]
    return environment | {
        get_variable_name("wait", "machine"): state_machine["stateMachineArn"],
        get_variable_name("alarm", "topic"): session.client("sns").create_topic(Name="pombo-alarms")["TopicArn"],
        get_variable_name("keyring", "prefix"): "pombo/endpoints/",
        get_variable_name("dispatcher", "function"): "pombo-dispatcher",
        get_variable_name("dispatcher", "role"): f"arn:aws:iam::{account_id}:role/dispatcher",
    }


def _create_tables(session: boto3.Session) -> dict[str, str]:
    dynamodb = session.client("dynamodb")
    for name, stream in schema.TABLES.items():
        stream_options: dict[str, Any] = {"StreamSpecification": {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}}
        dynamodb.create_table(
            TableName=f"pombo-{name}",
            BillingMode="PAY_PER_REQUEST",
            KeySchema=[
                {"AttributeName": schema.PARTITION_KEY, "KeyType": "HASH"},
                {"AttributeName": schema.SORT_KEY, "KeyType": "RANGE"},
            ],
            AttributeDefinitions=[
                {"AttributeName": key, "AttributeType": "S"} for key in (schema.PARTITION_KEY, schema.SORT_KEY)
            ],
            **(stream_options if stream else {}),
        )
    return {get_variable_name(name, "table"): f"pombo-{name}" for name in schema.TABLES}


def _create_queues(session: boto3.Session, visibility_seconds: int) -> dict[str, str]:
    sqs = session.client("sqs")
    retention_attributes: dict[Any, str] = {"MessageRetentionPeriod": str(14 * 86400)}
    environment = {}
    for name in schema.QUEUES:
        dead_letter_url = sqs.create_queue(QueueName=f"pombo-{name}-dead", Attributes=retention_attributes)["QueueUrl"]
        attributes = sqs.get_queue_attributes(QueueUrl=dead_letter_url, AttributeNames=["QueueArn"])["Attributes"]
        dead_letter_arn = attributes["QueueArn"]
        environment[get_variable_name(name, "dlq")] = dead_letter_url
        environment[get_variable_name(name, "queue")] = sqs.create_queue(
            QueueName=f"pombo-{name}",
            Attributes={
                "VisibilityTimeout": str(visibility_seconds),
                **retention_attributes,
                "RedrivePolicy": json.dumps(
                    {"deadLetterTargetArn": dead_letter_arn, "maxReceiveCount": schema.MAX_RECEIVES}
                ),
            },
        )["QueueUrl"]
    return environment
