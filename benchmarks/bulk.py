"""Measures bulk commands by row count. `python -m benchmarks.bulk ROWS` runs them at a custom size."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Annotated, NamedTuple

import httpx
import typer
from msgspec.structs import replace

from benchmarks import payloads, seed_data
from benchmarks.deployment import Deployment, create_deployment
from benchmarks.figures import Table
from benchmarks.loopback import build_admin_environment, serve_api_on_loopback
from benchmarks.stub.process import Stub, run_stub
from pombo.catalogue.entries import MAX_TYPES
from pombo.testing import new_secret, sign
from pombo_core.model.attempt import Task
from pombo_functions.api.main import Api
from pombo_local.emulator import create_listening_socket, get_socket_url
from pombo_local.server import build_json_response, run_http_server

ROW_COUNTS = (10, 100, 1000)
WORKSPACE = "acme"
POMBO_ARGUMENTS = ("-m", "pombo_cli")

# Linux counts a parent's memory toward the peak of its child, so a small launcher starts the command.
_LAUNCHER_SCRIPT = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
_SINGLE_CALLS_SCRIPT = """
import json, pombo, sys
client = pombo.Client()
for line in map(json.loads, open(sys.argv[1])):
    client.workspaces.put(line["workspace"], name=line["name"])
    client.for_workspace(line["workspace"]).webhooks.create(**line["endpoints"][0])
