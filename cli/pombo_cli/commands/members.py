"""`pombo members` and `pombo console`: manage a workspace's members and their console links."""

import sys
from typing import Annotated
lazy import webbrowser

import typer

from pombo.resources import Member, Token, TokenScope, WorkspaceScope
from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, Yes
from pombo_cli.errors import build_usage_error
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Manage a workspace's members and their tokens.", no_args_is_help=True)

MemberId = Annotated[str, typer.Argument(metavar="MEMBER", help="Your own id for the member.")]
TtlOption = Annotated[int | None, typer.Option(metavar="N", help="The token's lifetime. Default: one hour.")]


@app.command("list")
@with_session
def list_members(session: Session, limit: Limit = DEFAULT_LIMIT) -> None:
    """List the members."""
    session.print_list(
        session.client.members.list(session.require_workspace()),
        limit,
        ("id", "email", "owner", "scopes"),
        lambda member: (member.id, member.email, member.owner, member.scopes),
    )


@app.command("get")
@with_session
def get_member(session: Session, member: MemberId) -> None:
    """Show a member."""
    session.print_result(session.client.members.get(session.require_workspace(), member), _print_member)


@app.command("put")
@with_session
def put_member(
    session: Session,
    member: MemberId,
    email: Annotated[str, typer.Option(metavar="ADDRESS", help="The address for notifications.")],
    owner: Annotated[bool, typer.Option("--owner", help="Only an owner can use webhooks:write.")] = False,
    scopes: Annotated[list[WorkspaceScope] | None, typer.Option("--scope", help="May be repeated.")] = None,
) -> None:
    """Create or replace a member."""
    saved_member = session.client.members.put(
        session.require_workspace(), member, email=email, owner=owner, scopes=scopes or ()
    )
    session.print_result(saved_member, _print_member)


@app.command("token")
@with_session
def create_member_token(session: Session, member: MemberId, ttl_seconds: TtlOption = None) -> None:
    """Create a short-lived token for a member."""
    session.print_result(
        session.client.members.create_token(session.require_workspace(), member, ttl_seconds=ttl_seconds),
        lambda token: terminal.print_fields(
            {"expires": token.expires_at, "token": token.token, "console": token.console_url}
        ),
    )


@app.command("delete")
@with_session
def delete_member(session: Session, member: MemberId, yes: Yes = False) -> None:
    """Remove a member, and revoke their tokens."""
    workspace_id = session.require_workspace()
    arguments.confirm_action(f"Remove {member} from {workspace_id}?", yes)
    session.print_result(
        session.client.members.delete(workspace_id, member), lambda result: terminal.print_stdout("Removed", result.id)
    )


@with_session
def open_console(
    session: Session,
    member: Annotated[
        str | None, typer.Argument(metavar="MEMBER", help="The member's id. Default: the only owner.")
    ] = None,
    operator: Annotated[bool, typer.Option("--operator", help="Open the operator's page for all workspaces.")] = False,
    scopes: Annotated[
        list[TokenScope] | None,
        typer.Option("--scope", help="With --operator, restrict the token's scopes. May be repeated."),
    ] = None,
    ttl_seconds: TtlOption = None,
    browser: Annotated[bool, typer.Option(help="Open the link, when run on a terminal.")] = True,
) -> None:
    """Open the console as a member of a workspace, or as the operator. The link contains a token, never a key."""
    if operator and member:
        raise build_usage_error("Give either a member or --operator.")
    if scopes and not operator:
        raise build_usage_error("--scope requires --operator. A member's scopes are set by `pombo members put`.")
    token = (
        session.client.operator_keys.create_token(scopes=scopes or None, ttl_seconds=ttl_seconds)
        if operator
        else _create_console_token(session, member, ttl_seconds)
    )
    session.print_result(token, lambda token: terminal.print_stdout(token.console_url))
    if browser and not session.json and sys.stdout.isatty():
        webbrowser.open(token.console_url)


def _create_console_token(session: Session, member_id: str | None, ttl_seconds: int | None) -> Token:
    workspace_id = session.require_workspace()
    if member_id is None:
        owner_ids = [candidate.id for candidate in session.client.members.list(workspace_id) if candidate.owner]
        if len(owner_ids) != 1:
            raise build_usage_error(
                f"{workspace_id} has {len(owner_ids)} owners, so name a member. "
                "`pombo members list` shows them, and `pombo members put` adds one."
            )
        member_id = owner_ids[0]
    if "webhooks:read" not in session.client.members.get(workspace_id, member_id).scopes:
        raise build_usage_error(f"{member_id} lacks the scope webhooks:read, so the console would show nothing.")
    return session.client.members.create_token(workspace_id, member_id, ttl_seconds=ttl_seconds)


def _print_member(member: Member) -> None:
    terminal.print_fields({"id": member.id, "email": member.email, "owner": member.owner, "scopes": member.scopes})
