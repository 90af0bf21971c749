"""Measures the CPU time of SDK calls, CLI commands and console pages, including that of the API on loopback."""

import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import CDPSession, sync_playwright

from benchmarks import seed_data
from benchmarks.deployment import Deployment
from benchmarks.loopback import build_admin_environment, serve_api_on_loopback
from benchmarks.routes import WORKSPACE
from pombo import Client

# `-> name` saves the first id that the command prints as the variable `{name}` for later commands.
COMMANDS = """
--help
webhooks create --help
estimate --events 1m --endpoints 100000
whoami
catalogue
catalogue get family0.type0
catalogue types --language python
catalogue types --language typescript
stats
activity
events list
events list --type email.*
events get {event_id}
deliveries list
deliveries get {endpoint_id} {attempt_id}
deliveries replay {endpoint_id} {attempt_id}
webhooks list
webhooks get {endpoint_id}
webhooks list --all --failing
webhooks test {endpoint_id}
webhooks preview --template slack --event-id {event_id}
webhooks pause {endpoint_id}
webhooks resume {endpoint_id}
webhooks blocking {ordered_endpoint_id} -> blocking_event_id
webhooks skip {ordered_endpoint_id} {blocking_event_id}
messages list {pull_endpoint_id} -> message_id
messages ack {pull_endpoint_id} {message_id}
cancellations create --since {yesterday} --dry-run
cancellations create --since {yesterday} --yes -> cancellation_id
cancellations list
cancellations get {cancellation_id}
cancellations delete {cancellation_id}
webhooks create {url} -> new_endpoint_id
webhooks update {new_endpoint_id} --description edited
webhooks disable {new_endpoint_id}
webhooks enable {new_endpoint_id}
webhooks rotate-secret {new_endpoint_id}
webhooks delete {new_endpoint_id}
recover {endpoint_id} --since {since} --no-wait -> recovery_id
recoveries list {endpoint_id}
recoveries get {endpoint_id} {recovery_id}
recoveries stop {endpoint_id} {recovery_id}
workspaces list
workspaces put new
workspaces get new
workspaces delete new
members list
members put new --email new@example.com
members get new
members token new
members delete new
keys list
keys create key --scope webhooks:read -> key_id
keys delete {key_id}
dead-letters list -> dead_letter_id
dead-letters discard {dead_letter_id}
dead-letters redrive --queue first
root-key rotate
publish email.sent [] -> published_event_id
events erase {published_event_id}
"""
PAGES = (
    "",
    "attempts",
    "events",
    "diagnosis",
    "types",
    "activity",
    "endpoints/new",
    "endpoints/{endpoint_id}",
    "endpoints/{endpoint_id}/settings",
    "endpoints/{endpoint_id}/activity",
    "endpoints/{endpoint_id}/edit",
    "endpoints/{pull_endpoint_id}",
    "endpoints/{ordered_endpoint_id}",
)
OPERATOR_PAGES = ("", "failing", "types", "cancellations", "dead-letters")
TYPESCRIPT_DIRECTORY = Path(__file__).parents[1] / "sdk" / "typescript"
TYPESCRIPT_CALLS = {
    "Node startup and getIdentity()": "await client.getIdentity()",
    "first item of listWorkspaceDeliveries()": "await first(client.listWorkspaceDeliveries())",
    "first item of listEvents()": "await first(client.listEvents())",
    "first item of listMessages()": "await first(client.listMessages('{pull_endpoint_id}'))",
    "first item of listBlockingEvents()": "await first(client.listBlockingEvents('{ordered_endpoint_id}'))",
    "first item of listCancellations()": "await first(client.listCancellations())",
    "all items of listEventTypes()": "for await (const type of client.listEventTypes());",
    "getStats()": "await client.getStats()",
    "publish()": "await client.publish({{workspace: client.workspace, type: 'email.sent', data: []}})",
}
_TYPESCRIPT_PREAMBLE = """import { Pombo } from "pombo";
const client = new Pombo(), first = (pages) => pages[Symbol.asyncIterator]().next();
"""
_CHROMIUM_OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def measure_interfaces(deployment: Deployment, variables: dict[str, str]) -> dict[str, float]:
    with serve_api_on_loopback(deployment) as url:
        cpu_seconds: dict[str, float] = {}
        for measure_interface in (
            _measure_python_client,
            _measure_typescript_client,
            _measure_console_pages,
            _measure_commands,
        ):
            seed_data.add_consumable_messages(deployment, variables)
            cpu_seconds |= measure_interface(deployment, url, dict(variables))
        return cpu_seconds


