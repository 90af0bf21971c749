"""The CDK app that deploys the stack to ministack, with every patch that the emulator requires.

The patches are applied to the synthesized template, so production code needs no emulator-specific option.
"""

import json
import os
import sys
from pathlib import Path

from pombo_local.emulator import ACCOUNT_ID
from tests.infra.templates import get_resources_by_type, to_list

MAX_DELAY_SECONDS = 1
BATCHABLE_SQS_ACTIONS = ("sqs:SendMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility")


def lower_max_queue_delay(template):
    """Lowers the maximum queue delay. Otherwise a test needs a 15-minute delay to reach the state machine."""
    for function in get_resources_by_type(template, "Lambda::Function").values():
        function["Environment"]["Variables"]["POMBO_MAX_DELAY_SECONDS"] = str(MAX_DELAY_SECONDS)


def remove_tls_requirement(template):
    """Removes the TLS requirement from the policies, because the emulator listens without TLS."""
    for logical_id, policy in (
        get_resources_by_type(template, "SQS::QueuePolicy") | get_resources_by_type(template, "SNS::TopicPolicy")
    ).items():
        statements = policy["PolicyDocument"]["Statement"]
        statements[:] = [statement for statement in statements if "aws:SecureTransport" not in json.dumps(statement)]
        if not statements:
            del template["Resources"][logical_id]


def add_sqs_batch_actions(template):
    """Adds the SQS batch actions. AWS implies them from the send and delete actions, but ministack does not."""
    for statement in _iter_policy_statements(template):
        actions = to_list(statement["Action"])
        batch_actions = [f"{action}Batch" for action in actions if action in BATCHABLE_SQS_ACTIONS]
        if batch_actions:
            statement["Action"] = actions + batch_actions


def remove_sender_restriction(template):
    """Removes the condition on the sender, because ministack does not pass the sender's identity to IAM."""
    for statement in _iter_policy_statements(template):
        if statement["Action"] == "ses:SendEmail":
            statement["Resource"] = "*"
            del statement["Condition"]


TEMPLATE_PATCHES = (
    lower_max_queue_delay,
    remove_tls_requirement,
    add_sqs_batch_actions,
    remove_sender_restriction,
)


def _iter_policy_statements(template):
    for policy in get_resources_by_type(template, "IAM::Policy").values():
        yield from policy["PolicyDocument"]["Statement"]


def main():
    # The CDK CLI sets CDK_DEFAULT_ACCOUNT from the credentials that it will deploy with.
    if os.environ.get("CDK_DEFAULT_ACCOUNT") != ACCOUNT_ID:
        sys.exit("This app deploys only to the emulator's account.")

    from aws_cdk import App, CliCredentialsStackSynthesizer, Stack
    from msgspec.structs import replace

    from pombo_cdk import Pombo, app_settings
    from pombo_cdk.assets import BuildTarget, build_assets

    class EmulatedPombo(Pombo):
        def _build_assets(self):
            """Builds assets that allow loopback receivers and run on the local interpreter and CPU architecture."""
            settings = replace(self.settings, allow_networks=("127.0.0.0/8",))
            return build_assets(settings, BuildTarget("{}.{}".format(*sys.version_info)))

    app = App()
    settings = app_settings(app, Path("pombo.toml"))
    # ministack rejects uploads that use the bootstrap stack's publishing role.
    stack = Stack(app, settings.deployment_name, synthesizer=CliCredentialsStackSynthesizer())
    EmulatedPombo(stack, "Default", settings=settings)
    template_path = Path(app.synth().stacks[0].template_full_path)
    template = json.loads(template_path.read_text())
    for apply_patch in TEMPLATE_PATCHES:
        apply_patch(template)
    template_path.write_text(json.dumps(template))


if __name__ == "__main__":
    main()
