"""Stores endpoint health in separate attributes of the endpoint's row, so that edits never overwrite it.

Failures are counted with a plain update, because transactions from concurrent dispatchers would conflict on the row.
"""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from pombo_core.aws.database import Database
from pombo_core.aws.jobs import Notification
from pombo_core.aws.rows import EXISTS, RowKey, Write, build_put, build_update, decode_number
from pombo_core.endpoints import health_index_store
from pombo_core.endpoints.endpoint_store import build_endpoint_key, decode_endpoint
from pombo_core.model.attempt import Attempt
from pombo_core.model.endpoint import Endpoint, Health
from pombo_core.model.ids import EPOCH, MICROSECOND

MAX_FAILURES_PER_WRITE = 50
"""The write's condition names each failure, and DynamoDB limits a condition to 4 KB."""
_RETAINED_MARKER_COUNT = 12
_SECOND = timedelta(seconds=1)


def _build_failure_marker(attempt: Attempt) -> str:
    """Returns a short id for `attempt` that sorts by the second in which it ended."""
    return f"{(attempt.ended_at - EPOCH) // _SECOND:09x}{attempt.id[-8:]}"


def to_microseconds(timestamp: datetime) -> int:
    return (timestamp - EPOCH) // MICROSECOND


class CountedFailures(NamedTuple):
    """Identifies the failures that are already counted, so that a redelivered message does not count twice."""

    recent_markers: frozenset[str] = frozenset()
    until: datetime = EPOCH
    """Failures that ended before this time were counted and their markers pruned, or were cleared by a delivery."""

    def contains(self, attempt: Attempt, *, is_existing_record: bool) -> bool:
        """True if `attempt` is already counted.

        `until` applies only if `is_existing_record`, because a newly recorded attempt cannot have been counted earlier.
        """
        return _build_failure_marker(attempt) in self.recent_markers or (
            is_existing_record and attempt.ended_at < self.until
        )


class HealthStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, endpoint: Endpoint) -> tuple[Endpoint | None, CountedFailures]:
        row = self._database.get(build_endpoint_key(endpoint.workspace_uid, endpoint.id))
        if row is None:
            return None, CountedFailures()
        until_microseconds = max(decode_number(row, "counted_until"), decode_number(row, "cleared_at"))
        return decode_endpoint(row), CountedFailures(
            frozenset(row.get("counted", {}).get("SS", ())), EPOCH + until_microseconds * MICROSECOND
        )

    def mark_slow(self, endpoint: Endpoint) -> None:
        self._database.write(build_set_write(endpoint, {"slow": True}).with_condition(EXISTS))

    def save(self, endpoint: Endpoint, health: Health) -> None:
        assert health.last_attempt_at is not None
        values = {
            "last_at": to_microseconds(health.last_attempt_at),
            "last_status": health.last_status,
            "slow": health.is_slow,
        }
        if health.cleared_at:
            values |= {"failures": 0, "cleared_at": to_microseconds(health.cleared_at)}
        if health.last_status == "delivered":
            self._database.write(
                build_set_write(endpoint, values, attribute_to_remove="failing_since").with_condition(EXISTS)
            )
            return
        # Try the cheapest write first. If its condition fails because `endpoint` is stale, fall back to the next write.
        still_failing_write = build_set_write(endpoint, values).with_condition("attribute_exists(failing_since)")
        if (
            endpoint.health.failing_since
            and not health.cleared_at
            and self._database.write(still_failing_write) is None
        ):
            return
        values["failing_since"] = values["last_at"]
        start_failing_write = build_set_write(endpoint, values).with_condition("attribute_exists(on_failing_list)")
        if not endpoint.health.on_failing_list or self._database.write(start_failing_write) is not None:
            start_failing_write = build_set_write(endpoint, values | {"on_failing_list": True}).with_condition(EXISTS)
            self._database.commit(start_failing_write, health_index_store.build_add_write("failing", endpoint))

    def mark_warned(self, endpoint: Endpoint, *extra_writes: Write) -> None:
        """Does nothing if the endpoint has recovered, was edited or was already warned about since it was read."""
        assert endpoint.health.failing_since
        write = build_set_write(endpoint, {"warned_for": to_microseconds(endpoint.health.failing_since)})
        not_warned_condition = "attribute_not_exists(warned_for) OR warned_for <> :warned_for"
        condition = f"version = :read AND failing_since = :warned_for AND ({not_warned_condition})"
        self._database.commit(write.with_condition(condition, read=endpoint.version), *extra_writes)

    def was_notified(self, notification: Notification, address: str | None) -> bool:
        return self._database.get(_build_notified_key(notification, address)) is not None

    def mark_notified(self, notification: Notification, address: str | None) -> None:
        """Records the recipient, so that a retry for one address does not mail the others again."""
        expires_at = notification.created_at + timedelta(days=15)
        self._database.write(build_put(_build_notified_key(notification, address), None, expires_at))

    def remove_from_failing_index(self, endpoint: Endpoint) -> None:
        """Removes a recovered, disabled or paused endpoint. Does nothing if its state changed since it was read."""
        write = build_update(build_endpoint_key(endpoint.workspace_uid, endpoint.id), "REMOVE on_failing_list")
        condition = "version = :read" + (
            "" if endpoint.disabled or endpoint.paused else " AND attribute_not_exists(failing_since)"
        )
        self._database.commit(
            write.with_condition(condition, read=endpoint.version),
            health_index_store.build_remove_write("failing", endpoint.id),
        )

    def add_failures(self, endpoint: Endpoint, failures: Sequence[Attempt], failure_limit: int | None) -> bool:
        """Returns False if the endpoint changed, a failure is already counted, or the count reached `failure_limit`."""
        # Updating `last_at` stops the redelivered message of an older success from clearing these failures.
        last_attempt_at = max(failures[-1].ended_at, endpoint.health.last_attempt_at or EPOCH)
        write = _build_add_failures_write(
            endpoint, failures, "last_at = :at", failure_limit, at=to_microseconds(last_attempt_at)
        )
        return self._database.write(write) is None

    def disable_endpoint(self, disabled_endpoint: Endpoint, failures: Sequence[Attempt], *extra_writes: Write) -> bool:
        """Saves `disabled_endpoint` and counts `failures`. Returns False if the row has changed since it was read."""
        new_endpoint = replace(disabled_endpoint, version=disabled_endpoint.version + 1, health=Health())
        write = _build_add_failures_write(
            disabled_endpoint,
            failures,
            "d = :d, version = :version",
            None,
            d=new_endpoint,
            version=new_endpoint.version,
        )
        return self._database.commit(
            write, health_index_store.build_add_write("disabled", disabled_endpoint), *extra_writes
        )

    def prune_markers(self, endpoint: Endpoint, counted_failures: CountedFailures) -> None:
        """Replaces the oldest failure markers with a `counted_until` timestamp, to limit the row's size."""
        if len(counted_failures.recent_markers) >= 2 * _RETAINED_MARKER_COUNT:
            old_markers = sorted(counted_failures.recent_markers)[:-_RETAINED_MARKER_COUNT]
            until = max(EPOCH + (int(old_markers[-1][:9], 16) + 1) * _SECOND, counted_failures.until)
            expression = "SET counted_until = :until DELETE counted :old"
            write = build_update(
                build_endpoint_key(endpoint.workspace_uid, endpoint.id),
                expression,
                until=to_microseconds(until),
                old=frozenset(old_markers),
            )
            self._database.write(write.with_condition(EXISTS))


def _build_notified_key(notification: Notification, address: str | None) -> RowKey:
    digest = hashlib.sha256(f"{notification.endpoint_id} {notification.created_at} {address}".encode()).hexdigest()
    return RowKey("registry", notification.workspace_uid, f"told#{digest[:32]}")


def build_set_write(endpoint: Endpoint, values: Mapping[str, object], attribute_to_remove: str | None = None) -> Write:
    """Builds an update that sets the attributes in `values` on the endpoint's row."""
    expression = (
        "SET "
        + ", ".join(f"{name} = :{name}" for name in values)
        + (f" REMOVE {attribute_to_remove}" if attribute_to_remove else "")
    )
    return build_update(build_endpoint_key(endpoint.workspace_uid, endpoint.id), expression, **values)


def _build_add_failures_write(
    endpoint: Endpoint, failures: Sequence[Attempt], assignments: str, failure_limit: int | None, **values: object
) -> Write:
    markers = {f"m{index}": _build_failure_marker(attempt) for index, attempt in enumerate(failures)}
    expression = f"SET {assignments} ADD failures :more, counted :marks"
    key = build_endpoint_key(endpoint.workspace_uid, endpoint.id)
    write = build_update(key, expression, more=len(failures), marks=frozenset(markers.values()), **values)
    conditions = ["version = :read", *(f"NOT contains(counted, :{name})" for name in markers)]
    limit_values = {} if failure_limit is None else {"below": failure_limit}
    conditions += ["failures < :below"] if limit_values else []
    return write.with_condition(" AND ".join(conditions), None, read=endpoint.version, **markers, **limit_values)
