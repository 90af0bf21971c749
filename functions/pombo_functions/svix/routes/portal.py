"""Routes for Svix's App Portal link, which opens Pombo's console."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, ClassVar

from pydantic import Field

from pombo_core.model.errors import ForbiddenError
from pombo_core.model.ids import generate_id
from pombo_functions.api.views import build_console_link
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.inputs import Name, SvixBody
from pombo_functions.svix.routes.applications import NestedApplication, create_application_if_absent
from pombo_functions.svix.routing import Json, route
lazy from pombo_core.workspaces.token_service import PortalSession

MAX_EXPIRY_SECONDS = 7 * 86400


class PortalAccessIn(SvixBody):
    unsupported_fields: ClassVar[Mapping[str, str]] = {"capabilities": "Use readOnly."}
    error_field_names: ClassVar[Mapping[str, str]] = {"id": "application"}

    application: NestedApplication | None = None
    expiry: Annotated[int, Field(ge=1, le=MAX_EXPIRY_SECONDS)] | None = None
    read_only: bool | None = None
    session_id: Annotated[str, Field(max_length=128)] | None = None
    feature_flags: Annotated[list[Name], Field(max_length=20)] | None = None


@route("POST", "/auth/app-portal-access/<app_id>", name="svix_open_portal")
@route("POST", "/auth/dashboard-access/<app_id>", name="svix_open_portal")
def open_portal(context: RequestContext, body: PortalAccessIn) -> Json:
    if body.application:
        create_application_if_absent(context, body.application)
    now = context.clock()
    session = PortalSession(
        generate_id("tok", now),
        context.workspace_uid,
        label=body.session_id or "Portal",
        can_write=not body.read_only,
        feature_flags=body.feature_flags or [],
        expires_at=now + timedelta(seconds=body.expiry or MAX_EXPIRY_SECONDS),
    )
    token = context.container.token_service.issue_portal_token(session, context.idempotency_scope).token
    return {"url": build_console_link(context.console_url, token), "token": token}


@route("POST", "/auth/logout", status=204, permission="credential", name="svix_log_out")
def log_out(context: RequestContext) -> None:
    if not context.caller.is_portal_token:
        raise ForbiddenError(
            "insufficient_permission", "Only an App Portal token can be logged out. To invalidate a key, revoke it."
        )
    context.container.token_service.log_out(context.credential)
