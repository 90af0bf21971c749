"""Creates endpoints, publishes events, and tracks the deliveries that each endpoint should receive."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from benchmarks.soak.audit import DeliveryKey
from benchmarks.soak.receivers import ReceiverKind, ReceiverServer
from pombo import Client, NewEvent
from pombo.resources import Delivery
from pombo_core.aws import schema
from pombo_local.emulator import EmulatorSession

EVENT_TYPE = "email.received"
EVENT_DATA = {"from": "ana@example.com", "subject": "Soak", "preview": "lorem ipsum " * 30}
DELIVERY_QUEUE_NAMES = [name for name, queue in schema.QUEUES.items() if queue.function == "dispatcher"]
STALL_TIMEOUT_SECONDS = 120


@dataclass(frozen=True, slots=True)
class AcceptedEvent:
    id: str
    workspace_id: str
    requested_at: float
    accepted_at: float


@dataclass
class TrafficGenerator:
    client: Client
    receiver_server: ReceiverServer
    workspace_ids: list[str] = field(default_factory=list)
    accepted_events: list[AcceptedEvent] = field(default_factory=list)

    def add_workspace(
        self, workspace_id: str, kinds: Iterable[ReceiverKind], rate_limit: float | None = None
    ) -> list[str]:
        """Creates a workspace with one endpoint for each of `kinds`, and returns the endpoint ids."""
        self.client.workspaces.put(workspace_id, name=workspace_id)
        self.workspace_ids.append(workspace_id)
        webhooks = self.client.for_workspace(workspace_id).webhooks
        return [webhooks.create(self.receiver_server.get_url(kind), rate_limit=rate_limit).id for kind in kinds]

    def publish(self, workspace_ids: Sequence[str]) -> list[AcceptedEvent]:
        """Publishes one event for each of `workspace_ids`, as a batch if there is more than one."""
        requested_at = time.time()
        if len(workspace_ids) == 1:
            event_ids = [self.client.events.publish(EVENT_TYPE, EVENT_DATA, workspace=workspace_ids[0]).id]
        else:
            batch = self.client.events.publish_batch(
                NewEvent(EVENT_TYPE, EVENT_DATA, workspace_id) for workspace_id in workspace_ids
            )
            if errors := [entry.error for entry in batch.data if entry.error]:
                raise RuntimeError(f"{len(errors)} events of a batch were rejected. First error: {errors[0]}")
            event_ids = [str(entry.id) for entry in batch.data]
        accepted_events = [
            AcceptedEvent(event_id, workspace_id, requested_at, time.time())
            for event_id, workspace_id in zip(event_ids, workspace_ids, strict=True)
        ]
        self.accepted_events += accepted_events
        return accepted_events

    def publish_twice(self, workspace_id: str) -> None:
        """Publishes one event twice with the same idempotency key, as a publisher does after a lost response."""
        requested_at = time.time()
        idempotency_key = f"twice-{len(self.accepted_events)}"
        events = [
            self.client.events.publish(EVENT_TYPE, EVENT_DATA, workspace=workspace_id, idempotency_key=idempotency_key)
            for _ in range(2)
        ]
        [event_id] = {event.id for event in events}
        self.accepted_events.append(AcceptedEvent(event_id, workspace_id, requested_at, time.time()))

    def list_expected_deliveries(self) -> set[DeliveryKey]:
        """Pairs each event with every endpoint of its workspace that was enabled when the event was accepted."""
        endpoints_by_workspace = {
            workspace_id: list(self.client.for_workspace(workspace_id).webhooks.list())
            for workspace_id in self.workspace_ids
        }
        return {
            (event.id, endpoint.id)
            for event in self.accepted_events
            for endpoint in endpoints_by_workspace[event.workspace_id]
            if _is_before(event.accepted_at, endpoint.disabled_at)
        }

    def list_attempts(self) -> Iterator[Delivery]:
        for workspace_id in self.workspace_ids:
            yield from self.client.for_workspace(workspace_id).deliveries.list()


def _is_before(timestamp: float, cutoff: datetime | None) -> bool:
    return cutoff is None or timestamp < cutoff.timestamp()


class QueueMonitor:
    def __init__(self, emulator_url: str) -> None:
        self._sqs = EmulatorSession(emulator_url).client("sqs")
        self._urls = {url.rpartition("/pombo-")[2]: url for url in self._sqs.list_queues()["QueueUrls"]}

    def count_dead_letters(self) -> int:
        return sum(self._count_messages(name) for name in self._urls if name.endswith("-dead"))

    def count_backlog(self) -> int:
        return sum(map(self._count_messages, DELIVERY_QUEUE_NAMES))

    def wait_for_backlog(self, max_size: int) -> None:
        """Waits until at most `max_size` messages are queued. Raises `TimeoutError` if the count stops decreasing."""
        min_backlog, last_progress_at = float("inf"), time.monotonic()
        # The queues are read sequentially, so one count can miss a message that moves between two of them.
        while (backlog := max(self.count_backlog(), self.count_backlog())) > max_size:
            if backlog < min_backlog:
                min_backlog, last_progress_at = backlog, time.monotonic()
            elif time.monotonic() - last_progress_at > STALL_TIMEOUT_SECONDS:
                raise TimeoutError(
                    f"The queues hold {backlog} messages, with no progress for {STALL_TIMEOUT_SECONDS} s."
                )
            time.sleep(0.5)

    def close(self) -> None:
        self._sqs.close()

    def _count_messages(self, queue_name: str) -> int:
        response = self._sqs.get_queue_attributes(QueueUrl=self._urls[queue_name], AttributeNames=["All"])
        attributes = response["Attributes"]
        return sum(int(value) for key, value in attributes.items() if key.startswith("ApproximateNumberOfMessages"))
