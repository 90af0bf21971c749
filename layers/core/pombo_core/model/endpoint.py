"""Defines `Endpoint`, its `Keyring` of secrets, and its `Health`."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from pombo.catalogue.entries import TEST_EVENT_TYPE, Catalogue
from pombo.resources import MASK, Signing, Status
from pombo.signatures import derive_public_key
from pombo_core.model.aws_targets import parse_aws_target
from pombo_core.model.endpoint_settings import EndpointSettings, SecretSettings, mask_values_except
from pombo_core.model.errors import ConflictError
from pombo_core.model.urls import mask_url, parse_url


class Rejection(Struct, frozen=True):
    """The error code and message for an event that cannot be sent to an endpoint."""

    code: str
    message: str


DISABLED_REJECTION = Rejection("endpoint_disabled", "The endpoint is disabled. Enable it first.")
FAILING_WRITE_INTERVAL = timedelta(minutes=1)
"""The minimum interval between row writes for a failing endpoint whose health is otherwise unchanged."""
HEALTHY_WRITE_INTERVAL = timedelta(hours=1)
"""The same interval for a healthy endpoint. The attempt log has the exact time of its last attempt."""
_VISIBLE_AUTH_FIELDS = ("type", "name", "username", "token_url", "client_id", "scope", "audience", "credentials_in")


class Keyring(SecretSettings, frozen=True, omit_defaults=True):
    """An endpoint's secrets and secret settings. Only the keyring backends store them."""

    current_secret: str = field(name="current")
    previous_secret: str | None = field(default=None, name="previous")

    def __repr__(self) -> str:
        return "Keyring(…)"


class KeyringRef(Struct, frozen=True):
    """Identifies one immutable keyring, and the backend that stores it."""

    backend: Literal["secrets-manager", "sealed"] = field(name="store")
    workspace_uid: str = field(name="uid")
    endpoint_id: str = field(name="endpoint")
    id: str


class DisabledState(Struct, frozen=True):
    by: Literal["user", "system"]
    at: datetime
    reason: str | None = None


class Health(Struct, frozen=True):
    failure_count: int = field(default=0, name="failures")
    last_attempt_at: datetime | None = field(default=None, name="last_at")
    last_status: Status | None = None
    is_slow: bool = field(default=False, name="slow")
    cleared_at: datetime | None = None
    """When a successful delivery last reset `failure_count` to zero."""
    failing_since: datetime | None = None
    """When the current failure streak began. A successful delivery, enabling or resuming resets it."""
    warning_sent: bool = field(default=False, name="warned")
    """True if the owners have been notified of the current failure streak."""
    on_failing_list: bool = False


class Endpoint(EndpointSettings, frozen=True, omit_defaults=True):
    workspace_uid: str = field(name="uid")
    workspace_id: str = field(name="workspace")
    id: str
    keyring_ref: KeyringRef = field(name="keyring")
    version: int = 1
    """Incremented by each update, for optimistic locking."""
    edited_at: datetime | None = None
    """The time of the last change to the endpoint's settings."""
    masked_auth: dict[str, str] | None = None
    masked_client_certificate: dict[str, str] | None = None
    header_names: list[str] = field(default_factory=list)
    filter_on_data: bool = False
    """True if the filter was saved under a format without an envelope. It then matches `data` under any format."""
    public_key: str | None = None
    previous_public_key: str | None = None
    rotated_at: datetime | None = None
    previous_expires_at: datetime | None = None
    disabled: DisabledState | None = None
    health: Health = Health()

    @property
    def signing(self) -> Signing:
        return "ed25519" if self.public_key else "hmac"

    @property
    def is_failing(self) -> bool:
        return self.health.failing_since is not None and not (self.disabled or self.paused)

    @property
    def label(self) -> str:
        """A display name that excludes the URL's path and query, which can contain a secret."""
        return self.description or (parse_url(self.url).authority if self.url else self.address)

    @property
    def address(self) -> str:
        """The URL, the queue URL or the bus ARN, or else the endpoint's type."""
        return self.url or (parse_aws_target(self.destination).address if self.destination else self.type)

    @property
    def masked_address(self) -> str:
        return mask_url(self.url) if self.url else self.address

    @property
    def masked_headers(self) -> dict[str, str]:
        return dict.fromkeys(self.header_names, MASK)

    @property
    def certificate_expires_at(self) -> datetime | None:
        certificate = self.masked_client_certificate
        return datetime.fromisoformat(certificate["expires_at"]) if certificate else None

    def with_keyring(self, keyring_ref: KeyringRef, keyring: Keyring) -> Endpoint:
        """Copies the keyring's non-secret details into the endpoint, so that reading it needs no keyring backend."""
        certificate = keyring.client_certificate
        return replace(
            self,
            keyring_ref=keyring_ref,
            masked_auth=keyring.auth and mask_values_except(keyring.auth, *_VISIBLE_AUTH_FIELDS),
            masked_client_certificate=certificate and mask_values_except(certificate, "subject", "expires_at"),
            header_names=list(keyring.headers),
            public_key=derive_public_key(keyring.current_secret),
            previous_public_key=derive_public_key(keyring.previous_secret) if keyring.previous_secret else None,
        )

    def is_reactivated_by(self, updated_endpoint: Endpoint) -> bool:
        """True if the update enables or resumes the endpoint, which ends its failure streak."""
        return bool(self.disabled and not updated_endpoint.disabled) or (self.paused and not updated_endpoint.paused)

    def require_version(self, expected_version: int | None) -> None:
        if expected_version not in (None, self.version):
            raise ConflictError(
                "version_conflict",
                f"The endpoint was changed after you read it, and is now at version {self.version}. "
                "Read it again, and then repeat your change.",
            )

    def is_in_grace_period(self, now: datetime) -> bool:
        return self.previous_expires_at is not None and now < self.previous_expires_at

    def list_valid_secrets(self, keyring: Keyring, now: datetime) -> list[str]:
        return (
            [keyring.current_secret, keyring.previous_secret]
            if keyring.previous_secret and self.is_in_grace_period(now)
            else [keyring.current_secret]
        )

    def find_rejection(self, catalogue: Catalogue, event_type: str) -> Rejection | None:
        """Returns the reason why `event_type` cannot be sent to this endpoint now, or None if it can."""
        if self.disabled:
            return DISABLED_REJECTION
        if event_type != TEST_EVENT_TYPE and not catalogue.matches_subscription(self.event_types, event_type):
            return Rejection("event_not_subscribed", f"The endpoint is no longer subscribed to {event_type}.")
        return None
