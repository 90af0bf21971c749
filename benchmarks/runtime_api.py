"""Runs a handler as Lambda does: in a new process under `awslambdaric`, which polls a loopback server for events."""

import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryFile

from pombo_functions.handler_support import Payload
from pombo_local.emulator import LOOPBACK

_RUNTIME_PACKAGES = ("awslambdaric", "simplejson", "snapshot-restore-py")


@dataclass
class ProcessMetrics:
    response_seconds: list[float] = field(default_factory=list)
    """Seconds from the start of the process to each response."""
    peak_bytes: int = 0


def link_runtime_packages(directory: Path) -> None:
    """Symlinks the Lambda runtime packages, and no other installed package, into `directory`."""
    for package in map(distribution, _RUNTIME_PACKAGES):
        for name in {file.parts[0] for file in package.files or []} - {"__pycache__", ".."}:
            (directory / name).symlink_to(str(package.locate_file(name)))


def run_handler_process(
    handler: str, python_path: Sequence[Path], environment: Mapping[str, str], events: Sequence[Payload]
) -> ProcessMetrics:
    encoded_events = [json.dumps(event).encode() for event in events]
    metrics = ProcessMetrics()
    errors: list[bytes] = []

    class RuntimeApi(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            self._write_response(200, encoded_events[len(metrics.response_seconds)])

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            metrics.response_seconds.append(time.perf_counter() - started_at)
            if self.path.endswith("error") or b"itemIdentifier" in body or b'\\"error\\":{' in body:
                errors.append(body)
            self._write_response(202, b"")

        def _write_response(self, status: int, body: bytes) -> None:
            self.send_response_only(status)
            self.send_header("Lambda-Runtime-Aws-Request-Id", "request")
            self.send_header("Lambda-Runtime-Deadline-Ms", str(int(time.time() + 60) * 1000))
            self.send_header("Lambda-Runtime-Invoked-Function-Arn", "function")
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer((LOOPBACK, 0), RuntimeApi) as server, TemporaryFile() as log_file:
        server.timeout = 1
        lambda_environment = {
            "AWS_LAMBDA_RUNTIME_API": f"{LOOPBACK}:{server.server_port}",
            "AWS_LAMBDA_INITIALIZATION_TYPE": "on-demand",
            "PYTHONPATH": ":".join(map(str, python_path)),
        }
        command = [sys.executable, "-S", "-P", "-m", "awslambdaric", handler]
        started_at = time.perf_counter()
        with subprocess.Popen(command, env={**environment, **lambda_environment}, stdout=log_file) as process:
            try:
                while len(metrics.response_seconds) < len(events) and not errors and process.poll() is None:
                    server.handle_request()
                if errors or process.poll() is not None:
                    log_file.seek(0)
                    log_output = log_file.read().decode()
                    raise RuntimeError(f"{handler} failed with exit status {process.returncode}: {errors} {log_output}")
                metrics.peak_bytes = _read_peak_memory_bytes(process.pid)
            finally:
                process.kill()
    return metrics


def _read_peak_memory_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
