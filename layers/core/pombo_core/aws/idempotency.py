"""Makes a request take effect once, however often it is repeated under one idempotency key."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct, field

from pombo_core.aws.idempotency_store import IdempotencyKey, IdempotencyStore, KeyAlreadyUsedError
from pombo_core.aws.rows import Write
from pombo_core.model.errors import SecretAlreadyShownError


class IdempotentRequest(NamedTuple):
    """The fields that identify a repeated request."""

    key: str | None
    operation: str
    body: bytes


class _SecretShown(Struct, omit_defaults=True):
    message: str
    resource_id: str | None = field(default=None, name="made")


class IdempotencyScope:
    """Accesses the idempotency record of one request. Without a key, there is no record and no AWS call.

    The API creates one scope per request and passes it to the service.
    """

    def __init__(
        self, idempotency_store: IdempotencyStore, workspace_uid: str | None, request: IdempotentRequest
    ) -> None:
        self._idempotency_store, self._workspace_uid, self._request = idempotency_store, workspace_uid, request

    @cached_property
    def key(self) -> IdempotencyKey | None:
        key, operation, body = self._request
        return IdempotencyKey.from_request(self._workspace_uid, operation, key, body.strip() or b"{}") if key else None

    def get_or_create[Value: Struct](self, value: Value) -> Value:
        """Stores and returns `value`, or returns the first request's. The operation must be safe to repeat from it."""
        return self._idempotency_store.get_or_create(self.key, value) if self.key else value

    def release(self) -> None:
        """Deletes the record from `get_or_create`. Call it only if the operation certainly had no effect."""
        if self.key:
            self._idempotency_store.delete(self.key)

    def find_result[Value: Struct](self, value_type: type[Value]) -> Value | None:
        """Returns the value that an earlier request stored through `build_writes`, if any."""
        return self._idempotency_store.find(self.key, value_type) if self.key else None

    def build_writes(self, value: Struct) -> list[Write]:
        """Builds the record for the operation's transaction, which raises KeyAlreadyUsedError if the key is taken."""
        return [self._idempotency_store.build_create_write(self.key, value)] if self.key else []

    def reject_if_secret_shown(self) -> None:
        """Raises if an earlier request returned a secret. That response is not stored, so it cannot be repeated."""
        if record := self.find_result(_SecretShown):
            raise SecretAlreadyShownError("secret_already_shown", record.message)

    def build_secret_shown_writes(self, message: str, *, resource_id: str | None = None) -> list[Write]:
        """Builds the record for a transaction that creates a secret.

        `message` is the error for a repeated request, and `resource_id` is the id of the created resource.
        """
        return self.build_writes(_SecretShown(message, resource_id))

    def find_resource_id(self) -> str | None:
        """Returns the `resource_id` that an earlier request passed to `build_secret_shown_writes`."""
        record = self.find_result(_SecretShown)
        return record.resource_id if record else None


class IdempotencyService:
    def __init__(self, idempotency_store: IdempotencyStore) -> None:
        self._idempotency_store = idempotency_store

    def create_scope(self, workspace_uid: str | None, request: IdempotentRequest) -> IdempotencyScope:
        """Keys are scoped to `workspace_uid`, or to the operator if that is None."""
        return IdempotencyScope(self._idempotency_store, workspace_uid, request)


def retry_on_key_conflict[T](operation: Callable[[], T]) -> T:
    """Runs `operation` again if a request with the same key commits first, so that it returns that result."""
    try:
        return operation()
    except KeyAlreadyUsedError:
        return operation()
