"""Routes for Svix applications. An application is a workspace, and its `uid` is the workspace id."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar

from msgspec import json
from pydantic import BeforeValidator, Field

from pombo_core.aws.idempotency import IdempotencyScope, IdempotentRequest
from pombo_core.model.errors import ConflictError, InvalidInputError
from pombo_core.model.ids import generate_id, is_id
from pombo_core.workspaces.workspace_store import WorkspaceRecord
from pombo_functions.inputs import Metadata
from pombo_functions.router import RouteResponse
from pombo_functions.svix import views
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.inputs import Name, SvixBody, SvixQuery
from pombo_functions.svix.paging import OrderedQuery, Paginator, ReadRange
from pombo_functions.svix.routing import Json, route
from pombo_functions.svix.views import APP_ID_PREFIX

_ApplicationName = Annotated[str, Field(min_length=1, max_length=200)]


class _ApplicationFields(SvixBody):
    field_aliases: ClassVar[Mapping[str, str]] = {"rateLimit": "throttleRate"}
    unsupported_fields: ClassVar[Mapping[str, str]] = {"throttleRate": "Set it on each of the application's endpoints."}
    error_field_names: ClassVar[Mapping[str, str]] = {"id": "uid"}

    uid: Name | None = None
    metadata: Metadata | None = None


class ApplicationIn(_ApplicationFields):
    name: _ApplicationName


class ApplicationPatch(_ApplicationFields):
    name: _ApplicationName = ""


def _parse_nested_application(value: Any) -> ApplicationIn:
    try:
        return ApplicationIn.parse_body(json.encode(value))
    except InvalidInputError as error:
        raise InvalidInputError(error.code, error.message, param=f"application.{error.param or ''}") from None


NestedApplication = Annotated[ApplicationIn, BeforeValidator(_parse_nested_application)]


class CreateQuery(SvixQuery):
    get_if_exists: bool = False


class ListQuery(OrderedQuery):
    unsupported_fields: ClassVar[Mapping[str, str]] = dict.fromkeys(
        (f"exclude_apps_with_{kind}_endpoints" for kind in ("no", "disabled", "svix_play")),
        "List each application's endpoints.",
    )


@route("GET", "/app", name="svix_list_applications")
def list_applications(context: RequestContext, query: ListQuery) -> Json:
    workspace_service = context.container.workspace_service

    def read_workspaces(read_range: ReadRange) -> Iterator[WorkspaceRecord]:
        window, after = read_range
        return (
            workspace_service.list_newest_first(window)
            if after is None
            else workspace_service.list_oldest_first(window, after)
        )

    # In Svix an iterator is an application's id, and some clients construct one themselves.
    start_position = (query.iterator or "").removeprefix("-")
    if (
        query.iterator
        and not is_id("ws", start_position)
        and (start_workspace := workspace_service.find(start_position))
    ):
        query.iterator = query.iterator.removesuffix(start_position) + start_workspace.uid
    paginator = Paginator(
        read_workspaces,
        lambda workspace: workspace.uid,
        lambda batch: map(views.serialize_application, batch),
        "ws",
        ascending=True,
    )
    return paginator.build_page(query, context.clock)


@route("POST", "/app", name="svix_create_application")
def create_application(context: RequestContext, query: CreateQuery, body: ApplicationIn) -> RouteResponse:
    if new_workspace := _create_workspace(context, body, context.idempotency_scope):
        return RouteResponse(201, views.serialize_application(new_workspace))
    if query.get_if_exists and body.uid:
        return RouteResponse(200, views.serialize_application(context.container.workspace_service.get(body.uid)))
    raise _build_uid_conflict_error()


@route("GET", "/app/<app_id>", name="svix_get_application")
def get_application(context: RequestContext) -> Json:
    return views.serialize_application(context.workspace)


@route("PUT", "/app/<app_id>", name="svix_put_application")
def put_application(context: RequestContext, body: ApplicationIn) -> RouteResponse:
    if context.container.workspace_service.find(context.app_id):
        return RouteResponse(200, _update_workspace(context, body.uid, body.name, body.metadata or {}))
    if new_workspace := _create_workspace(context, body, _build_scope_without_key(context), default_id=context.app_id):
        return RouteResponse(201, views.serialize_application(new_workspace))
    raise _build_uid_conflict_error()


@route("PATCH", "/app/<app_id>", name="svix_patch_application")
def patch_application(context: RequestContext, body: ApplicationPatch) -> Json:
    if body.uid is None and "uid" in body.model_fields_set and views.serialize_application(context.workspace)["uid"]:
        raise _build_immutable_uid_error()
    return _update_workspace(context, body.uid, body.name, body.metadata)


@route("DELETE", "/app/<app_id>", status=204, name="svix_delete_application")
def delete_application(context: RequestContext) -> None:
    context.container.erasure_service.delete_workspace(context.workspace)


def create_application_if_absent(context: RequestContext, application: ApplicationIn) -> None:
    """Creates `application` if the path's `app_id` does not exist. Its `uid` must equal `app_id`."""
    if context.container.workspace_service.find(context.app_id) is None:
        if application.uid != context.app_id:
            code = "application_uid_mismatch" if application.uid else "application_uid_missing"
            raise InvalidInputError(
                code,
                f"To create the application, set `application.uid` to {context.app_id[:256]!r}, the id in the path.",
                param="application.uid",
            )
        _create_workspace(context, application, _build_scope_without_key(context))


def _create_workspace(
    context: RequestContext, body: ApplicationIn, idempotency_scope: IdempotencyScope, default_id: str | None = None
) -> WorkspaceRecord | None:
    if body.uid and body.uid.startswith(APP_ID_PREFIX):
        raise InvalidInputError(
            "invalid_value",
            f"`uid` ({body.uid!r}) must not begin with {APP_ID_PREFIX}, which is reserved for generated ids.",
            param="uid",
        )
    workspace_id = body.uid or default_id or generate_id("app", context.clock())
    return context.container.workspace_service.create(workspace_id, body.name, body.metadata or {}, idempotency_scope)


def _update_workspace(
    context: RequestContext, application_uid: str | None, name: str | None, metadata: Metadata | None
) -> Json:
    if application_uid not in (None, context.workspace.id):
        raise _build_immutable_uid_error()
    return views.serialize_application(context.container.workspace_service.save(context.workspace.id, name, metadata))


def _build_scope_without_key(context: RequestContext) -> IdempotencyScope:
    return context.container.idempotency_service.create_scope(None, IdempotentRequest(None, context.operation, b""))


def _build_uid_conflict_error() -> ConflictError:
    return ConflictError("conflict", "An application with this `uid` already exists. Use a different `uid`.")


def _build_immutable_uid_error() -> InvalidInputError:
    return InvalidInputError(
        "unsupported_field",
        "An application's `uid` cannot be changed, because it is also the application's id.",
        param="uid",
    )
