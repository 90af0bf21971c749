"""`pombo import` and `pombo export`."""

from collections import defaultdict
from typing import Annotated

import typer

import pombo
from pombo_cli import arguments, terminal
from pombo_cli.errors import ExitCode, build_usage_error
from pombo_cli.import_export.lines import ImportContents, Remark, parse_json_lines
from pombo_cli.import_export.throttle import RateOption, Throttle
from pombo_cli.session import Session, with_session
from pombo_core.operations.prices import get_key_store_monthly_cost
lazy from pombo_cli.import_export import exporting, importing
lazy from pombo_cli.import_export.importing import ImportReport
lazy from pombo_cli.import_export.svix import SvixReader

_NOT_SVIX_FORMAT_MESSAGE = (
    'The deployment wraps events in an envelope, which Svix receivers do not expect. Set profile = "svix".'
)


@with_session
def import_data(
    session: Session,
    source: Annotated[
        str, typer.Argument(metavar="FILE|svix", help="A JSON Lines file, - for standard input, or svix.")
    ],
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="The Svix server.")] = None,
    token: Annotated[str | None, typer.Option(metavar="@FILE", help="The Svix token, or @FILE, or @-.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Validate and estimate the cost; change nothing.")] = False,
    update: Annotated[bool, typer.Option("--update", help="Also update existing items that differ.")] = False,
    rate: RateOption = None,
) -> None:
    """Import event types, workspaces and endpoints, with their secrets. It is safe to run again."""
    is_svix_source = source.strip().lower() == "svix"
    if is_svix_source and not (url and token):
        raise build_usage_error("Give the Svix server's --url and its --token. For a file named svix, write ./svix.")
    if (url or token) and not is_svix_source:
        raise build_usage_error("--url and --token apply only to `pombo import svix`.")
    # An empty dry run validates the credential before a long read, and returns the key store's name.
    key_store = session.client.imports.create([], dry_run=True).key_store
    contents = (
        _read_svix(session, url, token) if url and token else parse_json_lines(arguments.read_file_or_stdin(source))
    )
    if not (importing.count_entries(contents) or contents.remarks):
        terminal.print_stderr(f"{url or source} is empty: it has no event type and no workspace.")
    report = importing.ImportReport(dry_run, key_store, contents.remarks)
    throttle = Throttle.for_url(session.client.url, rate)
    try:
        with terminal.create_progress_bar() as progress_bar:
            progress_task = progress_bar.add_task(
                "Checking" if dry_run else "Importing", total=importing.count_entries(contents)
            )
            importing.send_import(
                session.client,
                contents,
                report,
                throttle,
                update=update,
                advance_progress=lambda count: progress_bar.advance(progress_task, count),
            )
    except pombo.PomboError, KeyboardInterrupt:
        _print_remarks(report.remarks)
        terminal.print_stderr(f"Stopped after {report.endpoints.created:,} new endpoints. Run it again to resume.")
        raise
    counts = report.endpoints
    report.key_store_usd_per_month = round(
        get_key_store_monthly_cost(key_store, counts.created + counts.updated + counts.existing), 2
    )
    session.print_result(report, _print_summary)
    if any(remark.refused for remark in report.remarks):
        raise typer.Exit(ExitCode.FAILED)


@with_session
def export_data(session: Session) -> None:
    """Print all event types, workspaces and endpoints as JSON Lines, without secrets."""
    session.require_scope("admin")
    remarks: list[Remark] = []
    with terminal.create_progress_bar() as progress_bar:
        progress_task = progress_bar.add_task("Exporting", total=None)
        for line in exporting.export_lines(
            session.client,
            remarks,
            lambda completed_count, total_count: progress_bar.update(
                progress_task, completed=completed_count, total=total_count
            ),
        ):
            terminal.print_json_line(line)
    _print_remarks(remarks)
    terminal.print_stderr("An export excludes signing secrets, members, keys and events.")


def _read_svix(session: Session, url: str, token: str) -> ImportContents:
    reader = SvixReader(url, arguments.read_text_argument(token))
    with reader.http, terminal.create_progress_bar() as progress_bar:
        progress_task = progress_bar.add_task("Reading Svix", total=None)
        contents = reader.read_contents(
            lambda completed_count, total_count: progress_bar.update(
                progress_task, completed=completed_count, total=total_count
            )
        )
    if session.client.me().envelope:
        contents.remarks.insert(0, Remark("this deployment", "other_format", _NOT_SVIX_FORMAT_MESSAGE))
    return contents


def _print_summary(report: ImportReport) -> None:
    counts_by_kind = {"event types": report.event_types, "workspaces": report.workspaces, "endpoints": report.endpoints}
    terminal.print_table(
        ["", *(("to create", "to update") if report.dry_run else ("created", "updated")), "existing", "rejected"],
        (
            [kind, counts.created, counts.updated, counts.existing, counts.refused]
            for kind, counts in counts_by_kind.items()
        ),
    )
    if report.key_store == "sealed":
        terminal.print_stdout("The key store is sealed, so these endpoints' secrets cost $0.00 a month.")
    else:
        terminal.print_stdout(
            f"In Secrets Manager, these endpoints' secrets cost ${report.key_store_usd_per_month:,.2f} a month.",
            'With key_store = "sealed" there is no charge per endpoint.',
        )
    if report.dry_run:
        terminal.print_stdout("This was a dry run: nothing was changed.")
    _print_remarks(report.remarks)
    if any(remark.code == "differs" for remark in report.remarks):
        terminal.print_stderr("Pass --update to overwrite the existing items that differ.")


def _print_remarks(remarks: list[Remark]) -> None:
    """Print each distinct message once, followed by the locations that it applies to."""
    for heading, is_rejected in (("Warnings:", False), ("Rejected:", True)):
        locations_by_message = defaultdict[str, list[str]](list)
        for remark in remarks:
            if remark.refused == is_rejected:
                locations_by_message[remark.message].append(remark.where)
        if locations_by_message:
            terminal.print_stderr(heading)
        for message, locations in locations_by_message.items():
            terminal.print_stderr(" ", message)
            for location in locations:
                terminal.print_stderr("   ", location)
