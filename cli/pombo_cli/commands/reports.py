"""`pombo activity` and `pombo stats`."""

from typing import Annotated

import msgspec
import typer

from pombo.resources import Grain, Stats
from pombo_cli import arguments, terminal
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, Since, Until, WebhookIds
from pombo_cli.session import Session, with_session


@with_session
def list_activity(
    session: Session,
    webhooks: WebhookIds = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = DEFAULT_LIMIT,
) -> None:
    """Show the audit log: who changed which endpoint."""
    session.print_list(
        session.client.webhooks.activity(endpoint_ids=arguments.split_values(webhooks), since=since, until=until),
        limit,
        ("when", "webhook", "what", "who", "detail"),
        lambda entry: (
            entry.created_at,
            entry.endpoint_id,
            entry.type,
            entry.actor.label,
            msgspec.to_builtins(entry.detail) or None,
        ),
    )


@with_session
def show_stats(
    session: Session,
    webhooks: WebhookIds = None,
    since: Since = None,
    until: Until = None,
    grain: Annotated[Grain, typer.Option(case_sensitive=False, help="The size of a bucket.")] = "day",
    time_zone: Annotated[
        str | None, typer.Option(metavar="NAME", help="The buckets' zone, such as Europe/Lisbon. Default: UTC.")
    ] = None,
    offset_minutes: Annotated[int, typer.Option(metavar="N", help="Minutes east of UTC, without --time-zone.")] = 0,
) -> None:
    """Count attempts over time, by type and by code."""
    response = session.client.webhooks.stats(
        since=since,
        until=until,
        grain=grain,
        endpoint_ids=arguments.split_values(webhooks),
        offset_minutes=offset_minutes,
        time_zone=time_zone,
    )
    session.print_result(response, _print_stats)


def _print_stats(stats: Stats) -> None:
    totals = stats.totals
    terminal.print_fields(
        {
            "since": stats.since,
            "until": stats.until,
            "attempts": totals.attempts,
            "delivered": totals.delivered,
            "failed": totals.failed,
            "not sent": totals.not_sent,
            "median ms": totals.median_duration_ms,
        }
    )
    if not totals.attempts:
        return
    terminal.print_stdout()
    rows = ((entry.bucket, entry.delivered, entry.failed, entry.not_sent) for entry in stats.buckets)
    terminal.print_table((stats.grain, "delivered", "failed", "not sent"), (row for row in rows if any(row[1:])))
    for heading, counts in (("event", stats.events), ("code", stats.codes)):
        terminal.print_stdout()
        terminal.print_table((heading, "attempts"), ((entry.id, entry.count) for entry in counts))
