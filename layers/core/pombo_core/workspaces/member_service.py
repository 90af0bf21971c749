"""Finds, saves and removes a workspace's members."""

from collections.abc import Iterable, Iterator

from pombo.resources import WorkspaceScope
from pombo_core.aws.rows import Window
from pombo_core.model.errors import require_found
from pombo_core.model.ids import Clock, check_operator_id, is_operator_id
from pombo_core.workspaces.member_store import MemberRecord, MemberStore


class MemberService:
    def __init__(self, member_store: MemberStore, clock: Clock) -> None:
        self._member_store = member_store
        self._clock = clock

    def get(self, workspace_uid: str, member_id: str) -> MemberRecord:
        return require_found(
            self._member_store.find(workspace_uid, member_id) if is_operator_id(member_id) else None, "member"
        )

    def list_newest_first(self, workspace_uid: str, window: Window) -> Iterator[MemberRecord]:
        return self._member_store.list_newest_first(workspace_uid, window)

    def save(
        self, workspace_uid: str, member_id: str, *, email: str, owner: bool, scopes: Iterable[WorkspaceScope]
    ) -> MemberRecord:
        check_operator_id(member_id, "member")
        return self._member_store.save(workspace_uid, member_id, email, owner, sorted(set(scopes)), self._clock())

    def remove(self, workspace_uid: str, member_id: str) -> None:
        self._member_store.remove(workspace_uid, self.get(workspace_uid, member_id))
