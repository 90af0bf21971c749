"""Log groups."""

from aws_cdk import aws_logs as logs
from constructs import Construct

from pombo_cdk.storage import RETAIN_POLICY


def create_log_group(scope: Construct, id: str) -> logs.LogGroup:
    return logs.LogGroup(scope, id, retention=logs.RetentionDays.ONE_MONTH, removal_policy=RETAIN_POLICY)
