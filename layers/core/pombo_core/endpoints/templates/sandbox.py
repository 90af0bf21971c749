"""Runs customers' templates in a child process, which holds no keyring and is given no credentials.

Liquid's own limits do not cover the work inside one filter or range. Only killing a process can stop that work.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import msgspec

from pombo_core.endpoints.templates.messages import TIMEOUT_MESSAGE, RenderRequest, RenderResult
from pombo_core.model.errors import UnavailableError

RESTART_PENALTY_SECONDS = 1
"""The CPU time charged to a template whose timeout killed the process."""


class _Sandbox:
    """Starts the subprocess on the first request, and sends it one request at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def run(self, template: bytes, envelope: bytes | None) -> RenderResult:
        request = msgspec.json.encode(RenderRequest(template, envelope)) + b"\n"
        with self._lock:
            response = b""
            try:
                with suppress(BrokenPipeError):
                    response = self._send_request(request)
            finally:
                # After an interruption, the next caller must not receive this request's response.
                exit_status = None if response.endswith(b"\n") else self.stop()
        if exit_status == -signal.SIGVTALRM:
            return RenderResult(error=TIMEOUT_MESSAGE, cpu_seconds=RESTART_PENALTY_SECONDS)
        if exit_status is not None:
            raise UnavailableError(f"The process that renders templates ended with status {exit_status}. Try again.")
        return msgspec.json.decode(response, type=RenderResult)

    def stop(self) -> int | None:
        """Kills the subprocess and returns its exit status, or None if none was started."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        with suppress(BrokenPipeError), process:
            pass  # Leaving the block closes the pipes.
        return process.wait()

    def _send_request(self, request: bytes) -> bytes:
        process = self._process = self._process or _start_process()
        assert process.stdin
        assert process.stdout
        process.stdin.write(request)
        process.stdin.flush()
        return process.stdout.readline()


def _start_process() -> subprocess.Popen[bytes]:
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "TZ": "UTC"}
    # Lambda's Python finds its shared libraries by this variable.
    environment |= {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "pombo_core.endpoints.templates.engine"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,
    )


_SANDBOX = _Sandbox()
atexit.register(_SANDBOX.stop)
run = _SANDBOX.run
