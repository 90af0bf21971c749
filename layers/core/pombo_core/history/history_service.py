"""Reads events, their attempts and outcomes, and the audit log."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from pombo.catalogue.entries import TEST_EVENT_TYPE
from pombo.resources import Outcome, Status
from pombo_core.aws.audit_store import AuditStore
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.rows import Window
from pombo_core.aws.search import SearchPausedError
from pombo_core.catalogue.live_catalogue import LiveCatalogue
from pombo_core.events.cancellation import CANCELLED_ERROR
from pombo_core.events.cancellation_store import CancellationStore, find_cancelled_or_erased_ids
from pombo_core.events.event_store import EventStore
from pombo_core.history import legacy
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.history.body_store import BodyStore
from pombo_core.history.outcomes import get_event_outcome
from pombo_core.model.attempt import EXPIRED_ERROR, Attempt, fingerprint_url
from pombo_core.model.audit import AuditEntry
from pombo_core.model.endpoint import FAILING_WRITE_INTERVAL, Endpoint, Rejection
from pombo_core.model.errors import InvalidInputError, build_not_found_error
from pombo_core.model.event import Event, encode_body
from pombo_core.model.ids import get_id_time, is_id
from pombo_core.model.settings import Settings
from pombo_core.model.type_filter import list_type_variants, matches_type_filter

MAX_TIMELINE_LENGTH = 200
_MAX_URL_STALENESS = timedelta(minutes=1)
"""The maximum time between a dispatcher's read of an endpoint's URL and its request to that URL."""


class LogEntry(Struct, frozen=True):
    attempt: Attempt
    url: str | None
    """The URL at the time of the attempt. None if no HTTP request was sent."""
    retry_pending: bool = False

    @property
    def id(self) -> str:
        return self.attempt.id


class AttemptDetail(Struct, frozen=True):
    entry: LogEntry
    payload: bytes | None
    """The request body. None if the event has expired or was erased, or if the template failed."""
    timeline: list[LogEntry]
    """The event's attempts at this endpoint, oldest first."""
    replay_rejection: Rejection | None


