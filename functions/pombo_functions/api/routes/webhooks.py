"""Routes for managing a workspace's endpoints, which the API calls webhooks."""

from functools import partial
from typing import Annotated

from pydantic import Field

from pombo.resources import Deleted, EventCatalogue, Page, Signing, Webhook, WebhookWithSecret
from pombo_core.model.errors import InvalidInputError, require_found
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.endpoint_fields import SettingsBody, add_setting_fields
from pombo_functions.api.paging import PageQuery, build_page_in_parallel
from pombo_functions.api.routes.event_types import CatalogueQuery, build_catalogue
from pombo_functions.api.routing import route
from pombo_functions.inputs import CaseInsensitive


@add_setting_fields
class NewWebhookBody(SettingsBody):
    enabled: Annotated[
        bool, Field(description="If false, no event is queued for the endpoint until it is enabled.")
    ] = True
    signing: Annotated[Signing, CaseInsensitive] = "hmac"
    signing_secret: Annotated[
        str | None, Field(description="Your own signing secret. If omitted, one is generated.")
    ] = None


@add_setting_fields
class WebhookChangeBody(SettingsBody):
    enabled: bool = True
    recover: Annotated[
        bool,
        Field(description="If this request enables the endpoint, also start a recovery of the events that it missed."),
    ] = False
    signing: Annotated[
        Signing | None,
        CaseInsensitive,
        Field(description="Must match the current signing method. Rotate the secret to change it."),
    ] = None


class WebhookQuery(PageQuery):
    reference: Annotated[str | None, Field(description="Return only the endpoint with this `reference`.")] = None


@route("POST", "/webhooks", "write", status=201, name="create_webhook")
def create_webhook(context: RequestContext, body: NewWebhookBody) -> WebhookWithSecret:
    """Register an endpoint

    Its signing secret is returned only in this response.
    """
    endpoint, secret = context.container.endpoint_editor.create(
        require_found(context.workspace, "workspace"),
        body.to_settings(),
        signing=body.signing,
        signing_secret=body.signing_secret,
        enabled=body.enabled,
        actor=context.caller.actor,
        idempotency_scope=context.idempotency_scope,
    )
    return views.serialize_webhook_with_secret(context, endpoint, secret)


@route("GET", "/webhooks", "read", name="list_webhooks")
def list_webhooks(context: RequestContext, query: WebhookQuery) -> Page[Webhook]:
    """List endpoints"""
    read_records = partial(
        context.container.endpoint_finder.list_newest_first, context.workspace_uid, reference=query.reference
    )
    return build_page_in_parallel(context, query, read_records, partial(views.serialize_webhook, context))


@route("GET", "/webhooks/events", "read", workspace_independent=True, name="get_catalogue")
def get_catalogue(context: RequestContext, query: CatalogueQuery) -> EventCatalogue:
    """List the event types that an endpoint can subscribe to"""
    return build_catalogue(context, query)


@route("GET", "/webhooks/<id>", "read", name="get_webhook")
def get_webhook(context: RequestContext, id: str) -> Webhook:
    """Read an endpoint"""
    return views.serialize_webhook(context, context.get_endpoint(id))


@route("PATCH", "/webhooks/<id>", "write", versioned=True, name="update_webhook")
def update_webhook(context: RequestContext, id: str, body: WebhookChangeBody) -> Webhook:
    """Update, enable or disable an endpoint

    An omitted field is unchanged, and null clears a field. Enabling resets the failure count.
    """
    if body.recover and not ("enabled" in body.model_fields_set and body.enabled):
        raise InvalidInputError(
            "invalid_value", "recover: requires `enabled` to be true in the same request.", param="recover"
        )
    endpoint = context.container.endpoint_editor.update(
        context.workspace_uid,
        id,
        body.to_settings(),
        enabled=body.enabled if "enabled" in body.model_fields_set else None,
        signing=body.signing,
        expected_version=context.expected_version,
        actor=context.caller.actor,
        on_enable=context.container.recovery_service.build_catch_up_writes if body.recover else None,
    )
    return views.serialize_webhook(context, endpoint)


@route("DELETE", "/webhooks/<id>", "write", versioned=True, name="delete_webhook")
def delete_webhook(context: RequestContext, id: str) -> Deleted:
    """Delete an endpoint, with its secrets and its attempts"""
    context.container.endpoint_editor.delete(
        context.workspace_uid, id, expected_version=context.expected_version, actor=context.caller.actor
    )
    return Deleted("webhook", id, True)
