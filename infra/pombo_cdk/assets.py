"""Builds the functions' code and their layer, without Docker."""

import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from uv import find_uv_bin

from pombo_core.model.settings import Settings
from pombo_core.project_files import PACKAGED_DIRECTORY, get_project_file

CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pombo", "libraries")
CONSTRAINTS_FILE = get_project_file("requirements.txt")
SETTINGS_FILE = "settings.json"
CLI_ONLY_REQUIREMENTS = ("pombo[", "rich", "typer")
AWS_SERVICES = ("dynamodb", "events", "lambda", "secretsmanager", "sesv2", "sns", "sqs", "stepfunctions", "sts")
"""The botocore models that the layer keeps. The roughly 400 other models are most of botocore's size."""
BABEL_LOCALES = ("en_US", "en", "root")
"""Liquid's default locale, which it loads on import, and its parents. No template filter uses the other 30 MB."""


@dataclass(frozen=True)
class BuildTarget:
    """The Python version and platform to build for. If `platform` is None, the current platform is used."""

    python_version: str
    platform: str | None = None


LAMBDA_TARGET = BuildTarget("3.15", "aarch64-manylinux_2_34")


@dataclass(frozen=True)
class Assets:
    code: Path
    layer: Path


@contextmanager
def build_assets(settings: Settings, target: BuildTarget) -> Iterator[Assets]:
    """Yield temporary directories, deleted when the block exits. The CDK copies them when an asset is declared."""
    python_executable = find_python(target.python_version)
    if python_executable is None:
        print(
            f"Python {target.python_version} was not found, so the functions ship without .pyc files and start more "
            f"slowly. `uv python install {target.python_version}` provides it.",
            file=sys.stderr,
        )
    with TemporaryDirectory() as temp_directory:
        assets = Assets(code=Path(temp_directory, "code"), layer=Path(temp_directory, "layer"))
        _copy_package("pombo_functions", assets.code)
        (assets.code / SETTINGS_FILE).write_bytes(msgspec.json.encode(settings))
        _compile_bytecode(assets.code, "/var/task", python_executable)

        packages_directory = assets.layer / "python"
        _copy_package("pombo", packages_directory)
        _copy_package("pombo_core", packages_directory)
        _compile_bytecode(packages_directory, "/opt/python", python_executable)
        shutil.copytree(_build_dependencies(target, python_executable), packages_directory, dirs_exist_ok=True)
        _make_readable(Path(temp_directory))
        yield assets


def find_python(version: str) -> str | None:
    # pyenv's shims run only the selected version, so select it with PYENV_VERSION.
    process = subprocess.run(
        [find_uv_bin(), "python", "find", "--no-project", "--resolve-links", f"cpython@{version}"],
        env={**os.environ, "PYENV_VERSION": version},
        capture_output=True,
        text=True,
    )
    return process.stdout.strip() or None


def _copy_package(name: str, output_directory: Path) -> None:
    ignored_patterns = shutil.ignore_patterns("__pycache__", ".*", PACKAGED_DIRECTORY.name)
    shutil.copytree(str(files(name)), output_directory / name, ignore=ignored_patterns)


def _make_readable(directory: Path) -> None:
    """Make all files world-readable: the zips keep these modes, and Lambda does not run as the files' owner."""
    for path in directory.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)


def _build_dependencies(target: BuildTarget, python_executable: str | None) -> Path:
    """Return the directory of installed, pruned and compiled dependencies, cached by a hash of the build inputs."""
    project = tomllib.loads(get_project_file("pyproject.toml").read_text(encoding="utf-8"))["project"]
    all_requirements = project["dependencies"] + project["optional-dependencies"]["service"]
    layer_requirements = [
        requirement for requirement in all_requirements if not requirement.startswith(CLI_ONLY_REQUIREMENTS)
    ]
    cache_key = repr(
        (layer_requirements, target, python_executable, CONSTRAINTS_FILE.read_bytes(), Path(__file__).read_bytes())
    )
    cached_directory = CACHE_DIRECTORY / hashlib.sha256(cache_key.encode()).hexdigest()[:16]
    if not cached_directory.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE_DIRECTORY) as temp_directory:
            packages_directory = Path(temp_directory, "python")
            _install_requirements(layer_requirements, target, packages_directory)
            _prune_packages(packages_directory)
            _compile_bytecode(packages_directory, "/opt/python", python_executable)
            # The rename fails if a concurrent synthesis has already created the directory.
            with suppress(OSError):
                packages_directory.rename(cached_directory)
    return cached_directory


def _install_requirements(requirements: list[str], target: BuildTarget, output_directory: Path) -> None:
    options = {
        "python": sys.executable,
        "python-version": target.python_version,
        "python-platform": target.platform,
        "only-binary": ":all:",
        "constraint": CONSTRAINTS_FILE.name,
        "link-mode": "copy",
        "target": output_directory,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    # uv splits the path of a constraint file at spaces, so run it in that file's directory.
    subprocess.run(
        [find_uv_bin(), "pip", "install", "--quiet", *flags, *requirements], cwd=CONSTRAINTS_FILE.parent, check=True
    )


def _prune_packages(packages_directory: Path) -> None:
    unused_models = [model for model in packages_directory.glob("botocore/data/*/") if model.name not in AWS_SERVICES]
    locales = [
        locale for locale in packages_directory.glob("babel/locale-data/*.dat") if locale.stem not in BABEL_LOCALES
    ]
    for directory in (
        *unused_models,
        *packages_directory.glob("bin"),
        *packages_directory.glob("*/tests"),
        *packages_directory.glob("*/benchmarks"),
    ):
        shutil.rmtree(directory)
    # RECORD holds hashes of the scripts in bin, which name this machine's interpreter.
    for file in (*locales, *packages_directory.glob(".lock"), *packages_directory.glob("*.dist-info/RECORD")):
        file.unlink()


def _compile_bytecode(directory: Path, runtime_path: str, python_executable: str | None) -> None:
    if python_executable is None:
        return
    # The CDK resets file times in its zips, which would make ordinary .pyc files look stale.
    flags = ["-q", "--invalidation-mode=unchecked-hash", "-s", str(directory), "-p", runtime_path]
    subprocess.run([python_executable, "-I", "-m", "compileall", *flags, str(directory)], check=True)
