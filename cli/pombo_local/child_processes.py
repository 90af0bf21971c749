"""Child processes that exit when their parent does, even if the parent is killed.

A child's standard input is a socket whose other end only the parent holds. The kernel closes that end even after a
SIGKILL, and the child exits on EOF.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

STOP_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class ChildProcess:
    process: subprocess.Popen[bytes]
    control_socket: socket.socket
    temp_directory: Path
    """The child's TMPDIR, which is deleted when the child exits."""

    def stop(self) -> None:
        self.control_socket.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_TIMEOUT_SECONDS)
        if self.process.returncode != 0:
            # macOS raises PermissionError for a process group that contains only zombies.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


@contextmanager
def run_child_process(
    module: str, *arguments: str, environment: Mapping[str, str], pass_fds: Sequence[int] = ()
) -> Iterator[ChildProcess]:
    """Run `module`, which must call `exit_process_group` when its standard input reaches EOF."""
    parent_socket, child_socket = socket.socketpair()
    with parent_socket, tempfile.TemporaryDirectory(prefix="pombo-") as temp_directory:
        with child_socket:
            process = subprocess.Popen(
                # -P prevents a file in the user's working directory from shadowing a library.
                [sys.executable, "-P", "-u", "-m", module, *arguments],
                stdin=child_socket.fileno(),
                stdout=subprocess.DEVNULL,
                env={**environment, "TMPDIR": temp_directory},
                pass_fds=pass_fds,
                # A new session does not receive the terminal's Ctrl-C, so the parent controls the shutdown order.
                start_new_session=True,
            )
        child = ChildProcess(process, parent_socket, Path(temp_directory))
        try:
            yield child
        finally:
            child.stop()


def exit_process_group() -> NoReturn:
    """Terminate this child process and all its descendants."""
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
    os._exit(0)


def ignore_group_sigterm() -> None:
    """Ignore the SIGTERM from `exit_process_group`. Unlike SIG_IGN, a handler is not inherited across exec."""
    signal.signal(signal.SIGTERM, lambda *_: None)
