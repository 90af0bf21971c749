"""Defines the stored form of an audit log entry."""

from datetime import datetime

from msgspec import Struct

from pombo.resources import ActivityType, Status
from pombo_core.model.access import Actor


class AuditDetail(Struct, frozen=True, omit_defaults=True):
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


class AuditEntry(Struct, frozen=True):
    id: str
    endpoint_id: str | None
    """None for an entry about the whole workspace."""
    endpoint_label: str | None
    type: ActivityType
    actor: Actor
    detail: AuditDetail
    created_at: datetime
