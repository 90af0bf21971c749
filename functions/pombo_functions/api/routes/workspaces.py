"""Routes for managing workspaces."""

from functools import partial
from typing import Annotated

from pydantic import Field

from pombo.resources import Deleted, Page, Workspace
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import PageQuery, build_page
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, Metadata


class WorkspaceBody(Body):
    name: Annotated[str, Field(max_length=200)] | None = None
    metadata: Annotated[
        Metadata | None,
        Field(description="Up to 4 KiB of string key-value pairs, visible only to operators. `{}` clears it."),
    ] = None


class WorkspaceQuery(PageQuery):
    search: Annotated[
        str | None, Field(max_length=200, description="A case-insensitive substring of the id or the name.")
    ] = None


@route("PUT", "/workspaces/<id>", "admin", name="put_workspace")
def put_workspace(context: RequestContext, id: str, body: WorkspaceBody) -> Workspace:
    """Create or update a workspace

    An omitted field is unchanged.
    """
    return views.serialize_workspace(context, context.container.workspace_service.save(id, body.name, body.metadata))


@route("GET", "/workspaces/<id>", "support", name="get_workspace")
def get_workspace(context: RequestContext, id: str) -> Workspace:
    """Read a workspace"""
    return views.serialize_workspace(context, context.container.workspace_service.get(id))


@route("GET", "/workspaces", "support", name="list_workspaces")
def list_workspaces(context: RequestContext, query: WorkspaceQuery) -> Page[Workspace]:
    """List or search workspaces"""
    read_records = partial(context.container.workspace_service.list_newest_first, search=query.search)
    return build_page(
        context, query, read_records, partial(views.serialize_workspace, context), lambda record: record.uid
    )


@route("DELETE", "/workspaces/<id>", "admin", name="delete_workspace")
def delete_workspace(context: RequestContext, id: str) -> Deleted:
    """Delete a workspace

    Its credentials are revoked and its deliveries stop immediately. Its data is erased in the background.
    """
    context.container.erasure_service.delete_workspace(context.container.workspace_service.get(id))
    return Deleted("workspace", id, True)
