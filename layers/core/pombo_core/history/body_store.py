"""Stores bodies rendered by templates, so that the log shows what was sent even after the template changes.

A body is keyed by its digest, so attempts that send the same bytes share one row.
"""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from datetime import timedelta

from pombo_core.aws.database import Database
from pombo_core.aws.rows import KeyRange, RowKey, build_put
from pombo_core.model.attempt import Task
from pombo_core.model.event import compress_data, decompress_data
from pombo_core.model.ids import get_id_time


def hash_body(body: bytes) -> str:
    return hashlib.blake2b(body, digest_size=8).hexdigest()


def build_body_range(workspace_uid: str, endpoint_id: str, event_id: str | None = None) -> KeyRange:
    return KeyRange("attempts", f"{workspace_uid}#{endpoint_id}#bodies", f"body#{event_id}#" if event_id else "body#")


def _build_body_key(task: Task) -> RowKey:
    assert task.rendered_body_id
    return build_body_range(task.workspace_uid, task.endpoint_id, task.event_id).build_key(task.rendered_body_id)


class BodyStore:
    def __init__(self, database: Database, retention: timedelta) -> None:
        self._database, self._retention = database, retention

    def save(self, bodies: Mapping[Task, bytes]) -> None:
        """Stores each body until its event expires."""
        rows = {
            _build_body_key(task): (get_id_time(task.event_id) + self._retention, body) for task, body in bodies.items()
        }
        self._database.write_many(
            build_put(key, None, expires_at, z=compress_data(body)) for key, (expires_at, body) in rows.items()
        )

    def find_by_tasks(self, tasks: Iterable[Task]) -> dict[str, bytes]:
        """Returns the unexpired rendered bodies by task id."""
        keys = {task.id: _build_body_key(task) for task in tasks if task.rendered_body_id}
        rows = self._database.get_many(keys.values())
        return {
            task_id: decompress_data(base64.b64decode(rows[key]["z"]["B"]))
            for task_id, key in keys.items()
            if key in rows
        }

    def erase(self, workspace_uid: str, endpoint_id: str, event_id: str) -> None:
        while self._database.delete_page(build_body_range(workspace_uid, endpoint_id, event_id)):
            pass
