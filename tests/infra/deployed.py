"""Runs `cdk deploy` against ministack with IAM roles enforced, and provides a receiver for the deliveries."""

import re
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from standardwebhooks import Webhook

from pombo import Client
from pombo_core.aws import schema
from pombo_local.emulator import (
    ACCOUNT_ID,
    REGION,
    Emulator,
    create_listening_socket,
    get_socket_url,
    run_emulator,
)
from pombo_local.server import Response, run_http_server
from tests.infra.emulated import MAX_DELAY_SECONDS
from tests.infra.templates import ROOT, run_cdk
from tests.support.polling import wait_until

STACK_NAME = "pombo-development"
CONFIG = f"""
environment = "development"
retry_schedule = [{MAX_DELAY_SECONDS + 2}]
timeout_seconds = 2
destinations = ["http", "pull", "sqs", "eventbridge"]
mail_from = "Example <webhooks@example.com>"
[ingest]
queue = true
event_bus = "default"
event_sources = ["com.example.mail"]
[ingest.ses]
"""
ASSETS_BUCKET = f"cdk-hnb659fds-assets-{ACCOUNT_ID}-{REGION}"
EMULATED_APP_COMMAND = "python -m tests.infra.emulated"


@dataclass
class DeployedStack:
    emulator: Emulator
    directory: Path
    config: str = CONFIG
    project_directory: Path = ROOT
    app_command: str = EMULATED_APP_COMMAND

    @property
    def assembly(self):
        return self.directory / "cdk.out"

    def run_cdk(self, *arguments, app=None):
        (self.directory / "pombo.toml").write_text(self.config)
        run_cdk(
            *arguments,
            f"--app={app or self.app_command}",
            f"--context=config={self.directory / 'pombo.toml'}",
            f"--output={self.assembly}",
            # The CDK's built-in validation takes a third of the synthesis time. The tests of app.py already run it.
            aws_environment=self.emulator.environment | {"CDK_VALIDATION": "false"},
            project_directory=self.project_directory,
        )

    def synthesize(self):
        self.run_cdk("synth", "--quiet")
        return self.assembly

    def deploy(self, assembly=None):
        """Deploys `assembly`, or a new synthesis of the app if it is None, and reads the stack outputs."""
        self.run_cdk("deploy", "--require-approval=never", app=assembly)
        (stack,) = self.create_aws_client("cloudformation").describe_stacks(StackName=STACK_NAME)["Stacks"]
        self.outputs = {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}
        function_configuration = self.create_aws_client("lambda").get_function_configuration(
            FunctionName=f"{STACK_NAME}-api"
        )
        self.environment_variables = function_configuration["Environment"]["Variables"]
        self.admin_key = self.get_secret_value(self.outputs["AdminKeySecretArn"])
        # The host name in the stack output may not resolve, so use the emulator's path-based URL.
        api_id = httpx.URL(self.outputs["ApiUrl"]).host.partition(".")[0]
        self.url = f"{self.emulator.url}/_aws/execute-api/{api_id}/$default"

    def create_aws_client(self, service):
        return self.emulator.create_session().client(service)

    def create_client(self, workspace=None, key=None):
        return Client(self.url, key or self.admin_key, workspace, max_retries=0)

    def get_secret_value(self, arn):
        return self.create_aws_client("secretsmanager").get_secret_value(SecretId=arn)["SecretString"]

    def list_keyring_names(self):
        secrets = self.create_aws_client("secretsmanager").list_secrets(MaxResults=100)["SecretList"]
        return {secret["Name"] for secret in secrets if secret["Name"].startswith(f"{STACK_NAME}/endpoints/")}

    def scan_table(self, table):
        return self.create_aws_client("dynamodb").scan(
            TableName=self.environment_variables[schema.get_variable_name(table, "table")]
        )["Items"]

    def list_sent_emails(self):
        response = httpx.get(f"{self.emulator.url}/_ministack/ses/messages", trust_env=False)
        return response.json()["messages"].get(ACCOUNT_ID, [])

    def read_logs(self):
        logs_client = self.create_aws_client("logs")
        return "\n".join(
            event["message"]
            for log_group in logs_client.describe_log_groups()["logGroups"]
            for event in logs_client.filter_log_events(logGroupName=log_group["logGroupName"])["events"]
        )

    def list_access_denials(self):
        return re.findall(r".*is not authorized to perform.*", self.read_logs())


@dataclass
class Receiver:
    """Responds to each path with its `statuses` in order, and then with 200."""

    url: str
    statuses: dict = field(default_factory=lambda: defaultdict(list))
    retry_after: dict = field(default_factory=dict)
    requests: dict = field(default_factory=lambda: defaultdict(list))

    def handle_request(self, request):
        self.requests[request.path].append(request)
        pending_statuses = self.statuses[request.path]
        headers = [("retry-after", str(self.retry_after[request.path]))] if request.path in self.retry_after else []
        return Response(pending_statuses.pop(0) if pending_statuses else 200, b"", headers)

    def wait_for_requests(self, path, count):
        wait_until(lambda: len(self.requests[path]) >= count, timeout=120)
        return self.requests[path]


@contextmanager
def run_receiver():
    with create_listening_socket(0) as listener:
        receiver = Receiver(get_socket_url(listener))
        with run_http_server(listener, receiver.handle_request):
            yield receiver


def verify_request(request, endpoint):
    return Webhook(endpoint.signing_secret).verify(request.body, dict(request.headers))


def wait_for_attempts(client, endpoint, count):
    wait_until(lambda: len(list(client.deliveries.list(endpoint.id))) >= count, timeout=120)
    return list(client.deliveries.list(endpoint.id))[::-1]


@contextmanager
def run_bootstrapped_emulator(directory, **options):
    """Starts a dedicated emulator, runs `cdk bootstrap` on it, and yields a `DeployedStack` before its deployment."""
    with run_emulator({"AUTH": "true"}) as emulator:
        run_cdk("bootstrap", f"aws://{ACCOUNT_ID}/{REGION}", "--app=", aws_environment=emulator.environment)
        # The bootstrap's policy requires TLS, and the emulator listens without it.
        emulator.create_session().client("s3").delete_bucket_policy(Bucket=ASSETS_BUCKET)
        yield DeployedStack(emulator, directory, **options)
