"""Authorization. Every route declares a `Permission`, and only this module checks it against the caller."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from pombo_core.model.errors import ForbiddenError

Permission = Literal[
    "credential",
    "admin",
    "operate",
    "support",
    "make_token",
    "publish",
    "read",
    "write",
    "read_types",
    "write_types",
    "erase",
]
"""`operate` covers the admin actions of the operator's page, and is therefore allowed to an operator token."""
WORKSPACE_PERMISSIONS: tuple[Permission, ...] = ("credential", "read", "write", "erase")
"""The permissions for which an operator can specify a workspace to act in."""


class Actor(Struct, frozen=True):
    """The member, key or system that performed an action, as stored in the audit log."""

    type: Literal["member", "workspace_key", "operator_key", "system"]
    id: str
    label: str


SYSTEM_ACTOR = Actor("system", "system", "System")

_OPERATOR_SCOPES: dict[Permission, set[str]] = {
    "publish": {"events:publish"},
    "write_types": {"event_types:write"},
    "read": {"support"},
    "support": {"support"},
    "make_token": {"support", "event_types:write"},
}
"""The operator scopes that grant each permission, besides `admin`."""
_KEY_ONLY_PERMISSIONS: tuple[Permission, ...] = ("admin", "publish", "make_token")
_FORBIDDEN_MESSAGES: dict[Permission, str] = {
    "admin": "This needs an operator key with the scope admin, such as the key that was created at deployment.",
    "operate": "This needs an operator key or token with the scope admin.",
    "erase": "Erasing needs an operator key or token with the scope admin.",
    "support": "This needs an operator key or token with the scope support. An admin creates one at POST /v1/keys.",
    "make_token": "This needs an operator key with the scope admin, support or event_types:write.",
    "publish": "Publishing needs an operator key with the scope events:publish. An admin creates one at POST /v1/keys.",
    "read": "This needs the scope webhooks:read. Ask for a credential that has it.",
    "write": "This needs the scope webhooks:write, and a member must also be an owner of the workspace. "
    "Ask an owner to do it, or ask for a credential that has this scope.",
    "read_types": "This needs an operator key, or the scope webhooks:read. Ask for a credential that has it.",
    "write_types": "This needs an operator key with the scope event_types:write. "
    "An admin creates one at POST /v1/keys.",
}


class TokenGrant(Struct, frozen=True):
    """The claims of an operator token."""

    key_id: str = field(name="key")
    """The id of the operator key that issued the token."""
    is_initial_key: bool = field(name="first_key")
    scopes: list[str]
    has_client_certificate: bool = field(name="certified")
    """True if the token's creator presented a client certificate."""


class Caller(Struct, frozen=True):
    actor: Actor
    scopes: list[str]
    is_owner: bool = False
    expires_at: datetime | None = None
    token_id: str | None = None
    """Set only for an operator token. `actor` is then the key that issued the token."""
    is_initial_key: bool = False
    """True for the key that was created at deployment."""
    feature_flags: list[str] | None = None
    """Set only for a portal token, which the Svix-compatible API issues."""

    @property
    def is_portal_token(self) -> bool:
        return self.feature_flags is not None

    def can_see_event_type(self, feature_flag: str | None) -> bool:
        """False only for a portal token whose `feature_flags` lack the event type's `feature_flag`."""
        return feature_flag is None or self.feature_flags is None or feature_flag in self.feature_flags

    def has_permission(self, permission: Permission) -> bool:
        if permission == "credential":
            return True
        if self.actor.type == "operator_key":
            sufficient_scopes = {"admin", *_OPERATOR_SCOPES.get(permission, ())}
            return not self._is_denied_to_token(permission) and (
                permission == "read_types" or not sufficient_scopes.isdisjoint(self.scopes)
            )
        if permission == "write":
            # An endpoint receives all of the workspace's data, so a scope alone is not enough for a member.
            return "webhooks:write" in self.scopes and (self.is_owner or self.actor.type == "workspace_key")
        return permission in ("read", "read_types") and "webhooks:read" in self.scopes

    def require_permission(self, permission: Permission) -> None:
        if self._is_denied_to_token(permission):
            raise ForbiddenError("insufficient_permission", "An operator token may not do this. Use an operator key.")
        if not self.has_permission(permission):
            raise ForbiddenError("insufficient_permission", _FORBIDDEN_MESSAGES[permission])

    def build_token_grant(self, scopes: Iterable[str] | None, *, has_client_certificate: bool) -> TokenGrant:
        """Returns the claims of a new token. `scopes` defaults to the key's scopes, except `events:publish`."""
        requested_scopes = set(self.scopes) - {"events:publish"} if scopes is None else set(scopes)
        if "admin" not in self.scopes and (missing_scopes := requested_scopes - set(self.scopes)):
            message = (
                f"`scopes` includes {min(missing_scopes)}, which the issuing key does not have. Remove that scope."
            )
            raise ForbiddenError("insufficient_permission", message, param="scopes")
        return TokenGrant(self.actor.id, self.is_initial_key, sorted(requested_scopes), has_client_certificate)

    def _is_denied_to_token(self, permission: Permission) -> bool:
        return self.token_id is not None and permission in _KEY_ONLY_PERMISSIONS

    @property
    def can_see_content(self) -> bool:
        """True if the caller may see payloads, response bodies and URL paths."""
        return self.has_permission("write")
