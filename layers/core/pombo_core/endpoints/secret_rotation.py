"""Replaces an endpoint's signing secret."""

from datetime import timedelta

from msgspec.structs import replace

from pombo.resources import Signing
from pombo.signatures import get_hmac_key
from pombo_core.aws.audit_store import build_audit_writes
from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.endpoints.certificate_expiry_store import build_expiry_writes
from pombo_core.endpoints.commits import EndpointCommitter, KeyringLostError
from pombo_core.endpoints.endpoint_service import EndpointFinder
from pombo_core.endpoints.endpoint_store import build_update_write
from pombo_core.endpoints.keyring_store import KeyringUnreadableError
from pombo_core.endpoints.signing_secrets import resolve_signing_secret
from pombo_core.model.access import Actor
from pombo_core.model.audit import AuditDetail
from pombo_core.model.endpoint import Endpoint, Keyring
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings
from pombo_core.workspaces.request_limits import RequestLimiter


class SecretRotator:
    def __init__(
        self,
        settings: Settings,
        endpoint_finder: EndpointFinder,
        endpoint_committer: EndpointCommitter,
        request_limiter: RequestLimiter,
        clock: Clock,
    ) -> None:
        self._settings = settings
        self._endpoint_finder = endpoint_finder
        self._endpoint_committer = endpoint_committer
        self._request_limiter = request_limiter
        self._clock = clock

    def rotate(
        self,
        workspace_uid: str,
        endpoint_id: str,
        *,
        grace: timedelta,
        signing: Signing | None = None,
        signing_secret: str | None = None,
        expected_version: int | None = None,
        actor: Actor,
        idempotency_scope: IdempotencyScope,
    ) -> tuple[Endpoint, str]:
        """Returns the endpoint and its new secret. The old secret also signs until `grace` has passed."""
        repeat_message = (
            f"An earlier try of this request rotated the secret of {endpoint_id}, and it cannot be shown again. "
            "A second rotation inside the grace window would drop the secret that is still deployed."
        )
        self._request_limiter.count_request(workspace_uid, actor, "secrets")
        for _ in iterate_with_backoff():
            old_endpoint, now = self._endpoint_finder.get(workspace_uid, endpoint_id), self._clock()
            # Check for a repeated request first, because the original request made its `expected_version` stale.
            idempotency_scope.reject_if_secret_shown()
            old_endpoint.require_version(expected_version)
            secret = resolve_signing_secret(self._settings, signing or old_endpoint.signing, signing_secret)
            try:
                keyring = self._build_rotated_keyring(old_endpoint, secret, grace)
            except KeyringUnreadableError:
                continue
            new_endpoint = replace(
                old_endpoint.with_keyring(
                    self._endpoint_committer.build_keyring_ref(workspace_uid, old_endpoint.id), keyring
                ),
                version=old_endpoint.version + 1,
                rotated_at=now,
                previous_expires_at=now + grace if grace else None,
            )
            detail = AuditDetail(previous_secret_expires_at=new_endpoint.previous_expires_at)
            writes = [
                *idempotency_scope.build_secret_shown_writes(repeat_message),
                build_update_write(old_endpoint, new_endpoint),
                # If the old keyring was lost, so was its client certificate, whose expiry warnings must be deleted.
                *build_expiry_writes(old_endpoint, new_endpoint),
                *build_audit_writes(new_endpoint, "secret_rotated", actor, detail, now),
            ]
            if self._endpoint_committer.commit_with_keyring(
                new_endpoint.keyring_ref, keyring, old_endpoint.keyring_ref, writes
            ):
                break
        return new_endpoint, secret

    def _build_rotated_keyring(self, endpoint: Endpoint, secret: str, grace: timedelta) -> Keyring:
        try:
            old_keyring = self._endpoint_committer.get_keyring(endpoint)
        except KeyringLostError:
            if grace:
                raise
            return Keyring(secret)
        if get_hmac_key(secret) == get_hmac_key(old_keyring.current_secret):
            message = "The new signing secret equals the current secret. Provide another, or omit it to generate one."
            raise InvalidInputError("invalid_signing_secret", message, param="signing_secret")
        return replace(
            old_keyring, current_secret=secret, previous_secret=old_keyring.current_secret if grace else None
        )
