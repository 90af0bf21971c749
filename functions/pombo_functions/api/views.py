"""Converts stored records to API resources, omitting the fields that the caller may not read."""

from typing import Any

from msgspec.structs import asdict

from pombo.resources import Activity, ActivityDetail, Actor, Token, Webhook, WebhookWithSecret, Workspace
from pombo_core.model import access, endpoint_settings
from pombo_core.model.audit import AuditEntry
from pombo_core.model.aws_targets import derive_external_id
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import get_id_time
from pombo_core.model.urls import mask_url
from pombo_functions.api.context import RequestContext
lazy from pombo_core.workspaces.token_service import IssuedToken
lazy from pombo_core.workspaces.workspace_store import WorkspaceRecord


def serialize_workspace(context: RequestContext, record: WorkspaceRecord) -> Workspace:
    # A workspace's metadata is visible only to operators.
    metadata = record.metadata if context.caller.actor.type == "operator_key" else {}
    return Workspace(record.id, record.name, get_id_time(record.uid), metadata)


def serialize_actor(context: RequestContext, actor: access.Actor) -> Actor:
    # The names of operator keys are hidden from customers.
    hide_label = actor.type == "operator_key" and context.caller.actor.type != "operator_key"
    return Actor(actor.type, actor.id, context.settings.brand if hide_label else actor.label)


def serialize_token(context: RequestContext, issued_token: IssuedToken) -> Token:
    return Token(
        issued_token.id,
        issued_token.token,
        build_console_link(context.console_url, issued_token.token),
        issued_token.expires_at,
    )


def build_console_link(console_url: str, token: str) -> str:
    # A URL fragment appears in neither server logs nor the Referer header.
    return f"{console_url}/console/#token={token}"


def serialize_url(context: RequestContext, url: str) -> str:
    return url if context.caller.can_see_content else mask_url(url)


def serialize_activity(context: RequestContext, entry: AuditEntry) -> Activity:
    detail = asdict(entry.detail)
    detail |= {name: serialize_url(context, detail[name]) for name in ("url", "previous_url") if detail[name]}
    actor = serialize_actor(context, entry.actor)
    return Activity(
        entry.id, entry.endpoint_id, entry.endpoint_label, entry.type, actor, ActivityDetail(**detail), entry.created_at
    )


def serialize_webhook(context: RequestContext, endpoint: Endpoint) -> Webhook:
    return Webhook(**_build_webhook_fields(context, endpoint))


def serialize_webhook_with_secret(context: RequestContext, endpoint: Endpoint, secret: str) -> WebhookWithSecret:
    """Includes `secret` unless it is the private key of an Ed25519 key pair, which is never returned."""
    return WebhookWithSecret(
        **_build_webhook_fields(context, endpoint),
        signing_secret=None if endpoint.public_key else secret,
        previous_secret_expires_at=endpoint.previous_expires_at,
    )


def _serialize_destination(context: RequestContext, endpoint: Endpoint) -> dict[str, str] | None:
    if endpoint.destination and (principal_arn := context.container.destination_checker.principal_arn):
        return endpoint.destination | {
            "external_id": derive_external_id(endpoint.workspace_uid),
            "principal": principal_arn,
        }
    return endpoint.destination


def _build_webhook_fields(context: RequestContext, endpoint: Endpoint) -> dict[str, Any]:
    disabled_state = endpoint.disabled
    in_grace_period = endpoint.is_in_grace_period(context.clock())
    return {
        "id": endpoint.id,
        **endpoint_settings.get_visible_settings(endpoint, can_write=context.caller.can_see_content),
        "destination": _serialize_destination(context, endpoint),
        "enabled": disabled_state is None,
        "disabled_by": disabled_state and disabled_state.by,
        "disabled_at": disabled_state and disabled_state.at,
        "disabled_reason": disabled_state and disabled_state.reason,
        "consecutive_failures": endpoint.health.failure_count,
        "failing_since": endpoint.health.failing_since if endpoint.is_failing else None,
        "last_delivery_at": context.container.history_service.get_last_attempt_time(endpoint, context.clock()),
        "last_delivery_status": endpoint.health.last_status,
        "signing": endpoint.signing,
        "public_key": endpoint.public_key,
        "previous_public_key": endpoint.previous_public_key if in_grace_period else None,
        "signing_secret_rotated_at": endpoint.rotated_at,
        "signing_secret_previous_expires_at": endpoint.previous_expires_at if in_grace_period else None,
        "created_at": get_id_time(endpoint.id),
        "version": endpoint.version,
    }
