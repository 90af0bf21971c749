"""Pombo: the client for its API, and the verifier for its deliveries."""

from pombo._errors import (
    ApiConnectionError,
    ApiError,
    AuthenticationError,
    ConflictError,
    InvalidRequestError,
    NotFoundError,
    PermissionDeniedError,
    PomboError,
    RateLimitError,
    SecretAlreadyShownError,
    UsageError,
    ValidationError,
)
from pombo._parsing import parse
from pombo._verification import VerificationError, verify

# Lazy because a receiver needs only `verify`, and importing httpx would slow its cold start.
lazy from pombo._client.client import Client
lazy from pombo._iam import IamPublisher
lazy from pombo._publishing import NewEvent

__all__ = [
    "ApiConnectionError",
    "ApiError",
    "AuthenticationError",
    "Client",
    "ConflictError",
    "IamPublisher",
    "InvalidRequestError",
    "NewEvent",
    "NotFoundError",
    "PermissionDeniedError",
    "PomboError",
    "RateLimitError",
    "SecretAlreadyShownError",
    "UsageError",
    "ValidationError",
    "VerificationError",
    "parse",
    "verify",
]
