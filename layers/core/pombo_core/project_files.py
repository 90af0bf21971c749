"""Locates the files in the repository root that an installed Pombo also needs."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent
PACKAGED_DIRECTORY = _PACKAGE_DIRECTORY / "project"
"""The directory of these files in the wheel. pyproject.toml lists them under `force-include`."""


def get_project_file(name: str) -> Path:
    return (PACKAGED_DIRECTORY if PACKAGED_DIRECTORY.is_dir() else _PACKAGE_DIRECTORY.parents[2]) / name
