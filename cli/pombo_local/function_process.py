"""The fork server: imports the handlers once, then forks an instance for each pair of descriptors it receives.

An instance reads invocations from the first descriptor and writes its output to the second. Forking takes milliseconds,
and is safe because this process has no threads.
"""

import json
import os
import pkgutil
import signal
import socket
import sys
import time
import traceback
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import msgspec

from pombo_core.aws import schema
from pombo_core.model.settings import DEFAULT_MEMORY_MB
from pombo_local.child_processes import exit_process_group, ignore_group_sigterm

Handler = Callable[[Any, "LambdaContext"], Any]


@dataclass(frozen=True)
class LambdaContext:
    """The `context` argument of a Lambda handler."""

    function_name: str
    invoked_function_arn: str
    memory_limit_in_mb: int
    deadline: float
    aws_request_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    function_version: str = "$LATEST"

    def get_remaining_time_in_millis(self) -> int:
        return int((self.deadline - time.monotonic()) * 1000)


def main(handler_paths: list[str]) -> NoReturn:
    handlers: dict[str, Handler] = {path: pkgutil.resolve_name(path) for path in handler_paths}
    ignore_group_sigterm()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    parent_socket = socket.socket(fileno=sys.stdin.fileno())
    with suppress(ConnectionError):
        while descriptors := socket.recv_fds(parent_socket, 1, 2)[1]:
            if os.fork() == 0:
                _run_instance(handlers, *descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
    exit_process_group()


def _run_instance(handlers: dict[str, Handler], connection_descriptor: int, output_descriptor: int) -> NoReturn:
    try:
        for signal_number in (signal.SIGTERM, signal.SIGCHLD):
            signal.signal(signal_number, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        os.dup2(output_descriptor, sys.stdout.fileno())
        os.dup2(output_descriptor, sys.stderr.fileno())
        _serve_invocations(handlers, Connection(connection_descriptor))
    finally:
        os._exit(0)


def _serve_invocations(handlers: dict[str, Handler], connection: Connection) -> NoReturn:
    function_name, handler_path, environment = connection.recv()
    os.environ.update(environment)
    connection.send(os.getpid())
    while True:
        event = msgspec.json.decode(connection.recv_bytes())
        context = LambdaContext(
            function_name=f"pombo-{function_name}",
            invoked_function_arn=f"arn:aws:lambda:us-east-1:000000000000:function:pombo-{function_name}",
            memory_limit_in_mb=DEFAULT_MEMORY_MB,
            deadline=time.monotonic() + schema.TIMEOUT_SECONDS[function_name],
        )
        try:
            # Use json, as Lambda's runtime does: msgspec would accept values that Lambda rejects, such as bytes.
            connection.send((json.dumps(handlers[handler_path](event, context)).encode(), None))
        except Exception as error:
            traceback.print_exc()
            connection.send((None, (type(error).__name__, str(error))))


if __name__ == "__main__":
    main(sys.argv[1:])
