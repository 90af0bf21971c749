"""The errors that the clients raise."""


class PomboError(Exception):
    """The base class of all errors that Pombo raises."""

    @property
    def is_transient(self) -> bool:
        """True if a retry of the same request may succeed."""
        return False


class UsageError(PomboError, ValueError):
    """An argument is invalid. No request was sent."""


class ApiConnectionError(PomboError):
    """No attempt received a response. The request may still have taken effect."""

    @property
    def is_transient(self) -> bool:
        return True


class ApiError(PomboError):
    """An error response. This class itself, not a subclass, is raised for a server error."""

    type = "api_error"
    status = 500
    retry_after: int | None = None
    """The response's `Retry-After` header, in seconds."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        param: str | None = None,
        status: int | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.param = param
        self.status = status or self.status
        self.request_id = request_id

    def __str__(self) -> str:
        return self.message

    def __reduce__(self) -> tuple[object, ...]:
        """Supports pickling, as in process pools. The default would pass only `message` to the constructor."""
        return type(self), (self.code, self.message), vars(self)

    @property
    def is_transient(self) -> bool:
        # Lambda returns ResourceConflictException while the function is being deployed.
        is_busy = self.code in ("idempotency_in_progress", "ResourceConflictException")
        return is_busy or self.status in (408, 429) or self.status >= 500


class InvalidRequestError(ApiError):
    """Malformed JSON (400), an unsupported method (405), a secret already shown (410), or an oversized body (413)."""

    type = "invalid_request_error"
    status = 400


class SecretAlreadyShownError(InvalidRequestError):
    """An earlier request with this idempotency key succeeded and returned the secret. This one had no effect."""

    status = 410


class AuthenticationError(ApiError):
    type = "authentication_error"
    status = 401


class PermissionDeniedError(ApiError):
    type = "permission_error"
    status = 403


class NotFoundError(ApiError):
    type = "not_found_error"
    status = 404


class ConflictError(ApiError):
    type = "conflict_error"
    status = 409


class ValidationError(ApiError):
    type = "validation_error"
    status = 422


class RateLimitError(ApiError):
    type = "rate_limit_error"
    status = 429


_ERROR_TYPES_BY_STATUS: dict[int, type[ApiError]] = {
    error_type.status: error_type
    for error_type in (
        AuthenticationError,
        PermissionDeniedError,
        NotFoundError,
        ConflictError,
        SecretAlreadyShownError,
        ValidationError,
        RateLimitError,
    )
}


def build_api_error(
    status: int, code: str, message: str, *, param: str | None = None, request_id: str | None = None
) -> ApiError:
    """Builds an instance of the `ApiError` subclass for `status`."""
    error_type = _ERROR_TYPES_BY_STATUS.get(status, InvalidRequestError if 400 <= status < 500 else ApiError)
    return error_type(code, message, param=param, status=status, request_id=request_id)
