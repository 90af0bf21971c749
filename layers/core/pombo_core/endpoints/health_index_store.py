"""Stores two indexes over all workspaces: failing endpoints, and disabled endpoints.

An entry only references its endpoint, whose row is authoritative. A recovered endpoint stays indexed until the worker's
next check, so intermittent failures do not each cost a write here.
"""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, field

from pombo.resources import Trouble
from pombo_core.aws.database import Database
from pombo_core.aws.rows import EXISTS, KeyRange, Window, Write, build_delete, build_put, decode_value
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import EPOCH


class HealthIndexEntry(Struct, frozen=True, omit_defaults=True):
    workspace_uid: str = field(name="uid")
    endpoint_id: str = field(name="endpoint")
    check_at: datetime = EPOCH
    """The time of the worker's next check of a failing endpoint."""


def _build_index_range(health_state: Trouble) -> KeyRange:
    return KeyRange("registry", f"health#{health_state}")


def build_add_write(health_state: Trouble, endpoint: Endpoint) -> Write:
    return build_put(
        _build_index_range(health_state).build_key(endpoint.id), HealthIndexEntry(endpoint.workspace_uid, endpoint.id)
    )


def build_remove_write(health_state: Trouble, endpoint_id: str) -> Write:
    return build_delete(_build_index_range(health_state).build_key(endpoint_id))


class HealthIndexStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_newest_first(self, health_state: Trouble, window: Window) -> Iterator[HealthIndexEntry]:
        return (
            decode_value(row, HealthIndexEntry)
            for row in self._database.query_newest_first([_build_index_range(health_state)], "wh", window)
        )

    def list_due(self, now: datetime) -> list[HealthIndexEntry]:
        """Returns the failing endpoints whose `check_at` has passed, earliest first."""
        entries = (
            decode_value(row, HealthIndexEntry) for row in self._database.query_rows(_build_index_range("failing"))
        )
        return sorted((entry for entry in entries if entry.check_at <= now), key=lambda entry: entry.check_at)

    def schedule_check(self, endpoint: Endpoint, check_at: datetime) -> None:
        self._database.write(
            build_put(
                _build_index_range("failing").build_key(endpoint.id),
                HealthIndexEntry(endpoint.workspace_uid, endpoint.id, check_at),
            ).with_condition(EXISTS)
        )

    def remove_failing(self, entry: HealthIndexEntry) -> None:
        """Removes the entry of a deleted endpoint."""
        self._database.write(build_remove_write("failing", entry.endpoint_id))
