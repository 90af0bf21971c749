"""`pombo workspaces`: the operator's customers."""

from typing import Annotated

import typer

from pombo.resources import Workspace
from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, Metadata, Yes
from pombo_cli.errors import build_usage_error
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Create, list and erase workspaces.", no_args_is_help=True)

WorkspaceId = Annotated[str, typer.Argument(metavar="ID", help="Your own id for the workspace.")]


@app.command("list")
@with_session
def list_workspaces(
    session: Session,
    search: Annotated[str | None, typer.Argument(metavar="TEXT", help="Part of an id or a name.")] = None,
    limit: Limit = DEFAULT_LIMIT,
) -> None:
    """List the workspaces."""
    session.print_list(
        session.client.workspaces.list(search=search),
        limit,
        ("id", "created", "name"),
        lambda workspace: (workspace.id, workspace.created_at, workspace.name),
    )


@app.command("get")
@with_session
def get_workspace(session: Session, id: WorkspaceId) -> None:
    """Show a workspace."""
    session.print_result(session.client.workspaces.get(id), _print_workspace)


@app.command("put")
@with_session
def put_workspace(
    session: Session,
    id: WorkspaceId,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="The name in the console and notifications.")] = None,
    metadata: Metadata = None,
    clear_metadata: Annotated[bool, typer.Option("--clear-metadata", help="Remove all of its metadata.")] = False,
) -> None:
    """Create a workspace, or change it."""
    if metadata and clear_metadata:
        raise build_usage_error("Give either --metadata or --clear-metadata.")
    new_metadata = {} if clear_metadata else arguments.parse_metadata(metadata)
    session.print_result(session.client.workspaces.put(id, name=name, metadata=new_metadata), _print_workspace)


@app.command("delete")
@with_session
def delete_workspace(session: Session, id: WorkspaceId, yes: Yes = False) -> None:
    """Erase a workspace and all its data."""
    arguments.confirm_action(f"Erase the workspace {id}, with its endpoints, events and log?", yes)
    session.print_result(
        session.client.workspaces.delete(id), lambda result: terminal.print_stdout("Deleted", result.id)
    )


def _print_workspace(workspace: Workspace) -> None:
    terminal.print_fields(
        {
            "id": workspace.id,
            "name": workspace.name,
            "created": workspace.created_at,
            "metadata": workspace.metadata or None,
        }
    )
