"""Runs the whole stack locally: the emulator, the functions, their pollers and the HTTP API."""

import os
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from email.utils import parseaddr
from functools import partial
from typing import NoReturn

import boto3
import httpx
import msgspec

from pombo import Client
from pombo_core.aws import schema
from pombo_core.aws.schema import get_variable_name
from pombo_core.model.settings import Settings
from pombo_local.emulator import (
    Emulator,
    build_clean_environment,
    create_listening_socket,
    get_socket_url,
    run_emulator,
)
from pombo_local.functions import ForkServer, FunctionPool, run_fork_server
from pombo_local.gateway import handle_api_request, handle_invoke_request
from pombo_local.lifecycle import LocalStackError
from pombo_local.log import LogPrinter
from pombo_local.pollers import PollerRunner, QueuePoller, SchedulePoller, StreamPoller
from pombo_local.provision import provision_resources
from pombo_local.server import Request, Response, build_json_response, run_http_server
lazy from pombo_local.customer_aws import ENDPOINT_VARIABLES, CustomerAwsProxy

LOCAL_DEFAULTS: dict[str, object] = {
    "environment": "development",
    "allow_networks": ["127.0.0.0/8", "::1/128"],
    "mail_from": "pombo@example.com",
}

# The maximum number of processes per event source. A table stream has one, to process its records in order.
MAX_INSTANCES_BY_SOURCE = {
    "http": 12,
    "invoke": 12,
    "iam": 12,
    "first": 32,
    "bulk": 4,
    "retry": 8,
    "slow": 8,
    "batched": 8,
    "chores": 2,
    "ingest": 2,
}
PUBLISH_FUNCTION = "pombo-publish"


@dataclass(frozen=True)
class LocalStack:
    url: str
    admin_key: str
    emulator: Emulator
    ingest_queue_url: str | None
    lambda_url: str
    """The Lambda endpoint URL for invoking PUBLISH_FUNCTION."""
    fork_server: ForkServer

    def create_client(self, workspace: str) -> Client:
        # With an explicit transport, httpx ignores proxy environment variables.
        return Client(self.url, self.admin_key, workspace, transport=httpx.HTTPTransport())

    def monitor_processes(self) -> NoReturn:
        """Block until the emulator or the fork server exits, and then raise `LocalStackError`."""
        processes = {"The AWS emulator": self.emulator.process, "The fork server": self.fork_server.child.process}
        while True:
            for name, process in processes.items():
                if process.poll() is not None:
                    raise LocalStackError(f"{name} exited with status {process.returncode}.")
            time.sleep(0.5)


@contextmanager
def run_stack(settings: Settings, port: int, log_printer: LogPrinter) -> Iterator[LocalStack]:
    function_names = [name for name in schema.TIMEOUT_SECONDS if name != "ingest" or settings.ingest.enabled]
    with ExitStack() as exit_stack:
        api_socket = exit_stack.enter_context(_create_api_socket(port))
        invoke_socket = exit_stack.enter_context(create_listening_socket(0))
        publish_socket = exit_stack.enter_context(create_listening_socket(0))
        handler_paths = {name: schema.get_handler_path(name) for name in function_names}
        fork_server = exit_stack.enter_context(
            run_fork_server(handler_paths, build_clean_environment(), log_printer.print_line)
        )
        emulator = exit_stack.enter_context(run_emulator())
        session = emulator.create_session()
        resource_environment = provision_resources(session)
        if settings.mail_from:
            # The emulator, like SES, rejects an unverified sender.
            session.client("sesv2").create_email_identity(EmailIdentity=parseaddr(settings.mail_from)[1])

        settings_file = fork_server.child.temp_directory / "settings.json"
        settings_file.write_bytes(msgspec.json.encode(settings))
        environment = {
            **emulator.environment,
            **resource_environment,
            "AWS_ENDPOINT_URL_LAMBDA": get_socket_url(invoke_socket),
            get_variable_name("console", "url"): get_socket_url(api_socket),
            get_variable_name("settings", "file"): str(settings_file),
        }
        if settings.delivers_to_aws:
            environment |= exit_stack.enter_context(
                _run_customer_aws_proxy(emulator, resource_environment[get_variable_name("dispatcher", "role")])
            )
        pools = {
            source: FunctionPool(fork_server, function_name, size, environment)
            for source, (function_name, size) in _build_event_sources(settings).items()
            if function_name in function_names
        }

        # On shutdown, stop the functions first, so that none connects to a port that the emulator has released.
        exit_stack.callback(fork_server.child.stop)
        poller_runner = PollerRunner(log_printer.print_warning)
        exit_stack.callback(poller_runner.stop_event.set)
        _start_pollers(poller_runner, session, resource_environment, pools)

        invoke_handler = partial(
            handle_invoke_request, resource_environment[get_variable_name("dispatcher", "function")], pools["invoke"]
        )
        exit_stack.enter_context(run_http_server(invoke_socket, invoke_handler))
        exit_stack.enter_context(
            run_http_server(publish_socket, partial(handle_invoke_request, PUBLISH_FUNCTION, pools["iam"]))
        )
        exit_stack.enter_context(
            run_http_server(api_socket, partial(_handle_http_request, emulator, pools, log_printer))
        )
        secret = session.client("secretsmanager").get_secret_value(
            SecretId=resource_environment[get_variable_name("admin_key", "secret")]
        )
        ingest_queue_url = resource_environment[get_variable_name("ingest", "queue")] if "ingest" in pools else None
        exit_stack.callback(log_printer.close)
        admin_key = secret["SecretString"]
        yield LocalStack(
            get_socket_url(api_socket),
            admin_key,
            emulator,
            ingest_queue_url,
            get_socket_url(publish_socket),
            fork_server,
        )


