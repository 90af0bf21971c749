"""Runs ministack on a free loopback port, and builds an environment that cannot reach real AWS."""

import os
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import boto3
import botocore.session
import httpx
from botocore.config import Config

from pombo_local.child_processes import run_child_process
from pombo_local.lifecycle import LocalStackError

LOOPBACK = "127.0.0.1"
REGION = "us-east-1"
ACCOUNT_ID = "000000000000"
DUMMY_KEY = "test"
START_TIMEOUT_SECONDS = 60

# Children inherit only these: AWS_PROFILE, proxy variables or ministack's PERSIST_STATE would misconfigure them.
INHERITED_VARIABLES = ("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH", "SSL_CERT_FILE")


@dataclass(frozen=True)
class Emulator:
    url: str
    process: subprocess.Popen[bytes]

    @property
    def environment(self) -> dict[str, str]:
        """The whole environment for a process that calls the emulator. Do not merge `os.environ` into it."""
        return _build_emulator_environment(self.url)

    def create_session(self) -> boto3.Session:
        return EmulatorSession(self.url)


class EmulatorSession(boto3.Session):
    """A session whose clients call the emulator, regardless of environment variables and ~/.aws."""

    def __init__(self, url: str, *, account: str | None = None) -> None:
        """The emulator treats a 12-digit access key as the account id, so `account` is used as the key."""
        # Each value is (key in the config file, environment variable, default, conversion).
        session_variables = {
            "profile": (None, None, None, None),
            "config_file": (None, None, os.devnull, None),
            "credentials_file": (None, None, os.devnull, None),
            "defaults_mode": (None, None, "standard", None),
        }
        botocore_session = botocore.session.Session(session_vars=session_variables)
        super().__init__(account or DUMMY_KEY, DUMMY_KEY, region_name=REGION, botocore_session=botocore_session)
        config = Config(
            proxies={},
            max_pool_connections=64,
            use_fips_endpoint=False,
            use_dualstack_endpoint=False,
        )
        self.client = partial(self.client, endpoint_url=url, config=config)  # type: ignore[method-assign]


@contextmanager
def run_emulator(extra_environment: Mapping[str, str] | None = None) -> Iterator[Emulator]:
    """Yield the emulator once its health check passes. `extra_environment` sets ministack options, such as AUTH."""
    with ExitStack() as stack:
        # The child inherits the socket, so no other process can take the port in between.
        with create_listening_socket(0) as listener:
            url, descriptor = get_socket_url(listener), listener.fileno()
            environment = {
                **_build_emulator_environment(url),
                "GATEWAY_PORT": str(listener.getsockname()[1]),
                "BIND_HOST": LOOPBACK,
                "IOT_MTLS_ENABLED": "0",
                "SFTP_ENABLED": "0",
                "DOCKER_HOST": "unix:///nonexistent/docker.sock",
                "LOG_LEVEL": "ERROR",
                **(extra_environment or {}),
            }
            child = stack.enter_context(
                run_child_process(
                    "pombo_local.emulator_process",
                    str(descriptor),
                    environment=environment,
                    pass_fds=[descriptor],
                )
            )
        try:
            httpx.get(f"{url}/_ministack/health", timeout=START_TIMEOUT_SECONDS, trust_env=False).raise_for_status()
        except httpx.HTTPError as error:
            raise LocalStackError(f"The AWS emulator did not start: {error}") from None
        yield Emulator(url, child.process)


def create_listening_socket(port: int) -> socket.socket:
    listener = socket.create_server((LOOPBACK, port), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def get_socket_url(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}"


def build_clean_environment() -> dict[str, str]:
    """Return an environment with dummy credentials and none of the user's AWS configuration."""
    return {
        **{name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
        "AWS_ACCESS_KEY_ID": DUMMY_KEY,
        "AWS_SECRET_ACCESS_KEY": DUMMY_KEY,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "CDK_DISABLE_CLI_TELEMETRY": "true",
        # Also keeps Python from asking macOS for its proxies, which crashes a forked process.
        "no_proxy": "*",
    }


def _build_emulator_environment(url: str) -> dict[str, str]:
    return build_clean_environment() | {"AWS_ENDPOINT_URL": url}
