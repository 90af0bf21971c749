"""Stores the pending expiry warnings for the client certificates of all workspaces, sorted by due time."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct, field

from pombo_core.aws.database import Database
from pombo_core.aws.rows import EXISTS, KeyRange, RowKey, Write, build_delete, build_put, decode_value
from pombo_core.model.endpoint import Endpoint

WARNING_DAYS = (30, 7)
_WARNING_RANGE = KeyRange("registry", "certificates#expiring")


class ExpiryWarning(Struct, frozen=True):
    workspace_uid: str = field(name="uid")
    endpoint_id: str = field(name="endpoint")
    expires_at: datetime
    days_before: int

    @property
    def key(self) -> RowKey:
        due_at = self.expires_at - timedelta(days=self.days_before)
        return _WARNING_RANGE.build_key(f"{due_at:%Y%m%d%H%M%S}#{self.endpoint_id}#{self.days_before}")

    def is_superseded(self, now: datetime) -> bool:
        """True if a later warning for the same certificate is also due."""
        return any(days < self.days_before and self.expires_at <= now + timedelta(days) for days in WARNING_DAYS)


def _build_warnings(endpoint: Endpoint | None) -> list[ExpiryWarning]:
    if endpoint is None or (expires_at := endpoint.certificate_expires_at) is None:
        return []
    return [ExpiryWarning(endpoint.workspace_uid, endpoint.id, expires_at, days) for days in WARNING_DAYS]


def build_expiry_writes(old_endpoint: Endpoint | None, new_endpoint: Endpoint | None) -> list[Write]:
    """Builds the writes that update the warnings when an endpoint's client certificate is set, replaced or removed."""
    old_warnings, new_warnings = _build_warnings(old_endpoint), _build_warnings(new_endpoint)
    if old_warnings == new_warnings:
        return []
    return [
        *(build_delete(warning.key) for warning in old_warnings),
        *(build_put(warning.key, warning) for warning in new_warnings),
    ]


class CertificateExpiryStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_due(self, now: datetime) -> Iterator[ExpiryWarning]:
        return (
            decode_value(row, ExpiryWarning)
            for row in self._database.query_rows(_WARNING_RANGE, "0", f"{now:%Y%m%d%H%M%S}~")
        )

    def consume_warning(self, warning: ExpiryWarning, *extra_writes: Write) -> None:
        """Deletes `warning`, and commits `extra_writes` only if it still existed."""
        self._database.commit(build_delete(warning.key).with_condition(EXISTS), *extra_writes)
