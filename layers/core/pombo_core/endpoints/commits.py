"""Commits endpoint changes in an order in which no crash or race leaves a missing or an orphaned keyring."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from pombo_core.aws.calls import iterate_with_backoff, map_in_parallel
from pombo_core.aws.database import Database, commit_groups
from pombo_core.aws.idempotency_store import KeyAlreadyUsedError
from pombo_core.aws.jobs import (
    IN_FLIGHT_TIMEOUT_SECONDS,
    DeleteUnusedKeyrings,
    EraseEndpoint,
    JobQueue,
    ScheduledJob,
    build_outbox_write,
)
from pombo_core.aws.rows import Write
from pombo_core.endpoints.endpoint_store import EndpointStore, build_delete_write, build_index_writes
from pombo_core.endpoints.keyring_store import KeyringStore, KeyringUnreadableError
from pombo_core.model.endpoint import Endpoint, Keyring, KeyringRef
from pombo_core.model.errors import ConflictError, RejectedError
from pombo_core.model.ids import Clock, generate_id, get_id_time
from pombo_core.model.settings import Settings
from pombo_core.telemetry import log_internal_error

PROPAGATION_TIMEOUT = timedelta(minutes=5)
"""Secrets Manager is eventually consistent. This is far longer than a new secret stays unreadable."""


class KeyringLostError(ConflictError):
    def __init__(self) -> None:
        super().__init__(
            "secret_lost",
            "The endpoint's secrets are missing from the key store. Rotate its signing secret with a grace period "
            "of 0, then set its auth and headers again.",
        )


class EndpointCommitter:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        endpoint_store: EndpointStore,
        keyring_store: KeyringStore,
        job_queue: JobQueue,
        clock: Clock,
    ) -> None:
        self._settings = settings
        self._database = database
        self._endpoint_store = endpoint_store
        self._keyring_store = keyring_store
        self._job_queue = job_queue
        self._clock = clock

    def build_keyring_ref(self, workspace_uid: str, endpoint_id: str) -> KeyringRef:
        return KeyringRef(self._settings.key_store, workspace_uid, endpoint_id, generate_id("ring", self._clock()))

    def get_keyring(self, endpoint: Endpoint) -> Keyring:
        """Raises KeyringUnreadableError if a retry may succeed, and KeyringLostError otherwise."""
        try:
            return self._keyring_store.get(endpoint.keyring_ref)
        except KeyringUnreadableError:
            current_endpoint = self._endpoint_store.find(endpoint.workspace_uid, endpoint.id)
            if (
                current_endpoint
                and current_endpoint.keyring_ref == endpoint.keyring_ref
                and self._clock() - get_id_time(current_endpoint.keyring_ref.id) > PROPAGATION_TIMEOUT
            ):
                raise KeyringLostError from None
            raise

    def commit(self, writes: Sequence[Write]) -> bool:
        """Commits a change that keeps the keyring. Returns False if a concurrent change committed first."""
        return self._database.commit(*writes)

    def commit_with_keyring(
        self, new_ref: KeyringRef, keyring: Keyring, old_ref: KeyringRef | None, writes: Sequence[Write]
    ) -> bool:
        """Stores a keyring, commits the writes that refer to it, and deletes whichever keyring is then unused."""
        self._job_queue.send(
            DeleteUnusedKeyrings(
                new_ref.workspace_uid, new_ref.endpoint_id, [new_ref, old_ref] if old_ref else [new_ref]
            ),
            IN_FLIGHT_TIMEOUT_SECONDS,
        )
        self._keyring_store.put(new_ref, keyring)
        try:
            is_committed = self._database.commit(*writes)
        except RejectedError, KeyAlreadyUsedError:
            # After any other error the transaction may have committed, so the DeleteUnusedKeyrings job decides.
            self._discard_keyring(new_ref)
            raise
        if unused_ref := old_ref if is_committed else new_ref:
            self._discard_keyring(unused_ref)
        return is_committed

    def put_keyrings(self, keyrings: Mapping[KeyringRef, Keyring], old_refs: Mapping[str, KeyringRef]) -> None:
        """Stores keyrings before the commits that reference them. `old_refs` has the replaced ones by endpoint id.

        A delayed job deletes those that no endpoint references.
        """
        self._job_queue.send_many(
            ScheduledJob(
                DeleteUnusedKeyrings(
                    ref.workspace_uid,
                    ref.endpoint_id,
                    [ref, old_ref] if (old_ref := old_refs.get(ref.endpoint_id)) else [ref],
                ),
                IN_FLIGHT_TIMEOUT_SECONDS,
            )
            for ref in keyrings
        )
        map_in_parallel(lambda ref: self._keyring_store.put(ref, keyrings[ref]), keyrings)

    def commit_changes(self, changes: Iterable[Sequence[Write]]) -> bool:
        """Commits changes that share no row. Returns False on any conflict; some may then have been committed."""
        return commit_groups(self._database, changes)

    def delete_unused_keyrings(self, job: DeleteUnusedKeyrings) -> None:
        """Deletes the keyrings that a crash or a move between the key stores left unused."""
        endpoint = self._endpoint_store.find(job.workspace_uid, job.endpoint_id)
        for ref in job.keyrings:
            if endpoint is None or endpoint.keyring_ref != ref:
                self._keyring_store.delete(ref)

    def delete(self, endpoint: Endpoint, *extra_writes: Write) -> bool:
        """Deletes `endpoint` and queues the erasure of its data. Returns False if its version has changed."""
        erase_write = build_outbox_write(EraseEndpoint(endpoint.workspace_uid, endpoint.id, endpoint.keyring_ref))
        is_deleted = self._database.commit(
            build_delete_write(endpoint), *build_index_writes(endpoint, None), erase_write, *extra_writes
        )
        if is_deleted:
            self._discard_keyring(endpoint.keyring_ref)
        return is_deleted

    def delete_all(self, workspace_uid: str) -> None:
        """Deletes a workspace's endpoints. Call this after `WorkspaceStore.unlink`, which prevents new ones."""
        for _ in iterate_with_backoff():
            if all(map_in_parallel(self.delete, self._endpoint_store.list_orphaned(workspace_uid))):
                return

    def _discard_keyring(self, ref: KeyringRef) -> None:
        try:
            self._keyring_store.delete(ref)
        except Exception as error:
            log_internal_error("could not delete a keyring; a queued job will", error, endpoint_id=ref.endpoint_id)
