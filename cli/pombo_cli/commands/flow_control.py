"""The `pombo webhooks` commands that pause, resume and unblock deliveries."""

from typing import Annotated

import typer

from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, WebhookId, Yes
from pombo_cli.session import Session, with_session

app = typer.Typer()


@app.command("pause")
@with_session
def pause_webhook(session: Session, webhook: WebhookId) -> None:
    """Pause an endpoint. Its events wait without using up attempts."""
    session.print_result(
        session.client.webhooks.update(webhook, paused=True),
        lambda endpoint: terminal.print_stdout("Paused", endpoint.id),
    )


@app.command("resume")
@with_session
def resume_webhook(session: Session, webhook: WebhookId) -> None:
    """Resume a paused endpoint. Its waiting events are sent automatically."""
    session.print_result(
        session.client.webhooks.update(webhook, paused=False),
        lambda endpoint: terminal.print_stdout("Resumed", endpoint.id),
    )


@app.command("blocking")
@with_session
def list_blocking_events(session: Session, webhook: WebhookId, limit: Limit = DEFAULT_LIMIT) -> None:
    """List the events that block later events at an ordered endpoint."""
    session.print_list(
        session.client.webhooks.blocking(webhook),
        limit,
        ("event", "type", "ordering key", "waiting", "next attempt"),
        lambda event: (event.id, event.event_type, event.ordering_key, event.waiting, event.next_attempt_at),
    )


@app.command("skip")
@with_session
def skip_blocking_event(
    session: Session,
    webhook: WebhookId,
    event: Annotated[str, typer.Argument(metavar="EVENT", help="The blocking event's id.")],
    yes: Yes = False,
) -> None:
    """Skip a blocking event, so that later events with its ordering key are sent."""
    arguments.confirm_action(f"Skip {event} at this endpoint?", yes)
    session.print_result(
        session.client.webhooks.skip(webhook, event), lambda result: terminal.print_stdout("Skipped", result.id)
    )
