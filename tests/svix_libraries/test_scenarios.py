"""Runs an end-to-end scenario against `pombo dev` with both major versions of Svix's Python and Node libraries."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pombo_local.background import run_dev_in_background

TEST_DIRECTORY = Path(__file__).parent
PYTHON_PATHS = {1: [Path(sys.prefix) / "svix-1"], 2: []}
"""`make setup` installs version 1 in a separate directory, because an environment can contain only one version."""


@pytest.fixture(scope="module")
def dev_server(tmp_path_factory):
    # Without retries, a message fails permanently on its first attempt, so the scenario can recover it.
    with run_dev_in_background(
        tmp_path_factory.mktemp("dev"), 'profile = "svix"\nretry_schedule = []'
    ) as connection_info:
        yield connection_info


def run_scenario(dev_server, *command, **environment):
    environment |= {"PATH": os.environ["PATH"], "SERVER_URL": dev_server["url"], "TOKEN": dev_server["admin_key"]}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)
    assert (result.returncode, result.stdout) == (0, "The end.\n"), result.stderr


@pytest.mark.parametrize("version", [1, 2])
def test_python_library_runs_full_scenario(dev_server, version):
    python_path = os.pathsep.join(map(str, [*PYTHON_PATHS[version], TEST_DIRECTORY.parents[1]]))
    run_scenario(dev_server, sys.executable, TEST_DIRECTORY / "scenario.py", str(version), PYTHONPATH=python_path)


@pytest.mark.parametrize("version", [1, 2])
def test_node_library_runs_full_scenario(dev_server, version):
    run_scenario(dev_server, "node", TEST_DIRECTORY / "scenario.mjs", str(version))
