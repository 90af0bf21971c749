"""Lists the failing or the disabled endpoints of all workspaces."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

from pombo.resources import Trouble
from pombo_core.aws.rows import Window
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.endpoints.health_index_store import HealthIndexStore
from pombo_core.model.endpoint import Endpoint
from pombo_core.workspaces.workspace_store import WorkspaceRecord


class UnhealthyEndpoint(NamedTuple):
    endpoint: Endpoint
    workspace: WorkspaceRecord

    @property
    def id(self) -> str:
        return self.endpoint.id


@dataclass(frozen=True)
class UnhealthyEndpointService:
    health_index_store: HealthIndexStore
    endpoint_store: EndpointStore

    def list_newest_first(self, health_state: Trouble, window: Window) -> Iterator[UnhealthyEndpoint]:
        entries = self.health_index_store.list_newest_first(health_state, window)
        for batch in batched(entries, window.limit + 1):
            for endpoint, workspace in self.endpoint_store.list_with_workspaces(batch):
                if endpoint.is_failing if health_state == "failing" else endpoint.disabled:
                    yield UnhealthyEndpoint(endpoint, workspace)
