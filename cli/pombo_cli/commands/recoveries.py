"""`pombo recover` and `pombo recoveries`: resend the events that an endpoint missed."""

from typing import Annotated

import typer

from pombo.resources import Recovery
from pombo_cli import terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, Since, Until, WebhookId
from pombo_cli.errors import ExitCode
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Monitor and stop recoveries.", no_args_is_help=True)

RecoveryId = Annotated[str, typer.Argument(metavar="RECOVERY", help="The recovery's id.")]
WaitOption = Annotated[bool, typer.Option(help="Wait for completion; exit with 1 unless all events were delivered.")]


@with_session
def start_recovery(
    session: Session, webhook: WebhookId, since: Since = None, until: Until = None, wait: WaitOption = True
) -> None:
    """Send an endpoint every event that it missed: by default, since it was created."""
    recovery = session.client.recoveries.start(webhook, since=since, until=until)
    if wait:
        terminal.print_stderr(f"Started {recovery.id}. It continues if you interrupt this command.")
    _report_recovery(session, recovery, wait)


@app.command("list")
@with_session
def list_recoveries(session: Session, webhook: WebhookId, limit: Limit = DEFAULT_LIMIT) -> None:
    """List an endpoint's recoveries."""
    session.print_list(
        session.client.recoveries.list(webhook),
        limit,
        ("id", "status", "progress", "since", "until", "events"),
        lambda recovery: (
            recovery.id,
            recovery.status,
            f"{recovery.progress:.0%}",
            recovery.since,
            recovery.until,
            _format_counts(recovery),
        ),
    )


@app.command("get")
@with_session
def get_recovery(session: Session, webhook: WebhookId, recovery: RecoveryId, wait: WaitOption = False) -> None:
    """Show a recovery."""
    _report_recovery(session, session.client.recoveries.get(webhook, recovery), wait)


@app.command("stop")
@with_session
def stop_recovery(session: Session, webhook: WebhookId, recovery: RecoveryId) -> None:
    """Stop a recovery. The events that it has already queued are still sent."""
    session.print_result(session.client.recoveries.stop(webhook, recovery), _print_recovery)


def _report_recovery(session: Session, recovery: Recovery, wait: bool) -> None:
    if wait:
        with terminal.create_progress_bar() as progress_bar:
            progress_task = progress_bar.add_task("", total=1)
            for latest_state in session.client.recoveries.follow(recovery):
                progress_bar.update(
                    progress_task, completed=latest_state.progress, description=_format_counts(latest_state)
                )
        recovery = latest_state
    session.print_result(recovery, _print_recovery)
    if wait and (recovery.status == "stopped" or recovery.failed or recovery.retrying):
        raise typer.Exit(ExitCode.FAILED)


def _format_counts(recovery: Recovery) -> str:
    counts = {
        "in range": recovery.total,
        "scanned": recovery.scanned,
        "skipped": recovery.skipped,
        "queued": recovery.queued,
        "delivered": recovery.delivered,
        "retrying": recovery.retrying,
        "failed": recovery.failed,
    }
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count is not None)


def _print_recovery(recovery: Recovery) -> None:
    terminal.print_fields(
        {
            "id": recovery.id,
            "webhook": recovery.endpoint_id,
            "since": recovery.since,
            "until": recovery.until,
            "status": recovery.status,
            "stopped because": recovery.stopped_reason,
            "progress": f"{recovery.progress:.0%}",
            "events": _format_counts(recovery),
            "skipped as delivered": recovery.already_delivered,
            "started": recovery.started_at,
            "finished": recovery.finished_at,
        }
    )
