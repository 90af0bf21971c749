from datetime import datetime, timedelta
from itertools import pairwise
from random import Random
from zoneinfo import ZoneInfo

import pytest

from pombo_core.history.buckets import get_default_since, list_bucket_starts, parse_time_zone
from pombo_core.model.errors import InvalidInputError

parse_time = datetime.fromisoformat


@pytest.mark.parametrize(
    ("zone", "granularity", "since", "until", "expected_hours"),
    [
        ("America/New_York", "day", "2027-03-13T12:00Z", "2027-03-16T12:00Z", [24, 23, 24]),
        ("America/New_York", "day", "2027-11-06T12:00Z", "2027-11-09T12:00Z", [24, 25, 24]),
        ("America/New_York", "hour", "2027-11-07T04:00Z", "2027-11-07T07:30Z", [1, 1, 1]),
        ("America/Havana", "day", "2024-03-09T12:00Z", "2024-03-11T12:00Z", [24, 23]),
        ("America/Havana", "day", "2024-11-02T12:00Z", "2024-11-04T12:00Z", [24, 25]),
        ("Australia/Lord_Howe", "hour", "2024-10-05T14:30Z", "2024-10-05T17:10Z", [1, 0.5, 1]),
        ("Australia/Lord_Howe", "hour", "2024-04-06T13:00Z", "2024-04-06T16:40Z", [1, 1.5, 1]),
        ("Pacific/Apia", "day", "2011-12-29T12:00Z", "2011-12-31T12:00Z", [24, 24]),
    ],
)
def test_bucket_lengths_change_at_daylight_saving_transitions(zone, granularity, since, until, expected_hours):
    bucket_starts = list_bucket_starts(parse_time(since), parse_time(until), granularity, parse_time_zone(zone))
    assert [
        (bucket_end - bucket_start) / timedelta(hours=1) for bucket_start, bucket_end in pairwise(bucket_starts)
    ] == expected_hours


def test_any_timestamp_is_in_the_bucket_of_its_local_day_and_hour():
    rng = Random(1)
    for name in ("America/Santiago", "Asia/Kathmandu", "Europe/Dublin", "America/St_Johns", "Pacific/Kiritimati"):
        zone = ZoneInfo(name)
        year_bounds = (parse_time("2027-01-01T00:00Z"), parse_time("2028-01-01T00:00Z"))
        for granularity, prefix_length in (("day", 10), ("hour", 13)):
            bucket_starts = list_bucket_starts(*year_bounds, granularity, zone)
            assert bucket_starts[0] <= year_bounds[0] < bucket_starts[1]
            for start, end in pairwise(bucket_starts):
                timestamps = (start, start + (end - start) * rng.random(), end - timedelta.resolution)
                assert len({timestamp.astimezone(zone).isoformat()[:prefix_length] for timestamp in timestamps}) == 1


def test_default_window_starts_at_a_local_midnight_across_a_daylight_saving_transition():
    assert get_default_since(parse_time("2027-03-16T15:00Z"), "day", parse_time_zone("America/New_York")) == parse_time(
        "2027-02-15T05:00Z"
    )


def test_time_zone_is_resolved_from_common_spellings():
    zone_names = ["america/new york", "Asia/Calcutta", "utc", "Etc/GMT 5", "Etc/GMT-5"]
    assert [str(parse_time_zone(name)) for name in zone_names] == [
        "America/New_York",
        "Asia/Calcutta",
        "UTC",
        "Etc/GMT+5",
        "Etc/GMT-5",
    ]


@pytest.mark.parametrize("zone_name", ["America", "Mars/Olympus", "../zones", "+03:00", "tzdata.zi"])
def test_unknown_zone_is_rejected_with_an_example(zone_name):
    with pytest.raises(InvalidInputError, match="America/New_York"):
        parse_time_zone(zone_name)
