"""Writes synthetic history through the real stores."""

import json
import random
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import cycle

from msgspec.structs import replace

from benchmarks import payloads
from benchmarks.deployment import Deployment
from pombo.catalogue.entries import MAX_TYPES
from pombo_core.aws.audit_store import build_audit_writes
from pombo_core.aws.database import Database
from pombo_core.aws.rows import RowKey, Write, build_put
from pombo_core.delivery.ordering_store import OrderingGroup
from pombo_core.events.cancellation import Cancellation, EventSelection
from pombo_core.events.cancellation_service import MAX_CANCELLATIONS
from pombo_core.history.rollup_store import LogId
from pombo_core.model.access import SYSTEM_ACTOR
from pombo_core.model.attempt import Attempt, Task, build_attempt_record
from pombo_core.model.audit import AuditDetail
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.event import Event, compress_data
from pombo_core.model.ids import generate_id
from pombo_core.model.retry import AttemptOutcome
from pombo_core.model.settings import Settings
from pombo_core.operations.dead_letter_store import QueueMessage
from pombo_core.recovery.recovery_store import build_recovery_range
from pombo_core.recovery.state import RecoveryState
from pombo_core.workspaces.key_store import KeyRecord
from pombo_functions.container import Container

HISTORY_DURATION = timedelta(days=29)
ORDERING_GROUP_SIZE = 200
_EXAMPLE_DATA = json.loads(payloads.generate_data())
EVENT_DEFINITION = {
    "schema": {"type": "object", "properties": {name: {"description": f"The {name}."} for name in _EXAMPLE_DATA}},
    "example": _EXAMPLE_DATA,
}
_random = random.Random(1)


def build_attempt(settings: Settings, task: Task, status_code: int = 200) -> Attempt:
    """Returns an attempt record for `task`, with a random duration whose median is 200 ms."""
    ended_at = task.due_at + timedelta(seconds=0.2 * _random.lognormvariate(0, 0.5))
    return build_attempt_record(
        settings,
        task,
        "https://example.com/hook",
        AttemptOutcome(status_code, body=b'{"ok":true}'),
        task.due_at,
        ended_at,
        _random.random(),
    )


def list_endpoints(deployment: Deployment, workspace_id: str) -> list[Endpoint]:
    record = deployment.container.workspace_store.find(workspace_id)
    assert record
    return deployment.container.endpoint_store.list_by_workspace(record.uid) or []


def add_events(deployment: Deployment, workspace_uid: str, count: int) -> list[Event]:
    """Stores `count` events, spread evenly over `HISTORY_DURATION`, without queueing them for any endpoint."""
    compressed_payloads = cycle([compress_data(payloads.generate_data()) for _ in range(100)])
    events = [
        Event(workspace_uid, generate_id("evt", created_at), payloads.EVENT_TYPE, next(compressed_payloads), [])
        for created_at in _generate_timestamps(deployment, count)
    ]
    deployment.container.event_store.save(events)
    return events


def seed_workspace(deployment: Deployment, workspace_id: str, count: int) -> list[Event]:
    """Adds `count` each of events, attempts, audit entries, workspaces, members, keys and recoveries.

    One attempt in 19 has failed. Returns the events.
    """
    endpoints = list_endpoints(deployment, workspace_id)
    workspace_uid = endpoints[0].workspace_uid
    events = add_events(deployment, workspace_uid, count)
    attempts = [
        build_attempt(
            deployment.settings,
            Task.for_first_attempt(workspace_uid, endpoint.id, event.id, event.event_type),
            200 if index % 19 else 404,
        )
        for index, (event, endpoint) in enumerate(zip(events, cycle(endpoints)))
    ]
    with buffer_writes(deployment) as container:
        container.attempt_store.save(attempts)
        container.attempt_store.add_to_log(attempt for attempt in attempts if attempt.has_record_row)
        for index, (created_at, endpoint) in enumerate(zip(_generate_timestamps(deployment, count), cycle(endpoints))):
            container.database.commit(*build_audit_writes(endpoint, "enabled", SYSTEM_ACTOR, AuditDetail(), created_at))
            container.workspace_store.save(f"w{index}", None, created_at)
            container.member_store.save(workspace_uid, f"m{index}", f"m{index}@example.com", False, [], created_at)
            container.key_store.add(
                KeyRecord(
                    workspace_uid, generate_id("key", created_at), "old", ["webhooks:read"], secrets.token_hex(32)
                )
            )
            recovery = RecoveryState(
                workspace_uid,
                endpoints[0].id,
                generate_id("rcv", created_at),
                created_at,
                created_at,
                created_at,
                status="completed",
                finished_at=created_at,
            )
            recovery_key = build_recovery_range(workspace_uid, recovery.endpoint_id).build_key(recovery.id)
            container.database.commit(build_put(recovery_key, recovery, step=recovery.step))
    for endpoint in endpoints:
        deployment.container.rollup_service.add_rollups(LogId(workspace_uid, endpoint.id))
    deployment.read_stream("attempts")
    return events


