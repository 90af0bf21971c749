"""The data that the dispatch steps read, and the results that they return."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from pombo_core.delivery.queues import QueueEntry
from pombo_core.model.attempt import Attempt, Hold, Task
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.event import Event, decompress_data, encode_body, encode_envelope
from pombo_core.model.settings import Settings
from pombo_core.telemetry import log_internal_error


@dataclass
class EventCache:
    """The events of one batch, by event id. `BatchLoader` refreshes it when an event may have been erased."""

    compressed_data: dict[str, bytes] = field(default_factory=dict)
    events: dict[str, Event] = field(default_factory=dict)
    """Only the events whose rows were read. Usually the data in the queue message is enough."""
    read_times: dict[str, datetime] = field(default_factory=dict)
    """When each event's row was last read, whether or not it existed."""
    _bodies: dict[tuple[str, str | None], bytes] = field(default_factory=dict)

    def build_envelope(self, settings: Settings, task: Task) -> bytes:
        body_format = settings.get_body_format(task.format_name)
        data = decompress_data(self.compressed_data[task.event_id])
        return encode_envelope(body_format, task.event_id, task.event_type, data, task.published_at)

    def get_body(self, settings: Settings, task: Task) -> bytes:
        if (key := (task.event_id, task.format_name)) not in self._bodies:
            body_format = settings.get_body_format(task.format_name)
            data = decompress_data(self.compressed_data[task.event_id])
            self._bodies[key] = encode_body(body_format, task.event_id, task.event_type, data, task.published_at)
        return self._bodies[key]


@dataclass(frozen=True)
class DispatchBatch:
    """The tasks of some queue messages, and their stored state at load time."""

    tasks: Collection[Task]
    """Every task in the messages, including those that are already recorded."""
    endpoints: Mapping[str, Endpoint]
    """By id. A deleted endpoint is absent."""
    event_cache: EventCache
    pending_tasks: Sequence[Task]
    """The tasks that have no attempt record yet, without duplicates."""
    holds: Mapping[str, Hold]
    """By task id, the hold that names the only copy that may be sent. `takeover.py` explains copies and holds."""
    existing_records: Sequence[Attempt]
    """Attempts that a dispatcher recorded when it received the same message earlier.

    It may have crashed after writing them, so the steps that follow recording are repeated for them.
    """
    skipped_retries: Mapping[Task, QueueEntry]
    """By received task, the retry to enqueue as skipped, because the task's attempt was in flight during the skip."""


@dataclass
class StepResult:
    """What one step decided for its tasks. Each thread fills a result of its own, and the step merges them."""

    tasks: list[Task] = field(default_factory=list)
    """Tasks that continue to the next step."""
    attempts: list[Attempt] = field(default_factory=list)
    """Attempts that have ended and must be recorded."""
    postponed_entries: list[QueueEntry] = field(default_factory=list)
    """Tasks to enqueue again, with a delay of at most 15 minutes."""
    backlog_tasks: list[Task] = field(default_factory=list)
    """Tasks to add to their endpoints' backlogs."""
    early_tasks: list[Task] = field(default_factory=list)
    """Tasks of scheduled events, whose `deliver_at` is still in the future."""
    unfinished_ids: set[str] = field(default_factory=set)
    """The ids of the tasks that hit an internal error. SQS must redeliver their messages."""

    @classmethod
    def merge(cls, results: Iterable[StepResult]) -> StepResult:
        merged = cls()
        for result in results:
            merged.tasks += result.tasks
            merged.attempts += result.attempts
            merged.postponed_entries += result.postponed_entries
            merged.backlog_tasks += result.backlog_tasks
            merged.early_tasks += result.early_tasks
            merged.unfinished_ids |= result.unfinished_ids
        return merged


@contextmanager
def isolate_errors(action: str, tasks: Collection[Task], unfinished_ids: set[str]) -> Iterator[None]:
    """Suppresses an exception in the block, so that the batch's other tasks continue.

    It logs "could not `action`", and adds the ids of `tasks` to `unfinished_ids`.
    """
    try:
        yield
    except Exception as error:
        log_internal_error(f"could not {action}", error, attempt_ids=[task.id for task in tasks])
        unfinished_ids.update(task.id for task in tasks)
