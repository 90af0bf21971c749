"""Reads stack outputs and account limits with the user's AWS credentials."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from pombo_cli.errors import CommandError, ExitCode, build_usage_error

DEFAULT_CONCURRENCY_QUOTA = 1000
_URL_OUTPUT, _KEY_OUTPUT = "ApiUrl", "AdminKeySecretArn"
_SHORT_TIMEOUT_CONFIG = Config(connect_timeout=5, read_timeout=10, retries={"total_max_attempts": 2})


class Deployment(NamedTuple):
    url: str
    admin_key: str
    region: str


class AccountLimit(NamedTuple):
    """The result of checking one limit of an AWS account."""

    name: str
    message: str
    needs_attention: bool = False


def find_deployment(stack_name: str, construct: str | None, profile: str | None, region: str | None) -> Deployment:
    try:
        aws_session = boto3.Session(profile_name=profile, region_name=region)
        stack = aws_session.client("cloudformation").describe_stacks(StackName=stack_name)["Stacks"][0]
        outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}
        prefix = _find_output_prefix(f"The stack {stack_name} ({stack['StackStatus']})", outputs, construct)
        secret = aws_session.client("secretsmanager").get_secret_value(SecretId=outputs[prefix + _KEY_OUTPUT])
    except (ClientError, BotoCoreError) as error:
        # CloudFormation reports a missing stack as a generic ValidationError.
        if isinstance(error, ClientError) and error.response["Error"]["Code"] == "ValidationError":
            raise CommandError(
                f"There is no stack {stack_name} in {aws_session.region_name}. "
                "Pass the stack's name with --stack, and check --region.",
                ExitCode.NOT_FOUND,
            ) from None
        raise CommandError(f"Cannot read the stack {stack_name}: {error}") from None
    return Deployment(outputs[prefix + _URL_OUTPUT], secret["SecretString"], aws_session.region_name)


def matches_construct(prefix: str, construct: str | None) -> bool:
    """True if `construct` is None or matches `prefix`, the prefix of a deployment's outputs and logical ids."""
    return construct is None or re.sub("[^a-z0-9]", "", construct.lower()) == prefix.lower()


def _find_output_prefix(stack_description: str, outputs: dict[str, str], construct: str | None) -> str:
    """Return the selected deployment's output prefix: the letters and digits of its construct path."""
    prefixes = [name.removesuffix(_KEY_OUTPUT) for name in outputs if name.endswith(_KEY_OUTPUT)]
    prefixes = sorted(prefix for prefix in prefixes if prefix + _URL_OUTPUT in outputs)
    if not prefixes:
        raise CommandError(
            f"{stack_description} contains no Pombo deployment: it lacks the outputs {_URL_OUTPUT} and {_KEY_OUTPUT}."
        )
    match [prefix for prefix in prefixes if matches_construct(prefix, construct)]:
        case [prefix]:
            return prefix
    raise build_usage_error(
        f"{stack_description} contains these Pombo deployments: {', '.join(map(repr, prefixes))}. "
        "Select one with --construct."
    )


def check_account_limits(profile: str | None, region: str | None) -> Iterator[AccountLimit]:
    """Check the limits that restrict a new AWS account but that a smoke test does not reach."""
    try:
        aws_session = boto3.Session(profile_name=profile, region_name=region)
        if aws_session.get_credentials() is None:
            yield AccountLimit("AWS account", "not read, since there are no AWS credentials.")
            return
    except BotoCoreError as error:
        yield AccountLimit("AWS account", f"not read: {error}", needs_attention=True)
        return
    for name, check_limit in {"Lambda concurrency": _check_lambda_concurrency, "SES": _check_ses_access}.items():
        try:
            yield AccountLimit(name, *check_limit(aws_session))
        except (ClientError, BotoCoreError) as error:
            yield AccountLimit(name, f"not read: {error}", needs_attention=True)


def _check_lambda_concurrency(aws_session: boto3.Session) -> tuple[str, bool]:
    account_settings = aws_session.client("lambda", config=_SHORT_TIMEOUT_CONFIG).get_account_settings()
    quota = account_settings["AccountLimit"]["ConcurrentExecutions"]
    message = f"{quota:,} concurrent executions in {aws_session.region_name}."
    if quota >= DEFAULT_CONCURRENCY_QUOTA:
        return message, False
    return (
        f"{message} A busy queue can throttle the API: request {DEFAULT_CONCURRENCY_QUOTA:,} in Service Quotas.",
        True,
    )


def _check_ses_access(aws_session: boto3.Session) -> tuple[str, bool]:
    if aws_session.client("sesv2", config=_SHORT_TIMEOUT_CONFIG).get_account()["ProductionAccessEnabled"]:
        return f"production access in {aws_session.region_name}.", False
    return (
        f"in the sandbox in {aws_session.region_name}, where mail reaches only verified addresses. "
        "If you set mail_from, request production access.",
        True,
    )
