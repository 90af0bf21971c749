"""The request context that the routes of Pombo's API receive."""

from dataclasses import dataclass
from functools import cached_property

from pombo_core.aws.idempotency import IdempotencyScope, IdempotentRequest
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import require_found
from pombo_functions.router import BaseRequestContext
lazy from pombo_core.workspaces.workspace_store import WorkspaceRecord


@dataclass(frozen=True, kw_only=True)
class RequestContext(BaseRequestContext):
    workspace: WorkspaceRecord | None
    request_id: str
    raw_body: bytes
    expected_version: int | None
    """The endpoint version in the `If-Match` header, or None if the request is unconditional."""

    @property
    def workspace_uid(self) -> str:
        return require_found(self.workspace, "workspace").uid

    def get_endpoint(self, endpoint_id: str) -> Endpoint:
        return self.container.endpoint_finder.get(self.workspace_uid, endpoint_id)

    def list_endpoints(self, endpoint_ids: list[str] | None = None) -> list[Endpoint]:
        return self.container.endpoint_finder.list_all(self.workspace_uid, endpoint_ids)

    @cached_property
    def idempotency_scope(self) -> IdempotencyScope:
        """The scope of the idempotency record: `workspace`, or the operator's scope if `workspace` is None."""
        return self.build_idempotency_scope(self.workspace)

    def build_idempotency_scope(self, workspace: WorkspaceRecord | None) -> IdempotencyScope:
        request = IdempotentRequest(self.idempotency_key, self.operation, self.raw_body)
        return self.container.idempotency_service.create_scope(workspace.uid if workspace else None, request)
