"""Routes for an endpoint's signing secret and custom headers."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, ClassVar

from pydantic import Field

from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.model.errors import ConflictError, SecretAlreadyShownError
from pombo_functions.router import RouteResponse
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.inputs import SvixBody
from pombo_functions.svix.routes.endpoints import ENDPOINT_PATH, Secret, validate_settings
from pombo_functions.svix.routing import Json, route

_USER_AGENT_EXPECTING_SECRET = re.compile(r"svix-libs/(?![01]\.)")
"""Matches Svix's libraries from version 2, which expect a rotation to return the secret, unlike the specification."""


class Rotation(SvixBody):
    error_field_names: ClassVar[Mapping[str, str]] = {"signing_secret": "key"}

    key: Secret | None = None
    grace_period_seconds: Annotated[int, Field(ge=0, le=7 * 86400)] | None = None


class Headers(SvixBody):
    headers: dict[str, str]


class HeadersPatch(SvixBody):
    headers: dict[str, str | None]
    delete_headers: list[str] | None = None


@route("GET", f"{ENDPOINT_PATH}/secret", name="svix_get_secret")
def get_secret(context: RequestContext, endpoint_id: str) -> Json:
    return {
        "key": context.container.secret_reader.read_secret(
            context.workspace_uid, context.get_endpoint(endpoint_id).id, context.actor
        )
    }


@route("POST", f"{ENDPOINT_PATH}/secret/rotate", name="svix_rotate_secret")
def rotate_secret(context: RequestContext, endpoint_id: str, body: Rotation) -> RouteResponse:
    grace_period = (
        timedelta(days=1) if body.grace_period_seconds is None else timedelta(seconds=body.grace_period_seconds)
    )
    expects_secret = _USER_AGENT_EXPECTING_SECRET.match(context.user_agent)
    try:
        endpoint, secret = context.container.secret_rotator.rotate(
            context.workspace_uid,
            context.get_endpoint(endpoint_id).id,
            grace=grace_period,
            signing_secret=body.key,
            actor=context.actor,
            idempotency_scope=context.idempotency_scope,
        )
    except SecretAlreadyShownError:
        return RouteResponse(200, get_secret(context, endpoint_id)) if expects_secret else RouteResponse(204)
    return RouteResponse(200, {"key": endpoint.public_key or secret}) if expects_secret else RouteResponse(204)


@route("GET", f"{ENDPOINT_PATH}/headers", name="svix_get_headers")
def get_headers(context: RequestContext, endpoint_id: str) -> Json:
    """Returns only the header names, because Pombo treats every header value as a secret."""
    return {"headers": {}, "sensitive": context.get_endpoint(endpoint_id).header_names}


@route("PUT", f"{ENDPOINT_PATH}/headers", status=204, name="svix_put_headers")
def put_headers(context: RequestContext, endpoint_id: str, body: Headers) -> None:
    settings = validate_settings({"headers": body.headers})
    context.container.endpoint_editor.update(
        context.workspace_uid, context.get_endpoint(endpoint_id).id, settings, actor=context.actor
    )


@route("PATCH", f"{ENDPOINT_PATH}/headers", status=204, name="svix_patch_headers")
def patch_headers(context: RequestContext, endpoint_id: str, body: HeadersPatch) -> None:
    """A null value removes the header, and an omitted header is unchanged."""
    changed_names = {name.strip().lower() for name in (*body.headers, *(body.delete_headers or ()))}
    new_headers = {name: value for name, value in body.headers.items() if value is not None}
    for _ in iterate_with_backoff():
        endpoint = context.get_endpoint(endpoint_id)
        unchanged_headers = {
            name: mask for name, mask in endpoint.masked_headers.items() if name.lower() not in changed_names
        }
        settings = validate_settings({"headers": unchanged_headers | new_headers})
        try:
            context.container.endpoint_editor.update(
                context.workspace_uid, endpoint.id, settings, expected_version=endpoint.version, actor=context.actor
            )
            return
        except ConflictError as error:
            if error.code != "version_conflict":
                raise
