"""`pombo webhooks preview`: applies a template and a filter to an event."""

from typing import Annotated

import typer

from pombo.resources import Preview
from pombo_cli import endpoint_options, terminal
from pombo_cli.errors import build_usage_error
from pombo_cli.session import Session, with_session

app = typer.Typer()


@app.command("preview")
@with_session
def preview_delivery(
    session: Session,
    template: endpoint_options.Template = None,
    filter: endpoint_options.Filter = None,
    event_id: Annotated[str | None, typer.Option(metavar="ID", help="Use this event.")] = None,
    event_type: Annotated[str | None, typer.Option(metavar="TYPE", help="Use this type's example.")] = None,
) -> None:
    """Show the body that a template renders for an event, and whether a filter matches it."""
    if bool(event_id) == bool(event_type):
        raise build_usage_error("Give either --event-id or --event-type.")
    response = session.client.webhooks.preview(
        template=endpoint_options.parse_template(template),
        filter=endpoint_options.parse_json_object("--filter", filter),
        event_id=event_id,
        event_type=event_type,
    )

    def print_preview(preview: Preview) -> None:
        terminal.print_indented_json(bytes(preview.body))
        if filter:
            terminal.print_stderr(
                "The filter matches the event." if preview.matches else "The filter does not match the event."
            )

    session.print_result(response, print_preview)
