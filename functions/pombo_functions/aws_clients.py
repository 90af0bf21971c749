"""Creates and caches boto3 clients, with timeouts and retries that suit a Lambda function."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import boto3
from botocore.config import Config

# botocore's default timeout of 60 seconds exceeds the functions' own timeouts.
_DEFAULT_CLIENT_CONFIG = Config(
    connect_timeout=2,
    read_timeout=4,
    retries={"mode": "standard", "total_max_attempts": 4},
    max_pool_connections=64,
    parameter_validation=False,
)
# Retrying a Lambda invocation could duplicate a request to a customer's endpoint.
_CLIENT_CONFIGS = {"lambda": Config(connect_timeout=2, read_timeout=27, retries={"total_max_attempts": 1})}


class _LazyClient:
    """A proxy that calls `get_client` when an attribute is accessed."""

    def __init__(self, get_client: Callable[[], Any]) -> None:
        self._get_client = get_client

    def __getattr__(self, name: str) -> Any:
        return getattr(self._get_client(), name)


class AwsClientFactory:
    def __init__(self, session: boto3.Session, customer_timeout_seconds: float) -> None:
        self._session = session
        self._customer_timeout_seconds = customer_timeout_seconds
        self._clients: dict[str, Any] = {}
        self._client_lock = threading.Lock()

    def get_client(self, service: Any) -> Any:
        # boto3 clients are thread-safe, but sessions are not.
        with self._client_lock:
            if service not in self._clients:
                self._clients[service] = self._session.client(
                    service, config=_CLIENT_CONFIGS.get(service, _DEFAULT_CLIENT_CONFIG)
                )
            return self._clients[service]

    def get_lazy_client(self, service: str) -> Any:
        """Returns a proxy that creates the client on first use, which shortens cold starts."""
        return _LazyClient(lambda: self.get_client(service))

    def create_customer_client(self, service: Any, region: str, credentials: Mapping[str, str]) -> Any:
        """Creates a client with a customer role's `credentials`. It never retries: a call is one delivery attempt."""
        config = Config(
            connect_timeout=self._customer_timeout_seconds,
            read_timeout=self._customer_timeout_seconds,
            retries={"total_max_attempts": 1},
            max_pool_connections=10,
        )
        with self._client_lock:
            return self._session.client(
                service,
                region_name=region,
                aws_access_key_id=credentials["AccessKeyId"],
                aws_secret_access_key=credentials["SecretAccessKey"],
                aws_session_token=credentials["SessionToken"],
                config=config,
            )
