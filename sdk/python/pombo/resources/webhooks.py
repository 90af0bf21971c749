"""Endpoints."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Raw, Struct

from pombo.resources.common import Resource
from pombo.resources.deliveries import Status
from pombo.resources.destinations import EndpointType

Signing = Literal["hmac", "ed25519"]
Trouble = Literal["failing", "disabled"]


class Webhook(Resource, tag="webhook"):
    """An endpoint. `version` increases with each change, and can be sent in `If-Match`."""

    type: EndpointType
    url: str | None
    destination: dict[str, str] | None
    description: str | None
    event_types: list[str]
    enabled: bool
    disabled_by: Literal["user", "system"] | None
    disabled_at: datetime | None
    disabled_reason: str | None
    consecutive_failures: int
    failing_since: datetime | None
    last_delivery_at: datetime | None
    last_delivery_status: Status | None
    auth: dict[str, str] | None
    headers: dict[str, str]
    client_certificate: dict[str, str] | None
    template: Any
    filter: dict[str, Any] | None
    rate_limit: int | float | None
    channels: list[str]
    reference: str | None
    metadata: dict[str, str]
    paused: bool
    ordered: bool
    signing: Signing
    public_key: str | None
    previous_public_key: str | None
    signing_secret_rotated_at: datetime | None
    signing_secret_previous_expires_at: datetime | None
    created_at: datetime
    version: int


class WorkspaceWebhook(Webhook, tag="webhook"):
    """An endpoint in a list over all workspaces. `workspace` is its workspace's id."""

    workspace: str
    workspace_name: str


class WebhookWithSecret(Webhook, tag="webhook"):
    """An endpoint, as returned by creation or secret rotation. `signing_secret` is null for ed25519."""

    signing_secret: str | None
    previous_secret_expires_at: datetime | None


class Preview(Struct, tag_field="object", tag="webhook_preview"):
    """`body` is what would be sent for the event, and `matches` is true if the event matches the filter."""

    body: Raw
    matches: bool
