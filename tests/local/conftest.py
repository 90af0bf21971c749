from pathlib import Path
from queue import SimpleQueue

import pytest

from pombo_local.emulator import build_clean_environment
from pombo_local.functions import run_fork_server


@pytest.fixture(scope="module")
def output_lines():
    return SimpleQueue()


@pytest.fixture(scope="module")
def fork_server(output_lines):
    environment = build_clean_environment() | {"PYTHONPATH": str(Path(__file__).parent)}
    handlers = {"dispatcher": "handlers.run_event_commands", "api": "handlers.echo_event"}
    with run_fork_server(handlers, environment, lambda *line: output_lines.put(line)) as fork_server:
        yield fork_server
