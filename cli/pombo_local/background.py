"""Runs `pombo dev` as a subprocess, for tests and benchmarks."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

POMBO_EXECUTABLE = Path(sys.executable).with_name("pombo")


@contextmanager
def run_dev_process(
    directory: Path, config: str = "", env: Mapping[str, str] | None = None
) -> Iterator[tuple[subprocess.Popen[bytes], dict[str, Any]]]:
    """Yield the process and the contents of its ready file. Its output goes to `directory / "dev.log"`."""
    settings_file, ready_file, log_file = (directory / name for name in ("pombo.toml", "ready.json", "dev.log"))
    settings_file.write_text(config, encoding="utf-8")
    ready_file.unlink(missing_ok=True)
    command: list[str | Path] = [
        POMBO_EXECUTABLE,
        "dev",
        "--port",
        "0",
        "--config",
        settings_file,
        "--ready-file",
        ready_file,
    ]
    with (
        log_file.open("wb") as output,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while not ready_file.exists():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"pombo dev did not become ready:\n{log_file.read_text(encoding='utf-8')}")
                time.sleep(0.05)
            yield process, json.loads(ready_file.read_bytes())
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def run_dev_in_background(directory: Path, config: str = "") -> Iterator[dict[str, Any]]:
    """Yield the ready file's contents: `url`, `admin_key`, `workspace`, `api_key`, `console_url` and more."""
    with run_dev_process(directory, config) as (_, connection_info):
        yield connection_info
