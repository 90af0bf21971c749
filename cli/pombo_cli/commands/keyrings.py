"""`pombo keyrings`: migrates endpoints' secrets between key stores."""

from typing import Annotated

import typer

import pombo
from pombo.resources import KeyringMove
from pombo_cli import terminal
from pombo_cli.errors import ExitCode
from pombo_cli.import_export.throttle import RateOption, Throttle
from pombo_cli.session import Session, with_session
from pombo_core.operations.prices import get_key_store_monthly_cost

MAX_KEYRINGS_PER_STEP = 40

app = typer.Typer(help="Move endpoints' secrets between the key stores.", no_args_is_help=True)


@app.command("move")
@with_session
def move_keyrings(
    session: Session,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count keyrings and estimate the cost only.")] = False,
    rate: RateOption = None,
) -> None:
    """Move every keyring to the key_store that is deployed. It is safe to stop, and to run again."""
    throttle = Throttle.for_url(session.client.url, 0 if dry_run else rate)
    moved_count = 0
    lost_keyrings = []
    cursor = None
    try:
        with terminal.create_progress_bar() as progress_bar:
            progress_task = progress_bar.add_task("", total=None)
            while True:
                throttle.wait_for_capacity(MAX_KEYRINGS_PER_STEP)
                step = session.client.keyrings.move(cursor=cursor, dry_run=dry_run)
                # Two jobs delete each old secret: one after a minute, and one in case the move crashed.
                throttle.record_usage(step.moved * (2 if step.key_store == "sealed" else 1))
                moved_count, cursor = moved_count + step.moved, step.next_cursor
                lost_keyrings += step.lost
                progress_bar.update(progress_task, description=f"{moved_count:,} keyrings")
                if not step.has_more:
                    break
    except pombo.PomboError, KeyboardInterrupt:
        terminal.print_stderr(f"Stopped after {moved_count:,} keyrings. All are readable; run it again to resume.")
        raise
    session.print_result(
        KeyringMove(step.key_store, moved_count, lost_keyrings, False, None),
        lambda total: _print_summary(total, dry_run),
    )
    if lost_keyrings:
        raise typer.Exit(ExitCode.FAILED)


def _print_summary(total: KeyringMove, dry_run: bool) -> None:
    if total.moved:
        price = get_key_store_monthly_cost("secrets-manager", total.moved)
        direction = "less" if total.key_store == "sealed" else "more"
        verb = "Would move" if dry_run else "Moved"
        terminal.print_stdout(
            f"{verb} {total.moved:,} keyrings to {total.key_store}: ${price:,.2f} a month {direction}."
        )
    elif not total.lost:
        terminal.print_stdout(
            f"Every keyring is in {total.key_store}. For the other store, change key_store and deploy first."
        )
    for keyring in total.lost:
        terminal.print_stderr(
            f"The keyring of {keyring.endpoint_id} in {keyring.workspace} is missing. "
            "Rotate its secret with --grace-hours 0."
        )
