"""Routes for rotating an endpoint's signing secret."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from pombo.resources import Signing, WebhookWithSecret
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, CaseInsensitive


class RotationBody(Body):
    previous_secret_grace_hours: Annotated[
        float, Field(ge=0, le=168, description="The number of hours for which the previous secret stays active.")
    ] = 24
    signing_secret: Annotated[str | None, Field(description="The new secret. If omitted, one is generated.")] = None
    signing: Annotated[Signing | None, CaseInsensitive] = None


@route("POST", "/webhooks/<id>/regenerate-secret", "write", versioned=True, name="rotate_secret")
@route("POST", "/webhooks/<id>/rotate-secret", "write", versioned=True, name="rotate_secret")
def rotate_secret(context: RequestContext, id: str, body: RotationBody) -> WebhookWithSecret:
    """Replace an endpoint's signing secret

    During the grace period, requests are signed with both secrets. At most two are active: another rotation removes
    the oldest.
    """
    endpoint, secret = context.container.secret_rotator.rotate(
        context.workspace_uid,
        id,
        grace=timedelta(hours=body.previous_secret_grace_hours),
        signing=body.signing,
        signing_secret=body.signing_secret,
        expected_version=context.expected_version,
        actor=context.caller.actor,
        idempotency_scope=context.idempotency_scope,
    )
    return views.serialize_webhook_with_secret(context, endpoint, secret)
