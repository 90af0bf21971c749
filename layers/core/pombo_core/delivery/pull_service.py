"""Lists a pull endpoint's messages for its consumer, and records the ones that it acknowledges.

Both use the dispatcher's steps, so a message is listed only if a push endpoint would have been sent it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import batched

from msgspec import Struct

from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.aws.search import SearchPausedError
from pombo_core.delivery.dispatch.batch import DispatchBatch, StepResult
from pombo_core.delivery.dispatch.completion import AttemptCompleter
from pombo_core.delivery.dispatch.filtering import TaskFilter
from pombo_core.delivery.dispatch.loading import BatchLoader
from pombo_core.delivery.inbox_monitor import move_inbox_tasks_to_queue
from pombo_core.delivery.inbox_store import EVENT_ID_PREFIX, MANUAL_ID_PREFIX, InboxStore, build_message_id
from pombo_core.delivery.queues import DeliveryQueues
from pombo_core.endpoints.commits import EndpointCommitter
from pombo_core.endpoints.endpoint_service import EndpointFinder
from pombo_core.endpoints.keyring_store import KeyringUnreadableError
from pombo_core.events.format_store import FormatStore
from pombo_core.history.body_store import BodyStore
from pombo_core.model.attempt import Task, TaskMessage, build_pulled_attempt
from pombo_core.model.endpoint import Endpoint, Keyring
from pombo_core.model.errors import ConflictError, InvalidInputError, UnavailableError, require_found
from pombo_core.model.ids import Clock, is_id
from pombo_core.model.settings import Settings

READ_BATCH_SIZE = 34
"""Events are read in small batches, since 100 large ones are several times the size of a response."""
READ_TIME_BUDGET = timedelta(seconds=2)
"""Time limit for one page. A cancellation must apply within five seconds, which includes this and its cache's age."""


class InboxMessage(Struct, frozen=True):
    id: str
    task: Task
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class PullService:
    settings: Settings
    inbox_store: InboxStore
    endpoint_finder: EndpointFinder
    endpoint_committer: EndpointCommitter
    format_store: FormatStore
    body_store: BodyStore
    batch_loader: BatchLoader
    task_filter: TaskFilter
    attempt_completer: AttemptCompleter
    delivery_queues: DeliveryQueues
    clock: Clock

    def list_messages(self, endpoint: Endpoint, after: str | None, limit: int) -> Iterator[InboxMessage]:
        """Yields messages oldest first. Raises `SearchPausedError` when `READ_TIME_BUDGET` is used up."""
        self._require_pull_endpoint(endpoint)
        deadline = self.clock() + READ_TIME_BUDGET
        # A paused or disabled endpoint lists only tests and replays, whose ids sort before `EVENT_ID_PREFIX`.
        before = EVENT_ID_PREFIX if endpoint.paused or endpoint.disabled else "~"
        inbox_tasks = self.inbox_store.list_oldest_first(
            endpoint.workspace_uid, endpoint.id, after or "", before, limit + 1
        )
        for tasks in batched(inbox_tasks, min(limit + 1, READ_BATCH_SIZE)):
            if after and self.clock() > deadline:
                raise SearchPausedError(after)
            yield from self._build_messages(endpoint, tasks)
            after = build_message_id(tasks[-1])

    def acknowledge_messages(self, endpoint: Endpoint, message_ids: Sequence[str]) -> list[str]:
        """Returns the ids that were in the inbox. Idempotent, and safe against a crash between any two calls."""
        self._require_pull_endpoint(endpoint)
        if invalid_ids := [
            candidate_id
            for candidate_id in message_ids
            if not (is_id(EVENT_ID_PREFIX, candidate_id) or is_id(MANUAL_ID_PREFIX, candidate_id))
        ]:
            message = (
                f"`ids` contains {invalid_ids[0][:60]}, which is not a message's id. "
                "Use the message's top-level `id` field, not an id from its `headers` or `body`."
            )
            raise InvalidInputError("invalid_value", message, param="ids")
        tasks = self.inbox_store.find_many(endpoint.workspace_uid, endpoint.id, message_ids)
        if tasks:
            # Empty inline data keeps the loader from reading the events.
            batch = self.batch_loader.load_batch([TaskMessage(tasks, {task.event_id: b"" for task in tasks})])
            self._complete_tasks(batch, tasks, batch.pending_tasks)
        return [build_message_id(task) for task in tasks]

    def _build_messages(self, endpoint: Endpoint, tasks: Sequence[Task]) -> Iterator[InboxMessage]:
        batch = self.batch_loader.load_batch([TaskMessage(list(tasks))])
        endpoint = require_found(batch.endpoints.get(endpoint.id), "webhook")
        # A test or a replay has its record already. Any other task that has one is left over from a crash or a race.
        unrecorded_ids = {task.id for task in batch.pending_tasks}
        pending_tasks = [task for task in tasks if task.is_manual or task.id in unrecorded_ids]
        if stale_tasks := [task for task in tasks if not task.is_manual and task.id not in unrecorded_ids]:
            self._complete_tasks(batch, stale_tasks, [])

        filtered = self.task_filter.filter_tasks(batch, pending_tasks)
        rejected_ids = {attempt.id for attempt in filtered.attempts}
        move_inbox_tasks_to_queue(
            self.inbox_store, self.delivery_queues, [task for task in tasks if task.id in rejected_ids], self.clock()
        )
        if filtered.tasks:
            endpoint, keyring = self._wait_for_keyring(endpoint)
            rendered_bodies = self.body_store.find_by_tasks(filtered.tasks)
            for task in filtered.tasks:
                # Its event has expired or been erased since it was filtered.
                if batch.event_cache.events[task.event_id].erased or (
                    task.rendered_body_id and task.id not in rendered_bodies
                ):
                    continue
                body = rendered_bodies.get(task.id) or batch.event_cache.get_body(self.settings, task)
                headers = self.format_store.get(task.format_name).build_headers(
                    endpoint, keyring, task, body, self.clock()
                )
                yield InboxMessage(build_message_id(task), task, dict(headers), body)

    def _complete_tasks(self, batch: DispatchBatch, tasks: list[Task], acknowledged_tasks: Sequence[Task]) -> None:
        """Deletes the inbox rows last, so that after a crash the next reader finds them and repeats these steps."""
        now = self.clock()
        attempts = [build_pulled_attempt(self.settings, task, now) for task in acknowledged_tasks]
        unfinished_ids = self.attempt_completer.complete_attempts(batch, StepResult(attempts=attempts))
        self.inbox_store.remove(task for task in tasks if task.id not in unfinished_ids)
        if unfinished_ids:
            raise UnavailableError("Some messages could not be recorded. Try again.")

    def _wait_for_keyring(self, endpoint: Endpoint) -> tuple[Endpoint, Keyring]:
        """Retries with backoff, since a keyring can be briefly unreadable during a rotation."""
        for _ in iterate_with_backoff():
            with suppress(KeyringUnreadableError):
                return endpoint, self.endpoint_committer.get_keyring(endpoint)
            endpoint = self.endpoint_finder.get(endpoint.workspace_uid, endpoint.id)
        raise UnavailableError

    def _require_pull_endpoint(self, endpoint: Endpoint) -> None:
        if endpoint.type != "pull":
            raise ConflictError(
                "not_a_pull_endpoint", f"Only a pull endpoint has messages. This endpoint's `type` is {endpoint.type}."
            )
        if "pull" not in self.settings.destinations:
            raise ConflictError("unsupported_type", "This service no longer offers pull endpoints.")
