"""`pombo dead-letters`: the messages that Pombo itself could not process."""

from typing import Annotated

import typer

from pombo.resources import DeadLetters
from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Yes
from pombo_cli.session import Session, with_session

app = typer.Typer(help="List, redrive and discard messages that Pombo could not process.", no_args_is_help=True)

QueueOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only this queue, such as first, chores or ingest.")
]

_MAX_BODY_WIDTH = 120


@app.command("list")
@with_session
def list_dead_letters(
    session: Session,
    queue: QueueOption = None,
    limit: Annotated[int, typer.Option(metavar="N", help="Maximum number of results, up to 100.")] = DEFAULT_LIMIT,
) -> None:
    """Count dead letters, and show a sample. --json includes their full bodies."""
    session.print_result(session.client.dead_letters.list(queue=queue, limit=limit), _print_dead_letters)


@app.command("redrive")
@with_session
def redrive_dead_letters(session: Session, queue: QueueOption = None) -> None:
    """Send dead letters back to their queues."""
    moved_count, before, has_more = 0, None, True
    while has_more:
        # Every call passes the same `before`, so a message that is dead-lettered again is not redriven twice.
        result = session.client.dead_letters.redrive(queue=queue, before=before)
        moved_count, before, has_more = moved_count + result.moved, result.before, result.has_more
        if has_more:
            terminal.print_stderr(f"Redrove {moved_count:,} so far.")
    result.moved = moved_count
    session.print_result(result, lambda total: terminal.print_stdout(f"Dead letters redriven: {total.moved:,}."))


@app.command("discard")
@with_session
def discard_dead_letter(
    session: Session,
    id: Annotated[str, typer.Argument(metavar="ID", help="The dead letter's id.")],
    queue: QueueOption = None,
    yes: Yes = False,
) -> None:
    """Delete a dead letter without processing it."""
    arguments.confirm_action(f"Discard the dead letter {id}? It will never be processed.", yes)
    result = session.client.dead_letters.discard(id, queue=queue)
    session.print_result(result, lambda result: terminal.print_stdout("Discarded", result.id))


def _print_dead_letters(sample: DeadLetters) -> None:
    terminal.print_table(("queue", "dead letters"), sample.counts.items())
    if sample.data:
        terminal.print_stdout()
        terminal.print_table(
            ("queue", "id", "sent", "reason", "body"),
            (
                (
                    dead_letter.queue,
                    dead_letter.id,
                    dead_letter.sent_at,
                    dead_letter.reason,
                    _truncate_body(dead_letter.body),
                )
                for dead_letter in sample.data
            ),
        )


def _truncate_body(body: str) -> str:
    return body if len(body) <= _MAX_BODY_WIDTH else body[:_MAX_BODY_WIDTH] + "…"
