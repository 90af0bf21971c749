"""The route for reading the caller's identity and permissions."""

from pombo.resources import Identity
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route


@route("GET", "/me", "credential", name="get_identity")
def get_identity(context: RequestContext) -> Identity:
    """Read the credential's identity and permissions"""
    caller = context.caller
    settings = context.settings
    return Identity(
        id=caller.actor.id,
        actor=views.serialize_actor(context, caller.actor),
        workspace=views.serialize_workspace(context, context.workspace) if context.workspace else None,
        scopes=caller.scopes,
        can_read=caller.has_permission("read"),
        can_write=caller.has_permission("write"),
        expires_at=caller.expires_at,
        brand=settings.brand,
        environment=settings.environment,
        retention_days=settings.retention_days,
        signing_methods=settings.signing_methods,
        envelope=settings.wire_format.envelope,
        text_secrets=settings.wire_format.accepts_text_secrets,
        max_secret_bytes=settings.max_secret_bytes,
    )
