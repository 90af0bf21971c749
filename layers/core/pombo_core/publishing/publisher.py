"""Publishes events for both the API and the ingest queue.

The steps are: validate each submission and route it to its workspace's endpoints, reserve its idempotency key and
reference, store the event, and enqueue one task (a pending delivery attempt) for each matching endpoint.

These writes are not one transaction. Instead, the idempotency record stores a *plan*, with the event id and the routing
result, and a repeated request runs the remaining steps again from that plan.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from cachetools import LRUCache, TTLCache
from msgspec import Struct, field, json
from msgspec.structs import asdict, replace

from pombo.catalogue.data import check_event_data
from pombo.catalogue.entries import Catalogue
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.idempotency_store import IdempotencyKey, IdempotencyStore, KeyAlreadyUsedError, KeyReusedError
from pombo_core.aws.schema import DeliveryQueueName
from pombo_core.catalogue.live_catalogue import LiveCatalogue
from pombo_core.delivery.ordering_store import OrderingStore
from pombo_core.delivery.queues import IDLE_TIMEOUT, DeliveryQueues, QueueEntry, select_queue
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.events.event_store import EventStore
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import ConflictError, RejectedError, build_not_found_error
from pombo_core.model.event import Event, ExclusionReason, compress_data, encode_envelope, resolve_due_time, route_event
from pombo_core.model.ids import MICROSECOND, Clock, generate_id, is_operator_id
from pombo_core.model.labels import build_reference_conflict, validate_channels, validate_reference
from pombo_core.model.settings import Settings
from pombo_core.workspaces.workspace_store import WorkspaceStore


class Submission(Struct, frozen=True):
    """An event as the client submitted it, before validation."""

    workspace_id: str
    """The id that the operator chose. Rows are keyed by the workspace's random `uid`, so that the id can be reused."""
    type: str
    data: bytes
    """The caller has already validated this as UTF-8 JSON."""
    idempotency_key: str | None = None
    reference: str | None = None
    """The client's own id for the event, which must be unique in the workspace."""
    channels: Sequence[str] | None = None
    """Labels for routing: an endpoint that has `channels` receives only the events that share one with it."""
    ordering_key: str | None = None
    """An ordered endpoint receives the events that have the same key one at a time, in publish order."""
    deliver_at: datetime | None = None
    """A future time makes this a *scheduled* event, the only kind for which `Event.published_at` is set."""

    def with_event_content(self, event: Event) -> Submission:
        """Returns a submission with the content of `event` and this submission's idempotency key."""
        return replace(
            self,
            type=event.event_type,
            data=event.data,
            reference=event.reference,
            channels=event.channels,
            ordering_key=event.ordering_key,
            deliver_at=event.due_at if event.published_at else None,
        )

    def encode_content(self) -> bytes:
        """Encodes the fields that must be equal when a request is repeated with the same idempotency key."""
        # Unset fields are omitted, so that a new optional field does not change the fingerprints already stored.
        _workspace, _type, _data, _key, *optional_fields = asdict(self).items()
        provided_fields = {name: value for name, value in optional_fields if value}
        return (
            f"{self.type} ".encode()
            + self.data
            + (b"\0" + json.encode(provided_fields, order="sorted") if provided_fields else b"")
        )


class PublishResult(Struct, frozen=True):
    event: Event
    is_repeat: bool
    """True if the idempotency key was already used, in which case `event` is the first request's event."""


class _Workspace(Struct):
    workspace_uid: str
    endpoints: dict[str, Endpoint]


class _PublishPlan(Struct, array_like=True):
    """The event id and routing, stored under the idempotency key so that a repeated request reuses them."""

    workspace_uid: str = field(name="uid")
    event_id: str = field(name="event")
    endpoint_ids: list[str] = field(name="endpoints")
    exclusion_reasons: dict[str, ExclusionReason] = field(default_factory=dict, name="withheld")
    format: str | None = None
    published_at: datetime | None = None


class _BatchPlan(Struct):
    plans: dict[int, _PublishPlan]
    """By the submission's index in the batch."""


