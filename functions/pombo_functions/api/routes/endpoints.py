"""The route for listing unhealthy endpoints across all workspaces."""

from functools import partial
from typing import Annotated

from msgspec.structs import asdict
from pydantic import Field

from pombo.resources import Page, Trouble, WorkspaceWebhook
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import PageQuery, build_page_in_parallel
from pombo_functions.api.routing import route
from pombo_functions.inputs import CaseInsensitive
lazy from pombo_core.health.unhealthy_endpoints import UnhealthyEndpoint


class HealthQuery(PageQuery):
    health: Annotated[
        Trouble, CaseInsensitive, Field(description="`failing` selects enabled endpoints whose latest attempt failed.")
    ]


@route("GET", "/endpoints", "support", name="list_troubled_endpoints")
def list_unhealthy_endpoints(context: RequestContext, query: HealthQuery) -> Page[WorkspaceWebhook]:
    """List the failing or the disabled endpoints of all workspaces"""

    def serialize(unhealthy_endpoint: UnhealthyEndpoint) -> WorkspaceWebhook:
        fields = asdict(views.serialize_webhook(context, unhealthy_endpoint.endpoint))
        return WorkspaceWebhook(
            **fields, workspace=unhealthy_endpoint.workspace.id, workspace_name=unhealthy_endpoint.workspace.name
        )

    return build_page_in_parallel(
        context, query, partial(context.container.unhealthy_endpoint_service.list_newest_first, query.health), serialize
    )
