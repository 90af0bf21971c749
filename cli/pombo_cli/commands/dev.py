"""`pombo dev`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
lazy import msgspec

lazy from pombo_cli import terminal
lazy from pombo_cli.errors import build_usage_error
lazy from pombo_core.model.errors import SettingsError
lazy from pombo_core.settings_file import load_settings
lazy from pombo_local import log, seed_data
lazy from pombo_local.lifecycle import handle_stop_signals, require_local_extra
lazy from pombo_local.stack import LOCAL_DEFAULTS, run_stack

DEFAULT_CONFIG_FILE = Path("pombo.toml")


def run_dev_server(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The loopback port; 0 picks a free port.")] = 8787,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The settings. Default: ./pombo.toml, if there is one."),
    ] = None,
    ready_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Write the URL and keys here, as JSON, when ready."),
    ] = None,
) -> None:
    """Run Pombo on this machine, on an AWS emulator. No account is needed."""
    require_local_extra()
    with handle_stop_signals():
        if config is None and DEFAULT_CONFIG_FILE.exists():
            config = DEFAULT_CONFIG_FILE
        try:
            settings = load_settings(config, LOCAL_DEFAULTS)
        except SettingsError as error:
            raise build_usage_error(str(error)) from None
        with run_stack(settings, port, log.LogPrinter()) as stack:
            connection_info = seed_data.seed_workspace(stack, "dev", "Development")
            terminal.print_stdout("Pombo is ready" + (f", with the settings in {config}." if config else "."))
            terminal.print_stdout()
            terminal.print_fields(msgspec.structs.asdict(connection_info))
            terminal.print_stdout()
            terminal.print_stdout("Data is kept in memory and lost on exit. Ctrl-C stops it.")
            with seed_data.write_ready_file(ready_file, connection_info) if ready_file else nullcontext():
                stack.monitor_processes()
