"""Exit codes and error formatting for commands."""

from enum import IntEnum

import pombo
from pombo import ApiError, PomboError

WORKSPACE_REQUIRED_MESSAGE = "Name a workspace with --workspace or POMBO_WORKSPACE."


class ExitCode(IntEnum):
    FAILED = 1
    USAGE = 2
    NOT_ALLOWED = 3
    NOT_FOUND = 4
    TRY_AGAIN = 5


class CommandError(PomboError):
    def __init__(self, message: str, exit_code: ExitCode = ExitCode.FAILED) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def build_usage_error(message: str) -> CommandError:
    return CommandError(message, ExitCode.USAGE)


def get_exit_code(error: PomboError) -> ExitCode:
    match error:
        case CommandError():
            return error.exit_code
        case pombo.UsageError() | ApiError(code="workspace_required"):
            return ExitCode.USAGE
        case pombo.AuthenticationError() | pombo.PermissionDeniedError():
            return ExitCode.NOT_ALLOWED
        case pombo.NotFoundError():
            return ExitCode.NOT_FOUND
    return ExitCode.TRY_AGAIN if error.is_transient else ExitCode.FAILED


def format_error(error: PomboError) -> str:
    if not isinstance(error, ApiError):
        return str(error)
    if error.code == "workspace_required":
        return WORKSPACE_REQUIRED_MESSAGE
    details = {"code": error.code, "field": error.param, "request": error.request_id}
    if error.retry_after:
        details["try again in"] = f"{error.retry_after} s"
    return f"{error.message} ({', '.join(f'{name} {value}' for name, value in details.items() if value)})"
