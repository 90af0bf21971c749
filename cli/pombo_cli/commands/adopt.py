"""`pombo adopt`."""

import json
from typing import Annotated

import typer

from pombo_cli import terminal
from pombo_cli.arguments import AwsProfile, AwsRegion
from pombo_cli.errors import build_usage_error
lazy from pombo_cli.adoption import prepare_existing_section

TableOption = Annotated[str | None, typer.Option(metavar="TABLE", help="The name of the restored table to adopt.")]


def adopt_resources(
    stack: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name or id of a destroyed stack, such as pombo-production.")
    ] = None,
    construct: Annotated[
        str | None, typer.Option(metavar="ID", help="The Pombo construct, if the stack had several.")
    ] = None,
    registry: TableOption = None,
    events: TableOption = None,
    attempts: TableOption = None,
    profile: AwsProfile = None,
    region: AwsRegion = None,
) -> None:
    """Prepare retained or restored data for use by a new deployment.

    Enables each table's stream, TTL and backups, and prints the [existing] section for pombo.toml.
    """
    table_options = {"registry": registry, "events": events, "attempts": attempts}
    tables = {name: table.strip() for name, table in table_options.items() if table}
    if not stack and not tables:
        raise build_usage_error(
            "Name a destroyed stack with --stack, or restored tables with --registry, --events or --attempts."
        )
    if construct and not stack:
        raise build_usage_error("--construct needs --stack.")
    section = prepare_existing_section(stack and stack.strip(), construct, tables, profile, region)
    terminal.print_stderr("Append this to pombo.toml, leave `environment` unchanged, and deploy:")
    terminal.print_stdout()
    terminal.print_stdout("[existing]")
    for name, arn in section.items():
        terminal.print_stdout(name, "=", json.dumps(arn))