"""


class ResourceUsage(NamedTuple):
    command_seconds: float
    peak_bytes: float
    handler_seconds: float
    request_count: int
    aws_call_count: int


Results = Iterator[tuple[str, int, ResourceUsage]]
"""Tuples of command label, row count and resource usage."""


@dataclass(frozen=True)
class CommandRunner:
    deployment: Deployment
    url: str
    directory: Path

    def write_file(self, name: str, text: str) -> str:
        (self.directory / name).write_text(text, encoding="utf-8")
        return str(self.directory / name)

    def run_python(self, *arguments: str, while_running: Callable[[IO[str]], None] | None = None) -> ResourceUsage:
        """Runs Python with `arguments`. `while_running` is called with the stderr pipe of the process."""
        self.deployment.reset_state()
        environment = build_admin_environment(self.deployment, self.url, WORKSPACE) | {"HOME": str(self.directory)}
        command = [sys.executable, "-c", _LAUNCHER_SCRIPT, *arguments]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            if while_running and process.stderr:
                while_running(process.stderr)
            stdout, stderr = process.communicate()
        if process.returncode:
            raise RuntimeError(f"The command exited with status {process.returncode}: {stderr}")
        cpu_seconds, peak_bytes = map(float, stdout.split())
        invocations = self.deployment.meter.invocations
        aws_call_count = sum(len(invocation.aws_calls) for invocation in invocations)
        return ResourceUsage(
            cpu_seconds,
            peak_bytes,
            sum(invocation.cpu_seconds for invocation in invocations),
            len(invocations),
            aws_call_count,
        )


def measure_single_calls(runner: CommandRunner, row_count: int) -> Results:
    usage = runner.run_python("-c", _SINGLE_CALLS_SCRIPT, _write_import_file(runner, row_count))
    yield "import by individual SDK calls", row_count, usage


def measure_migration_commands(runner: CommandRunner, row_count: int) -> Results:
    yield "import", row_count, runner.run_python(*POMBO_ARGUMENTS, "import", _write_import_file(runner, row_count))
    yield "export", row_count, runner.run_python(*POMBO_ARGUMENTS, "export")
    deployment = runner.deployment
    deployment.settings = replace(deployment.settings, key_store="sealed")
    deployment.functions["api"] = Api(deployment.create_container())
    yield "keyrings move", row_count, runner.run_python(*POMBO_ARGUMENTS, "keyrings", "move")


def measure_catalogue_push(runner: CommandRunner, row_count: int) -> Results:
    row_count = min(row_count, MAX_TYPES - len(runner.deployment.container.event_type_service.list_all()))
    event_types = [
        {"id": f"family{index // 10}.type{index}", **seed_data.EVENT_DEFINITION} for index in range(row_count)
    ]
    catalogue_file = runner.write_file("events.json", json.dumps({"events": event_types}))
    push_arguments = (*POMBO_ARGUMENTS, "catalogue", "push", catalogue_file)
    yield "catalogue push", row_count, runner.run_python(*push_arguments)
    yield "catalogue push, with no change", row_count, runner.run_python(*push_arguments)


def measure_listen(runner: CommandRunner, row_count: int) -> Results:
    secret = new_secret()
    deployment = runner.deployment
    pull_endpoint_id = deployment.call_api(
        "POST", "/webhooks", {"type": "pull", "signing_secret": secret}, x_workspace=WORKSPACE
    )["id"]
    [endpoint] = seed_data.list_endpoints(deployment, WORKSPACE)
    deployment.container.inbox_store.add(
        Task.for_first_attempt(event.workspace_uid, pull_endpoint_id, event.id, event.event_type)
        for event in seed_data.add_events(deployment, endpoint.workspace_uid, row_count)
    )

    def send_deliveries(stderr: IO[str]) -> None:
        [url] = re.findall(r"http://\S+", stderr.readline())
        with httpx.Client(trust_env=False) as http:
            for _ in range(row_count):
                body, headers = sign(payloads.generate_data(), secret)
                http.post(url, content=body, headers=headers).raise_for_status()

    with create_listening_socket(0) as app_socket, run_http_server(app_socket, lambda _: build_json_response(200, {})):
        app_url = get_socket_url(app_socket)
        arguments = (*POMBO_ARGUMENTS, "listen", "--secret", secret, "--count", str(row_count), "--forward", app_url)
        yield "listen --forward", row_count, runner.run_python(*arguments, while_running=send_deliveries)
        yield "listen --forward --endpoint", row_count, runner.run_python(*arguments, "--endpoint", pull_endpoint_id)


GROUPS = {
    "single_calls": measure_single_calls,
    "migration": measure_migration_commands,
    "catalogue": measure_catalogue_push,
    "listen": measure_listen,
}


def measure(
    stub: Stub, row_counts: Sequence[int] = ROW_COUNTS, groups: Sequence[str] = tuple(GROUPS)
) -> Iterator[Table]:
    rows_by_command: dict[str, list[list[str]]] = {}
    for group in groups:
        for row_count in row_counts:
            with _create_runner(stub) as runner:
                for command, actual_row_count, usage in GROUPS[group](runner, row_count):
                    row = [command, f"{actual_row_count:,}", *_format_cells(usage)]
                    rows_by_command.setdefault(command, []).append(row)
    yield Table(
        "Bulk commands",
        ["", "rows", "command CPU, s", "command memory, MB", "handler CPU, s", "requests", "AWS calls"],
        [row for rows in rows_by_command.values() for row in rows],
    )


@contextmanager
def _create_runner(stub: Stub) -> Iterator[CommandRunner]:
    with (
        create_deployment(stub) as deployment,
        serve_api_on_loopback(deployment) as url,
        TemporaryDirectory() as directory,
    ):
        deployment.add_workspace(WORKSPACE, [])
        yield CommandRunner(deployment, url, Path(directory))


def _write_import_file(runner: CommandRunner, row_count: int) -> str:
    """Writes `row_count` workspaces, each with one endpoint that has its own secret, and returns the path."""
    endpoint = {"url": f"{runner.deployment.stub.origins[0]}/hook", "reference": "main"}
    lines = (
        {
            "workspace": f"w{index}",
            "name": f"Customer {index}",
            "endpoints": [endpoint | {"signing_secret": new_secret()}],
        }
        for index in range(row_count)
    )
    return runner.write_file("customers.jsonl", "\n".join(map(json.dumps, lines)))


def _format_cells(usage: ResourceUsage) -> list[str]:
    return [
        f"{usage.command_seconds:.2f}",
        f"{usage.peak_bytes / 1e6:.0f}",
        f"{usage.handler_seconds:.2f}",
        f"{usage.request_count:,}",
        f"{usage.aws_call_count:,}",
    ]


def main(
    rows: Annotated[int, typer.Argument(min=1)],
    groups: Annotated[list[str] | None, typer.Argument(help=f"One or more of: {', '.join(GROUPS)}.")] = None,
) -> None:
    if unknown_groups := [group for group in groups or [] if group not in GROUPS]:
        raise typer.BadParameter(f"Unknown group {unknown_groups[0]!r}. Choose from: {', '.join(GROUPS)}.")
    with run_stub() as stub:
        for table in measure(stub, [rows], groups or list(GROUPS)):
            print(table.to_markdown())


if __name__ == "__main__":
    typer.run(main)
