"""`pombo cancellations`: stops the delivery of published events."""

from functools import partial
from typing import Annotated

import typer

from pombo.resources import Cancellation
from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, Since, TypeFilter, Until, Yes
from pombo_cli.errors import build_usage_error
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Cancel the delivery of events, and undo cancellations.", no_args_is_help=True)

CancellationId = Annotated[str, typer.Argument(metavar="CANCELLATION", help="The cancellation's id.")]


@app.command("create")
@with_session
def create_cancellation(
    session: Session,
    events: Annotated[list[str] | None, typer.Argument(metavar="EVENT", help="Event ids.")] = None,
    since: Since = None,
    until: Until = None,
    types: TypeFilter = None,
    workspaces: Annotated[
        list[str] | None, typer.Option("--in", metavar="WORKSPACE", help="Only in this workspace. May be repeated.")
    ] = None,
    everywhere: Annotated[bool, typer.Option("--all", help="In all workspaces, ignoring --workspace.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the events.")] = False,
    yes: Yes = False,
) -> None:
    """Cancel events by id or by time range. Without --yes, counts them and asks for confirmation.

    Applies to the workspaces given with --in. Default: the current workspace, or all workspaces if none is set.
    """
    if bool(events) == bool(since):
        raise build_usage_error("Give either event ids or --since.")
    if everywhere and workspaces:
        raise build_usage_error("Give either --all or --in.")
    current_workspaces = [session.client.workspace] if session.client.workspace and not everywhere else None
    send_request = partial(
        session.client.cancellations.create,
        event_ids=arguments.split_values(events),
        since=since,
        types=arguments.split_values(types),
        workspaces=arguments.split_values(workspaces) if workspaces else current_workspaces,
    )
    if dry_run:
        session.print_result(
            send_request(until=until, dry_run=True),
            lambda dry_run_result: terminal.print_stdout(f"It would stop {_format_event_count(dry_run_result)}."),
        )
    elif yes:
        session.print_result(send_request(until=until), _print_cancellation)
    else:
        dry_run_result = send_request(until=until, dry_run=True)
        arguments.confirm_action(f"Stop {_format_event_count(dry_run_result)}?", yes)
        session.print_result(send_request(until=dry_run_result.until), _print_cancellation)


@app.command("list")
@with_session
def list_cancellations(session: Session, limit: Limit = DEFAULT_LIMIT) -> None:
    """List cancellations."""
    session.print_list(
        session.client.cancellations.list(),
        limit,
        ("id", "created", "by", "events", "since", "until", "types"),
        lambda cancellation: (
            cancellation.id,
            cancellation.created_at,
            cancellation.actor.label,
            len(cancellation.event_ids) or None,
            cancellation.since,
            cancellation.until,
            cancellation.types or None,
        ),
    )


@app.command("get")
@with_session
def get_cancellation(session: Session, cancellation: CancellationId) -> None:
    """Show a cancellation."""
    session.print_result(session.client.cancellations.get(cancellation), _print_cancellation)


@app.command("delete")
@with_session
def delete_cancellation(session: Session, cancellation: CancellationId, yes: Yes = False) -> None:
    """Undo a cancellation. Its events can then be sent again."""
    arguments.confirm_action(f"Delete the cancellation {cancellation}? Its events can then be sent again.", yes)
    session.print_result(
        session.client.cancellations.delete(cancellation), lambda result: terminal.print_stdout("Deleted", result.id)
    )


def _format_event_count(cancellation: Cancellation) -> str:
    prefix = "" if cancellation.count_complete else "at least "
    event_count, workspace_count = cancellation.count, cancellation.workspace_count
    return (
        f"{prefix}{event_count:,} event{'s' * (event_count != 1)} "
        f"in {workspace_count:,} workspace{'s' * (workspace_count != 1)}"
    )


def _print_cancellation(cancellation: Cancellation) -> None:
    terminal.print_fields(
        {
            "id": cancellation.id,
            "events": cancellation.event_ids or None,
            "since": cancellation.since,
            "until": cancellation.until,
            "types": cancellation.types or "all",
            "workspaces": cancellation.workspaces or "all",
            "by": cancellation.actor.label,
        }
    )
