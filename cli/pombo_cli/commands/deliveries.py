"""`pombo deliveries`: the log of attempts."""

from collections.abc import Sequence
from typing import Annotated

import typer

from pombo.resources import Delivery, DeliveryDetail, Replay, Status, TestSend
from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, Since, TypeFilter, Until, WebhookId, WebhookIds
from pombo_cli.errors import ExitCode
from pombo_cli.session import Session, with_session
from pombo_cli.terminal import ColouredText

app = typer.Typer(help="Read the log of attempts, and replay one.", no_args_is_help=True)

DeliveryId = Annotated[str, typer.Argument(metavar="DELIVERY", help="The attempt's id.")]

HEADINGS = ("webhook", "id", "sent", "event", "attempt", "status", "code", "ms", "next attempt", "error")


@app.command("list")
@with_session
def list_deliveries(
    session: Session,
    webhooks: WebhookIds = None,
    event_id: Annotated[str | None, typer.Option(metavar="ID", help="Only this event's attempts.")] = None,
    types: TypeFilter = None,
    status: Annotated[Status | None, typer.Option(case_sensitive=False, help="Only attempts with this status.")] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = DEFAULT_LIMIT,
) -> None:
    """List attempts."""
    attempts = session.client.deliveries.list(
        endpoint_ids=arguments.split_values(webhooks),
        event_id=event_id,
        event_type=arguments.split_values(types),
        status=status,
        since=since,
        until=until,
    )
    session.print_list(attempts, limit, HEADINGS, _format_row)


@app.command("get")
@with_session
def get_delivery(session: Session, webhook: WebhookId, delivery: DeliveryId) -> None:
    """Show an attempt, with its payload, response and timeline."""
    session.print_result(session.client.deliveries.get(webhook, delivery), _print_attempt_detail)


@app.command("replay")
@with_session
def replay_delivery(session: Session, webhook: WebhookId, delivery: DeliveryId) -> None:
    """Send an attempt's event again. Exits with 1 unless it is delivered."""
    print_send_result(session, session.client.deliveries.replay(webhook, delivery))


def print_send_result(session: Session, response: TestSend | Replay) -> None:
    """Print the attempt of a test send or replay, and exit with 1 unless it was delivered."""
    session.print_result(response, lambda result: terminal.print_fields(_format_fields(result.delivery)))
    if response.delivery.status != "delivered":
        raise typer.Exit(ExitCode.FAILED)


def _format_row(attempt: Delivery) -> Sequence[object]:
    return (
        attempt.endpoint_id,
        attempt.id,
        attempt.sent_at,
        attempt.event_type,
        f"{attempt.attempt}/{attempt.max_attempts}",
        _format_status(attempt),
        attempt.response_code,
        attempt.duration_ms,
        attempt.next_attempt_at,
        attempt.error,
    )


def _format_status(attempt: Delivery) -> ColouredText:
    if attempt.sent is False:
        return ColouredText("not sent", "yellow")
    return ColouredText(attempt.status, "green" if attempt.status == "delivered" else "red")


def _format_fields(attempt: Delivery) -> dict[str, object]:
    return dict(zip(HEADINGS, _format_row(attempt), strict=True)) | {
        "event id": attempt.event_id,
        "trigger": attempt.trigger,
        "url": attempt.url,
    }


def _print_attempt_detail(attempt: DeliveryDetail) -> None:
    replay_rejection = attempt.replay_refusal
    terminal.print_fields(
        _format_fields(attempt)
        | {
            "start of response" if attempt.response_truncated else "response": attempt.response_body or None,
            "redirects to": attempt.redirect_location,
            "cannot replay": replay_rejection and replay_rejection.message,
        }
    )
    if (payload := bytes(attempt.payload)) != b"null":
        terminal.print_stdout()
        terminal.print_indented_json(payload)
    terminal.print_stdout()
    terminal.print_table(HEADINGS[1:], (_format_row(related_attempt)[1:] for related_attempt in attempt.attempts))
