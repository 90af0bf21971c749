"""The route for issuing operator console tokens."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from pombo.resources import Token, TokenScope
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, CaseInsensitive


class OperatorTokenBody(Body):
    ttl_seconds: Annotated[int, Field(ge=1, le=8 * 3600, description="The token's lifetime in seconds.")] = 3600
    scopes: Annotated[
        list[Annotated[TokenScope, CaseInsensitive]] | None,
        Field(min_length=1, description="Defaults to the key's scopes, and cannot exceed them."),
    ] = None


@route("POST", "/operator-tokens", "make_token", status=201, name="create_operator_token")
def create_operator_token(context: RequestContext, body: OperatorTokenBody) -> Token:
    """Create a short-lived token for the operator console

    The token becomes invalid when the key that created it does. It cannot publish, create keys or tokens, or change
    workspaces and members. Its access to a workspace is recorded in that workspace's audit log.
    """
    lifetime = timedelta(seconds=body.ttl_seconds)
    grant = context.caller.build_token_grant(body.scopes, has_client_certificate=context.settings.uses_mutual_tls)
    return views.serialize_token(
        context,
        context.container.token_service.issue_operator_token(grant, lifetime, context.build_idempotency_scope(None)),
    )
