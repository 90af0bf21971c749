"""`pombo keys`: manages API keys."""

from typing import Annotated, Any

import typer

from pombo.resources import CreatedKey
from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, Yes
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)

OperatorOption = Annotated[bool, typer.Option("--operator", help="The operator's keys, not a workspace's.")]


@app.command("list")
@with_session
def list_keys(session: Session, operator: OperatorOption = False, limit: Limit = DEFAULT_LIMIT) -> None:
    """List keys."""
    client = session.client
    session.print_list(
        client.operator_keys.list() if operator else client.workspace_keys.list(_require_workspace(session)),
        limit,
        ("id", "created", "scopes", "name"),
        lambda key: (key.id, key.created_at, key.scopes, key.name),
    )


@app.command("create")
@with_session
def create_key(
    session: Session,
    name: Annotated[str, typer.Argument(metavar="NAME", help="What the key is for.")],
    scopes: Annotated[
        list[str],
        typer.Option(
            "--scope",
            metavar="SCOPE",
            help="webhooks:read, webhooks:write; with --operator, admin, events:publish, event_types:write, support. "
            "May be repeated.",
        ),
    ],
    operator: OperatorOption = False,
) -> None:
    """Create a key, and show it once."""
    # The API validates the scope names.
    requested_scopes: Any = arguments.split_values(scopes)
    if operator:
        key = session.client.operator_keys.create(name=name, scopes=requested_scopes)
    else:
        key = session.client.workspace_keys.create(_require_workspace(session), name=name, scopes=requested_scopes)
    session.print_result(key, _print_created_key)


@app.command("delete")
@with_session
def delete_key(
    session: Session,
    key: Annotated[str, typer.Argument(metavar="KEY", help="The key's id.")],
    operator: OperatorOption = False,
    yes: Yes = False,
) -> None:
    """Revoke a key."""
    client = session.client
    arguments.confirm_action(f"Revoke the key {key}?", yes)
    result = (
        client.operator_keys.delete(key) if operator else client.workspace_keys.delete(_require_workspace(session), key)
    )
    session.print_result(result, lambda result: terminal.print_stdout("Revoked", result.id))


def _require_workspace(session: Session) -> str:
    return session.require_workspace(error_message="Select the keys' owner with --workspace ID or --operator.")


def _print_created_key(key: CreatedKey) -> None:
    terminal.print_fields({"id": key.id, "name": key.name, "scopes": key.scopes, "key": key.key})
    terminal.print_stderr("Save the key now. It is not shown again.")