@contextmanager
def _run_customer_aws_proxy(emulator: Emulator, principal_arn: str) -> Iterator[dict[str, str]]:
    """Yield the environment variables that route the functions' STS and EventBridge calls to the proxy."""
    with (
        create_listening_socket(0) as listener,
        closing(CustomerAwsProxy(emulator.url, principal_arn)) as proxy,
        run_http_server(listener, proxy.handle_request),
    ):
        yield dict.fromkeys(ENDPOINT_VARIABLES, get_socket_url(listener))


def _build_event_sources(settings: Settings) -> dict[str, tuple[str, int]]:
    """Return (function name, pool size) for each event source."""
    return {
        "http": ("api", MAX_INSTANCES_BY_SOURCE["http"]),
        "invoke": ("dispatcher", MAX_INSTANCES_BY_SOURCE["invoke"]),
        "iam": ("publish", MAX_INSTANCES_BY_SOURCE["iam"]),
        **{
            name: (queue.function, min(MAX_INSTANCES_BY_SOURCE[name], settings.max_concurrency))
            for name, queue in schema.QUEUES.items()
        },
        **{name: (stream.function, 1) for name, stream in schema.TABLES.items() if stream},
    }


def _start_pollers(
    poller_runner: PollerRunner,
    session: boto3.Session,
    resource_environment: Mapping[str, str],
    pools: Mapping[str, FunctionPool],
) -> None:
    sqs, streams_client = session.client("sqs"), session.client("dynamodbstreams")
    for name, queue in schema.QUEUES.items():
        if name in pools:
            poller_runner.start_queue_poller(
                QueuePoller(sqs, resource_environment[get_variable_name(name, "queue")], queue.batch_size, pools[name])
            )
    for name, stream in schema.TABLES.items():
        if stream:
            poller_runner.start_poller(
                StreamPoller(
                    streams_client, resource_environment[get_variable_name(name, "table")], stream, pools[name]
                )
            )
    poller_runner.start_poller(SchedulePoller(pools["chores"]))


def _create_api_socket(port: int) -> socket.socket:
    try:
        return create_listening_socket(port)
    except OSError as error:
        raise LocalStackError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0).lower()}. "
            "Choose another with --port, or use --port 0 for any free port."
        ) from None


def _handle_http_request(
    emulator: Emulator, pools: Mapping[str, FunctionPool], log_printer: LogPrinter, request: Request
) -> Response:
    match request.method, request.path:
        case "GET", "/_dev/mail":
            return build_json_response(200, _list_sent_emails(emulator))
        case "GET", "/_dev/processes":
            return build_json_response(200, _list_processes(emulator, pools))
        case _:
            return handle_api_request(pools["http"], request, log_printer.print_warning)


def _list_sent_emails(emulator: Emulator) -> list[dict[str, object]]:
    emails_by_account = httpx.get(f"{emulator.url}/_ministack/ses/messages", trust_env=False).json()["messages"]
    return [
        {"to": email["To"], "subject": email["Subject"], "text": email["BodyText"]}
        for emails in emails_by_account.values()
        for email in emails
    ]


def _list_processes(emulator: Emulator, pools: Mapping[str, FunctionPool]) -> list[dict[str, object]]:
    return [
        {"name": "dev", "source": None, "pid": os.getpid()},
        {"name": "emulator", "source": None, "pid": emulator.process.pid},
        *(
            {"name": pool.function_name, "source": source, "pid": pid}
            for source, pool in pools.items()
            for pid in sorted(pool.pids)
        ),
    ]
