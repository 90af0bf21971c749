"""Stores keyrings. A keyring is immutable, so it can be cached indefinitely."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

import msgspec
from cachetools import LRUCache, cachedmethod

from pombo_core.model.endpoint import Keyring, KeyringRef

if TYPE_CHECKING:
    from mypy_boto3_secretsmanager import SecretsManagerClient


class KeyringUnreadableError(Exception):
    """The keyring was just created and has not propagated yet, or was just replaced and deleted."""


class KeyringBackend(Protocol):
    def put(self, ref: KeyringRef, keyring: Keyring) -> None: ...

    def get(self, ref: KeyringRef) -> Keyring:
        """Raises KeyringUnreadableError if the keyring is not found."""

    def delete(self, ref: KeyringRef) -> None:
        """Does nothing if the keyring does not exist."""


class KeyringStore:
    """Routes each call to `ref.backend`, so that keyrings stay readable after `key_store` changes."""

    def __init__(self, get_backend: Callable[[str], KeyringBackend]) -> None:
        self._get_backend = get_backend
        self._cache: LRUCache[KeyringRef, Keyring] = LRUCache(maxsize=10_000)
        self._lock = threading.Lock()

    def is_cached(self, ref: KeyringRef) -> bool:
        return ref in self._cache

    @cachedmethod(lambda self: self._cache, key=lambda _, ref: ref, lock=lambda self: self._lock)
    def get(self, ref: KeyringRef) -> Keyring:
        return self._get_backend(ref.backend).get(ref)

    def put(self, ref: KeyringRef, keyring: Keyring) -> None:
        self._get_backend(ref.backend).put(ref, keyring)

    def delete(self, ref: KeyringRef) -> None:
        self._get_backend(ref.backend).delete(ref)


class SecretsManagerBackend:
    def __init__(self, client: SecretsManagerClient, prefix: str, kms_key: str | None, tags: Mapping[str, str]) -> None:
        self._client = client
        self._prefix = prefix
        self._create_options: dict[str, Any] = {}
        if kms_key:
            self._create_options["KmsKeyId"] = kms_key
        if tags:
            self._create_options["Tags"] = [{"Key": key, "Value": value} for key, value in tags.items()]
        # Secrets Manager raises InvalidRequestException for a secret that is being deleted.
        self._not_found_errors = (
            client.exceptions.ResourceNotFoundException,
            client.exceptions.InvalidRequestException,
        )

    def put(self, ref: KeyringRef, keyring: Keyring) -> None:
        # The name is new, so it can only exist if botocore repeated a call that had succeeded.
        with suppress(self._client.exceptions.ResourceExistsException):
            self._client.create_secret(
                Name=self._build_secret_name(ref),
                SecretString=msgspec.json.encode(keyring).decode(),
                **self._create_options,
            )

    def get(self, ref: KeyringRef) -> Keyring:
        try:
            response = self._client.get_secret_value(SecretId=self._build_secret_name(ref))
        except self._not_found_errors:
            raise KeyringUnreadableError(ref.id) from None
        return msgspec.json.decode(response["SecretString"], type=Keyring)

    def delete(self, ref: KeyringRef) -> None:
        with suppress(*self._not_found_errors):
            self._client.delete_secret(SecretId=self._build_secret_name(ref), ForceDeleteWithoutRecovery=True)

    def _build_secret_name(self, ref: KeyringRef) -> str:
        return f"{self._prefix}{ref.workspace_uid}/{ref.endpoint_id}/{ref.id}"
