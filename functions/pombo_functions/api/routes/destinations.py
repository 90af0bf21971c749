"""The route for listing the available endpoint types."""

from pombo.resources import Destinations
from pombo_core.model.aws_targets import build_trust_policy, derive_external_id
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route


@route("GET", "/webhooks/destinations", "read", name="get_destinations")
def get_destinations(context: RequestContext) -> Destinations:
    """List the available endpoint types, and the principal that a role in your AWS account must trust"""
    endpoint_types = list(context.settings.destinations)
    principal_arn = context.container.destination_checker.principal_arn
    if principal_arn is None:
        return Destinations(endpoint_types, None, None, None)
    return Destinations(
        endpoint_types,
        derive_external_id(context.workspace_uid),
        principal_arn,
        build_trust_policy(principal_arn, context.workspace_uid),
    )
