"""Recoveries."""

from datetime import datetime
from typing import Literal

from pombo.resources.common import Resource

RecoveryStatus = Literal["running", "completed", "stopped"]


class Recovery(Resource, tag="webhook_recovery"):
    """`total` counts the events in the range. Of those `scanned` so far, some were `skipped` and the rest `queued`.

    An event is skipped if it was `already_delivered` or does not match this endpoint. A queued event counts as
    `retrying` until it is `delivered` or `failed`; these three counts keep changing after the recovery has completed.
    `started_at` is null until the recovery starts. `progress` is the fraction of events processed, from 0 to 1.
    """

    endpoint_id: str
    status: RecoveryStatus
    since: datetime
    until: datetime
    progress: float
    total: int | None
    scanned: int
    skipped: int
    already_delivered: int
    queued: int
    delivered: int
    failed: int
    retrying: int
    stopped_reason: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
