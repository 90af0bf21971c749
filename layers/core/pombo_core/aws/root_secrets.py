"""Reads and rotates the stack's root secrets: the first admin key, and the keys for tokens and keyring encryption."""

import secrets
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mypy_boto3_secretsmanager import SecretsManagerClient

ROOT_CACHE_SECONDS = 60
"""How long a function may continue to seal (encrypt) keyrings with a root key that has been rotated."""


class RootSecret:
    def __init__(self, client: SecretsManagerClient, arn: str) -> None:
        self._client, self._arn = client, arn

    def get_current(self) -> tuple[str, str]:
        """Returns the current version id and value."""
        response = self._client.get_secret_value(SecretId=self._arn)
        return response["VersionId"], response["SecretString"].strip()

    def get_by_version(self, version: str) -> str:
        return self._client.get_secret_value(SecretId=self._arn, VersionId=version)["SecretString"].strip()

    def rotate(self, version: str) -> None:
        """Stores a new random value as `version`. Repeating the call with the same version has no effect."""
        with suppress(self._client.exceptions.ResourceExistsException):
            self._client.put_secret_value(
                SecretId=self._arn, ClientRequestToken=version, SecretString=secrets.token_hex(24)
            )
