"""The request context that Svix routes receive. It looks up objects by id or by user-assigned reference."""

from dataclasses import dataclass
from functools import cached_property

from pombo_core.aws.idempotency import IdempotencyScope, IdempotentRequest
from pombo_core.model.access import Actor
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import require_found
from pombo_core.model.event import Event
from pombo_core.workspaces.workspace_store import WorkspaceRecord
from pombo_functions.router import BaseRequestContext


@dataclass(frozen=True, kw_only=True)
class RequestContext(BaseRequestContext):
    credential: str
    path_app_id: str | None
    user_agent: str

    @property
    def actor(self) -> Actor:
        return self.caller.actor

    @property
    def app_id(self) -> str:
        return require_found(self.path_app_id, "application")

    @cached_property
    def workspace(self) -> WorkspaceRecord:
        return require_found(self.container.workspace_service.find(self.app_id), "application")

    @property
    def workspace_uid(self) -> str:
        return self.workspace.uid

    def list_endpoints(self) -> list[Endpoint]:
        return self.container.endpoint_finder.list_all(self.workspace_uid)

    def find_endpoint(self, id_or_reference: str) -> Endpoint | None:
        endpoints = self.list_endpoints()
        endpoints_by_id = {endpoint.id: endpoint for endpoint in endpoints}
        endpoints_by_reference = {endpoint.reference: endpoint for endpoint in endpoints}
        return endpoints_by_id.get(id_or_reference, endpoints_by_reference.get(id_or_reference))

    def get_endpoint(self, id_or_reference: str) -> Endpoint:
        return require_found(self.find_endpoint(id_or_reference), "endpoint")

    def get_event(self, id_or_reference: str) -> Event:
        return require_found(self.container.timeline_service.find_event(self.workspace_uid, id_or_reference), "message")

    @cached_property
    def idempotency_scope(self) -> IdempotencyScope:
        """The scope of the idempotency record: the path's application, or else the operator's scope."""
        return self.build_idempotency_scope(self.workspace_uid if self.path_app_id else None)

    def build_idempotency_scope(self, workspace_uid: str | None) -> IdempotencyScope:
        # Svix returns the first response for a repeated key even if the body differs, so the body is not hashed.
        return self.container.idempotency_service.create_scope(
            workspace_uid, IdempotentRequest(self.idempotency_key, self.operation, b"")
        )
