"""Pombo as an AWS CDK construct."""

import pombo_cdk.prerequisites  # noqa: F401

# isort: split
from pombo_cdk.config import app_settings
from pombo_cdk.construct import Pombo
from pombo_core.model.errors import SettingsError

__all__ = ["Pombo", "SettingsError", "app_settings"]
