"""Defines `pombo.Client`, which configures the connection and exposes the route groups."""

import copy
import os
import ssl
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Self

import httpx

from pombo._arguments import get_environment_default, require_argument, validate_header_value
from pombo._client.admin import DeadLetterQueues, Members, OperatorKeys, RootKey, WorkspaceKeys, Workspaces
from pombo._client.cancellations import Cancellations
from pombo._client.connection import Connection, build_path
from pombo._client.event_types import EventTypes
from pombo._client.events import Events
from pombo._client.imports import Imports, Keyrings
from pombo._client.messages import Messages
from pombo._client.webhooks import Deliveries, Recoveries, Webhooks
from pombo._errors import UsageError
from pombo._retries import RetryPolicy
from pombo.resources import Health, Identity

FilePath = str | os.PathLike[str]


class Client:
    """An API client for one deployment and one credential. Thread-safe.

    `url`, `key`, `workspace`, `client_cert` and `client_key` default to the environment variables of the
    same names: `POMBO_URL` and so on. Only an operator key needs a `workspace`.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        workspace: str | None = None,
        *,
        client_cert: FilePath | None = None,
        client_key: FilePath | None = None,
        timeout: float = 35,  # Longer than API Gateway's 30 s timeout.
        max_retries: int = 3,
        transport: httpx.BaseTransport | None = None,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self.url = _parse_base_url(require_argument("url", url))
        credential = validate_header_value("key", require_argument("key", key))
        if transport is not None and (client_cert or client_key):
            raise UsageError(
                "`transport` cannot be combined with `client_cert` or `client_key`. Configure TLS on the transport."
            )
        http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {credential}", "User-Agent": "pombo-python"},
            timeout=timeout,
            transport=transport,
            verify=_build_ssl_context(
                client_cert or get_environment_default("client_cert"),
                client_key or get_environment_default("client_key"),
            ),
        )
        workspace = get_environment_default("workspace") if workspace is None else workspace
        self._bind_connection(Connection(http, workspace, RetryPolicy(max_retries, sleep)))

    def _bind_connection(self, connection: Connection) -> None:
        self._connection = connection
        self.events = Events(connection)
        self.event_types = EventTypes(connection)
        self.webhooks = Webhooks(connection)
        self.deliveries = Deliveries(connection)
        self.messages = Messages(connection)
        self.recoveries = Recoveries(connection)
        self.workspaces = Workspaces(connection)
        self.members = Members(connection)
        self.workspace_keys = WorkspaceKeys(connection)
        self.operator_keys = OperatorKeys(connection)
        self.cancellations = Cancellations(connection)
        self.dead_letters = DeadLetterQueues(connection)
        self.imports = Imports(connection)
        self.keyrings = Keyrings(connection)
        self.root_key = RootKey(connection)

    @property
    def workspace(self) -> str | None:
        return self._connection.workspace

    def for_workspace(self, workspace: str) -> Self:
        """Returns a client that shares this connection pool and acts in `workspace`."""
        client = copy.copy(self)
        client._bind_connection(replace(self._connection, workspace=workspace))
        return client

    def me(self) -> Identity:
        return self._connection.get(Identity, build_path("/me"))

    def health(self) -> Health:
        return self._connection.get(Health, "/health")

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _parse_base_url(text: str) -> str:
    try:
        url = httpx.URL(text.strip().rstrip("/").removesuffix("/v1"))
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query or url.fragment):
            return str(url)
    except httpx.InvalidURL, UnicodeError:
        pass
    raise UsageError("`url` must have the form https://webhooks.example.com, with no credentials, query or fragment.")


def _build_ssl_context(certificate: FilePath | None, private_key: FilePath | None) -> ssl.SSLContext | bool:
    if certificate is None:
        if private_key is not None:
            raise UsageError("`client_key` requires `client_cert`. Pass it, or set POMBO_CLIENT_CERT.")
        return True
    context = httpx.create_ssl_context()
    try:
        context.load_cert_chain(certificate, private_key)
    except OSError as error:
        raise UsageError(
            f"Cannot load the client certificate {certificate} and its private key, as PEM: {error}"
        ) from None
    return context
