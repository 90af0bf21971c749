"""Runs the CDK CLI and reads the synthesized templates."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from pombo_local.emulator import build_clean_environment

ROOT = Path(__file__).parents[2]

# Environment variables that uv needs to reach a package index through a mirror or a proxy.
INHERITED_VARIABLE_PREFIXES = ("UV_", "PYENV_", "SSL_CERT_", "XDG_CACHE_HOME")


def build_tool_environment(aws_environment):
    return {
        **{name: value for name, value in os.environ.items() if name.startswith(INHERITED_VARIABLE_PREFIXES)},
        **aws_environment,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    }


def run_cdk(*arguments, aws_environment, project_directory=ROOT):
    result = subprocess.run(
        [ROOT / "node_modules" / ".bin" / "cdk", *arguments, "--no-notices"],
        cwd=project_directory,
        env=build_tool_environment(aws_environment),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def run_app(directory, config, app_arguments=("app.py",), use_feature_flags=True):
    """Runs the app as the CDK CLI would, without AWS access. Writes the assembly to `directory`/cdk.out.

    If `use_feature_flags` is false, the app gets none of the feature flags in Pombo's cdk.json.
    """
    (directory / "pombo.toml").write_text(config)
    context = json.loads((ROOT / "cdk.json").read_text())["context"] if use_feature_flags else {}
    context["config"] = str(directory / "pombo.toml")
    return subprocess.run(
        [sys.executable, *app_arguments],
        cwd=ROOT,
        env=build_tool_environment(build_clean_environment())
        | {"CDK_OUTDIR": str(directory / "cdk.out"), "CDK_CONTEXT_JSON": json.dumps(context)},
        capture_output=True,
        text=True,
        timeout=600,
    )


def read_template(directory, stack_name="*"):
    (path,) = (directory / "cdk.out").glob(f"{stack_name}.template.json")
    return json.loads(path.read_text())


def get_resources_by_type(template, resource_type):
    """Returns the properties of each resource of `resource_type`, keyed by logical id."""
    return {
        logical_id: resource.get("Properties", {})
        for logical_id, resource in template["Resources"].items()
        if resource["Type"] == f"AWS::{resource_type}"
    }


def to_list(value):
    return value if isinstance(value, list) else [value]


def to_text(value):
    """Formats `value` as short text. A resource reference becomes its logical id without the hash."""
    match value:
        case {"Ref": name} | {"Fn::GetAtt": [name, _]}:
            return f"<{name.removeprefix('AWS::')}>" if name.startswith("AWS::") else name[:-8]
        case {"Fn::Join": [separator, parts]}:
            return separator.join(map(to_text, parts))
        case {"Fn::ImportValue": name}:
            return name
    return value


def get_role_actions(template, role_name):
    """Returns the actions that the policies of `role_name` allow, keyed by resource."""
    actions_by_resource = defaultdict(set)
    for policy in get_resources_by_type(template, "IAM::Policy").values():
        if role_name in map(to_text, policy["Roles"]):
            for statement in policy["PolicyDocument"]["Statement"]:
                if statement["Effect"] == "Allow":
                    for resource in to_list(statement["Resource"]):
                        actions_by_resource[to_text(resource)].update(to_list(statement["Action"]))
    return dict(actions_by_resource)
