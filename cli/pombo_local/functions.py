"""Emulates Lambda with process pools. Each process handles one invocation at a time."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe

from pombo_core.aws import schema
from pombo_local.child_processes import ChildProcess, run_child_process

MAX_PAYLOAD_BYTES = 6 * 1024 * 1024

OutputHandler = Callable[[str, str], None]
"""Called with a function's name and one line of its output."""


class FunctionError(Exception):
    """An invocation raised, timed out, crashed or exceeded the response limit. `error_type` is Lambda's `errorType`."""

    def __init__(self, error_type: str, message: str) -> None:
        super().__init__(message)
        self.error_type = error_type


class PayloadTooLargeError(Exception):
    """The event exceeds Lambda's payload limit."""


@dataclass(frozen=True)
class FunctionInstance:
    pid: int
    connection: Connection


@dataclass(frozen=True)
class ForkServer:
    """The process from which instances are forked."""

    child: ChildProcess
    handler_paths: Mapping[str, str]
    on_output: OutputHandler

    def fork_instance(self, function_name: str, environment: Mapping[str, str]) -> FunctionInstance:
        parent_connection, child_connection = Pipe()
        read_descriptor, write_descriptor = os.pipe()
        threading.Thread(target=self._relay_output, args=(function_name, read_descriptor), daemon=True).start()
        with child_connection, open(write_descriptor, "wb"):
            socket.send_fds(self.child.control_socket, [b"+"], [child_connection.fileno(), write_descriptor])
            parent_connection.send((function_name, self.handler_paths[function_name], dict(environment)))
            # macOS can drop a descriptor that is closed while in flight, so wait for the child's reply first.
            while not parent_connection.poll(0.5):
                if self.child.process.poll() is not None:
                    parent_connection.close()
                    raise EOFError
        return FunctionInstance(parent_connection.recv(), parent_connection)

    def _relay_output(self, function_name: str, descriptor: int) -> None:
        with open(descriptor, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                self.on_output(function_name, line.rstrip("\n"))


@contextmanager
def run_fork_server(
    handler_paths: Mapping[str, str], environment: Mapping[str, str], on_output: OutputHandler
) -> Iterator[ForkServer]:
    """Yield without waiting for the server's imports. `handler_paths` maps function names to dotted paths."""
    with run_child_process("pombo_local.function_process", *handler_paths.values(), environment=environment) as child:
        yield ForkServer(child, handler_paths, on_output)


class FunctionPool:
    """Up to `size` instances of a function, started on demand. The most recently used instance is reused first."""

    def __init__(self, fork_server: ForkServer, function_name: str, size: int, environment: Mapping[str, str]) -> None:
        self.function_name = function_name
        self.size = size
        self.pids: set[int] = set()
        self._fork_server = fork_server
        self._environment = environment
        self._semaphore = threading.Semaphore(size)
        self._idle_instances: list[FunctionInstance] = []

    def invoke(self, event: bytes) -> bytes:
        if len(event) > MAX_PAYLOAD_BYTES:
            raise PayloadTooLargeError
        with self._semaphore:
            try:
                response, error = self._invoke_instance(self._acquire_instance(), event)
            except EOFError, OSError:
                raise FunctionError("Runtime.ExitError", "The process exited during an invocation.") from None
        if response is None:
            raise FunctionError(*error)
        if len(response) > MAX_PAYLOAD_BYTES:
            raise FunctionError(
                "Function.ResponseSizeTooLarge", f"The response ({len(response):,} bytes) exceeds Lambda's 6 MB."
            )
        return response

    def _acquire_instance(self) -> FunctionInstance:
        with suppress(IndexError):
            # An idle instance sends nothing, so a readable connection means that its process has exited.
            while (instance := self._idle_instances.pop()).connection.poll():
                self._discard_instance(instance)
            return instance
        instance = self._fork_server.fork_instance(self.function_name, self._environment)
        self.pids.add(instance.pid)
        return instance

    def _invoke_instance(self, instance: FunctionInstance, event: bytes) -> tuple[bytes | None, tuple[str, str]]:
        timeout_seconds = schema.TIMEOUT_SECONDS[self.function_name]
        try:
            instance.connection.send_bytes(event)
            if not instance.connection.poll(timeout_seconds):
                os.kill(instance.pid, signal.SIGKILL)
                raise FunctionError("Sandbox.Timedout", f"The invocation timed out after {timeout_seconds} seconds.")
            result: tuple[bytes | None, tuple[str, str]] = instance.connection.recv()
        except Exception:
            self._discard_instance(instance)
            raise
        self._idle_instances.append(instance)
        return result

    def _discard_instance(self, instance: FunctionInstance) -> None:
        self.pids.discard(instance.pid)
        instance.connection.close()
