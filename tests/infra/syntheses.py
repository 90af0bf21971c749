"""Syntheses of `app.py`: with default settings, with every option, and with the options' alternative forms."""

import json
from dataclasses import dataclass
from pathlib import Path

from cfnlint.api import lint
from cfnlint.config import ManualArgs

from tests.infra.templates import get_resources_by_type, get_role_actions, read_template, to_text

DOMAIN_CONFIG = """
[domain]
name = "Hooks.Example.com"
certificate_arn = "arn:aws:acm:us-east-1:123456789012:certificate/00000000-0000-0000-0000-000000000000"
"""
BUS_ARN = "arn:aws:events:us-east-1:123456789012:event-bus/product"
CONFIGS = {
    "default": "",
    "full": f"""
        mail_from = "Example <webhooks@example.com>"
        alarm_email = "oncall@example.com"
        operations_bus = "{BUS_ARN}"
        static_egress = true
        max_concurrency = 7
        memory_mb.tally = 1769
        {DOMAIN_CONFIG}
        truststore_uri = "s3://example-bucket/tls/roots.pem"
        [ingest]
        queue = true
        event_bus = "product"
        event_sources = ["com.example.mail"]
        [ingest.ses]
    """,
    "alternative": f"""
        environment = "staging"
        key_store = "sealed"
        destinations = ["http", "sqs"]
        operations_bus = ""
        {DOMAIN_CONFIG}
        [ingest]
        queue = true
    """,
}
IGNORED_LINT_RULES = {"W3005": "The CDK makes a function depend on its role as well as refer to it."}
KEYRING_ARN_PATTERN = "arn:<Partition>:secretsmanager:<Region>:<AccountId>:secret:pombo-{}/endpoints/*"


@dataclass
class Synthesis:
    directory: Path
    stderr: str
    template: dict

    @classmethod
    def from_result(cls, directory, result, stack_name="*"):
        assert result.returncode == 0, result.stderr
        return cls(directory, result.stderr, read_template(directory, stack_name))

    def get_nag_findings(self):
        report = json.loads((self.directory / "cdk.out" / "validation-report.json").read_text())
        return [plugin["violations"] for plugin in report["pluginReports"] if plugin["violations"]]

    def get_lint_findings(self):
        config = ManualArgs(regions=["us-east-1"], ignore_checks=list(IGNORED_LINT_RULES))
        return lint(json.dumps(self.template), config=config)

    def get_resources(self, resource_type):
        """Returns the properties of each resource of `resource_type`, keyed by logical id without its hash."""
        return {
            logical_id[:-8]: properties
            for logical_id, properties in get_resources_by_type(self.template, resource_type).items()
        }

    def get_function(self, name):
        return self.get_resources("Lambda::Function")[f"Functions{name.title()}Function"]

    def get_allowed_actions(self, function_name):
        return get_role_actions(self.template, f"Functions{function_name.title()}Role")

    def get_outputs(self):
        return {name: to_text(output["Value"]) for name, output in self.template["Outputs"].items()}

    def get_asset_path(self, s3_location):
        return self.directory / "cdk.out" / f"asset.{s3_location['S3Key'].removesuffix('.zip')}"

    def get_policy_statements(self, resource_name):
        for policy in (self.get_resources("SNS::TopicPolicy") | self.get_resources("SQS::QueuePolicy")).values():
            if resource_name in map(to_text, policy.get("Topics") or policy["Queues"]):
                return policy["PolicyDocument"]["Statement"]
        return []

    def get_allowed_services(self, resource_name):
        """Returns the service principals that the policy of `resource_name` allows, each with its condition."""
        allow_statements = [
            statement for statement in self.get_policy_statements(resource_name) if statement["Effect"] == "Allow"
        ]
        return {statement["Principal"]["Service"]: statement["Condition"] for statement in allow_statements}
