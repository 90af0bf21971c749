"""`pombo events`: reads and erases a workspace's events."""

from typing import Annotated

import typer

from pombo.resources import EventDetail
from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, Since, TypeFilter, Until, Yes
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Read and erase published events.", no_args_is_help=True)

EventId = Annotated[str, typer.Argument(metavar="EVENT", help="The event's id.")]


@app.command("list")
@with_session
def list_events(
    session: Session,
    types: TypeFilter = None,
    reference: Annotated[str | None, typer.Option(metavar="ID", help="Only the event with this reference.")] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = DEFAULT_LIMIT,
) -> None:
    """List events."""
    session.print_list(
        session.client.events.list(
            event_type=arguments.split_values(types), reference=reference, since=since, until=until
        ),
        limit,
        ("id", "published", "type", "reference", "deliver at"),
        lambda event: (event.id, event.timestamp, event.type, event.reference, event.deliver_at),
    )


@app.command("get")
@with_session
def get_event(session: Session, event: EventId) -> None:
    """Show an event, with its data and its outcome at each endpoint."""
    session.print_result(session.client.events.get(event), _print_event)


@app.command("erase")
@with_session
def erase_event_data(session: Session, event: EventId, yes: Yes = False) -> None:
    """Cancel an event, and erase its data and the receivers' responses."""
    arguments.confirm_action(f"Erase the data of {event}? This cannot be undone.", yes)
    session.print_result(
        session.client.events.erase_data(event), lambda result: terminal.print_stdout("Erased", result.id)
    )


def _print_event(event: EventDetail) -> None:
    terminal.print_fields(
        {
            "id": event.id,
            "type": event.type,
            "published": event.timestamp,
            "reference": event.reference,
            "channels": event.channels or None,
            "ordering key": event.ordering_key,
            "deliver at": event.deliver_at,
            "data": "erased" if event.erased else None,
        }
    )
    terminal.print_stdout()
    terminal.print_indented_json(bytes(event.data))
    if event.endpoints:
        terminal.print_stdout()
        terminal.print_table(
            ("webhook", "outcome"), ((endpoint.endpoint_id, endpoint.outcome) for endpoint in event.endpoints)
        )
