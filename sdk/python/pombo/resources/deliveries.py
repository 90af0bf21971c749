"""Delivery attempts."""

from datetime import datetime
from typing import Literal

from msgspec import Raw

from pombo.resources.common import Refusal, Resource

Status = Literal["delivered", "failed"]
Trigger = Literal["publish", "test", "replay", "recovery"]


class Delivery(Resource, tag="webhook_delivery"):
    """A delivery attempt. `sent` is false if no request was sent. `url` is the URL that was requested.

    The log is sorted and filtered, and statistics are counted, by `created_at`. It is the send time, or the due time if
    that is within 30 seconds of it. `sent_at` is the exact send time. `retry_pending` is true until the attempt
    scheduled for `next_attempt_at` has been made, unless the event is cancelled or erased.
    """

    endpoint_id: str
    event_id: str
    event_type: str
    trigger: Trigger
    status: Status
    sent: bool
    url: str | None
    response_code: int | None
    duration_ms: int
    attempt: int
    max_attempts: int
    error: str | None
    created_at: datetime
    sent_at: datetime
    next_attempt_at: datetime | None
    retry_pending: bool


class DeliveryDetail(Delivery, tag="webhook_delivery"):
    """`attempts` lists all attempts to deliver this event to this endpoint, oldest first."""

    payload: Raw
    response_body: str | None
    response_truncated: bool
    redirect_location: str | None
    attempts: list[Delivery]
    replay_refusal: Refusal | None


class TestSend(Resource, tag="webhook_test"):
    """The result of a test delivery. `id` is the attempt id."""

    endpoint_id: str
    event_id: str
    delivery: Delivery


class Replay(Resource, tag="webhook_replay"):
    """The result of a replay. `id` is the id of the new attempt."""

    endpoint_id: str
    replay_of: str
    event_id: str
    event_type: str
    delivery: Delivery
