"""Formats errors as Svix does, so that its client libraries raise the exceptions that their users catch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pombo_core.model.errors import InvalidInputError
from pombo_functions.api import errors
from pombo_functions.router import RouteResponse

_ERROR_CODE_BY_STATUS = {
    401: "authentication_failed",
    403: "insufficient access",
    404: "not_found",
    409: "conflict",
    413: "payload_too_large",
    500: "server_error",
}
_PASSTHROUGH_CODES = ("event_type_exists", "unsupported_route")
"""Codes that are returned unchanged. Svix uses the first; the second distinguishes a missing route from other 404s."""


class _LocatedInputError(InvalidInputError):
    def __init__(self, error: InvalidInputError, location: list[str]) -> None:
        super().__init__(error.code, error.message)
        self.location = location


@contextmanager
def add_error_location(request_part: str, error_field_names: Mapping[str, str] | None = None) -> Iterator[None]:
    """Adds `request_part` to an `InvalidInputError`. `error_field_names` maps Pombo's field names to Svix's."""
    try:
        yield
    except InvalidInputError as error:
        field, _, nested_path = (error.param or "").partition(".")
        svix_field = (error_field_names or {}).get(field, field)
        location = [segment for segment in (request_part, svix_field, nested_path) if segment]
        raise _LocatedInputError(error, location) from None


def to_error_response(error: Exception) -> RouteResponse:
    status, problem = errors.to_problem(error, "")
    if status == 422:
        location = error.location if isinstance(error, _LocatedInputError) else ["header"]
        return RouteResponse(status, {"detail": [{"loc": location, "msg": problem.message, "type": problem.code}]})
    code = problem.code if problem.code in _PASSTHROUGH_CODES else _ERROR_CODE_BY_STATUS.get(status, problem.code)
    return RouteResponse(status, {"code": code, "detail": problem.message})
