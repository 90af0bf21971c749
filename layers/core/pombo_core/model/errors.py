"""The errors with which a request is rejected. The HTTP API maps each class to a status code.

The console shows a message beside the field `param`, and removes a leading `<param>: ` from it.
"""

from pombo.catalogue.errors import InvalidInputError as InvalidInputError
from pombo.catalogue.errors import RejectedError as RejectedError
from pombo.catalogue.errors import TooLargeError as TooLargeError

MAX_QUOTED_LENGTH = 64


class SettingsError(Exception):
    """The settings file, or a file that it references, is invalid."""


class MalformedRequestError(RejectedError):
    """The request cannot be parsed."""


class UnauthenticatedError(RejectedError):
    pass


class ForbiddenError(RejectedError):
    pass


class NotFoundError(RejectedError):
    pass


class ConflictError(RejectedError):
    pass


class SecretAlreadyShownError(RejectedError):
    """The request repeats one whose response contained a secret, which is shown only once."""


class RateLimitedError(RejectedError):
    def __init__(self, message: str, retry_after_seconds: int) -> None:
        super().__init__("rate_limited", message)
        self.retry_after_seconds = retry_after_seconds


class UnavailableError(Exception):
    """A transient internal error. The request may or may not have taken effect, and can be retried."""

    def __init__(self, message: str = "The service is busy. Try again.") -> None:
        super().__init__(message)


def quote_value(value: object) -> str:
    """Returns `repr(value)` for an error message, truncated to `MAX_QUOTED_LENGTH`. `value` must not be secret."""
    text = repr(value)
    return text if len(text) <= MAX_QUOTED_LENGTH else text[:MAX_QUOTED_LENGTH] + "…"


def build_not_found_error(resource_type: str, *, param: str | None = None) -> NotFoundError:
    display_name = {"webhook": "endpoint", "delivery": "attempt"}.get(resource_type, resource_type)
    hint = " Check its id, or create it first." if param == "workspace" else ""
    return NotFoundError(f"{resource_type}_not_found", f"There is no such {display_name}.{hint}", param=param)


def require_found[T](resource: T | None, resource_type: str) -> T:
    if resource is None:
        raise build_not_found_error(resource_type)
    return resource
