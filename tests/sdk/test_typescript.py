"""Tests the TypeScript client: its unit tests, its generated code, and its package against `pombo dev`."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from pombo_local.background import run_dev_in_background

ROOT = Path(__file__).parents[2]
PACKAGE_DIRECTORY = ROOT / "sdk" / "typescript"
TSC = PACKAGE_DIRECTORY / "node_modules" / ".bin" / "tsc"


def run_command(*command, cwd=PACKAGE_DIRECTORY, **variables):
    result = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    """Creates a project that has the output of `npm pack` installed."""
    directory = tmp_path_factory.mktemp("project")
    (directory / "package.json").write_text('{"type": "module"}')
    run_command("npm", "pack", "--pack-destination", directory)
    run_command("npm", "install", "--offline", "--no-audit", "--no-fund", *directory.glob("*.tgz"), cwd=directory)
    return directory


def compile_typescript(project_directory, file):
    type_options = ("--typeRoots", PACKAGE_DIRECTORY / "node_modules" / "@types", "--types", "node")
    run_command(
        TSC,
        "--strict",
        "--skipLibCheck",
        "--module",
        "nodenext",
        "--target",
        "es2022",
        *type_options,
        file,
        cwd=project_directory,
    )


def test_generated_code_matches_the_openapi_document():
    assert run_command("node", "scripts/generate.mjs", "--check") == ""


def test_typescript_unit_tests_pass():
    assert re.search(r"pass [1-9]", run_command("npm", "test"))


def test_package_has_no_dependencies_and_has_method_for_every_operation(project_directory):
    assert [path.name for path in (project_directory / "node_modules").glob("[!.]*")] == ["pombo"]
    script = "console.log(...Object.getOwnPropertyNames(Object.getPrototypeOf(require('pombo').Pombo.prototype)))"
    methods = run_command("node", "--input-type=commonjs", "-e", script, cwd=project_directory).lower().split()
    paths = json.loads((ROOT / "docs" / "openapi.json").read_bytes())["paths"]
    operations = [operation["operationId"].replace("_", "") for path in paths.values() for operation in path.values()]
    assert sorted(methods) == sorted(["constructor", *operations])


def test_manuals_examples_compile(project_directory):
    examples = re.findall(r"```ts\n(.*?)```", (ROOT / "docs" / "clients.md").read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    (project_directory / "manual.ts").write_text("\n".join(examples), encoding="utf-8")
    compile_typescript(project_directory, "manual.ts")


def test_package_runs_full_scenario_against_pombo_dev(project_directory, tmp_path):
    compile_typescript(
        project_directory, shutil.copy(PACKAGE_DIRECTORY / "test" / "scenario.test.ts", project_directory)
    )
    with run_dev_in_background(tmp_path) as connection_info:
        variables = {
            "POMBO_URL": connection_info["url"],
            "POMBO_KEY": connection_info["admin_key"],
            "POMBO_WORKSPACE": "",
        }
        assert "pass 1" in run_command(
            "node", "--test", "--test-timeout=180000", "scenario.test.js", cwd=project_directory, **variables
        )
