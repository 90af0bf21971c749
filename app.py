"""The CDK app. `cdk deploy` reads pombo.toml; `-c config=FILE` names another file."""

import sys
from pathlib import Path

# Deploy this checkout's code, even if another version of Pombo is installed.
sys.path[:0] = [
    str(Path(__file__).parent / source_directory)
    for source_directory in ("sdk/python", "layers/core", "functions", "infra")
]

# Imported before aws_cdk, so that a missing Node is reported without a traceback.
from pombo_cdk import Pombo, app_settings  # isort: skip

from aws_cdk import App, Stack, Validations
from cdk_nag import AwsSolutionsChecks

app = App()
settings = app_settings(app, Path(__file__).with_name("pombo.toml"))
stack = Stack(app, settings.deployment_name, description="Pombo: outbound webhooks")

# The CDK omits the id "Default" from logical ids. Changing it after a deployment replaces the tables with empty ones.
Pombo(stack, "Default", settings=settings)

Validations.of(app).add_plugins(AwsSolutionsChecks(app))
app.synth()
