"""Tests Pombo installed outside the checkout, from a wheel or from a git URL."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from functools import cache, partial

import pytest
from uv import find_uv_bin

from pombo_local.emulator import build_clean_environment
from tests.infra.syntheses import Synthesis
from tests.infra.templates import ROOT, build_tool_environment, read_template

SOURCE_PATHS = (
    "cli",
    "functions",
    "infra",
    "layers",
    "sdk",
    "pyproject.toml",
    "README.md",
    "LICENSE",
    ".gitignore",
    "app.py",
    "cdk.json",
    "pombo.toml",
    "requirements.txt",
)


def run_command(*command, cwd, env=None, umask=-1):
    inherited_environment = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")
    }
    result = subprocess.run(
        command,
        cwd=cwd,
        env=env or inherited_environment,
        umask=umask,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install_requirements(directory, *requirements):
    """Creates a virtual environment in `directory` with the tested dependency versions. Returns its bin directory."""
    export_arguments = ("export", "--frozen", "--all-extras", "--no-hashes", "--no-emit-project")
    (directory / "pins.txt").write_text(run_command(find_uv_bin(), *export_arguments, cwd=ROOT))
    run_command(find_uv_bin(), "venv", "--allow-existing", f"--python={sys.executable}", "venv", cwd=directory)
    run_command(find_uv_bin(), "pip", "install", "--python=venv", "--constraint=pins.txt", *requirements, cwd=directory)
    return directory / "venv" / "bin"


def synthesize_project(project_directory, python, output_directory, cache_directory):
    """Synthesizes the project in `project_directory` under the most restrictive umask."""
    context = json.loads((project_directory / "cdk.json").read_text())["context"]
    variables = {
        "CDK_OUTDIR": str(output_directory / "cdk.out"),
        "CDK_CONTEXT_JSON": json.dumps(context),
        "UV_CACHE_DIR": run_command(find_uv_bin(), "cache", "dir", cwd=output_directory).strip(),
        "XDG_CACHE_HOME": str(cache_directory),
    }
    run_command(
        python,
        "app.py",
        cwd=project_directory,
        env=build_tool_environment(build_clean_environment()) | variables,
        umask=0o077,
    )
    return Synthesis(output_directory, "", read_template(output_directory))


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """Commits the working tree to a temporary repository, so that the tests include uncommitted changes."""
    directory = tmp_path_factory.mktemp("repository")
    copy_directory = partial(shutil.copytree, ignore=shutil.ignore_patterns("node_modules", "__pycache__"))
    for name in SOURCE_PATHS:
        (copy_directory if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, directory / name)
    git_options = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), (*git_options, "commit", "--message=Pombo")):
        run_command("git", *command, cwd=directory)
    return directory


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    run_command(
        find_uv_bin(), "build", "--wheel", f"--python={sys.executable}", f"--out-dir={directory}", cwd=repository
    )
    return next(directory.glob("*.whl"))


@pytest.fixture(scope="module")
def install_local_extra(wheel, repository, tmp_path_factory):
    """Returns a function that installs Pombo, in one environment per source, and returns the `pombo` executable."""
    urls = {"wheel": wheel.as_uri(), "git": f"git+{repository.as_uri()}"}
    return cache(
        lambda origin: install_requirements(tmp_path_factory.mktemp(origin), f"pombo[local] @ {urls[origin]}") / "pombo"
    )


@pytest.fixture(scope="module")
def cache_directory(tmp_path_factory):
    """Returns a new cache directory, so that the module's first synthesis builds the layer from scratch."""
    return tmp_path_factory.mktemp("cache")


def test_wheel_installs_only_pombo_names(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name.partition("/")[0] for name in archive.namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == {
        "pombo",
        "pombo_cdk",
        "pombo_cli",
        "pombo_core",
        "pombo_functions",
        "pombo_local",
    }


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_demo_runs_from_an_install_with_the_local_extra(origin, install_local_extra, tmp_path):
    output = run_command(install_local_extra(origin), "demo", cwd=tmp_path)

    assert "webhook-signature: v1," in output
    assert "run `pombo dev`" in output


def test_project_from_pombo_init_synthesizes_same_stack_with_assets_readable_by_lambda(
    wheel, default_synthesis, cache_directory, tmp_path
):
    run_command(
        install_requirements(tmp_path, f"pombo[cli] @ {wheel.as_uri()}") / "pombo", "init", "my hooks", cwd=tmp_path
    )
    project_directory = tmp_path / "my hooks"
    assert (project_directory / "requirements.txt").read_text() == f"pombo[deploy] @ {wheel.as_uri()}\n"

    synthesis = synthesize_project(
        project_directory,
        install_requirements(project_directory, "-r", "requirements.txt") / "python",
        tmp_path,
        cache_directory,
    )

    assert synthesis.get_nag_findings() == []
    assert {name for name in synthesis.template["Resources"] if "CurrentVersion" not in name} == {
        name for name in default_synthesis.template["Resources"] if "CurrentVersion" not in name
    }
    files = [path for path in (tmp_path / "cdk.out").glob("asset.*/**/*") if path.is_file()]
    assert {"settings.json", "index.html", "schema.py", "session.py"} <= {path.name for path in files}
    assert "pyproject.toml" not in {path.name for path in files}
    assert {path.stat().st_mode & 0o777 for path in files} == {0o644}


def test_project_from_git_install_pins_installed_commit(repository, install_local_extra, tmp_path):
    url, commit = f"git+{repository.as_uri()}", run_command("git", "rev-parse", "HEAD", cwd=repository).strip()

    run_command(install_local_extra("git"), "init", "hooks", cwd=tmp_path)

    assert (tmp_path / "hooks" / "requirements.txt").read_text() == f"pombo[deploy] @ {url}@{commit}\n"


def test_checkouts_app_needs_only_requirements_txt(repository, cache_directory, tmp_path):
    python = install_requirements(tmp_path, "-r", repository / "requirements.txt") / "python"
    assert "ApiUrl" in synthesize_project(repository, python, tmp_path, cache_directory).get_outputs()
