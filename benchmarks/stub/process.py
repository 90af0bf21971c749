"""Starts the stub server in a child process, and fetches its recorded activity."""

import os
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi
import httpx
import msgspec
import trustme

from benchmarks.stub.services import QueuedMessage
from benchmarks.stub.tables import Json
from pombo_local.child_processes import run_child_process
from pombo_local.emulator import LOOPBACK, build_clean_environment, create_listening_socket

ORIGIN_COUNT = 50


class StubActivity(msgspec.Struct):
    """What the stub recorded since the previous `fetch_activity` call."""

    units: dict[str, int]
    sent_messages: list[tuple[str, QueuedMessage, int]]
    inserted_rows: list[tuple[str, Json]]
    execution_inputs: list[str]


@dataclass(frozen=True)
class Stub:
    origins: list[str]
    """Each origin serves both the AWS APIs and a webhook receiver."""
    ca_file: Path
    _http: httpx.Client

    @property
    def environment(self) -> dict[str, str]:
        return build_clean_environment() | {"AWS_ENDPOINT_URL": self.origins[0], "AWS_CA_BUNDLE": str(self.ca_file)}

    @property
    def tls_context(self) -> ssl.SSLContext:
        """Trusts the stub's CA and also loads certifi's roots, as a production sender does."""
        context = ssl.create_default_context(cafile=certifi.where())
        context.load_verify_locations(self.ca_file)
        return context

    def fetch_activity(self) -> StubActivity:
        return msgspec.json.decode(self._http.get(f"{self.origins[0]}/activity").content, type=StubActivity)


@contextmanager
def run_stub() -> Iterator[Stub]:
    """Runs the stub, and replaces this process's `AWS_*` variables so that all AWS clients connect to it."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory()))
        certificate_authority = trustme.CA()
        certificate_authority.cert_pem.write_to_path(directory / "ca.pem")
        server_certificate = certificate_authority.issue_cert(LOOPBACK)
        server_certificate.private_key_and_cert_chain_pem.write_to_path(directory / "server.pem")
        listeners = [stack.enter_context(create_listening_socket(0)) for _ in range(ORIGIN_COUNT)]
        descriptors = [listener.fileno() for listener in listeners]
        stack.enter_context(
            run_child_process(
                "benchmarks.stub.server",
                str(directory / "server.pem"),
                *map(str, descriptors),
                environment=build_clean_environment() | {"PYTHONPATH": str(Path(__file__).parents[2])},
                pass_fds=descriptors,
            )
        )
        tls_context = ssl.create_default_context(cafile=directory / "ca.pem")
        http = stack.enter_context(httpx.Client(verify=tls_context, trust_env=False, timeout=60))
        stub = Stub(
            [f"https://{LOOPBACK}:{server_socket.getsockname()[1]}" for server_socket in listeners],
            directory / "ca.pem",
            http,
        )
        for name in [name for name in os.environ if name.startswith(("AWS_", "POMBO_"))]:
            del os.environ[name]
        os.environ.update(stub.environment)
        stub.fetch_activity()
        yield stub
