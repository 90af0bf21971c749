"""Replaces the root key of the sealed key store, and re-encrypts every keyring under the new key."""

import uuid

from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.aws.jobs import JobQueue, ResealKeyrings, RotateRootKey, ScheduledJob
from pombo_core.aws.root_secrets import ROOT_CACHE_SECONDS, RootSecret
lazy from pombo_core.endpoints.sealed_keyring_store import SealedBackend


class RootKeyService:
    def __init__(self, root_secret: RootSecret, sealed_backend: SealedBackend, job_queue: JobQueue) -> None:
        self._root_secret = root_secret
        self._sealed_backend = sealed_backend
        self._job_queue = job_queue

    def start_rotation(self, idempotency_scope: IdempotencyScope) -> str:
        """Queues the rotation for the worker, and returns the version id that the new key will have."""
        job = idempotency_scope.get_or_create(RotateRootKey(str(uuid.uuid4())))
        self._job_queue.send(job)
        return job.version

    def rotate(self, job: RotateRootKey) -> None:
        self._root_secret.rotate(job.version)
        # Functions encrypt with the old key until their cache expires. The second pass re-encrypts those keyrings.
        self._job_queue.send_many(ScheduledJob(ResealKeyrings(), delay) for delay in (0, 5 * ROOT_CACHE_SECONDS))

    def reseal_keyrings(self, job: ResealKeyrings) -> None:
        if last_key := self._sealed_backend.reseal_page(job.after):
            self._job_queue.send(ResealKeyrings(last_key))
