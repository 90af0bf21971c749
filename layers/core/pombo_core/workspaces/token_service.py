"""Issues and verifies short-lived member, operator and portal tokens, and verifies the external issuer's tokens."""

import base64
import math
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import jwt
import msgspec
from cachetools.func import ttl_cache

from pombo.json_depth import MAX_DEPTH, check_depth
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.aws.root_secrets import RootSecret
from pombo_core.model.access import TokenGrant
from pombo_core.model.errors import UnauthenticatedError, UnavailableError
from pombo_core.model.ids import Clock, generate_id
from pombo_core.model.settings import Issuer
from pombo_core.workspaces.member_store import MemberRecord
from pombo_core.workspaces.token_store import TokenStore
from pombo_core.workspaces.workspace_store import WorkspaceRecord

ISSUER = "pombo"
EXTERNAL_ALGORITHMS = {
    "RSA": ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
    "EC": ["ES256", "ES384", "ES512"],
    "OKP": ["EdDSA"],
}
CLOCK_SKEW_SECONDS = 10


class MemberClaims(NamedTuple):
    workspace_id: str
    member_id: str
    membership_id: str | None
    """None for a token from the external issuer."""
    expires_at: datetime


class OperatorClaims(NamedTuple):
    token_id: str
    grant: TokenGrant
    expires_at: datetime


class PortalSession(msgspec.Struct, frozen=True):
    """The claims of a portal token, which gives access to one workspace without a membership."""

    id: str
    workspace_uid: str = msgspec.field(name="uid")
    label: str
    can_write: bool = msgspec.field(name="writes")
    feature_flags: list[str]
    expires_at: datetime


class IssuedToken(NamedTuple):
    id: str
    token: str
    expires_at: datetime


class TokenService:
    """Removing a member or API key invalidates its tokens, because `Authenticator` reads its record on each request."""

    def __init__(
        self, external_issuer: Issuer | None, root_secret: RootSecret, token_store: TokenStore, clock: Clock
    ) -> None:
        self._external_issuer = external_issuer
        self._token_store = token_store
        self._clock = clock
        self._get_signing_key = ttl_cache(ttl=60)(lambda: jwt.Key.from_secret(root_secret.get_current()[1], "HS256"))
        self._jwks_client = external_issuer and jwt.PyJWKClient(external_issuer.jwks_url, timeout=3)

    def issue_member_token(
        self, workspace: WorkspaceRecord, member: MemberRecord, lifetime: timedelta, idempotency_scope: IdempotencyScope
    ) -> IssuedToken:
        claims = {"sub": member.id, "workspace": workspace.id, "membership": member.membership_id}
        return self._issue_token(claims, member.id, lifetime, idempotency_scope)

    def issue_operator_token(
        self, grant: TokenGrant, lifetime: timedelta, idempotency_scope: IdempotencyScope
    ) -> IssuedToken:
        return self._issue_token({"operator": msgspec.to_builtins(grant)}, "the operator", lifetime, idempotency_scope)

    def issue_portal_token(self, new_session: PortalSession, idempotency_scope: IdempotencyScope) -> IssuedToken:
        """Signs `new_session`, or for a repeated request the stored session, so that no token needs storing."""
        session = idempotency_scope.get_or_create(new_session)
        claims = {"portal": msgspec.to_builtins(session), "iss": ISSUER, "exp": int(session.expires_at.timestamp())}
        return IssuedToken(session.id, jwt.encode(claims, self._get_signing_key()), session.expires_at)

    def log_out(self, token: str) -> None:
        """Revokes a portal token."""
        session = self.verify_token(token)
        assert isinstance(session, PortalSession)
        self._token_store.record_logout(session.workspace_uid, session.id, session.expires_at)

    def _issue_token(
        self, claims: dict[str, Any], subject: str, lifetime: timedelta, idempotency_scope: IdempotencyScope
    ) -> IssuedToken:
        idempotency_scope.reject_if_secret_shown()
        now = self._clock()
        expiry_seconds = math.ceil((now + lifetime).timestamp())
        token_id = generate_id("tok", now)
        token = jwt.encode({**claims, "iss": ISSUER, "jti": token_id, "exp": expiry_seconds}, self._get_signing_key())
        repeat_message = (
            f"An earlier try of this request made a token for {subject}, and it cannot be shown again. "
            "Ask for another, with a new idempotency key."
        )
        if writes := idempotency_scope.build_secret_shown_writes(repeat_message):
            self._token_store.record_issuance(*writes)
        return IssuedToken(token_id, token, datetime.fromtimestamp(expiry_seconds, UTC))

    def verify_token(self, token: str) -> MemberClaims | OperatorClaims | PortalSession:
        try:
            _check_token_depth(token)
            if self._external_issuer and jwt.get_unverified_header(token).get("alg") != "HS256":
                return self._verify_external_token(token)
            claims = jwt.decode(token, self._get_signing_key(), issuer=ISSUER, options={"require": ["exp"]})
            if "portal" in claims:
                session = msgspec.convert(claims["portal"], PortalSession)
                if self._token_store.is_logged_out(session.workspace_uid, session.id):
                    raise UnauthenticatedError("invalid_credential", "The token was logged out. Request a new token.")
                return session
            if "operator" in claims:
                grant = msgspec.convert(claims["operator"], TokenGrant)
                return OperatorClaims(claims["jti"], grant, datetime.fromtimestamp(claims["exp"], UTC))
            return _parse_member_claims(claims, "workspace", claims["membership"])
        except jwt.ExpiredSignatureError:
            raise UnauthenticatedError("token_expired", "The token has expired. Request a new token.") from None
        except jwt.PyJWTError:
            message = "The token's format, signature or claims are invalid. Request a new token."
            raise UnauthenticatedError("invalid_credential", message) from None

    def _verify_external_token(self, token: str) -> MemberClaims:
        assert self._external_issuer
        assert self._jwks_client
        try:
            key = self._jwks_client.get_signing_key_from_jwt(token)
        except jwt.PyJWKClientConnectionError, ValueError, OSError:
            raise UnavailableError(
                "The issuer's public keys could not be fetched from its jwks_url. Try again."
            ) from None
        algorithm = jwt.get_unverified_header(token).get("alg")
        if algorithm not in EXTERNAL_ALGORITHMS.get(key.key_type or "", []):
            raise jwt.InvalidAlgorithmError
        claims = jwt.decode(
            token,
            # Given the JWK itself, PyJWT would allow only RS256 for an RSA key that has no `alg`.
            jwt.Key.load(key.key, algorithm),
            issuer=self._external_issuer.issuer,
            audience=self._external_issuer.audience,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "sub", self._external_issuer.workspace_claim]},
        )
        return _parse_member_claims(claims, self._external_issuer.workspace_claim, None)


def _check_token_depth(token: str) -> None:
    """Raises DecodeError if the header or the claims are nested deeper than `MAX_DEPTH`. PyJWT has no such limit."""
    try:
        for segment in token.split(".", 2)[:2]:
            check_depth(base64.urlsafe_b64decode(segment + "=="), MAX_DEPTH)
    except ValueError as error:
        raise jwt.DecodeError(error) from None


def _parse_member_claims(claims: dict[str, Any], workspace_claim: str, membership_id: str | None) -> MemberClaims:
    expires_at = datetime.fromtimestamp(min(int(claims["exp"]), 2**32), UTC)
    return MemberClaims(str(claims[workspace_claim]), claims["sub"], membership_id, expires_at)
