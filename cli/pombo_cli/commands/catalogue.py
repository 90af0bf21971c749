"""`pombo catalogue`: the event types."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from pombo.catalogue.entries import MAX_TYPES, CatalogueEntry, check_entry_limits
from pombo.catalogue.errors import RejectedError
from pombo.resources import EventCatalogue, EventType
from pombo_cli import arguments, terminal
from pombo_cli.arguments import Yes
from pombo_cli.errors import CommandError, build_usage_error
from pombo_cli.session import Session, with_session
from pombo_cli.terminal import Colour, ColouredText
lazy from pombo.catalogue.files import load_catalogue
lazy from pombo_cli.catalogue.changes import COMPARED_FIELDS, Comparison, compare_catalogues
lazy from pombo_cli.catalogue.languages import PythonEmitter, TypeScriptEmitter
lazy from pombo_cli.catalogue.type_generation import generate_types

app = typer.Typer()

TypeName = Annotated[str, typer.Argument(metavar="TYPE", help="Such as invoice.paid.")]
_DIFF_COLOURS: dict[str, Colour] = {"+": "green", "-": "red"}


@app.callback(invoke_without_command=True)
@with_session
def list_event_types(session: Session) -> None:
    """List the event types, push a file of them, or generate type declarations."""
    if session.context.invoked_subcommand is None:
        session.print_result(session.client.webhooks.catalogue(schemas=session.json), _print_catalogue)


@app.command("get")
@with_session
def get_event_type(session: Session, type: TypeName) -> None:
    """Show an event type, with its schema and its example."""
    session.print_result(session.client.event_types.get(type), _print_event_type)


@app.command("archive")
@with_session
def archive_event_type(session: Session, type: TypeName, yes: Yes = False) -> None:
    """Stop a type from being published or subscribed to. Its events stay readable."""
    arguments.confirm_action(f"Archive {type}?", yes)
    session.print_result(
        session.client.event_types.delete(type), lambda result: terminal.print_stdout("Archived", result.id)
    )


@app.command("push")
@with_session
def push_catalogue(
    session: Session,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A catalogue or OpenAPI 3.1, as TOML, JSON or YAML.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes without applying them.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Also apply changes that can break receivers.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Archive the types that the file lacks.")] = False,
) -> None:
    """Set the deployment's event types from a file. Exits with 1, and changes nothing, if receivers could break."""
    entries_by_id = {entry.id: _validate_entry_limits(entry, file) for entry in load_catalogue(file).events}
    event_types = session.client.event_types
    deployed_types = list(event_types.list(archived=True))
    comparison = compare_catalogues(deployed_types, entries_by_id.values(), prune=prune)
    added_count = sum(change.action == "add" for change in comparison.changes)
    if added_count and len(deployed_types) + added_count > MAX_TYPES:
        raise CommandError(
            f"The catalogue would have {len(deployed_types) + added_count:,} event types, including archived ones. "
            f"The limit is {MAX_TYPES:,}. Nothing was changed."
        )
    session.print_result(comparison, _print_comparison)
    if (breaking_count := sum(bool(change.breaking) for change in comparison.changes)) and not force:
        raise CommandError(
            f"{breaking_count} of these changes can break receivers, so none was made. "
            "Publish such a change as a new type, or add --force."
        )
    if dry_run:
        terminal.print_stderr("This was a dry run: nothing was changed.")
        return
    with terminal.create_progress_bar() as progress_bar:
        for change in progress_bar.track(comparison.changes, description="event types"):
            if change.action == "archive":
                event_types.delete(change.type)
            else:
                event_types.put(
                    change.type, **{field: getattr(entries_by_id[change.type], field) for field in COMPARED_FIELDS}
                )
    if comparison.changes:
        terminal.print_stderr("Pushed.")


@app.command("types")
@with_session
def write_types(
    session: Session,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A catalogue file. Default: the deployed event types.")
    ] = None,
    language: Annotated[
        Literal["typescript", "python"] | None,
        typer.Option("--language", "-l", case_sensitive=False, help="Default: inferred from --output."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
) -> None:
    """Generate TypeScript or Python types for the events."""
    language_by_suffix = {
        ".ts": "typescript",
        ".mts": "typescript",
        ".cts": "typescript",
        ".py": "python",
        ".pyi": "python",
    }
    target_language = language or language_by_suffix.get(output.suffix.lower() if output else "")
    if target_language is None:
        raise build_usage_error(
            "Pass --language typescript or --language python, or an --output that ends in .ts or .py."
        )
    event_types = load_catalogue(file).events if file else session.client.event_types.list()
    source_code = generate_types(
        event_types, PythonEmitter() if target_language == "python" else TypeScriptEmitter()
    ).encode()
    if output:
        output.write_bytes(source_code)
    else:
        sys.stdout.buffer.write(source_code)


def _validate_entry_limits(entry: CatalogueEntry, file: Path) -> CatalogueEntry:
    """Validate before pushing. The API would reject `entry` only after the earlier types had been pushed."""
    try:
        check_entry_limits(entry)
    except RejectedError as error:
        raise build_usage_error(f"{file}: {entry.id!r}: {error.message}") from None
    return entry


def _print_catalogue(catalogue: EventCatalogue) -> None:
    def describe_type(event_type: EventType) -> str:
        return ("(deprecated) " if event_type.deprecated else "") + (event_type.description or event_type.label)

    if catalogue.events:
        terminal.print_table(
            ("type", "in *", "description"),
            ((event_type.id, event_type.default, describe_type(event_type)) for event_type in catalogue.events),
        )
    if catalogue.open:
        terminal.print_stdout("Every well-formed type is accepted.")


def _print_event_type(event_type: EventType) -> None:
    terminal.print_fields(
        {
            "type": event_type.id,
            "label": event_type.label,
            "description": event_type.description or None,
            "in *": event_type.default,
            "deprecated": event_type.deprecated,
            "archived": event_type.archived,
            "changed": event_type.updated_at,
            "changed by": event_type.updated_by,
        }
    )
    for heading, value in (("schema", event_type.schema), ("example", event_type.example)):
        if value is not None:
            terminal.print_stdout()
            terminal.print_stdout(ColouredText(heading, "bright_black"))
            terminal.print_indented_json(msgspec.json.encode(value))


def _print_comparison(comparison: Comparison) -> None:
    for change in comparison.changes:
        terminal.print_stdout(ColouredText(change.action, "green" if change.action == "add" else "yellow"), change.type)
        for line in change.diff:
            terminal.print_stdout(" ", ColouredText(line, _DIFF_COLOURS.get(line[0], "bright_black")))
        for reason in change.breaking:
            terminal.print_stdout(" ", ColouredText("breaking:", "red"), reason)
    terminal.print_stdout(f"{len(comparison.changes)} to change, {comparison.unchanged} unchanged.")
    if unlisted_types := comparison.unlisted_types:
        summary = ", ".join(unlisted_types[:5]) + (
            f" and {len(unlisted_types) - 5} more" if len(unlisted_types) > 5 else ""
        )
        terminal.print_stdout(f"Not in the file, and not changed: {summary}. --prune archives them.")