def add_waiting_events(
    deployment: Deployment, events: list[Event], pull_endpoint_id: str, ordered_endpoint_id: str
) -> None:
    """Adds each of `events` to the pull endpoint's inbox, and to an ordering group of the ordered endpoint."""
    endpoint = deployment.container.endpoint_store.find(events[0].workspace_uid, ordered_endpoint_id)
    assert endpoint
    keyed_events = [
        replace(event, ordering_key=f"key{index // ORDERING_GROUP_SIZE}") for index, event in enumerate(events)
    ]
    deployment.container.event_store.save(keyed_events[::ORDERING_GROUP_SIZE])
    tasks = [event.build_first_task(endpoint) for event in keyed_events]
    deployment.container.ordering_store.add_entries(tasks)
    for task in tasks[::ORDERING_GROUP_SIZE]:
        deployment.container.ordering_store.start_monitor(OrderingGroup.from_task(task))
    _add_to_inbox(deployment, pull_endpoint_id, events)


def add_event_types(deployment: Deployment, count: int) -> None:
    """Adds up to `count` event types, leaving room for one more under `MAX_TYPES`."""
    event_type_service = deployment.container.event_type_service
    for index in range(min(count, MAX_TYPES - len(event_type_service.list_all()) - 1)):
        deployment.call_api("PUT", f"/event-types/family{index // 10}.type{index}", EVENT_DEFINITION)


def add_cancellations(deployment: Deployment, count: int) -> None:
    """Adds `count` cancellations, at most `MAX_CANCELLATIONS - 1`. Each selects 100 nonexistent events."""
    now = deployment.now()
    for _ in range(min(count, MAX_CANCELLATIONS - 1)):
        selection = EventSelection(frozenset(generate_id("evt", now) for _ in range(100)))
        deployment.container.cancellation_store.add(
            Cancellation(generate_id("cnl", now), selection, SYSTEM_ACTOR, now + HISTORY_DURATION)
        )


def add_consumable_messages(deployment: Deployment, variables: dict[str, str]) -> None:
    """Adds what a benchmark run consumes: ten dead letters, and ten messages for the pull endpoint."""
    _add_to_inbox(deployment, variables["pull_endpoint_id"], add_events(deployment, variables["workspace_uid"], 10))
    for index in range(10):
        deployment.container.dead_letter_store.add_rejected(
            "first", QueueMessage(str(index), "", "{}", {}, {}), "Synthetic dead letter.", []
        )


def _add_to_inbox(deployment: Deployment, pull_endpoint_id: str, events: list[Event]) -> None:
    deployment.container.inbox_store.add(
        Task.for_first_attempt(event.workspace_uid, pull_endpoint_id, event.id, event.event_type) for event in events
    )


def _generate_timestamps(deployment: Deployment, count: int) -> list[datetime]:
    start = deployment.now() - HISTORY_DURATION
    return [start + HISTORY_DURATION * index / count for index in range(count)]


class _BufferingDatabase(Database):
    """Treats every row as absent, buffers puts for a later batch write, and drops all other writes."""

    puts: list[Write]

    def get(self, key: RowKey) -> None:
        return None

    def write(self, write: Write) -> None:
        self.commit(write)

    def commit(self, *writes: Write) -> bool:
        self.puts += (
            Write("Put", write.key, {"Item": write.request["Item"]}) for write in writes if write.action == "Put"
        )
        return True


@contextmanager
def buffer_writes(deployment: Deployment) -> Iterator[Container]:
    container = Container(deployment.settings, deployment.environment, deployment.session, deployment.now)
    container.database = database = _BufferingDatabase(
        container.aws_clients.get_client("dynamodb"), container.get_resources("table")
    )
    database.puts = []
    yield container
    database.write_many(database.puts)
