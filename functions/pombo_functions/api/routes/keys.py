"""Routes for managing operator keys and workspace keys."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

from pydantic import Field

from pombo.resources import CreatedKey, Deleted, Key, OperatorScope, Page, WorkspaceScope
from pombo_core.model.ids import get_id_time
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import PageQuery, build_page
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, CaseInsensitive
lazy from pombo_core.workspaces.workspace_store import WorkspaceRecord


class _KeyBody(Body):
    name: Annotated[str, Field(max_length=200)] = ""


class OperatorKeyBody(_KeyBody):
    scopes: Annotated[list[Annotated[OperatorScope, CaseInsensitive]], Field(min_length=1)]


class WorkspaceKeyBody(_KeyBody):
    scopes: Annotated[list[Annotated[WorkspaceScope, CaseInsensitive]], Field(min_length=1)]


@route("POST", "/keys", "admin", status=201, name="create_operator_key")
def create_operator_key(context: RequestContext, body: OperatorKeyBody) -> CreatedKey:
    """Create an operator key, which is returned only once"""
    return _create_key(context, None, body.name, body.scopes)


@route("GET", "/keys", "admin", name="list_operator_keys")
def list_operator_keys(context: RequestContext, query: PageQuery) -> Page[Key]:
    """List operator keys"""
    return _build_key_page(context, None, query)


@route("DELETE", "/keys/<key>", "admin", name="delete_operator_key")
def delete_operator_key(context: RequestContext, key: str) -> Deleted:
    """Revoke an operator key"""
    return _revoke_key(context, None, key)


@route("POST", "/workspaces/<id>/keys", "admin", status=201, name="create_workspace_key")
def create_workspace_key(context: RequestContext, id: str, body: WorkspaceKeyBody) -> CreatedKey:
    """Create a workspace key, which is returned only once"""
    return _create_key(context, context.container.workspace_service.get(id), body.name, body.scopes)


@route("GET", "/workspaces/<id>/keys", "admin", name="list_workspace_keys")
def list_workspace_keys(context: RequestContext, id: str, query: PageQuery) -> Page[Key]:
    """List a workspace's keys"""
    return _build_key_page(context, context.container.workspace_service.get(id).uid, query)


@route("DELETE", "/workspaces/<id>/keys/<key>", "admin", name="delete_workspace_key")
def delete_workspace_key(context: RequestContext, id: str, key: str) -> Deleted:
    """Revoke a workspace key"""
    return _revoke_key(context, context.container.workspace_service.get(id).uid, key)


def _create_key(
    context: RequestContext, workspace: WorkspaceRecord | None, name: str, scopes: Iterable[str]
) -> CreatedKey:
    record, key = context.container.key_service.create(
        workspace.uid if workspace else None, name, scopes, context.build_idempotency_scope(workspace)
    )
    return CreatedKey(record.id, record.name, record.scopes, get_id_time(record.id), key)


def _build_key_page(context: RequestContext, workspace_uid: str | None, query: PageQuery) -> Page[Key]:
    read_records = partial(context.container.key_service.list_newest_first, workspace_uid)
    return build_page(
        context, query, read_records, lambda record: Key(record.id, record.name, record.scopes, get_id_time(record.id))
    )


def _revoke_key(context: RequestContext, workspace_uid: str | None, key_id: str) -> Deleted:
    context.container.key_service.revoke(workspace_uid, key_id)
    return Deleted("key", key_id, True)
