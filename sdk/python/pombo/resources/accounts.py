"""Workspaces, their members, and credentials."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from pombo.resources.common import Resource
from pombo.resources.webhooks import Signing

WorkspaceScope = Literal["webhooks:read", "webhooks:write"]
OperatorScope = Literal["admin", "events:publish", "event_types:write", "support"]
TokenScope = Literal["admin", "event_types:write", "support"]


class Workspace(Resource, tag="workspace"):
    """A workspace. `metadata` is empty unless the caller is an operator."""

    name: str
    created_at: datetime
    metadata: dict[str, str]


class Member(Resource, tag="member"):
    email: str
    owner: bool
    scopes: list[WorkspaceScope]
    created_at: datetime


class Token(Resource, tag="token"):
    token: str
    console_url: str
    expires_at: datetime


class Key(Resource, tag="key"):
    name: str
    scopes: list[str]
    created_at: datetime


class CreatedKey(Key, tag="key"):
    key: str


class Actor(Struct):
    type: Literal["member", "workspace_key", "operator_key", "system"]
    id: str
    label: str


class Identity(Resource, tag="identity"):
    """The authenticated caller and its permissions."""

    actor: Actor
    workspace: Workspace | None
    scopes: list[str]
    can_read: bool
    can_write: bool
    expires_at: datetime | None
    brand: str
    environment: str
    retention_days: int
    signing_methods: list[Signing]
    envelope: bool = True
    """False if a delivery's body is the event's `data` itself. A filter is a pattern over that body."""
    text_secrets: bool = False
    """Whether a `signing_secret` may be any 16 to 256 printable characters."""
    max_secret_bytes: int = 64
    """The maximum decoded length of a `whsec_` secret."""


class RootKeyRotation(Resource, tag="root_key_rotation"):
    """`id` is the Secrets Manager version of the new root key."""
