"""`pombo messages`: lists and acknowledges the messages of a pull endpoint."""

from typing import Annotated

import typer

from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, WebhookId
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Read and acknowledge the messages of a pull endpoint.", no_args_is_help=True)


@app.command("list")
@with_session
def list_messages(session: Session, webhook: WebhookId, limit: Limit = DEFAULT_LIMIT) -> None:
    """List unacknowledged messages, oldest first. --json adds their headers and bodies."""
    session.print_list(
        session.client.messages.list(webhook),
        limit,
        ("id", "published", "type", "event id"),
        lambda message: (message.id, message.created_at, message.event_type, message.event_id),
    )


@app.command("ack")
@with_session
def acknowledge_messages(
    session: Session,
    webhook: WebhookId,
    ids: Annotated[list[str], typer.Argument(metavar="MESSAGE", help="Up to 100 ids.")],
) -> None:
    """Acknowledge messages, which are then logged as delivered."""
    ids = arguments.split_values(ids) or []
    response = session.client.messages.ack(webhook, ids)
    session.print_result(
        response, lambda result: terminal.print_stdout(f"Acknowledged {len(result.acknowledged)} of {len(set(ids))}.")
    )
