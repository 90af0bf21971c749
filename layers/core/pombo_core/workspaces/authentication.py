"""Authenticates API keys and tokens."""

import hmac
import re
from collections.abc import Callable

from cachetools import TTLCache
from cachetools.func import ttl_cache

from pombo_core.aws.root_secrets import RootSecret
from pombo_core.model.access import Actor, Caller
from pombo_core.model.errors import UnauthenticatedError
from pombo_core.model.ids import Clock, generate_id, is_operator_id
from pombo_core.model.settings import Settings
from pombo_core.workspaces.key_service import KEY_PREFIX
from pombo_core.workspaces.key_store import KeyRecord, KeyStore, hash_api_key
from pombo_core.workspaces.member_store import MemberStore
from pombo_core.workspaces.workspace_store import WorkspaceRecord, WorkspaceStore
lazy from pombo_core.workspaces.token_service import MemberClaims, OperatorClaims, PortalSession, TokenService

CACHE_SECONDS = 3
"""The TTL of a cached operator key, which saves one read per publish. Revocation must take effect within 5 seconds."""
_JWT_PATTERN = re.compile(r"[\w-]+\.[\w-]+\.[\w-]*")


def _build_invalid_credential_error() -> UnauthenticatedError:
    return UnauthenticatedError(
        "invalid_credential", "The API key or token is unknown or revoked. Check it, or request a new one."
    )


class Authenticator:
    def __init__(
        self,
        settings: Settings,
        key_store: KeyStore,
        workspace_store: WorkspaceStore,
        member_store: MemberStore,
        get_admin_secret: Callable[[], RootSecret],
        get_token_service: Callable[[], TokenService],
        clock: Clock,
    ) -> None:
        """`get_admin_secret` and `get_token_service` are called on first use, to keep a publish's cold start short."""
        self._settings = settings
        self._key_store = key_store
        self._workspace_store = workspace_store
        self._member_store = member_store
        self._get_token_service = get_token_service
        self._clock = clock

        def get_timestamp() -> float:
            return clock().timestamp()

        self._operator_cache: TTLCache[str, Caller] = TTLCache(maxsize=1000, ttl=CACHE_SECONDS, timer=get_timestamp)
        self._get_initial_key_digest = ttl_cache(ttl=1, timer=get_timestamp)(
            lambda: hash_api_key(get_admin_secret().get_current()[1])
        )

    def clear_cache(self) -> None:
        self._operator_cache.clear()

    def authenticate(
        self, authorization: str, *, has_client_certificate: bool
    ) -> tuple[Caller, WorkspaceRecord | None]:
        """Returns the caller and the credential's workspace, which is None for an operator."""
        scheme, _, credential = authorization.strip().partition(" ")
        if scheme.lower() != "bearer" or not (credential := credential.strip()):
            raise UnauthenticatedError(
                "missing_credential",
                "The request has no bearer credential. Send the header Authorization: Bearer <credential>.",
            )
        if not credential.isascii():
            raise _build_invalid_credential_error()
        if _JWT_PATTERN.fullmatch(credential):
            return self._authenticate_token(credential)
        if self._settings.uses_mutual_tls and not has_client_certificate:
            raise UnauthenticatedError(
                "certificate_required", "This deployment uses mutual TLS. Send a client certificate with the API key."
            )
        digest = hash_api_key(credential)
        if cached_caller := self._operator_cache.get(digest):
            return cached_caller, None
        is_initial_key = not credential.startswith(KEY_PREFIX)
        record = self._find_initial_key(digest) if is_initial_key else self._key_store.find_by_digest(digest)
        if record is None or record.revoked:
            raise _build_invalid_credential_error()
        if record.workspace_uid is None:
            actor = Actor("operator_key", record.id, record.name)
            self._operator_cache[digest] = caller = Caller(actor, record.scopes, is_initial_key=is_initial_key)
            return caller, None
        if workspace := self._workspace_store.find_by_uid(record.workspace_uid):
            return Caller(Actor("workspace_key", record.id, record.name), record.scopes), workspace
        raise _build_invalid_credential_error()

    def _find_initial_key(self, digest: str) -> KeyRecord | None:
        """Finds the admin key generated at deployment.

        Its record is created on first use, so that it can be revoked.
        """
        if not hmac.compare_digest(digest, self._get_initial_key_digest()):
            return None
        key_store = self._key_store
        if record := key_store.find_by_digest(digest):
            return record
        key_store.add(KeyRecord(None, generate_id("key", self._clock()), "Made at deployment", ["admin"], digest))
        return key_store.find_by_digest(digest)

    def _authenticate_token(self, token: str) -> tuple[Caller, WorkspaceRecord | None]:
        claims = self._get_token_service().verify_token(token)
        if isinstance(claims, PortalSession):
            return self._authenticate_portal(claims)
        if isinstance(claims, OperatorClaims):
            return self._authenticate_operator(claims), None
        return self._authenticate_member(claims)

    def _authenticate_operator(self, claims: OperatorClaims) -> Caller:
        grant = claims.grant
        if self._settings.uses_mutual_tls and not grant.has_client_certificate:
            message = "The token was issued without a client certificate. Request a new token with a certificate."
            raise UnauthenticatedError("certificate_required", message)
        key = self._key_store.find(None, grant.key_id)
        # Changing the admin secret also invalidates the initial key, although its record remains.
        if key is None or (grant.is_initial_key and key.digest != self._get_initial_key_digest()):
            raise _build_invalid_credential_error()
        actor = Actor("operator_key", key.id, key.name)
        return Caller(actor, grant.scopes, expires_at=claims.expires_at, token_id=claims.token_id)

    def _authenticate_portal(self, session: PortalSession) -> tuple[Caller, WorkspaceRecord]:
        workspace = self._workspace_store.find_by_uid(session.workspace_uid)
        if workspace is None:
            raise _build_invalid_credential_error()
        scopes = ["webhooks:read", "webhooks:write"] if session.can_write else ["webhooks:read"]
        actor = Actor("member", "portal", session.label)
        caller = Caller(actor, scopes, session.can_write, session.expires_at, feature_flags=session.feature_flags)
        return caller, workspace

    def _authenticate_member(self, claims: MemberClaims) -> tuple[Caller, WorkspaceRecord]:
        if not (is_operator_id(claims.workspace_id) and is_operator_id(claims.member_id)):
            raise _build_invalid_credential_error()
        workspace = self._workspace_store.find(claims.workspace_id)
        member = self._member_store.find(workspace.uid, claims.member_id) if workspace else None
        if workspace is None or member is None or claims.membership_id not in (None, member.membership_id):
            raise _build_invalid_credential_error()
        actor = Actor("member", member.id, member.email)
        return Caller(actor, list(member.scopes), member.owner, claims.expires_at), workspace