class _AcceptedEvent(Struct):
    """A submission that passed validation."""

    event: Event
    key: IdempotencyKey | None
    is_repeat: bool = False

    @property
    def unique_keys(self) -> list[object]:
        """The idempotency key and the reference, if set. Each may belong to only one event."""
        reference = self.event.reference and (self.event.workspace_uid, self.event.reference)
        return [unique_key for unique_key in (self.key and self.key.row_key, reference) if unique_key]

    @property
    def plan(self) -> _PublishPlan:
        event = self.event
        return _PublishPlan(
            event.workspace_uid,
            event.id,
            event.endpoint_ids,
            event.exclusion_reasons,
            event.format_name,
            event.published_at,
        )

    def apply_plan(self, plan: _PublishPlan) -> _AcceptedEvent:
        """Returns this entry as a repeat of the request that stored `plan`.

        Returns it unchanged if `plan` is its own, or is for a deleted workspace whose id has been reused.
        """
        if plan.event_id == self.event.id or plan.workspace_uid != self.event.workspace_uid:
            return self
        event = replace(
            self.event,
            id=plan.event_id,
            endpoint_ids=plan.endpoint_ids,
            exclusion_reasons=plan.exclusion_reasons,
            format_name=plan.format,
            published_at=plan.published_at,
        )
        return _AcceptedEvent(event, self.key, is_repeat=True)


_PublishEntry = _AcceptedEvent | RejectedError
"""The state of one submission while it is being published."""


class _ReferenceTakenError(ConflictError):
    def __init__(self, existing_event: Event) -> None:
        error = build_reference_conflict("event", existing_event.id)
        super().__init__(error.code, error.message, param=error.param)
        self.existing_event = existing_event