@dataclass(frozen=True)
class HistoryService:
    settings: Settings
    catalogue: LiveCatalogue
    event_store: EventStore
    attempt_store: AttemptStore
    body_store: BodyStore
    cancellation_store: CancellationStore
    audit_store: AuditStore

    def resolve_event_types(self, event_types: Sequence[str]) -> list[str]:
        return list_type_variants(self.catalogue.get_cached(), event_types)

    def list_events(
        self, workspace_uid: str, window: Window, *, event_types: Sequence[str] = (), reference: str | None = None
    ) -> Iterable[Event]:
        """With `event_types`, iterating can raise SearchPausedError."""
        resolved_types = self.resolve_event_types(event_types)
        if reference is None:
            return (
                self.event_store.search_by_types(workspace_uid, window, resolved_types)
                if resolved_types
                else self.event_store.list_newest_first(workspace_uid, window)
            )
        event, (low, high) = self.event_store.find_by_reference(workspace_uid, reference), window.get_bounds("evt")
        return (
            [event]
            if event
            and low <= event.id < high
            and (not resolved_types or matches_type_filter(resolved_types, event.event_type))
            else []
        )

    def get_event(self, workspace_uid: str, event_id: str) -> Event:
        if is_id("evt", event_id) and (event := self.event_store.find(workspace_uid, event_id)):
            return event
        raise build_not_found_error("event")

    def get_attempt_event(self, attempt: Attempt) -> Event:
        if event := self.event_store.find(
            attempt.task.workspace_uid, attempt.task.event_id, is_test=attempt.task.is_test_event
        ):
            return event
        raise build_not_found_error("event")

    def get_outcomes(self, event: Event, endpoints: Sequence[Endpoint]) -> dict[str, Outcome]:
        """Returns outcomes by endpoint id. An endpoint newer than the event is omitted, unless it has an attempt."""

        def find_outcome(endpoint: Endpoint) -> Outcome | None:
            attempts = self.attempt_store.list_by_events(event.workspace_uid, endpoint.id, [event.id])[event.id]
            if not attempts and endpoint.id not in event.endpoint_ids and get_id_time(endpoint.id) > event.timestamp:
                return None
            return self.get_outcome(event, endpoint, attempts)

        endpoint_outcomes = zip(endpoints, map_in_parallel(find_outcome, endpoints), strict=True)
        return {endpoint.id: outcome for endpoint, outcome in endpoint_outcomes if outcome}

    def get_outcome(self, event: Event, endpoint: Endpoint, attempts: Sequence[Attempt]) -> Outcome:
        is_cancelled = self.cancellation_store.is_cancelled_or_erased(endpoint.workspace_id, event)
        return get_event_outcome(self.settings, event, endpoint, attempts, cancelled=is_cancelled)

    def list_log_entries(
        self,
        workspace_uid: str,
        endpoints: Sequence[Endpoint],
        status: Status | None,
        event_id: str | None,
        window: Window,
        *,
        event_types: Sequence[str] = (),
    ) -> Iterator[LogEntry]:
        """Yields up to `window.limit + 1` entries, newest first.

        With `event_types`, iterating can raise SearchPausedError.
        """
        endpoint_ids, resolved_types = [endpoint.id for endpoint in endpoints], self.resolve_event_types(event_types)
        if event_id is not None and not is_id("evt", event_id):
            raise InvalidInputError(
                "invalid_value", "`event_id` must be evt_ followed by 29 hex digits.", param="event_id"
            )
        candidates: Iterable[Attempt]
        if event_id:
            candidates = self.attempt_store.list_by_event(workspace_uid, endpoint_ids, event_id, status, window)
        elif resolved_types:
            candidates = self.attempt_store.search_by_types(workspace_uid, endpoint_ids, status, window, resolved_types)
        else:
            candidates = self.attempt_store.list_newest_first(workspace_uid, endpoint_ids, status, window)
        attempts: list[Attempt] = []
        try:
            attempts.extend(
                islice(
                    (
                        attempt
                        for attempt in candidates
                        if not resolved_types or matches_type_filter(resolved_types, attempt.task.event_type)
                    ),
                    window.limit + 1,
                )
            )
        except SearchPausedError:
            yield from self.build_log_entries(endpoints, attempts)
            raise
        yield from self.build_log_entries(endpoints, attempts)

    def get_attempt(self, endpoint: Endpoint, attempt_id: str) -> Attempt:
        if is_id("dlv", attempt_id) and (
            attempt := self.attempt_store.find(endpoint.workspace_uid, endpoint.id, attempt_id)
        ):
            return attempt
        raise build_not_found_error("delivery")

    def get_attempt_detail(self, endpoint: Endpoint, attempt_id: str) -> AttemptDetail:
        attempt = self.get_attempt(endpoint, attempt_id)
        task = attempt.task
        event = self.event_store.find(task.workspace_uid, task.event_id, is_test=task.is_test_event)
        if event is None and attempt.was_sent:
            raise build_not_found_error("event")  # The stored response may quote the expired event's data.
        timeline = self.attempt_store.list_by_events(task.workspace_uid, endpoint.id, [task.event_id])[task.event_id][
            -MAX_TIMELINE_LENGTH:
        ]
        entry, *entries = self.build_log_entries([endpoint], [attempt, *timeline])
        if event is None:
            return AttemptDetail(entry, None, entries, Rejection(EXPIRED_ERROR, "The event is no longer kept."))
        body_format = self.settings.get_body_format(task.format_name or event.format_name)
        rejection = self.get_replay_rejection(endpoint, event)
        if event.erased:
            # The job that erases the responses may not have run yet.
            entry = replace(entry, attempt=replace(attempt, response_body=None, redirect_location=None))
            return AttemptDetail(entry, None, entries, rejection)
        if task.rendered_body_id or attempt.template_failed:
            return AttemptDetail(entry, self.body_store.find_by_tasks([task]).get(task.id), entries, rejection)
        return AttemptDetail(
            entry,
            encode_body(body_format, event.id, event.event_type, event.data, event.published_at),
            entries,
            rejection,
        )

    def get_last_attempt_time(self, endpoint: Endpoint, now: datetime) -> datetime | None:
        """Accurate to a minute. It reads the log, because consecutive deliveries do not each update the endpoint."""
        recorded_at = endpoint.health.last_attempt_at
        if (
            recorded_at is None
            or endpoint.health.last_status != "delivered"
            or now - recorded_at < FAILING_WRITE_INTERVAL
        ):
            return recorded_at
        last_delivery = self.attempt_store.find_last_delivered(endpoint.workspace_uid, endpoint.id)
        return (
            last_delivery.ended_at
            if last_delivery and last_delivery.ended_at - recorded_at >= FAILING_WRITE_INTERVAL
            else recorded_at
        )

    def get_replay_rejection(self, endpoint: Endpoint, event: Event) -> Rejection | None:
        if event.is_test and not event.erased:
            # A test needs no subscription.
            return endpoint.find_rejection(self.catalogue.get_cached(), TEST_EVENT_TYPE)
        if self.cancellation_store.is_cancelled_or_erased(endpoint.workspace_id, event):
            return Rejection(
                CANCELLED_ERROR, "The event's data was erased." if event.erased else "The event was cancelled."
            )
        if not self.event_store.is_due(event):
            return Rejection("event_not_due", "The event is scheduled for later. It cannot be sent before its time.")
        return endpoint.find_rejection(
            self.catalogue.get_for_subscription(endpoint.event_types, event.event_type), event.event_type
        )

    def build_log_entry(self, endpoint: Endpoint, attempt: Attempt) -> LogEntry:
        return self.build_log_entries([endpoint], [attempt])[0]

    def build_log_entries(self, endpoints: Sequence[Endpoint], attempts: Sequence[Attempt]) -> list[LogEntry]:
        retries = {attempt.id: retry for attempt in attempts if (retry := attempt.build_retry_task())}
        retry_records = self.attempt_store.find_by_tasks(retries.values())
        pending_retries = {attempt_id: retry for attempt_id, retry in retries.items() if retry.id not in retry_records}
        urls, cancelled_event_ids = dict[str, str](), set[str]()
        for endpoint in endpoints:
            endpoint_retries = [retry for retry in pending_retries.values() if retry.endpoint_id == endpoint.id]
            cancelled_event_ids |= find_cancelled_or_erased_ids(
                self.cancellation_store, self.event_store, endpoint, endpoint_retries
            )
            urls |= self._resolve_urls(
                endpoint, [record for record in attempts if record.task.endpoint_id == endpoint.id and record.was_sent]
            )
        return [
            LogEntry(
                record,
                urls.get(record.id),
                record.id in pending_retries and record.task.event_id not in cancelled_event_ids,
            )
            for record in attempts
        ]

    def _resolve_urls(self, endpoint: Endpoint, attempts: list[Attempt]) -> dict[str, str]:
        """Returns URLs by attempt id, by matching each attempt's URL fingerprint against the audit log's URLs."""
        if (current_url := endpoint.url) is None:
            return {}
        unresolved_attempts = [
            attempt for attempt in attempts if attempt.url_fingerprint != fingerprint_url(current_url)
        ]
        url_changes = []
        if unresolved_attempts:
            since = min(attempt.sent_at for attempt in unresolved_attempts) - _MAX_URL_STALENESS
            entries = self.audit_store.list_newest_first(endpoint.workspace_uid, [endpoint.id], Window(1000, since))
            url_changes = sorted(
                (entry.created_at, entry.detail.previous_url) for entry in entries if entry.detail.previous_url
            )

        def resolve_url(attempt: Attempt) -> str:
            matching_urls = (
                url
                for changed_at, url in url_changes
                if attempt.url_fingerprint == fingerprint_url(url) or legacy.predates_url_change(attempt, changed_at)
            )
            return next(matching_urls, current_url)

        return {attempt.id: resolve_url(attempt) for attempt in attempts}


class AuditLog:
    def __init__(self, audit_store: AuditStore) -> None:
        self._audit_store = audit_store

    def list_newest_first(
        self, workspace_uid: str, endpoint_ids: list[str] | None, window: Window
    ) -> Iterator[AuditEntry]:
        """`endpoint_ids` may include deleted endpoints, because their entries are retained."""
        if not all(is_id("wh", endpoint_id) for endpoint_id in endpoint_ids or []):
            raise build_not_found_error("webhook", param="endpoint_ids")
        return self._audit_store.list_newest_first(workspace_uid, endpoint_ids, window)
