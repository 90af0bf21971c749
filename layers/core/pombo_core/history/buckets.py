"""Computes the start times of statistics buckets in a time zone."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from importlib.resources import files
lazy from zoneinfo import ZoneInfo

from pombo.resources import Grain
from pombo_core.history.counts import HOUR, MINUTE, floor_time
from pombo_core.model.errors import InvalidInputError

DAY = timedelta(days=1)
GRAIN_DURATIONS: dict[Grain, timedelta] = {"minute": MINUTE, "hour": HOUR, "day": DAY}
DEFAULT_BUCKET_COUNTS: dict[Grain, int] = {"minute": 60, "hour": 24, "day": 30}
MAX_BUCKETS = 45_000


def parse_time_zone(text: str) -> tzinfo:
    if name := _load_zone_names().get(_normalize_zone_name(text)):
        return ZoneInfo(name)
    raise InvalidInputError(
        "invalid_value", "`time_zone` must be an IANA name, such as America/New_York.", param="time_zone"
    )


def get_default_since(until: datetime, grain: Grain, zone: tzinfo) -> datetime:
    """Returns the `since` that gives the default number of buckets, the last of which contains `until`."""
    bucket_count = DEFAULT_BUCKET_COUNTS[grain]
    return list_bucket_starts(
        until - 2 * bucket_count * GRAIN_DURATIONS[grain], until + timedelta.resolution, grain, zone
    )[-bucket_count]


def list_bucket_starts(since: datetime, until: datetime, grain: Grain, zone: tzinfo) -> list[datetime]:
    """Returns UTC start times, from the bucket that contains `since`. A UTC offset change alters a bucket's length."""
    if (until - since) / GRAIN_DURATIONS[grain] > MAX_BUCKETS:
        message = f"The time range has over {MAX_BUCKETS:,} buckets of one {grain}. Choose a coarser `grain`."
        raise InvalidInputError("too_many_buckets", message, param="grain")
    if grain == "minute":
        starts = list(_iterate_times(MINUTE, since, until + MINUTE))
    else:
        # UTC offsets have changed by as much as a day, so the local times extend two days beyond both ends.
        local_times = _iterate_times(GRAIN_DURATIONS[grain], since - 2 * DAY, until + 2 * DAY)
        starts = sorted({start for local_time in local_times for start in _to_utc_instants(local_time, grain, zone)})
    return starts[bisect_right(starts, since) - 1 : bisect_left(starts, until)]


def _iterate_times(step: timedelta, since: datetime, until: datetime) -> Iterator[datetime]:
    start = floor_time(since, step)
    return (start + index * step for index in range((until - start) // step))


def _to_utc_instants(local_time: datetime, grain: Grain, zone: tzinfo) -> list[datetime]:
    """Returns the UTC instants of `local_time` in `zone`. A repeated hour has two buckets; a day has only one."""
    first_instant, second_instant = (local_time.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return [first_instant, second_instant] if grain == "hour" and second_instant > first_instant else [first_instant]


@cache
def _load_zone_names() -> dict[str, str]:
    return {_normalize_zone_name(name): name for name in files("tzdata").joinpath("zones").read_text().split()}


def _normalize_zone_name(name: str) -> str:
    """People type `New York`, and an unescaped + in a query, as in `Etc/GMT+5`, arrives as a space."""
    return re.sub("[_+]", " ", name.lower())
