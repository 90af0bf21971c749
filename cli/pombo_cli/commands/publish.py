"""`pombo publish`: publishes one event, or a JSON Lines file of events."""

import io
import secrets
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

import pombo
from pombo_cli import arguments, terminal
from pombo_cli.errors import ExitCode, build_usage_error
from pombo_cli.session import Session, with_session
lazy from pombo_cli import event_lines


@with_session
def publish_events(
    session: Session,
    subject: Annotated[
        str,
        typer.Argument(metavar="TYPE|FILE", help="An event's type, or a JSON Lines file; - is standard input."),
    ],
    data: Annotated[
        str | None, typer.Argument(metavar="DATA", help="After a type, the event's data: JSON, or @FILE.")
    ] = None,
    idempotency_key: Annotated[
        str | None,
        typer.Option(
            metavar="KEY",
            help="Deduplicates requests with the same key for 24 hours.",
        ),
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="ID", help="Your own id for the event. A duplicate is rejected.")
    ] = None,
    channels: Annotated[
        list[str] | None, typer.Option("--channel", metavar="NAME", help="A channel of the event. May be repeated.")
    ] = None,
    ordering_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="Ordered endpoints receive the events with this key in order."),
    ] = None,
    deliver_at: arguments.DeliverAt = None,
) -> None:
    """Publish one event, or a JSON Lines file of them.

    Each line is {"workspace", "type", "data"}, and --workspace is the default workspace.
    Rejected lines are reported, and the rest are published. For 24 hours it is safe to run the same file
    again, also after editing it: lines that were already published are skipped.
    """
    if data is None:
        if reference or channels or ordering_key or deliver_at:
            raise build_usage_error(
                "--reference, --channel, --ordering-key and --deliver-at are for one event. In a file, each line has "
                "its own reference, channels, ordering_key and deliver_at."
            )
        _publish_file(session, subject, idempotency_key)
        return
    event = session.client.events.publish(
        subject,
        arguments.read_text_argument(data).encode(errors="surrogateescape"),
        workspace=session.require_workspace("events:publish"),
        idempotency_key=idempotency_key,
        reference=reference,
        channels=arguments.parse_channels(channels),
        ordering_key=ordering_key,
        deliver_at=deliver_at,
    )
    session.print_result(event, lambda event: terminal.print_stdout(event.id))
    if event.repeated:
        terminal.print_stderr("It was already published under this idempotency key.")


def _publish_file(session: Session, path: str, idempotency_key: str | None) -> None:
    if session.client.workspace is None:
        # Check the scope first. Otherwise a credential without it would get a missing-workspace error for every line.
        session.require_scope("events:publish")
    file_path = Path(path).resolve() if path != "-" and Path(path).is_file() else None
    # Piped input gets a random run key, so its events are new on every run unless --idempotency-key is given.
    run_key = idempotency_key or (f"file:{file_path}" if file_path else secrets.token_hex(8))
    rerun_hint = "run it again" if idempotency_key or file_path else f"run it again with --idempotency-key {run_key}"
    counts: Counter[str] = Counter()
    with (
        _open_input(path) as stream,
        io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape") as file,
        terminal.create_progress_bar() as progress_bar,
    ):
        progress_task = progress_bar.add_task("", total=file_path.stat().st_size if file_path else None)
        try:
            for outcomes in event_lines.publish_lines(session.client, file, run_key):
                for outcome in outcomes:
                    counts["rejected" if outcome.error else "repeated" if outcome.repeated else "accepted"] += 1
                    if session.json:
                        terminal.print_json_line(outcome)
                    elif outcome.error:
                        terminal.print_stderr(f"line {outcome.line}: {outcome.error}")
                progress_bar.update(
                    progress_task, completed=stream.tell() if file_path else 0, description=_format_summary(counts)
                )
        except pombo.ApiError, pombo.ApiConnectionError, KeyboardInterrupt:
            terminal.print_stderr(f"Stopped after {_format_summary(counts)}. For 24 hours it is safe to {rerun_hint}.")
            raise
    if not session.json:
        terminal.print_stdout(f"{_format_summary(counts)}.")
    if counts["rejected"]:
        terminal.print_stderr(
            f"Correct the rejected lines, and within 24 hours {rerun_hint}: nothing is published twice."
        )
        raise typer.Exit(ExitCode.FAILED)


def _format_summary(counts: Counter[str]) -> str:
    repeated_text = f"{counts['repeated']:,} already published, " if counts["repeated"] else ""
    return f"{counts['accepted']:,} accepted, {repeated_text}{counts['rejected']:,} rejected"


def _open_input(path: str) -> BinaryIO:
    try:
        return sys.stdin.buffer if path == "-" else open(path, "rb")
    except FileNotFoundError:
        raise build_usage_error(
            f"There is no file {path}. For one event, give its data too: publish TYPE DATA."
        ) from None
