"""Stores a workspace's members. Each has two identical rows: one by member id, and one in order of joining."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, field

from pombo.resources import WorkspaceScope
from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.aws.database import Database
from pombo_core.aws.rows import IS_NEW, KeyRange, RowKey, Window, build_delete, build_put, decode_value
from pombo_core.model.errors import build_not_found_error
from pombo_core.model.ids import generate_id
from pombo_core.workspaces.workspace_store import build_workspace_exists_check


class MemberRecord(Struct, frozen=True):
    membership_id: str = field(name="membership")
    """Generated each time the member is added, so that tokens issued before a removal stay invalid."""
    id: str
    email: str
    owner: bool
    scopes: list[WorkspaceScope]


def _build_member_key(workspace_uid: str, member_id: str) -> RowKey:
    return RowKey("registry", workspace_uid, f"member#{member_id}")


def _build_membership_range(workspace_uid: str) -> KeyRange:
    return KeyRange("registry", workspace_uid, "members#")


class MemberStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, workspace_uid: str, member_id: str) -> MemberRecord | None:
        row = self._database.get(_build_member_key(workspace_uid, member_id))
        return decode_value(row, MemberRecord) if row else None

    def list_newest_first(self, workspace_uid: str, window: Window) -> Iterator[MemberRecord]:
        return (
            decode_value(row, MemberRecord)
            for row in self._database.query_newest_first([_build_membership_range(workspace_uid)], "mem", window)
        )

    def save(
        self, workspace_uid: str, member_id: str, email: str, owner: bool, scopes: list[WorkspaceScope], now: datetime
    ) -> MemberRecord:
        for _ in iterate_with_backoff():
            old_record = self.find(workspace_uid, member_id)
            new_record = MemberRecord(
                old_record.membership_id if old_record else generate_id("mem", now), member_id, email, owner, scopes
            )
            member_write = build_put(
                _build_member_key(workspace_uid, member_id), new_record, membership=new_record.membership_id
            )
            if self._database.commit(
                build_workspace_exists_check(workspace_uid),
                member_write.with_condition("membership = :same", same=old_record.membership_id)
                if old_record
                else member_write.with_condition(IS_NEW),
                build_put(_build_membership_range(workspace_uid).build_key(new_record.membership_id), new_record),
            ):
                break
        return new_record

    def remove(self, workspace_uid: str, record: MemberRecord) -> None:
        self._database.commit(
            build_delete(_build_member_key(workspace_uid, record.id)).with_condition(
                "membership = :same", build_not_found_error("member"), same=record.membership_id
            ),
            build_delete(_build_membership_range(workspace_uid).build_key(record.membership_id)),
        )
