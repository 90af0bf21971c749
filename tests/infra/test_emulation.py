"""Tests that the emulated stack differs from the production stack only by the listed patches."""

import json
import re
import subprocess
import sys

import pytest

from pombo import ApiError
from tests.infra.deployed import CONFIG, EMULATED_APP_COMMAND, STACK_NAME
from tests.infra.emulated import TEMPLATE_PATCHES
from tests.infra.templates import get_resources_by_type, read_template, run_app


def test_emulator_template_matches_production_template_except_for_patches(deployed_stack, tmp_path):
    assert run_app(tmp_path, CONFIG).returncode == 0
    expected = read_template(tmp_path)
    for apply_patch in TEMPLATE_PATCHES:
        unpatched_json = json.dumps(expected)
        apply_patch(expected)
        assert json.dumps(expected) != unpatched_json, f"{apply_patch.__name__} did not modify the template."

    def normalize_template(template):
        # The CDK CLI adds each construct's path as metadata. Asset and version hashes depend on the contents.
        resources = {name: {**resource, "Metadata": None} for name, resource in template["Resources"].items()}
        template_json = json.dumps([resources, template["Outputs"]])
        return json.loads(re.sub(r"[0-9a-f]{64}\.zip|(?<=CurrentVersion)\w{40}", "hash", template_json))

    assert normalize_template(read_template(deployed_stack.directory)) == normalize_template(expected)


def test_emulators_app_rejects_any_other_account(tmp_path):
    result = run_app(tmp_path, CONFIG, EMULATED_APP_COMMAND.split()[1:])
    assert (result.returncode, result.stderr) == (1, "This app deploys only to the emulator's account.\n")


def test_function_code_and_layer_are_self_contained(deployed_stack):
    """Functions on the emulator can also import this environment's packages, but functions on Lambda cannot."""
    template = read_template(deployed_stack.directory)
    (layer,) = get_resources_by_type(template, "Lambda::LayerVersion").values()
    function, *_ = get_resources_by_type(template, "Lambda::Function").values()
    code_directory, layer = (
        deployed_stack.directory / "cdk.out" / f"asset.{asset['S3Key'].removesuffix('.zip')}"
        for asset in (function["Code"], layer["Content"])
    )
    script = """
import importlib, pkgutil, pombo_functions
for module in pkgutil.walk_packages(pombo_functions.__path__, "pombo_functions."):
    importlib.import_module(module.name)
import pombo_core.endpoints.templates.engine
import pombo_core.endpoints.sealed_keyring_store
"""
    subprocess.run(
        [sys.executable, "-S", "-P", "-B", "-c", script],
        env=deployed_stack.emulator.environment
        | deployed_stack.environment_variables
        | {"PYTHONPATH": f"{code_directory}:{layer}/python"},
        check=True,
    )


def test_emulator_enforces_iam_roles(deployed_stack):
    role_arn = deployed_stack.create_aws_client("lambda").get_function_configuration(FunctionName=f"{STACK_NAME}-api")[
        "Role"
    ]
    policy_identifier = {"RoleName": role_arn.rpartition("/")[2], "PolicyName": "deny"}
    deny_statement = {"Effect": "Deny", "Action": "dynamodb:*", "Resource": "*"}
    iam = deployed_stack.create_aws_client("iam")

    iam.put_role_policy(
        **policy_identifier, PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [deny_statement]})
    )
    with deployed_stack.create_client() as client:
        with pytest.raises(ApiError):
            client.workspaces.put("denied", name="Denied")
        assert deployed_stack.list_access_denials()
        iam.delete_role_policy(**policy_identifier)
        assert client.workspaces.put("allowed", name="Allowed").id == "allowed"
