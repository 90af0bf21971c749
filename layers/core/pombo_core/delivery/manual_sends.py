"""Sends the manual tasks: a *test* sends a generated event, and a *replay* sends a stored event again.

Each is a single attempt, made synchronously (`send_*`) or through a delivery queue (`enqueue_*`).
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from pombo.catalogue.data import check_event_data
from pombo.catalogue.entries import TEST_EVENT_TYPE
from pombo_core.aws.audit_store import AuditStore, build_audit_writes
from pombo_core.aws.dispatcher_function import DispatcherFunction, NotInvokedError
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.catalogue.live_catalogue import LiveCatalogue
from pombo_core.delivery.queues import DeliveryQueues, QueueEntry, select_queue
from pombo_core.endpoints.commits import EndpointCommitter
from pombo_core.endpoints.endpoint_service import EndpointFinder
from pombo_core.endpoints.keyring_store import KeyringUnreadableError
from pombo_core.events.event_store import EventStore
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.history.history_service import HistoryService
from pombo_core.model.access import Actor
from pombo_core.model.attempt import Attempt, Task
from pombo_core.model.audit import AuditDetail
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import ConflictError, InvalidInputError, UnavailableError
from pombo_core.model.event import Event, compress_data
from pombo_core.model.ids import Clock, generate_id
from pombo_core.model.settings import Settings
from pombo_core.telemetry import log_internal_error
from pombo_core.workspaces.request_limits import RequestLimiter

_AWS_ERRORS = (BotoCoreError, ClientError, UnavailableError)


class ManualSendService:
    def __init__(
        self,
        settings: Settings,
        catalogue: LiveCatalogue,
        endpoint_finder: EndpointFinder,
        endpoint_committer: EndpointCommitter,
        request_limiter: RequestLimiter,
        history_service: HistoryService,
        event_store: EventStore,
        attempt_store: AttemptStore,
        audit_store: AuditStore,
        dispatcher: DispatcherFunction,
        delivery_queues: DeliveryQueues,
        clock: Clock,
    ) -> None:
        self._settings = settings
        self._endpoint_finder = endpoint_finder
        self._endpoint_committer = endpoint_committer
        self._request_limiter = request_limiter
        self._history_service = history_service
        self._event_store = event_store
        self._attempt_store = attempt_store
        self._audit_store = audit_store
        self._catalogue = catalogue
        self._dispatcher = dispatcher
        self._delivery_queues = delivery_queues
        self._clock = clock

    def send_test(
        self, endpoint: Endpoint, *, actor: Actor, idempotency_scope: IdempotencyScope, event_type: str | None = None
    ) -> Attempt:
        """Sends a test event, or the example of `event_type` even if the endpoint does not subscribe to it."""
        type_name, data = self.get_test_content(event_type, endpoint.id)
        prepare = partial(self._prepare_test, endpoint, msgspec.json.encode(data), actor)
        return self._send_task(endpoint, self._build_test_task(endpoint, type_name), prepare, actor, idempotency_scope)

    def get_test_content(self, event_type: str | None, endpoint_id: str) -> tuple[str, Any]:
        """Returns the event type and the data that a test sends."""
        if event_type and event_type.lower() != TEST_EVENT_TYPE:
            return self._get_example(event_type)
        # Without an envelope, only the data can identify the request as a test.
        type_field = {} if self._settings.wire_format.envelope else {"type": TEST_EVENT_TYPE}
        return TEST_EVENT_TYPE, type_field | {"endpoint_id": endpoint_id, "message": "This is a test delivery."}

    def send_replay(
        self, endpoint: Endpoint, attempt_id: str, *, actor: Actor, idempotency_scope: IdempotencyScope
    ) -> Attempt:
        event = self._history_service.get_attempt_event(self._history_service.get_attempt(endpoint, attempt_id))
        prepare = partial(self._prepare_replay, endpoint, attempt_id, actor)
        return self._send_task(endpoint, self._build_replay_task(endpoint, event), prepare, actor, idempotency_scope)

    def enqueue_example(
        self, endpoint: Endpoint, event_type: str, example: Any, *, actor: Actor, idempotency_scope: IdempotencyScope
    ) -> Event:
        """Enqueues a test with `example` as its data, without waiting for the attempt."""
        data = msgspec.json.encode(example)
        check_event_data(event_type, data, None)
        prepare = partial(self._prepare_test, endpoint, data, actor)
        task = self._enqueue_task(
            endpoint, self._build_test_task(endpoint, event_type), prepare, actor, idempotency_scope
        )
        return self._build_test_event(task, data)

    def enqueue_replay(
        self, endpoint: Endpoint, event: Event, *, actor: Actor, idempotency_scope: IdempotencyScope
    ) -> None:
        """Enqueues a replay without waiting for the attempt. `event` need not have been sent to `endpoint` before."""
        prepare = partial(self._prepare_replay, endpoint, None, actor)
        self._enqueue_task(endpoint, self._build_replay_task(endpoint, event), prepare, actor, idempotency_scope)

    def _build_test_task(self, endpoint: Endpoint, event_type: str) -> Task:
        now, is_example = self._clock(), event_type != TEST_EVENT_TYPE
        return Task(
            endpoint.workspace_uid, endpoint.id, generate_id("evt", now), event_type, now, "test", is_example=is_example
        )

    def _build_replay_task(self, endpoint: Endpoint, event: Event) -> Task:
        if rejection := self._history_service.get_replay_rejection(endpoint, event):
            raise ConflictError(rejection.code, rejection.message)
        workspace_uid, now = endpoint.workspace_uid, self._clock()
        return Task(
            workspace_uid,
            endpoint.id,
            event.id,
            event.event_type,
            now,
            "replay",
            generate_id("rpl", now),
            is_example=event.is_example,
        )

    def _build_test_event(self, task: Task, data: bytes) -> Event:
        format_name = self._settings.format_name
        return Event(
            task.workspace_uid,
            task.event_id,
            task.event_type,
            compress_data(data),
            [task.endpoint_id],
            format_name=format_name,
            is_example=task.is_example,
        )

    def _prepare_test(self, endpoint: Endpoint, data: bytes, actor: Actor, task: Task) -> None:
        self._event_store.save_if_absent(self._build_test_event(task, data))
        self._endpoint_committer.commit(
            build_audit_writes(endpoint, "tested", actor, _build_audit_detail(task), task.due_at)
        )

    def _prepare_replay(self, endpoint: Endpoint, attempt_id: str | None, actor: Actor, task: Task) -> None:
        self._endpoint_committer.commit(
            build_audit_writes(endpoint, "replayed", actor, _build_audit_detail(task, attempt_id), task.due_at)
        )

    def _enqueue_task(
        self,
        endpoint: Endpoint,
        new_task: Task,
        prepare: Callable[[Task], None],
        actor: Actor,
        idempotency_scope: IdempotencyScope,
    ) -> Task:
        self._request_limiter.count_request(endpoint.workspace_uid, actor, "sends")
        task = idempotency_scope.get_or_create(new_task)
        prepare(task)
        # A repeated request cannot know whether the first one enqueued the task. It enqueues it again, delayed so
        # that a dispatcher will usually find it recorded.
        delay = 0 if task is new_task else self._settings.max_attempt_duration.total_seconds()
        self._delivery_queues.send([QueueEntry(task, select_queue(endpoint, "first"), delay)])
        return task

    def _get_example(self, event_type: str) -> tuple[str, Any]:
        overlay = self._catalogue.load_latest()
        type_name = overlay.catalogue.resolve_type(event_type, "event_type")
        record = overlay.records.get(type_name.lower())
        if record is None or not record.has_example:
            raise InvalidInputError(
                "no_example", f"{type_name} has no example to send. Choose another type.", param="event_type"
            )
        return type_name, self._catalogue.get_content(record).example

    def _send_task(
        self,
        endpoint: Endpoint,
        new_task: Task,
        prepare: Callable[[Task], None],
        actor: Actor,
        idempotency_scope: IdempotencyScope,
    ) -> Attempt:
        self._request_limiter.count_request(endpoint.workspace_uid, actor, "sends")
        task = idempotency_scope.get_or_create(new_task)
        attempt = None if task is new_task else self._find_original_attempt(task)
        if attempt is None:
            self._invoke_dispatcher(endpoint, task, prepare, idempotency_scope if task is new_task else None)
            attempt = self._attempt_store.find(task.workspace_uid, task.endpoint_id, task.id)
        if attempt is None:
            # Raises NotFoundError if the endpoint was deleted in the meantime.
            self._endpoint_finder.get(task.workspace_uid, task.endpoint_id)
            raise UnavailableError("The attempt could not be made or recorded. Try again.")
        try:
            self._audit_store.add_result(attempt)
        except _AWS_ERRORS as error:
            # An error response would make the caller repeat a request that was already sent.
            log_internal_error("could not add a result to the audit log", error, attempt_id=attempt.id)
        return attempt

    def _find_original_attempt(self, task: Task) -> Attempt | None:
        """Returns the first request's attempt, or None if it recorded none within `max_attempt_duration`."""
        attempt = self._attempt_store.find(task.workspace_uid, task.endpoint_id, task.id)
        if attempt is None and self._clock() - task.due_at < self._settings.max_attempt_duration:
            raise ConflictError(
                "idempotency_in_progress", "A request with this idempotency key is still in progress. Try again soon."
            )
        return attempt

    def _invoke_dispatcher(
        self,
        endpoint: Endpoint,
        task: Task,
        prepare: Callable[[Task], None],
        first_request_scope: IdempotencyScope | None,
    ) -> None:
        """Calls `prepare`, then invokes the dispatcher.

        After an error that certainly prevented sending, deletes the audit entry and the idempotency record of
        `first_request_scope`, so that the client can retry immediately. The scope is None for a repeated request.
        """

        def roll_back() -> None:
            if first_request_scope:
                self._audit_store.delete_task_entry(task)
                first_request_scope.release()

        try:
            # This raises if the keyring no longer exists. If it is too new to be readable, the dispatcher waits.
            with suppress(KeyringUnreadableError):
                self._endpoint_committer.get_keyring(endpoint)
            prepare(task)
        except Exception:
            roll_back()
            raise
        try:
            self._dispatcher.invoke(task)
        except NotInvokedError:
            roll_back()
            raise


def _build_audit_detail(task: Task, replay_of: str | None = None) -> AuditDetail:
    return AuditDetail(delivery_id=task.id, replay_of=replay_of, event_id=task.event_id, event_type=task.event_type)
