"""Routes for managing a workspace's members and issuing their tokens."""

import re
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field
lazy import idna

from pombo.resources import Deleted, Member, Page, Token, WorkspaceScope
from pombo_core.model.ids import get_id_time
from pombo_core.model.settings import EMAIL_ADDRESS
from pombo_functions.api import views
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import PageQuery, build_page
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, CaseInsensitive
lazy from pombo_core.workspaces.member_store import MemberRecord


def _normalize_email_address(raw_address: str) -> str:
    """Validates the address and converts an internationalised domain to Punycode, because SES accepts only ASCII."""
    local_part, _, domain = raw_address.rpartition("@")
    with suppress(ValueError):
        address = f"{local_part}@{domain if domain.isascii() else idna.encode(domain, uts46=True).decode()}"
        if re.fullmatch(EMAIL_ADDRESS, address):
            return address
    raise ValueError("must be one email address without a display name, such as name@example.com")


class MemberBody(Body):
    email: Annotated[
        str, Field(max_length=254, examples=["name@example.com"]), AfterValidator(_normalize_email_address)
    ]
    owner: bool = False
    scopes: list[Annotated[WorkspaceScope, CaseInsensitive]] = Field(default=[])


class TokenBody(Body):
    ttl_seconds: Annotated[int, Field(ge=1, le=86400, description="The token's lifetime in seconds.")] = 3600


def _serialize_member(record: MemberRecord) -> Member:
    return Member(record.id, record.email, record.owner, record.scopes, get_id_time(record.membership_id))


def _get_workspace_uid(context: RequestContext, workspace_id: str) -> str:
    return context.container.workspace_service.get(workspace_id).uid


@route("PUT", "/workspaces/<id>/members/<member>", "admin", name="put_member")
def put_member(context: RequestContext, id: str, member: str, body: MemberBody) -> Member:
    """Add or replace a member"""
    member_service = context.container.member_service
    return _serialize_member(
        member_service.save(
            _get_workspace_uid(context, id), member, email=body.email, owner=body.owner, scopes=body.scopes
        )
    )


@route("GET", "/workspaces/<id>/members/<member>", "admin", name="get_member")
def get_member(context: RequestContext, id: str, member: str) -> Member:
    """Read a member"""
    return _serialize_member(context.container.member_service.get(_get_workspace_uid(context, id), member))


@route("GET", "/workspaces/<id>/members", "admin", name="list_members")
def list_members(context: RequestContext, id: str, query: PageQuery) -> Page[Member]:
    """List a workspace's members"""
    read_records = partial(context.container.member_service.list_newest_first, _get_workspace_uid(context, id))
    return build_page(context, query, read_records, _serialize_member, lambda record: record.membership_id)


@route("DELETE", "/workspaces/<id>/members/<member>", "admin", name="delete_member")
def delete_member(context: RequestContext, id: str, member: str) -> Deleted:
    """Remove a member, which invalidates their tokens"""
    context.container.member_service.remove(_get_workspace_uid(context, id), member)
    return Deleted("member", member, True)


@route("POST", "/workspaces/<id>/members/<member>/tokens", "admin", status=201, name="create_token")
def create_token(context: RequestContext, id: str, member: str, body: TokenBody) -> Token:
    """Create a short-lived token and a console link for a member"""
    container = context.container
    lifetime = timedelta(seconds=body.ttl_seconds)
    workspace = container.workspace_service.get(id)
    issued_token = container.token_service.issue_member_token(
        workspace,
        container.member_service.get(workspace.uid, member),
        lifetime,
        context.build_idempotency_scope(workspace),
    )
    return views.serialize_token(context, issued_token)
