"""Validates client arguments, and reads their defaults from environment variables."""

import os

from pombo._errors import UsageError


def get_environment_default(argument: str) -> str | None:
    return os.environ.get(f"POMBO_{argument.upper()}", "").strip() or None


def require_argument(argument: str, provided_value: str | None) -> str:
    # An empty argument is an error: falling back to the environment could select an admin key.
    value = get_environment_default(argument) if provided_value is None else provided_value
    if not value:
        raise UsageError(
            f"The {argument.replace('_', ' ')} is missing or empty. Pass it, or set POMBO_{argument.upper()}."
        )
    return value


def validate_header_value(argument: str, value: str) -> str:
    """Returns the stripped value, after checking that it is valid in an HTTP header."""
    if not (isinstance(value, str) and (value := value.strip()) and value.isascii() and value.isprintable()):
        raise UsageError(f"`{argument}` must be a non-empty string of printable ASCII characters.")
    return value
