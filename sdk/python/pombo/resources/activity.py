"""The audit log."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from pombo.resources.accounts import Actor
from pombo.resources.common import Resource
from pombo.resources.deliveries import Status

ActivityType = Literal[
    "created",
    "updated",
    "enabled",
    "disabled",
    "auto_disabled",
    "paused",
    "resumed",
    "secret_rotated",
    "secret_read",
    "tested",
    "replayed",
    "recovery_stopped",
    "event_skipped",
    "event_erased",
    "events_cancelled",
    "cancellation_deleted",
    "removed",
    "warned",
    "certificate_expiring",
    "visited",
]


class ActivityDetail(Struct, omit_defaults=True):
    url: str | None = None
    previous_url: str | None = None
    event_types: list[str] | None = None
    changed: list[str] | None = None
    reason: str | None = None
    previous_secret_expires_at: datetime | None = None
    delivery_id: str | None = None
    replay_of: str | None = None
    event_id: str | None = None
    event_type: str | None = None
    status: Status | None = None
    response_code: int | None = None
    recovery_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Activity(Resource, tag="webhook_event"):
    """An audit log entry. Type `visited` records that an operator accessed the workspace, and has no endpoint."""

    endpoint_id: str | None
    endpoint_label: str | None
    type: ActivityType
    actor: Actor
    detail: ActivityDetail
    created_at: datetime
