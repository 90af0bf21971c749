"""The `pombo` command. It avoids slow imports, so that `--help` and shell completion start quickly."""

import io
import sys
from collections.abc import Callable
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperGroup

from pombo import PomboError
from pombo_cli import terminal
from pombo_cli.commands import (
    adopt,
    cancellations,
    catalogue,
    dead_letters,
    deliveries,
    demo,
    dev,
    estimate,
    events,
    import_export,
    init,
    keyrings,
    keys,
    listen,
    login,
    members,
    messages,
    publish,
    recoveries,
    reports,
    root_key,
    smoke,
    verify,
    webhooks,
    workspaces,
)
from pombo_cli.errors import ExitCode, format_error, get_exit_code
from pombo_cli.session import JsonOption, WorkspaceOption


class ErrorHandlingGroup(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except PomboError as error:
            terminal.print_stderr("Error:", format_error(error))
            raise typer.Exit(get_exit_code(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            terminal.print_stderr(f"Error: {error.filename}: {error.strerror}")
            raise typer.Exit(ExitCode.USAGE) from None


app = typer.Typer(
    name="pombo",
    cls=ErrorHandlingGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        terminal.print_stdout("pombo", version("pombo"))
        raise typer.Exit


@app.callback()
def declare_global_options(
    workspace: WorkspaceOption = None,
    json: JsonOption = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Publish events, and manage webhook endpoints.

    Commands use POMBO_URL and POMBO_KEY if they are set, and otherwise the credentials saved by `pombo login`.
    """


_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo.run_demo,
    "dev": dev.run_dev_server,
    "estimate": estimate.estimate_bill,
    "init": init.init_project,
    "adopt": adopt.adopt_resources,
    "login": login.log_in,
    "logout": login.log_out,
    "whoami": login.show_identity,
    "publish": publish.publish_events,
    "listen": listen.listen_for_deliveries,
    "verify": verify.verify_request,
    "smoke": smoke.run_smoke_test,
    "console": members.open_console,
    "recover": recoveries.start_recovery,
    "activity": reports.list_activity,
    "stats": reports.show_stats,
    "export": import_export.export_data,
    "import": import_export.import_data,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)

for name, command_module in {
    "webhooks": webhooks,
    "deliveries": deliveries,
    "events": events,
    "catalogue": catalogue,
    "messages": messages,
    "recoveries": recoveries,
    "workspaces": workspaces,
    "members": members,
    "keys": keys,
    "cancellations": cancellations,
    "dead-letters": dead_letters,
    "keyrings": keyrings,
    "root-key": root_key,
}.items():
    app.add_typer(command_module.app, name=name)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Users' text can hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    app()