class Publisher:
    def __init__(
        self,
        settings: Settings,
        catalogue: LiveCatalogue,
        workspace_store: WorkspaceStore,
        endpoint_store: EndpointStore,
        idempotency_store: IdempotencyStore,
        event_store: EventStore,
        ordering_store: OrderingStore,
        delivery_queues: DeliveryQueues,
        clock: Clock,
    ) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._workspace_store = workspace_store
        self._endpoint_store = endpoint_store
        self._idempotency_store = idempotency_store
        self._event_store = event_store
        self._ordering_store = ordering_store
        self._delivery_queues = delivery_queues
        self._clock = clock
        self._workspace_uid_cache: LRUCache[str, str] = LRUCache(maxsize=50_000)
        self._active_workspaces = TTLCache[str, None, datetime](maxsize=50_000, ttl=IDLE_TIMEOUT, timer=clock)

    def publish(
        self, submissions: Sequence[Submission], queue_name: DeliveryQueueName, batch_key: IdempotencyKey | None = None
    ) -> list[PublishResult | RejectedError]:
        """Returns a result or a client error for each submission.

        If this raises, it is safe to call again with the same idempotency keys. `batch_key` is the idempotency key for
        the submissions that have none of their own.
        """
        workspaces = self._load_workspaces({submission.workspace_id for submission in submissions})
        catalogue = self._catalogue.get_for_types({submission.type for submission in submissions})
        now = self._clock()
        # Event ids encode the time, so adding a microsecond per index makes them sort in submission order.
        entries = [
            self._build_entry(catalogue, candidate, workspaces[candidate.workspace_id], now + index * MICROSECOND)
            for index, candidate in enumerate(submissions)
        ]
        if batch_key:
            self._apply_batch_plan(entries, batch_key)
        self._reserve_all_keys(entries)

        # Submissions with the same idempotency key now have the same event id. `reversed` keeps the first of them.
        accepted_entries = {item.event.id: item for item in reversed(entries) if isinstance(item, _AcceptedEvent)}
        # `_reserve_all_keys` has already stored the events that have a reference.
        entries_without_reference = [entry for entry in accepted_entries.values() if entry.event.reference is None]
        self._event_store.save(entry.event for entry in entries_without_reference if not entry.is_repeat)
        map_in_parallel(
            self._event_store.save_if_absent, (entry.event for entry in entries_without_reference if entry.is_repeat)
        )
        for conflict in (entry for entry in entries if isinstance(entry, _ReferenceTakenError)):
            # This may be the retry of a request that crashed between storing its event and queueing it. The client will
            # not retry after a conflict, so queue the existing event now.
            accepted_entries.setdefault(
                conflict.existing_event.id, _AcceptedEvent(conflict.existing_event, None, is_repeat=True)
            )
        sorted_entries = sorted(accepted_entries.values(), key=lambda entry: entry.event.id)
        endpoints = {
            endpoint_id: endpoint
            for workspace in workspaces.values()
            if workspace
            for endpoint_id, endpoint in workspace.endpoints.items()
        }
        self._enqueue_tasks(sorted_entries, endpoints, queue_name)
        return [
            PublishResult(item.event, item.is_repeat) if isinstance(item, _AcceptedEvent) else item for item in entries
        ]

    def publish_or_repeat(self, submission: Submission, queue_name: DeliveryQueueName) -> PublishResult | RejectedError:
        """Publishes `submission`. If its key was used with other content, repeats the original event instead."""
        [result] = self.publish([submission], queue_name)
        if isinstance(result, KeyReusedError):
            plan = result.get_stored_value(_PublishPlan)
            if original_event := self._event_store.find(plan.workspace_uid, plan.event_id):
                [result] = self.publish([submission.with_event_content(original_event)], queue_name)
        return result

    def _load_workspaces(self, workspace_ids: set[str]) -> dict[str, _Workspace | None]:
        cached_uids = [(workspace_id, self._workspace_uid_cache.get(workspace_id)) for workspace_id in workspace_ids]
        workspaces = dict(
            zip(
                workspace_ids,
                map_in_parallel(lambda pair: self._load_workspace(*pair), cached_uids),
                strict=True,
            )
        )
        self._workspace_uid_cache.update(
            {workspace_id: workspace.workspace_uid for workspace_id, workspace in workspaces.items() if workspace}
        )
        return workspaces

    def _load_workspace(self, workspace_id: str, workspace_uid: str | None) -> _Workspace | None:
        """Reads the endpoints without a cache, because a change must apply to the very next publish.

        `workspace_uid` is the cached uid, if any. It is read again if its workspace has been deleted.
        """
        endpoints = self._endpoint_store.list_by_workspace(workspace_uid) if workspace_uid else None
        if endpoints is None and is_operator_id(workspace_id) and (record := self._workspace_store.find(workspace_id)):
            workspace_uid, endpoints = record.uid, self._endpoint_store.list_by_workspace(record.uid)
        if workspace_uid is None or endpoints is None:
            return None
        return _Workspace(workspace_uid, {endpoint.id: endpoint for endpoint in endpoints})

    def _build_entry(
        self, catalogue: Catalogue, submission: Submission, workspace: _Workspace | None, received_at: datetime
    ) -> _PublishEntry:
        """Validates `submission` against the catalogue of event types, and selects the endpoints that receive it."""
        settings, data, raw_key = self._settings, submission.data, submission.idempotency_key
        try:
            event_type = catalogue.resolve_type(submission.type, "type")
            check_event_data(event_type, data, self._catalogue.get_schema(event_type))
            if workspace is None:
                raise build_not_found_error("workspace", param="workspace")
            reference, channels = validate_reference(submission.reference), validate_channels(submission.channels)
            due_at = resolve_due_time(submission.deliver_at, received_at)
            normalized_submission = replace(submission, type=event_type, reference=reference, channels=sorted(channels))
            key = (
                IdempotencyKey.from_request(
                    workspace.workspace_uid, "publish", raw_key, normalized_submission.encode_content()
                )
                if raw_key
                else None
            )
        except RejectedError as error:
            return error
        event_id = generate_id("evt", due_at)
        published_at = received_at if due_at > received_at else None
        get_envelope = partial(encode_envelope, settings.wire_format, event_id, event_type, data, published_at)
        # A scheduled event is also queued for disabled endpoints. One may be enabled before the event is due, and the
        # recovery that follows cannot include an event that is not yet due.
        endpoints = (
            replace(candidate, disabled=None) if published_at else candidate
            for candidate in workspace.endpoints.values()
        )
        routes = route_event(catalogue, endpoints, event_type, get_envelope, channels)
        queued_endpoint_ids = [endpoint_id for endpoint_id, reason in routes.items() if reason is None]
        exclusion_reasons: dict[str, ExclusionReason] = {
            excluded_id: reason for excluded_id, reason in routes.items() if reason and reason != "not_subscribed"
        }
        event = Event(
            workspace.workspace_uid,
            event_id,
            event_type,
            compress_data(data),
            queued_endpoint_ids,
            exclusion_reasons,
            settings.format_name,
            reference=reference,
            channels=channels,
            ordering_key=submission.ordering_key or None,
            published_at=published_at,
        )
        return _AcceptedEvent(event, key)

    def _apply_batch_plan(self, entries: list[_PublishEntry], batch_key: IdempotencyKey) -> None:
        """Stores the plans of the entries without their own key, or applies the first request's plans to `entries`."""
        unkeyed_entries = {
            index: item for index, item in enumerate(entries) if isinstance(item, _AcceptedEvent) and not item.key
        }
        batch_plan = self._idempotency_store.get_or_create(
            batch_key, _BatchPlan({index: item.plan for index, item in unkeyed_entries.items()})
        )
        for index, entry in unkeyed_entries.items():
            if index in batch_plan.plans:
                entries[index] = entry.apply_plan(batch_plan.plans[index])
            else:
                # This submission was rejected in the first request and is valid now. The stored plan does not include
                # it, so it needs its own key in case of a third request.
                sort_key, fingerprint = batch_key.row_key.sk, batch_key.fingerprint.encode()
                entries[index] = replace(
                    entry,
                    key=IdempotencyKey.from_request(
                        entry.event.workspace_uid, f"publish {index}", sort_key, fingerprint
                    ),
                )

    def _reserve_all_keys(self, entries: list[_PublishEntry]) -> None:
        """Reserves the idempotency keys and references, and updates `entries` in place.

        Entries that share a key or reference are processed in order, so that the first one wins.
        """
        keyed_entries = {
            index: item for index, item in enumerate(entries) if isinstance(item, _AcceptedEvent) and item.unique_keys
        }
        key_counts = Counter(unique_key for entry in keyed_entries.values() for unique_key in entry.unique_keys)
        shared_indexes = [
            index
            for index, entry in keyed_entries.items()
            if any(key_counts[unique_key] > 1 for unique_key in entry.unique_keys)
        ]

        def reserve_sequentially(indexes: list[int]) -> None:
            for index in indexes:
                try:
                    entries[index] = self._reserve_keys(keyed_entries[index])
                except ConflictError as error:
                    entries[index] = error

        map_in_parallel(
            reserve_sequentially,
            filter(None, [shared_indexes, *([index] for index in keyed_entries if index not in shared_indexes)]),
        )

    def _reserve_keys(self, entry: _AcceptedEvent) -> _AcceptedEvent:
        """Reserves one entry's keys. An event with a reference is also stored, in the same transaction."""
        event, key = entry.event, entry.key
        if event.reference is None:
            return entry.apply_plan(self._idempotency_store.get_or_create(key, entry.plan)) if key else entry
        try:
            extra_writes = [self._idempotency_store.build_create_write(key, entry.plan)] if key else []
            existing_event = self._event_store.save_with_reference(event, event.reference, *extra_writes)
        except KeyAlreadyUsedError:
            assert key
            entry = entry.apply_plan(self._idempotency_store.get_or_create(key, entry.plan))
            # The first request stored the event, unless the idempotency record expired between the two calls.
            return entry if entry.is_repeat else self._reserve_keys(replace(entry, key=None))
        if existing_event:
            raise _ReferenceTakenError(existing_event)
        return entry

    def _enqueue_tasks(
        self, accepted_entries: list[_AcceptedEvent], endpoints: dict[str, Endpoint], queue_name: DeliveryQueueName
    ) -> None:
        now, queue_entries = self._clock(), []
        for entry in accepted_entries:
            event = entry.event
            for endpoint in (endpoints[endpoint_id] for endpoint_id in event.endpoint_ids if endpoint_id in endpoints):
                task, delay = event.build_first_task(endpoint), 0.0
                if entry.is_repeat:
                    # A repeated request cannot know whether the first one queued the task. It queues a duplicate,
                    # delayed so that the dispatcher will usually find the original attempt already recorded.
                    task, delay = task.build_repeat_copy(now), self._settings.max_attempt_duration.total_seconds()
                queue_entries.append(QueueEntry(task, select_queue(endpoint, queue_name), delay))
        self._event_store.index_scheduled(entry.event for entry in accepted_entries)
        self._ordering_store.add_entries(queue_entry.task for queue_entry in queue_entries)
        compressed_data = {
            entry.event.id: entry.event.compressed_data for entry in accepted_entries if entry.event.compressed_data
        }
        self._delivery_queues.send(queue_entries, compressed_data, self._find_idle_workspaces(accepted_entries))

    def _find_idle_workspaces(self, accepted_entries: list[_AcceptedEvent]) -> set[str]:
        """Returns the workspaces with one event in this batch and none within `IDLE_TIMEOUT`.

        They cannot delay other workspaces, so their messages need no fair-queue group.
        """
        counts = Counter(entry.event.workspace_uid for entry in accepted_entries)
        idle_uids = {
            workspace_uid
            for workspace_uid, count in counts.items()
            if count == 1 and workspace_uid not in self._active_workspaces
        }
        self._active_workspaces.update(dict.fromkeys(counts))
        return idle_uids
