"""Moves keyrings to the backend that `key_store` selects. Each keyring stays readable during its move."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from pombo_core.aws.calls import iterate_with_backoff, map_in_parallel
from pombo_core.aws.jobs import DeleteUnusedKeyrings, JobQueue, ScheduledJob
from pombo_core.aws.rows import Window
from pombo_core.endpoints.commits import EndpointCommitter, KeyringLostError
from pombo_core.endpoints.endpoint_store import EndpointStore, build_update_write
from pombo_core.endpoints.keyring_store import KeyringStore, KeyringUnreadableError
from pombo_core.model.endpoint import Endpoint, Keyring
from pombo_core.model.errors import UnavailableError
from pombo_core.model.settings import Settings
from pombo_core.telemetry import logger
from pombo_core.workspaces.workspace_store import WorkspaceStore

BATCH_SIZE = 40
"""The maximum number of keyrings and of workspaces per step. Secrets Manager allows 50 creates or deletes a second."""
OLD_KEYRING_RETENTION_SECONDS = 60
"""The old keyring is kept until every invocation that read the endpoint before the move has ended."""


class MigrationStep(NamedTuple):
    moved_count: int
    lost_endpoints: list[Endpoint]
    """The endpoints whose keyring is in neither backend."""
    position: str | None
    """The position for the next step, or None after the last step."""


@dataclass(frozen=True)
class KeyringMigrator:
    settings: Settings
    workspace_store: WorkspaceStore
    endpoint_store: EndpointStore
    keyring_store: KeyringStore
    endpoint_committer: EndpointCommitter
    job_queue: JobQueue

    def run_step(self, position: str, *, dry_run: bool) -> MigrationStep:
        """Moves up to `BATCH_SIZE` keyrings. `position` is `<workspace uid>.<endpoint id>` of the last one checked."""
        unmigrated_endpoints, next_position = self._list_unmigrated(position)
        if dry_run:
            return MigrationStep(len(unmigrated_endpoints), [], next_position)
        endpoint_keyrings = list(
            zip(unmigrated_endpoints, map_in_parallel(self._read_keyring, unmigrated_endpoints), strict=True)
        )
        moved_count = self._move_keyrings([(endpoint, keyring) for endpoint, keyring in endpoint_keyrings if keyring])
        return MigrationStep(
            moved_count, [endpoint for endpoint, keyring in endpoint_keyrings if keyring is None], next_position
        )

    def _list_unmigrated(self, position: str) -> tuple[list[Endpoint], str | None]:
        workspace_uid, _, last_endpoint_id = position.partition(".")
        next_workspace_uids = [
            record.uid
            for record in islice(self.workspace_store.list_oldest_first(Window(BATCH_SIZE), workspace_uid), BATCH_SIZE)
        ]
        unmigrated_endpoints = [
            endpoint
            for endpoints in map_in_parallel(
                self.endpoint_store.list_by_workspace,
                [workspace_uid, *next_workspace_uids] if last_endpoint_id else next_workspace_uids,
            )
            for endpoint in endpoints or ()
            if endpoint.keyring_ref.backend != self.settings.key_store
            and (endpoint.workspace_uid, endpoint.id) > (workspace_uid, last_endpoint_id)
        ]
        if len(unmigrated_endpoints) > BATCH_SIZE:
            batch = unmigrated_endpoints[:BATCH_SIZE]
            return batch, f"{batch[-1].workspace_uid}.{batch[-1].id}"
        return unmigrated_endpoints, next_workspace_uids[-1] if len(next_workspace_uids) == BATCH_SIZE else None

    def _read_keyring(self, endpoint: Endpoint) -> Keyring | None:
        try:
            return self.endpoint_committer.get_keyring(endpoint)
        except KeyringLostError:
            return None
        except KeyringUnreadableError:
            message = f"The keyring of endpoint {endpoint.id} just changed and is not readable yet. Repeat the request."
            raise UnavailableError(message) from None

    def _move_keyrings(self, endpoint_keyrings: list[tuple[Endpoint, Keyring]]) -> int:
        pairs = [
            (
                old_endpoint,
                replace(
                    old_endpoint,
                    keyring_ref=self.endpoint_committer.build_keyring_ref(old_endpoint.workspace_uid, old_endpoint.id),
                ),
            )
            for old_endpoint, _ in endpoint_keyrings
        ]
        copies = {
            new_endpoint.keyring_ref: keyring
            for (_, new_endpoint), (_, keyring) in zip(pairs, endpoint_keyrings, strict=True)
        }
        self.endpoint_committer.put_keyrings(
            copies, old_refs={old_endpoint.id: old_endpoint.keyring_ref for old_endpoint, _ in endpoint_keyrings}
        )
        commit_results = map_in_parallel(lambda pair: self._switch_keyring(*pair), pairs)
        moved_endpoints = [
            old_endpoint for (old_endpoint, _), is_committed in zip(pairs, commit_results, strict=True) if is_committed
        ]
        self.job_queue.send_many(
            ScheduledJob(
                DeleteUnusedKeyrings(old_endpoint.workspace_uid, old_endpoint.id, [old_endpoint.keyring_ref]),
                OLD_KEYRING_RETENTION_SECONDS,
            )
            for old_endpoint in moved_endpoints
        )
        logger.info("keyrings moved", extra={"count": len(moved_endpoints), "key_store": self.settings.key_store})
        return len(moved_endpoints)

    def _switch_keyring(self, old_endpoint: Endpoint, new_endpoint: Endpoint) -> bool:
        """Points the endpoint to `new_endpoint.keyring_ref`.

        Returns False if the endpoint was deleted, or already has a newer keyring, which is in the target backend.
        """
        # Secrets Manager is eventually consistent. Keep the old reference until the new keyring is readable.
        for _ in iterate_with_backoff():
            with suppress(KeyringUnreadableError):
                self.keyring_store.get(new_endpoint.keyring_ref)
                break
        current_endpoint: Endpoint | None = old_endpoint
        for _ in iterate_with_backoff():
            if current_endpoint is None or current_endpoint.keyring_ref != old_endpoint.keyring_ref:
                break
            if self.endpoint_committer.commit(
                [build_update_write(current_endpoint, replace(current_endpoint, keyring_ref=new_endpoint.keyring_ref))]
            ):
                return True
            current_endpoint = self.endpoint_store.find(old_endpoint.workspace_uid, old_endpoint.id)
        return False
