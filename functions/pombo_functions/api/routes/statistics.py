"""The route for reading attempt statistics."""

from datetime import timedelta, timezone, tzinfo
from typing import Annotated

from pydantic import Field

from pombo.resources import Grain, Stats
from pombo_core.model.errors import InvalidInputError
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route
from pombo_functions.inputs import CaseInsensitive, IdList, Query, Time, validate_time_range
lazy from pombo_core.history.buckets import get_default_since, list_bucket_starts, parse_time_zone
lazy from pombo_core.history.counts import rank_counts


class StatsQuery(Query):
    since: Annotated[
        Time | None,
        Field(
            description="The start of the range, inclusive. Defaults to 60 minutes, 24 hours or 30 days before "
            "`until`, depending on `grain`."
        ),
    ] = None
    until: Annotated[Time | None, Field(description="The end of the range, exclusive. Defaults to now.")] = None
    grain: Annotated[Grain, CaseInsensitive] = "day"
    endpoint_ids: IdList = None
    time_zone: Annotated[
        str | None,
        Field(description="An IANA time zone name. Buckets align with its local time.", examples=["America/New_York"]),
    ] = None
    offset_minutes: Annotated[
        int, Field(ge=-840, le=840, description="The UTC offset, positive east of UTC. An alternative to `time_zone`.")
    ] = 0

    def get_time_zone(self) -> tzinfo:
        if self.time_zone and self.offset_minutes:
            raise InvalidInputError(
                "invalid_value", "Send either `time_zone` or `offset_minutes`, not both.", param="time_zone"
            )
        return parse_time_zone(self.time_zone) if self.time_zone else timezone(timedelta(minutes=self.offset_minutes))


@route("GET", "/webhooks/stats", "read", name="get_stats")
def get_stats(context: RequestContext, query: StatsQuery) -> Stats:
    """Count attempts over time, by event type and by status code

    The median duration is estimated from a histogram, and is accurate to 5% or one millisecond.
    """
    time_zone = query.get_time_zone()
    now = context.clock()
    validate_time_range(query.since, query.until)
    until = query.until or max(now, query.since or now)
    since = query.since or get_default_since(until, query.grain, time_zone)
    bucket_start_times = list_bucket_starts(since, until, query.grain, time_zone)
    endpoint_ids = [endpoint.id for endpoint in context.list_endpoints(query.endpoint_ids)]
    counts = context.container.statistics_service.get_counts(context.workspace_uid, endpoint_ids, since, until)
    return Stats(
        id="stats",
        since=since,
        until=until,
        grain=query.grain,
        endpoint_ids=endpoint_ids,
        totals=counts.to_totals(),
        buckets=counts.to_buckets(bucket_start_times),
        events=rank_counts(counts.types),
        codes=rank_counts(counts.codes),
    )
