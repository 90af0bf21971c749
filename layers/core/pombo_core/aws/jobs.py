"""Defines the worker function's jobs and their queue. A job may run more than once, so each is idempotent."""

import json
import random
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

import msgspec

from pombo_core.aws import queue
from pombo_core.aws.rows import KeyRange, RowKey, Write, build_put
from pombo_core.aws.schema import OUTBOX_PREFIX
from pombo_core.model.endpoint import KeyringRef
from pombo_core.model.ids import generate_id, utc_now

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

IN_FLIGHT_TIMEOUT_SECONDS = queue.MAX_DELAY_SECONDS
"""A delay after which every invocation that is running now has ended."""
OUTBOX_RANGES = [KeyRange("registry", f"{OUTBOX_PREFIX}{shard:x}") for shard in range(16)]
"""Enough partitions to spread the writes, and few enough to query them all for rows that the stream missed."""


class _Job(msgspec.Struct, frozen=True, tag_field="chore"):
    """Each subclass's `tag` is stored in messages and outbox rows, so it must never change."""


class NotifyDisabled(_Job, frozen=True, tag="NotifyDisabled"):
    workspace_uid: str = msgspec.field(name="uid")
    workspace_id: str = msgspec.field(name="workspace")
    endpoint_id: str = msgspec.field(name="endpoint")
    masked_url: str
    description: str | None
    reason: str
    created_at: datetime = msgspec.field(name="at")


class NotifyFailing(_Job, frozen=True, tag="NotifyFailing"):
    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    failing_since: datetime = msgspec.field(name="since")
    created_at: datetime = msgspec.field(name="at")


class NotifyExpiring(_Job, frozen=True, tag="NotifyExpiring"):
    """An endpoint's client certificate is about to expire."""

    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    expires_at: datetime
    created_at: datetime = msgspec.field(name="at")


class PublishOperationalEvent(_Job, frozen=True, tag="Announce"):
    """Reports a change such as `endpoint.disabled` to the operator, through EventBridge."""

    workspace_uid: str = msgspec.field(name="uid")
    type: str
    detail: dict[str, str | int | None]


class DeleteUnusedKeyrings(_Job, frozen=True, tag="SweepKeyrings"):
    """Deletes each of `keyrings` that the endpoint's row does not reference."""

    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    keyrings: list[KeyringRef]


class EraseEndpoint(_Job, frozen=True, tag="EraseEndpoint"):
    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    keyring: KeyringRef
    is_last_pass: bool = msgspec.field(default=False, name="last_pass")


class EraseWorkspace(_Job, frozen=True, tag="EraseWorkspace"):
    workspace_uid: str = msgspec.field(name="uid")
    is_last_pass: bool = msgspec.field(default=False, name="last_pass")


class RunRecoveryStep(_Job, frozen=True, tag="Recover"):
    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    recovery_id: str = msgspec.field(name="recovery")
    step: int


class TrackRetries(_Job, frozen=True, tag="FollowRetries"):
    """Adds the outcomes of one page's retries to a recovery's results."""

    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    recovery_id: str = msgspec.field(name="recovery")
    page: int
    step: int


class FireTimers(_Job, frozen=True, tag="EndWaits"):
    """Queues the tasks whose timer is due in the period that starts at `period_start`, in Unix seconds."""

    period_start: int = msgspec.field(name="period")
    shard: int | None = None
    """None for all shards."""


class DrainBacklog(_Job, frozen=True, tag="DrainBacklog"):
    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    chain_id: str = msgspec.field(name="chain")


class MonitorInbox(_Job, frozen=True, tag="WatchInbox"):
    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")


class MonitorOrderingGroup(_Job, frozen=True, tag="WatchLine"):
    """Checks an ordering group periodically, for as long as it has blocked tasks."""

    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    group_id: str = msgspec.field(name="line")
    head_attempt_id: str | None = msgspec.field(default=None, name="front")
    """The attempt at the head of the group during the previous check."""
    since: datetime | None = None
    """When a check first found `head_attempt_id` at the head, or last enqueued a copy of it."""


class EraseResponses(_Job, frozen=True, tag="EraseAnswers"):
    workspace_uid: str = msgspec.field(name="uid")
    event_id: str = msgspec.field(name="event")
    is_last_pass: bool = msgspec.field(default=False, name="last_pass")


class EraseEventDeadLetters(_Job, frozen=True, tag="EraseEventsDeadLetters"):
    workspace_uid: str = msgspec.field(name="uid")
    workspace_id: str = msgspec.field(name="workspace")
    event_id: str = msgspec.field(name="event")
    digest: str
    """The hash of the event's data, since a message on the ingest queue does not hold the event's id."""
    is_last_pass: bool = msgspec.field(default=False, name="last_pass")


class RotateRootKey(_Job, frozen=True, tag="RotateRootKey"):
    version: str


class ResealKeyrings(_Job, frozen=True, tag="Reseal"):
    """Encrypts the sealed keyrings again with the current root key, starting after the row `after`."""

    after: RowKey | None = None


class EraseWorkspaceDeadLetters(_Job, frozen=True, tag="EraseDeadLetters"):
    workspace_uid: str = msgspec.field(name="uid")
    workspace_id: str = msgspec.field(name="workspace")
    deleted_at: datetime
    is_last_pass: bool = msgspec.field(default=False, name="last_pass")


class ContinueRedrive(_Job, frozen=True, tag="RedriveRest"):
    """Continues a scheduled redrive that exceeded its time budget."""

    before: datetime


class CountAttempts(_Job, frozen=True, tag="CountAttempts"):
    """Adds rollups for an endpoint's new attempts."""

    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")


class RecountAttempts(_Job, frozen=True, tag="RecountAttempts"):
    workspace_uid: str = msgspec.field(name="uid")
    endpoint_id: str = msgspec.field(name="endpoint")
    positions: list[str]
    """The log positions of the rows that were written late."""


Notification = NotifyDisabled | NotifyFailing | NotifyExpiring
Job = (
    Notification
    | PublishOperationalEvent
    | DeleteUnusedKeyrings
    | EraseEndpoint
    | EraseWorkspace
    | RunRecoveryStep
    | TrackRetries
    | RotateRootKey
    | ResealKeyrings
    | EraseWorkspaceDeadLetters
    | ContinueRedrive
    | CountAttempts
    | RecountAttempts
    | FireTimers
    | DrainBacklog
    | MonitorOrderingGroup
    | MonitorInbox
    | EraseResponses
    | EraseEventDeadLetters
)


class ScheduledJob(msgspec.Struct):
    job: Job = msgspec.field(name="chore")
    delay: float = 0


def build_outbox_write(job: Job, delay: float = 0) -> Write:
    """Builds an outbox row for a transaction. After the commit, the table's stream forwards `job` to the queue."""
    return build_put(random.choice(OUTBOX_RANGES).build_key(generate_id("job", utc_now())), ScheduledJob(job, delay))


class JobQueue:
    def __init__(self, sqs: SQSClient, url: str) -> None:
        self._sqs, self._url = sqs, url

    def send(self, job: Job, delay: float = 0) -> None:
        self.send_many([ScheduledJob(job, delay)])

    def send_many(self, scheduled_jobs: Iterable[ScheduledJob]) -> None:
        messages = [
            queue.OutgoingMessage(
                encode_job(scheduled_job.job),
                getattr(scheduled_job.job, "workspace_uid", "operator"),
                scheduled_job.delay,
            )
            for scheduled_job in scheduled_jobs
        ]
        queue.send_messages(self._sqs, self._url, messages)


def encode_job(job: Job) -> str:
    return json.dumps(msgspec.to_builtins(job))