def _measure_python_client(deployment: Deployment, url: str, variables: dict[str, str]) -> dict[str, float]:
    with Client(url, deployment.admin_key, WORKSPACE) as client:
        client.webhooks.catalogue()
        return {
            "Python: first item of deliveries.list()": _measure_cpu_seconds(lambda: next(client.deliveries.list())),
            "Python: first item of events.list()": _measure_cpu_seconds(lambda: next(client.events.list())),
            "Python: first item of messages.list()": _measure_cpu_seconds(
                lambda: next(client.messages.list(variables["pull_endpoint_id"]))
            ),
            "Python: first item of webhooks.blocking()": _measure_cpu_seconds(
                lambda: next(client.webhooks.blocking(variables["ordered_endpoint_id"]))
            ),
            "Python: first item of cancellations.list()": _measure_cpu_seconds(
                lambda: next(client.cancellations.list())
            ),
            "Python: all items of event_types.list()": _measure_cpu_seconds(lambda: list(client.event_types.list())),
            "Python: webhooks.stats()": _measure_cpu_seconds(client.webhooks.stats),
            "Python: events.publish()": _measure_cpu_seconds(lambda: client.events.publish("email.sent", {})),
        }


def _measure_typescript_client(deployment: Deployment, url: str, variables: dict[str, str]) -> dict[str, float]:
    if not (TYPESCRIPT_DIRECTORY / "node_modules").exists():
        print("Skipping the TypeScript client: node_modules is missing. Run `make setup`.", file=sys.stderr)
        return {}
    subprocess.run(["npm", "run", "--silent", "--prefix", TYPESCRIPT_DIRECTORY, "build"], check=True)
    cpu_seconds = {}
    for name, call in TYPESCRIPT_CALLS.items():
        script = _TYPESCRIPT_PREAMBLE + call.format(**variables)
        run = partial(
            subprocess.run,
            env=build_admin_environment(deployment, url, WORKSPACE),
            cwd=TYPESCRIPT_DIRECTORY,
            check=True,
        )
        cpu_seconds[f"TypeScript: {name}"] = _measure_cpu_seconds(
            partial(run, ["node", "--input-type=module", "--eval", script])
        )
    return cpu_seconds


def _measure_commands(deployment: Deployment, url: str, variables: dict[str, str]) -> dict[str, float]:
    cpu_seconds = {}
    with TemporaryDirectory() as home_directory:
        environment = build_admin_environment(deployment, url, WORKSPACE) | {"HOME": home_directory}
        for line in COMMANDS.strip().splitlines():
            command, _, save_as = line.partition(" -> ")
            arguments = [
                sys.executable,
                "-m",
                "pombo_cli",
                *(["--json"] if save_as else []),
                *command.format(**variables).split(),
            ]
            cpu_start = _get_cpu_seconds()
            result = subprocess.run(arguments, env=environment, capture_output=True, text=True, input="y\n")
            cpu_seconds[f"pombo {command}"] = _get_cpu_seconds() - cpu_start
            if result.returncode:
                raise RuntimeError(f"`pombo {command}` exited with status {result.returncode}: {result.stderr}")
            if save_as:
                variables[save_as] = _parse_first_id(result.stdout)
    return cpu_seconds


def _parse_first_id(output: str) -> str:
    return str(re.findall(r'"id": ?"(.+?)"', output)[0])


def _measure_console_pages(deployment: Deployment, url: str, variables: dict[str, str]) -> dict[str, float]:
    """Measures a full reload of each page."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        print("Skipping the console: chromium was not found on PATH.", file=sys.stderr)
        return {}
    member_path = f"/workspaces/{WORKSPACE}/members/owner"
    scopes = ["webhooks:read", "webhooks:write"]
    deployment.call_api("PUT", member_path, {"email": "owner@example.com", "owner": True, "scopes": scopes})
    areas = [
        ("console", deployment.call_api("POST", f"{member_path}/tokens")["token"], PAGES),
        ("operator console", deployment.call_api("POST", "/operator-tokens")["token"], OPERATOR_PAGES),
    ]
    cpu_seconds = {}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=_CHROMIUM_OFFLINE_FLAGS) as browser,
    ):
        for area, token, routes in areas:
            page = browser.new_page()
            devtools = page.context.new_cdp_session(page)
            devtools.send("Performance.enable")
            page.goto(f"{url}/console/#token={token}")
            page.get_by_role("navigation", name="Sections").wait_for()
            for route in routes:
                page.evaluate("hash => history.replaceState(history.state, '', hash)", f"#/{route.format(**variables)}")
                cpu_start = _get_page_cpu_seconds(deployment, devtools)
                page.reload(wait_until="networkidle")
                cpu_seconds[f"{area} #/{route}"] = _get_page_cpu_seconds(deployment, devtools) - cpu_start
                page.get_by_role("navigation", name="Sections").wait_for()
                if page.get_by_role("heading", name="Not found").count():
                    raise RuntimeError(f"The {area} shows 'Not found' for route #/{route}.")
            page.close()
    return cpu_seconds


def _measure_cpu_seconds(action: Callable[[], object]) -> float:
    cpu_start = _get_cpu_seconds()
    action()
    return _get_cpu_seconds() - cpu_start


def _get_cpu_seconds() -> float:
    """Returns the CPU time of this process, which runs the API, plus that of its terminated children."""
    child_usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + child_usage.ru_utime + child_usage.ru_stime


def _get_page_cpu_seconds(deployment: Deployment, devtools: CDPSession) -> float:
    metrics = {metric["name"]: metric["value"] for metric in devtools.send("Performance.getMetrics")["metrics"]}
    return float(metrics["ProcessTime"]) + sum(invocation.cpu_seconds for invocation in deployment.meter.invocations)
