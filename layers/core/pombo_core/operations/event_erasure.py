"""Erases one event's data and the receivers' responses to it. Its attempts stay in the log."""

from dataclasses import dataclass

from msgspec.structs import replace

from pombo_core.aws.audit_store import build_audit_writes, build_workspace_audit_write
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.jobs import (
    IN_FLIGHT_TIMEOUT_SECONDS,
    EraseEventDeadLetters,
    EraseResponses,
    JobQueue,
    build_outbox_write,
)
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.events.cancellation_store import CancellationStore
from pombo_core.events.event_store import EventStore
from pombo_core.history.attempt_store import AttemptStore
from pombo_core.history.body_store import BodyStore
from pombo_core.model.access import Actor
from pombo_core.model.attempt import Attempt
from pombo_core.model.audit import AuditDetail
from pombo_core.model.event import Event, hash_event_data
from pombo_core.model.ids import Clock
from pombo_core.workspaces.workspace_store import WorkspaceRecord

MAX_AUDITED_ENDPOINTS = 40
"""The maximum number of endpoints that get an audit entry. A transaction holds 100 writes, and an entry takes two."""


@dataclass(frozen=True)
class EventEraser:
    event_store: EventStore
    endpoint_store: EndpointStore
    attempt_store: AttemptStore
    body_store: BodyStore
    cancellation_store: CancellationStore
    job_queue: JobQueue
    clock: Clock

    def erase(self, workspace: WorkspaceRecord, event: Event, actor: Actor) -> None:
        """Erases the stored data immediately, and queues the jobs that erase responses and dead letters."""
        if event.erased:
            return
        now, detail = self.clock(), AuditDetail(event_id=event.id, event_type=event.event_type)
        endpoints = [
            endpoint
            for endpoint in self.endpoint_store.list_by_workspace(event.workspace_uid) or []
            if endpoint.id in event.endpoint_ids
        ][:MAX_AUDITED_ENDPOINTS]
        audit_entry_writes = [
            write
            for endpoint in endpoints
            for write in build_audit_writes(endpoint, "event_erased", actor, detail, now)
        ]
        self.cancellation_store.commit_erasure(
            self.event_store.build_erase_write(event),
            build_outbox_write(EraseResponses(event.workspace_uid, event.id)),
            build_outbox_write(
                EraseEventDeadLetters(event.workspace_uid, workspace.id, event.id, hash_event_data(event.data))
            ),
            *(
                audit_entry_writes
                or [build_workspace_audit_write(event.workspace_uid, "event_erased", actor, detail, now)]
            ),
        )

    def replace_response_body(self, attempt: Attempt, text: str) -> None:
        """Replaces the response body of one attempt with `text`."""
        self.attempt_store.save([replace(attempt, response_body=text, is_truncated=False, redirect_location=None)])

    def erase_responses(self, job: EraseResponses) -> None:
        def erase_for_endpoint(endpoint_id: str) -> None:
            self.body_store.erase(job.workspace_uid, endpoint_id, job.event_id)
            attempts = self.attempt_store.list_by_events(job.workspace_uid, endpoint_id, [job.event_id])[job.event_id]
            attempts_with_response = (
                attempt for attempt in attempts if attempt.response_body or attempt.redirect_location
            )
            self.attempt_store.save(
                replace(attempt, response_body=None, redirect_location=None) for attempt in attempts_with_response
            )

        map_in_parallel(
            erase_for_endpoint,
            [endpoint.id for endpoint in self.endpoint_store.list_by_workspace(job.workspace_uid) or []],
        )
        if not job.is_last_pass:
            # A request in flight can still record a response.
            self.job_queue.send(replace(job, is_last_pass=True), IN_FLIGHT_TIMEOUT_SECONDS)
