"""Defines `Counts`, the attempt statistics that can be summed across endpoints and time ranges."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from pombo.resources import Bucket, Count, Totals
from pombo_core.model.attempt import Attempt
from pombo_core.model.ids import EPOCH

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
MAX_TYPES = 200
"""The most event types in a rollup. Rarer types count as `other`, to stay within DynamoDB's item size limit."""


def floor_time(at: datetime, step: timedelta) -> datetime:
    return at - (at - EPOCH) % step


def ceil_time(at: datetime, step: timedelta) -> datetime:
    return at + (EPOCH - at) % step


class Counts(Struct):
    delivered: dict[int, int] = {}
    """By Unix minute, as are `failed` and `not_sent`."""
    failed: dict[int, int] = {}
    types: dict[str, int] = {}
    codes: dict[str, int] = {}
    durations: dict[int, int] = {}
    """Counts by duration in milliseconds, in logarithmic bins that are 10% apart."""
    not_sent: dict[int, int] = {}

    @classmethod
    def from_attempts(cls, attempts: Iterable[Attempt]) -> Counts:
        all_attempts = list(attempts)
        sent_attempts = [attempt for attempt in all_attempts if attempt.was_sent]
        return cls(
            delivered=Counter(
                _to_unix_minute(record.logged_at) for record in sent_attempts if record.status == "delivered"
            ),
            failed=Counter(_to_unix_minute(record.logged_at) for record in sent_attempts if record.status == "failed"),
            not_sent=Counter(_to_unix_minute(record.logged_at) for record in all_attempts if not record.was_sent),
            types=Counter(record.task.event_type for record in all_attempts),
            codes=Counter(str(record.status_code or "none") for record in sent_attempts),
            durations=Counter(_to_duration_bin(record.duration_ms or 0) for record in sent_attempts),
        )

    @classmethod
    def merge(cls, parts: Iterable[Counts]) -> Counts:
        total = cls()
        for part in parts:
            for field_name in cls.__struct_fields__:
                total_by_key = getattr(total, field_name)
                for key, count in getattr(part, field_name).items():
                    total_by_key[key] = total_by_key.get(key, 0) + count
        return total

    def truncate_types(self) -> Counts:
        if len(self.types) <= MAX_TYPES:
            return self
        top_types = Counter(dict(Counter(self.types).most_common(MAX_TYPES - 1)))
        top_types["other"] += sum(self.types.values()) - top_types.total()
        return replace(self, types=top_types)

    def to_totals(self) -> Totals:
        delivered_count, failed_count, not_sent_count = (
            sum(counts.values()) for counts in (self.delivered, self.failed, self.not_sent)
        )
        duration_bins = sorted(self.durations)
        half_count = sum(self.durations.values()) / 2
        cumulative_counts = accumulate(self.durations[duration_bin] for duration_bin in duration_bins)
        median = next(
            (
                duration_bin
                for duration_bin, cumulative_count in zip(duration_bins, cumulative_counts, strict=True)
                if cumulative_count >= half_count
            ),
            None,
        )
        return Totals(
            delivered_count + failed_count + not_sent_count, delivered_count, failed_count, median, not_sent_count
        )

    def to_buckets(self, starts: Sequence[datetime]) -> list[Bucket]:
        """Each bucket ends where the next starts. The first starts no later than the first attempt."""
        start_minutes = list(map(_to_unix_minute, starts))

        def sum_by_bucket(counts_by_minute: dict[int, int]) -> list[int]:
            sums = [0] * len(starts)
            for minute, count in counts_by_minute.items():
                sums[bisect_right(start_minutes, minute) - 1] += count
            return sums

        return list(
            map(
                Bucket,
                starts,
                sum_by_bucket(self.delivered),
                sum_by_bucket(self.failed),
                sum_by_bucket(self.not_sent),
                strict=True,
            )
        )


def rank_counts(counts: dict[str, int]) -> list[Count]:
    return [Count(*entry) for entry in sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))]


def _to_unix_minute(at: datetime) -> int:
    return (at - EPOCH) // MINUTE


def _to_duration_bin(milliseconds: int) -> int:
    return round(1.1 ** round(math.log(milliseconds, 1.1))) if milliseconds else 0
