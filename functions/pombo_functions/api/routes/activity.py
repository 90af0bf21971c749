"""Routes for reading a workspace's audit log."""

from functools import partial

from pombo.resources import Activity, Page
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import RangeQuery, build_page
from pombo_functions.api.routing import route
from pombo_functions.inputs import IdList


class WorkspaceActivityQuery(RangeQuery):
    endpoint_ids: IdList = None


@route("GET", "/webhooks/activity", "read", name="list_workspace_activity")
def list_workspace_activity(context: RequestContext, query: WorkspaceActivityQuery) -> Page[Activity]:
    """List the audit log of all endpoints, including deleted ones"""
    return _build_activity_page(context, query.endpoint_ids, query)


@route("GET", "/webhooks/<id>/activity", "read", name="list_activity")
def list_activity(context: RequestContext, id: str, query: RangeQuery) -> Page[Activity]:
    """List an endpoint's audit log"""
    return _build_activity_page(context, [context.get_endpoint(id).id], query)


def _build_activity_page(context: RequestContext, endpoint_ids: list[str] | None, query: RangeQuery) -> Page[Activity]:
    read_records = partial(context.container.audit_log.list_newest_first, context.workspace_uid, endpoint_ids)
    return build_page(context, query, read_records, partial(views.serialize_activity, context))
