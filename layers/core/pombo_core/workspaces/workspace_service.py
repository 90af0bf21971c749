"""Finds, searches and saves workspaces, and audits operators' access to them."""

import unicodedata
from collections.abc import Iterator, Mapping
from itertools import filterfalse

from cachetools import LRUCache

from pombo_core.aws.audit_store import build_workspace_audit_write
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.aws.rows import Window
from pombo_core.aws.search import SEARCH_TIME_BUDGET, SearchPausedError
from pombo_core.model.access import Caller
from pombo_core.model.audit import AuditDetail
from pombo_core.model.errors import require_found
from pombo_core.model.ids import Clock, check_operator_id, generate_id, is_operator_id
from pombo_core.model.labels import validate_metadata
from pombo_core.workspaces.token_store import TokenStore
from pombo_core.workspaces.workspace_store import WorkspaceRecord, WorkspaceStore


class WorkspaceService:
    def __init__(self, workspace_store: WorkspaceStore, clock: Clock) -> None:
        self._workspace_store = workspace_store
        self._clock = clock

    def find(self, workspace_id: str) -> WorkspaceRecord | None:
        return self._workspace_store.find(workspace_id) if is_operator_id(workspace_id) else None

    def get(self, workspace_id: str) -> WorkspaceRecord:
        return require_found(self.find(workspace_id), "workspace")

    def list_oldest_first(self, window: Window, after: str = "") -> Iterator[WorkspaceRecord]:
        return self._workspace_store.list_oldest_first(window, after)

    def list_newest_first(self, window: Window, *, search: str | None = None) -> Iterator[WorkspaceRecord]:
        """`search` is a case-insensitive substring of an id or name. With it, iterating can raise SearchPausedError."""
        return (
            self._workspace_store.list_newest_first(window)
            if search is None
            else self._search_workspaces(window, _normalize_search_text(search))
        )

    def _search_workspaces(self, window: Window, search_text: str) -> Iterator[WorkspaceRecord]:
        deadline = self._clock() + SEARCH_TIME_BUDGET
        for page in filter(None, self._workspace_store.list_pages(window)):
            yield from (
                record
                for record in page
                if search_text in record.id.lower() or search_text in _normalize_search_text(record.name)
            )
            if self._clock() > deadline:
                raise SearchPausedError(page[-1].uid)

    def create(
        self, workspace_id: str, name: str, metadata: Mapping[str, str], idempotency_scope: IdempotencyScope
    ) -> WorkspaceRecord | None:
        """Returns None if `workspace_id` is taken. A repeated request gets the record that the first one created."""
        check_operator_id(workspace_id, "id")
        record = WorkspaceRecord(generate_id("ws", self._clock()), workspace_id, name, validate_metadata(metadata))
        if previous_result := idempotency_scope.find_result(WorkspaceRecord):
            return previous_result
        return record if self._workspace_store.create(record, *idempotency_scope.build_writes(record)) else None

    def save(self, workspace_id: str, name: str | None, metadata: Mapping[str, str] | None = None) -> WorkspaceRecord:
        """Creates or updates the workspace. A `name` or `metadata` of None keeps the current value."""
        check_operator_id(workspace_id, "id")
        return self._workspace_store.save(
            workspace_id, name, self._clock(), None if metadata is None else validate_metadata(metadata)
        )


def _normalize_search_text(text: str) -> str:
    """Folds case, removes accents and collapses whitespace, so that "sao  paulo" matches "São Paulo"."""
    characters = unicodedata.normalize("NFKD", text.casefold())
    if not characters.isascii():
        characters = "".join(filterfalse(unicodedata.combining, characters))
    return " ".join(characters.split())


class VisitRecorder:
    """Adds an audit entry the first time that an operator token accesses a workspace."""

    def __init__(self, token_store: TokenStore, clock: Clock) -> None:
        self._token_store = token_store
        self._clock = clock
        self._recorded_visits: LRUCache[tuple[str, str], bool] = LRUCache(maxsize=1000)

    def record_visit(self, workspace: WorkspaceRecord, caller: Caller) -> None:
        """Call this before serving the request, so that a crash cannot leave the access unaudited."""
        if caller.token_id and (workspace.uid, caller.token_id) not in self._recorded_visits:
            audit_write = build_workspace_audit_write(
                workspace.uid, "visited", caller.actor, AuditDetail(), self._clock()
            )
            self._token_store.record_visit(workspace.uid, caller.token_id, caller.expires_at, audit_write)
            self._recorded_visits[workspace.uid, caller.token_id] = True
