"""Tests each extra by importing its modules while hiding every library that it does not install."""

import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import pombo

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
IMPORT_ALL_SCRIPT = """
import importlib, pkgutil, {0}
for module in pkgutil.walk_packages({0}.__path__, "{0}."):
    if module.name != "pombo.catalogue.schemas":  # Only a catalogue with schemas imports it.
        importlib.import_module(module.name)
"""
RUN_COMMAND_SCRIPT = "from pombo_cli.__main__ import main; sys.argv[1:] = ['{}']; main()"


def resolve_distributions(specifier):
    """Returns the distributions that `pip install` installs for `specifier`, including transitive dependencies."""
    requirement = Requirement(specifier)
    if requirement.name == "pombo":
        optional_dependencies = PROJECT["optional-dependencies"]
        dependencies = PROJECT["dependencies"] + [
            dependency for extra in requirement.extras for dependency in optional_dependencies[extra]
        ]
    else:
        declared_requirements = map(Requirement, metadata.requires(requirement.name) or [])
        dependencies = [
            str(dependency)
            for dependency in declared_requirements
            if not dependency.marker or dependency.marker.evaluate({"extra": ""})
        ]
    return {canonicalize_name(requirement.name)}.union(*map(resolve_distributions, dependencies))


def run_with_only_installed(specifier, program):
    installed_distributions = resolve_distributions(specifier)
    hidden_modules = [
        module
        for module, distributions in metadata.packages_distributions().items()
        if not installed_distributions & set(map(canonicalize_name, distributions))
        and module not in sys.stdlib_module_names
    ]
    preamble = f"import sys; sys.modules.update(dict.fromkeys({hidden_modules!r}))\n"
    return subprocess.run([sys.executable, "-c", preamble + program], capture_output=True, text=True)


def test_base_install_has_no_cli_or_server_dependencies():
    assert not resolve_distributions("pombo") & {"typer", "rich", "pydantic", "boto3", "jsonschema"}


@pytest.mark.parametrize(("specifier", "package"), [("pombo", "pombo"), ("pombo[cli]", "pombo_cli")])
def test_every_module_imports(specifier, package):
    result = run_with_only_installed(specifier, IMPORT_ALL_SCRIPT.format(package))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("extra", ["local", "service", "deploy"])
def test_larger_extras_include_cli(extra):
    assert resolve_distributions("pombo[cli]") <= resolve_distributions(f"pombo[{extra}]")


@pytest.mark.parametrize(
    ("specifier", "command", "extra"), [("pombo", "whoami", "cli"), ("pombo[cli]", "dev", "local")]
)
def test_command_error_names_missing_extra(specifier, command, extra):
    result = run_with_only_installed(specifier, RUN_COMMAND_SCRIPT.format(command))
    assert result.returncode != 0
    assert result.stderr.endswith(
        f"Install Pombo again as pombo[{extra}], from the same git URL, wheel or directory.\n"
    )


@pytest.mark.parametrize(
    ("schema", "expected_message"), [("", ""), (", schema = {}", "Install Pombo with its `schemas` extra.")]
)
def test_fake_client_in_base_install_needs_extra_only_for_schemas(tmp_path, schema, expected_message):
    (file := tmp_path / "events.toml").write_text(f'events = [{{ id = "a"{schema} }}]')
    program = f"import pombo.testing; pombo.testing.FakeClient({str(file)!r}, 'acme').events.publish('a', 1)"
    result = run_with_only_installed("pombo", program)
    assert (result.returncode != 0, expected_message in result.stderr) == (bool(expected_message), True)


def test_iam_publisher_error_names_missing_extra():
    result = run_with_only_installed("pombo", "import pombo; pombo.IamPublisher('hooks-publish')")
    assert result.stderr.endswith("UsageError: IamPublisher requires boto3. Install Pombo with its `iam` extra.\n")


def test_every_public_name_is_exported():
    assert all(hasattr(pombo, name) for name in pombo.__all__)
