"""Counts of attempts."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from pombo.resources.common import Resource

Grain = Literal["minute", "hour", "day"]


class Totals(Struct):
    """`attempts` is the sum of `delivered`, `failed` and `not_sent`, which counts attempts that sent no request."""

    attempts: int
    delivered: int
    failed: int
    median_duration_ms: int | None
    not_sent: int = 0


class Bucket(Struct):
    bucket: datetime
    delivered: int
    failed: int
    not_sent: int = 0


class Count(Struct):
    id: str
    count: int


class Stats(Resource, tag="webhook_stats"):
    """`buckets` are sorted oldest first and include empty ones. `codes` counts requests; `none` means no response."""

    since: datetime
    until: datetime
    grain: Grain
    endpoint_ids: list[str]
    totals: Totals
    buckets: list[Bucket]
    events: list[Count]
    codes: list[Count]
