"""Routes for Svix endpoints. Svix's `uid` is the endpoint's `reference`."""

import re
from collections.abc import Collection, Mapping
from datetime import timedelta
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from pombo.signatures import SECRET_PREFIX, decode_secret
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import SecretAlreadyShownError
from pombo_functions.api.routes.webhooks import WebhookChangeBody
from pombo_functions.inputs import Metadata, Time, validate_time_range
from pombo_functions.router import RouteResponse
from pombo_functions.svix import views
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.inputs import Name, Names, SvixBody, SvixQuery
from pombo_functions.svix.paging import OrderedQuery, Paginator, create_in_memory_reader
from pombo_functions.svix.routing import Json, route

ENDPOINT_PATH = "/app/<app_id>/endpoint/<endpoint_id>"
DEFAULT_STATS_PERIOD = timedelta(days=28)
_SETTING_BY_FIELD = {
    "url": "url",
    "description": "description",
    "uid": "reference",
    "event_types": "event_types",
    "channels": "channels",
    "throttle_rate": "rate_limit",
    "metadata": "metadata",
}


def _validate_no_credentials(url: str) -> str:
    if re.match(r"[^/]*//[^/?#]*@", url):
        raise ValueError("must not contain credentials. Send them in the endpoint's Authorization header")
    return url


_Url = Annotated[str, AfterValidator(_validate_no_credentials)]
Secret = Annotated[
    str,
    AfterValidator(
        lambda raw_secret: SECRET_PREFIX + raw_secret if decode_secret(SECRET_PREFIX + raw_secret) else raw_secret
    ),
]
"""A signing secret. As in Svix, the `whsec_` prefix is optional."""


class EndpointPatch(SvixBody):
    field_aliases: ClassVar[Mapping[str, str]] = {"filterTypes": "eventTypes", "rateLimit": "throttleRate"}
    unsupported_fields: ClassVar[Mapping[str, str]] = {
        "secret": "Rotate the secret instead, and send the new value as `key`."
    }
    error_field_names: ClassVar[Mapping[str, str]] = {
        "reference": "uid",
        "event_types": "eventTypes",
        "rate_limit": "throttleRate",
        "signing_secret": "secret",
    }

    url: _Url = ""
    description: str | None = None
    uid: Name | None = None
    event_types: Annotated[list[str], Field(min_length=1)] | None = None
    channels: Names | None = None
    throttle_rate: Annotated[int, Field(ge=1, le=1000)] | None = None
    metadata: Metadata | None = None
    disabled: bool | None = None
    version: Literal[1] | None = None
    """Accepted for version 1 of Svix's libraries. Every endpoint is returned with `version` 1."""

    def to_settings(self, field_names: Collection[str] = _SETTING_BY_FIELD) -> dict[str, Any]:
        return validate_settings(
            {
                setting_name: getattr(self, field_name)
                for field_name, setting_name in _SETTING_BY_FIELD.items()
                if field_name in field_names
            }
        )


class EndpointUpdate(EndpointPatch):
    url: _Url


class EndpointIn(EndpointUpdate):
    unsupported_fields: ClassVar[Mapping[str, str]] = {}

    secret: Secret | None = None
    headers: dict[str, str] | None = None


class StatsQuery(SvixQuery):
    since: Time | None = None
    until: Time | None = None


def validate_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Validates the settings against the limits of Pombo's own API."""
    return WebhookChangeBody.from_values(settings).to_settings()


@route("GET", "/app/<app_id>/endpoint", name="svix_list_endpoints")
def list_endpoints(context: RequestContext, query: OrderedQuery) -> Json:
    get_id = attrgetter("id")
    paginator = Paginator(
        create_in_memory_reader(context.list_endpoints(), get_id),
        get_id,
        lambda batch: map(views.serialize_endpoint, batch),
        "wh",
    )
    return paginator.build_page(query, context.clock)


@route("POST", "/app/<app_id>/endpoint", status=201, name="svix_create_endpoint")
def create_endpoint(context: RequestContext, body: EndpointIn) -> Json:
    settings = body.to_settings() | validate_settings({"headers": body.headers})
    return views.serialize_endpoint(_create_endpoint(context, settings, body.secret, enabled=not body.disabled))


@route("GET", ENDPOINT_PATH, name="svix_get_endpoint")
def get_endpoint(context: RequestContext, endpoint_id: str) -> Json:
    return views.serialize_endpoint(context.get_endpoint(endpoint_id))


@route("PUT", ENDPOINT_PATH, name="svix_put_endpoint")
def put_endpoint(context: RequestContext, endpoint_id: str, body: EndpointUpdate) -> RouteResponse:
    if existing_endpoint := context.find_endpoint(endpoint_id):
        return RouteResponse(
            200, _update_endpoint(context, existing_endpoint, body.to_settings(), enabled=not body.disabled)
        )
    return RouteResponse(
        201, views.serialize_endpoint(_create_endpoint(context, body.to_settings(), None, enabled=not body.disabled))
    )


@route("PATCH", ENDPOINT_PATH, name="svix_patch_endpoint")
def patch_endpoint(context: RequestContext, endpoint_id: str, body: EndpointPatch) -> Json:
    enabled = None if body.disabled is None else not body.disabled
    return _update_endpoint(
        context, context.get_endpoint(endpoint_id), body.to_settings(body.model_fields_set), enabled=enabled
    )


@route("DELETE", ENDPOINT_PATH, status=204, name="svix_delete_endpoint")
def delete_endpoint(context: RequestContext, endpoint_id: str) -> None:
    context.container.endpoint_editor.delete(
        context.workspace_uid, context.get_endpoint(endpoint_id).id, actor=context.actor
    )


@route("GET", f"{ENDPOINT_PATH}/stats", name="svix_get_stats")
def get_stats(context: RequestContext, endpoint_id: str, query: StatsQuery) -> Json:
    """`pending` and `sending` are always 0, because the statistics count only finished attempts."""
    until = query.until or context.clock()
    since = query.since or until - DEFAULT_STATS_PERIOD
    validate_time_range(since, until)
    totals = context.container.statistics_service.get_counts(
        context.workspace_uid, [context.get_endpoint(endpoint_id).id], since, until
    ).to_totals()
    return {"success": totals.delivered, "fail": totals.failed, "canceled": totals.not_sent, "pending": 0, "sending": 0}


def _create_endpoint(
    context: RequestContext, settings: Mapping[str, Any], secret: str | None, *, enabled: bool
) -> Endpoint:
    try:
        return context.container.endpoint_editor.create(
            context.workspace,
            settings,
            signing="hmac",
            signing_secret=secret,
            enabled=enabled,
            actor=context.actor,
            idempotency_scope=context.idempotency_scope,
        )[0]
    except SecretAlreadyShownError:
        # Svix's response contains no secret, so a repeated request can return the existing endpoint.
        return context.get_endpoint(context.idempotency_scope.find_resource_id() or "")


def _update_endpoint(
    context: RequestContext, endpoint: Endpoint, settings: Mapping[str, Any], *, enabled: bool | None
) -> Json:
    endpoint_editor = context.container.endpoint_editor
    return views.serialize_endpoint(
        endpoint_editor.update(context.workspace_uid, endpoint.id, settings, enabled=enabled, actor=context.actor)
    )
