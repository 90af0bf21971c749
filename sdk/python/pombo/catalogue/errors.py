"""Errors for an invalid event or event type. The service defines more subclasses of `RejectedError`."""


class RejectedError(Exception):
    """Rejected input. `code` is machine-readable, `message` is human-readable, and `param` names the invalid field."""

    def __init__(self, code: str, message: str, *, param: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.param = param


class TooLargeError(RejectedError):
    pass


class InvalidInputError(RejectedError):
    """The request is well-formed, but one of its values is invalid."""
