"""Maps an exception to an HTTP status and a `Problem` body."""

from botocore.exceptions import BotoCoreError, ClientError

from pombo.resources import Problem
from pombo_core.model import errors


class MethodNotAllowedError(errors.RejectedError):
    pass


_STATUS_AND_TYPE_BY_ERROR: dict[type[errors.RejectedError], tuple[int, str]] = {
    errors.MalformedRequestError: (400, "invalid_request_error"),
    errors.UnauthenticatedError: (401, "authentication_error"),
    errors.ForbiddenError: (403, "permission_error"),
    errors.NotFoundError: (404, "not_found_error"),
    MethodNotAllowedError: (405, "invalid_request_error"),
    errors.ConflictError: (409, "conflict_error"),
    errors.SecretAlreadyShownError: (410, "invalid_request_error"),
    errors.TooLargeError: (413, "invalid_request_error"),
    errors.InvalidInputError: (422, "validation_error"),
    errors.RateLimitedError: (429, "rate_limit_error"),
}


def to_problem(error: Exception, request_id: str) -> tuple[int, Problem]:
    for error_class, (status, error_type) in _STATUS_AND_TYPE_BY_ERROR.items():
        if isinstance(error, error_class):
            return status, Problem(error_type, error.code, error.message, error.param, request_id)
    if isinstance(error, ClientError | BotoCoreError):
        error = errors.UnavailableError("A request to an AWS service failed. Try again, with the same idempotency key.")
    if isinstance(error, errors.UnavailableError):
        return 503, Problem("api_error", "unavailable", str(error), None, request_id)
    return 500, Problem("api_error", "internal_error", "An internal error occurred.", None, request_id)
