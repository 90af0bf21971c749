"""Finds the resources retained by a destroyed stack, and prepares tables for use by a new deployment."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from pombo_cli import terminal
from pombo_cli.aws import matches_construct
from pombo_cli.errors import CommandError, ExitCode, build_usage_error
from pombo_core.aws import schema

if TYPE_CHECKING:
    from mypy_boto3_cloudformation import CloudFormationClient
    from mypy_boto3_dynamodb import DynamoDBClient
    from mypy_boto3_dynamodb.type_defs import TableDescriptionTypeDef

_RESOURCE_NAMES_BY_CONSTRUCT_ID = {
    name.title().replace("_", ""): name for name in (*schema.TABLES, *schema.ROOT_SECRETS)
}
_LOGICAL_ID_PATTERN = re.compile(
    rf"(?P<construct>.*)Storage(?P<name>{'|'.join(_RESOURCE_NAMES_BY_CONSTRUCT_ID)})[0-9A-F]{{8}}"
)
_KEY_SCHEMA = {"HASH": schema.PARTITION_KEY, "RANGE": schema.SORT_KEY}
_POLL_INTERVAL_SECONDS = 5
_TABLE_ACTIVE_TIMEOUT_SECONDS = 86400


def prepare_existing_section(
    stack: str | None, construct: str | None, tables: Mapping[str, str], profile: str | None, region: str | None
) -> dict[str, str]:
    """Return the `[existing]` section. An entry in `tables` overrides the table retained by `stack`."""
    try:
        aws_session = boto3.Session(profile_name=profile, region_name=region)
        physical_ids = {
            **(_find_retained_resources(aws_session.client("cloudformation"), stack, construct) if stack else {}),
            **tables,
        }
        dynamodb, secrets_manager = aws_session.client("dynamodb"), aws_session.client("secretsmanager")
        section = {
            name: _prepare_table(dynamodb, name, physical_ids[name]) for name in schema.TABLES if name in physical_ids
        }
        for name in filter(physical_ids.__contains__, schema.ROOT_SECRETS):
            secret = secrets_manager.describe_secret(SecretId=physical_ids[name])
            if "DeletedDate" in secret:
                raise CommandError(f"{secret['ARN']} is being deleted. Run `aws secretsmanager restore-secret` first.")
            section[name] = secret["ARN"]
    except (BotoCoreError, ClientError) as error:
        raise CommandError(f"Cannot adopt: {error}") from None
    return section


def _find_retained_resources(cloudformation: CloudFormationClient, stack: str, construct: str | None) -> dict[str, str]:
    """Return the physical ids of one deployment's tables and root secrets.

    CloudFormation lists a deleted stack for 90 days.
    """
    deployments: dict[str, dict[str, str]] = defaultdict(dict)
    pages = cloudformation.get_paginator("list_stacks").paginate(StackStatusFilter=["DELETE_COMPLETE"])
    for summary in pages.search("StackSummaries"):
        if stack not in (summary["StackName"], summary["StackId"]):
            continue
        for logical_id, physical_id in _list_undeleted_resources(cloudformation, summary["StackId"]):
            match = _LOGICAL_ID_PATTERN.fullmatch(logical_id)
            if match and matches_construct(match["construct"], construct):
                selector = f"--stack {summary['StackId']}" + (
                    match["construct"] and f" --construct {match['construct']}"
                )
                label = f"{selector} (created {summary['CreationTime']:%Y-%m-%d %H:%M})"
                deployments[label][_RESOURCE_NAMES_BY_CONSTRUCT_ID[match["name"]]] = physical_id
    if not deployments:
        raise CommandError(
            f"No stack {stack} that was destroyed in {cloudformation.meta.region_name} in the last 90 days "
            "retained Pombo data. Check --region and --construct, or pass --registry, --events or --attempts.",
            ExitCode.NOT_FOUND,
        )
    if len(deployments) > 1:
        raise build_usage_error(f"Several deployments have retained data. Choose one: {'; or '.join(deployments)}.")
    return deployments.popitem()[1]


def _list_undeleted_resources(cloudformation: CloudFormationClient, stack_id: str) -> Iterator[tuple[str, str]]:
    """Yield (logical id, physical id) pairs. Events are listed newest first, so stop at the last deployment."""
    pages = cloudformation.get_paginator("describe_stack_events").paginate(StackName=stack_id)
    for event in pages.search("StackEvents"):
        if event["ResourceStatus"] == "DELETE_SKIPPED":
            yield event["LogicalResourceId"], event["PhysicalResourceId"]
        elif event.get("PhysicalResourceId") == stack_id and not event["ResourceStatus"].startswith("DELETE_"):
            return


def _prepare_table(dynamodb: DynamoDBClient, name: str, table_name: str) -> str:
    """Enable the stream, TTL and backups, which a restored table lacks. Return the ARN for `[existing]`."""
    table = _wait_until_table_active(dynamodb, table_name)
    table_name = table["TableName"]
    if {key["KeyType"]: key["AttributeName"] for key in table["KeySchema"]} != _KEY_SCHEMA:
        raise CommandError(
            f"{table_name} is not one of Pombo's tables: its keys are not {' and '.join(_KEY_SCHEMA.values())}."
        )
    if dynamodb.describe_time_to_live(TableName=table_name)["TimeToLiveDescription"]["TimeToLiveStatus"] == "DISABLED":
        dynamodb.update_time_to_live(
            TableName=table_name, TimeToLiveSpecification={"Enabled": True, "AttributeName": schema.TTL_ATTRIBUTE}
        )
    dynamodb.update_continuous_backups(
        TableName=table_name, PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True}
    )
    if schema.TABLES[name] is None:
        return table["TableArn"]
    stream = table.get("StreamSpecification")
    if stream is None or not stream["StreamEnabled"]:
        dynamodb.update_table(
            TableName=table_name, StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}
        )
        table = _wait_until_table_active(dynamodb, table_name)
    elif not stream["StreamViewType"].startswith("NEW_"):
        raise CommandError(
            f"The stream of {table_name} has the view type {stream['StreamViewType']}, "
            "which lacks new images. Disable the stream, and run this command again."
        )
    return table["LatestStreamArn"]


def _wait_until_table_active(dynamodb: DynamoDBClient, table_name: str) -> TableDescriptionTypeDef:
    try:
        table = dynamodb.describe_table(TableName=table_name)["Table"]
    except dynamodb.exceptions.ResourceNotFoundException:
        raise CommandError(
            f"There is no table {table_name} in {dynamodb.meta.region_name}.", ExitCode.NOT_FOUND
        ) from None
    if table["TableStatus"] == "ACTIVE":
        return table
    terminal.print_stderr(f"Waiting for {table_name} to become active.")
    dynamodb.get_waiter("table_exists").wait(
        TableName=table_name,
        WaiterConfig={
            "Delay": _POLL_INTERVAL_SECONDS,
            "MaxAttempts": _TABLE_ACTIVE_TIMEOUT_SECONDS // _POLL_INTERVAL_SECONDS,
        },
    )
    return dynamodb.describe_table(TableName=table_name)["Table"]
