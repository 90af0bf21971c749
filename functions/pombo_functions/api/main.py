"""The `api` function's handler. It serves Pombo's API, and forwards /api/v1 to Svix's API if `svix_api` is set."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, override

from aws_lambda_powertools.event_handler import Response

from pombo.resources import ErrorAnswer
from pombo_core.model.access import WORKSPACE_PERMISSIONS, Caller
from pombo_core.model.errors import (
    MalformedRequestError,
    NotFoundError,
    RateLimitedError,
    RejectedError,
    build_not_found_error,
)
from pombo_functions import http_request
from pombo_functions.api import public_routes
from pombo_functions.api.context import RequestContext
from pombo_functions.api.errors import MethodNotAllowedError, to_problem
from pombo_functions.api.naming_conventions import NAMING_CONVENTIONS, NamingConvention
from pombo_functions.api.routes import ROUTES
from pombo_functions.container import Container
from pombo_functions.handler_support import Payload, create_lambda_handler
from pombo_functions.inputs import Body
from pombo_functions.router import Route, Router, RouteResponse
lazy from pombo_core.workspaces.workspace_store import WorkspaceRecord
lazy from pombo_functions.svix.main import SvixApi


class Api(Router[RequestContext, Route]):
    def __init__(self, container: Container) -> None:
        super().__init__(container)
        for naming_convention in NAMING_CONVENTIONS:
            for route in ROUTES:
                if naming_convention.supports_path(route.path):
                    self._register_route(naming_convention.prefix, route)
        public_routes.register_routes(self._app, container.settings)
        self._svix_api = SvixApi(container) if container.settings.svix_api else None

    def __call__(self, event: Payload, lambda_context: Any) -> Payload:
        path = event["rawPath"]
        if self._svix_api and self._svix_api.supports_path(path):
            return self._svix_api(event, lambda_context)
        if path.startswith(tuple(naming_convention.prefix for naming_convention in NAMING_CONVENTIONS)):
            event = {**event, "rawPath": path.rstrip("/")}
        return self._app.resolve(event, lambda_context)

    @override
    def _create_context(
        self, route: Route, path_parameters: dict[str, str], caller: Caller, caller_workspace: WorkspaceRecord | None
    ) -> RequestContext:
        if route.method in ("PUT", "DELETE") and route.path.startswith("/workspaces/"):
            http_request.validate_path_ends_with_id(self._event)
        return RequestContext(
            container=self._container,
            caller=caller,
            route_name=route.name,
            path_parameters=path_parameters,
            raw_body=http_request.get_body(self._event),
            workspace=self._resolve_workspace(route, caller, caller_workspace),
            request_id=self._request_id,
            idempotency_key=http_request.get_idempotency_key(self._event),
            expected_version=http_request.get_expected_version(self._event) if route.versioned else None,
        )

    @override
    @contextmanager
    def _parse_arguments(self, route: Route, context: RequestContext) -> Iterator[dict[str, Any]]:
        convert_fields = self._get_naming_convention().convert_request_fields
        arguments: dict[str, Any] = dict(context.path_parameters)
        if route.query_model:
            parameters = {name: value for name, value in self._event.query_string_parameters.items() if value.strip()}
            arguments["query"] = route.query_model.from_values(convert_fields(parameters))
        if route.body_model:
            fields = route.body_model.parse_fields(context.raw_body)
            arguments["body"] = route.body_model.from_fields(convert_fields(fields))
        elif route.method == "POST":
            # The route takes no body, so this rejects any field that was sent.
            Body.from_fields(Body.parse_fields(context.raw_body))
        yield arguments

    @override
    def _format_result(self, route: Route, result: Any) -> RouteResponse:
        return RouteResponse(route.status, self._get_naming_convention().convert_response(result))

    @override
    def _format_error(self, error: Exception) -> RouteResponse:
        status, problem = to_problem(error, self._request_id)
        return RouteResponse(status, self._get_naming_convention().convert_response(ErrorAnswer(problem)))

    def _resolve_workspace(
        self, route: Route, caller: Caller, caller_workspace: WorkspaceRecord | None
    ) -> WorkspaceRecord | None:
        """Returns the credential's workspace or, for an operator, the workspace in the `X-Workspace` header."""
        if caller_workspace is None and route.permission not in WORKSPACE_PERMISSIONS:
            return None
        requested_workspace_id = self._event.headers.get("x-workspace", "").strip()
        if caller_workspace and requested_workspace_id not in ("", caller_workspace.id):
            raise build_not_found_error("workspace")
        if caller_workspace is None and requested_workspace_id and caller.has_permission("support"):
            workspace = self._container.workspace_service.get(requested_workspace_id)
            self._container.visit_recorder.record_visit(workspace, caller)
            return workspace
        if caller_workspace is None and route.requires_workspace:
            raise MalformedRequestError(
                "workspace_required",
                "An operator key has no workspace. Set the header X-Workspace to a workspace id.",
                param="X-Workspace",
            )
        return caller_workspace

    @override
    def _build_routing_error(self) -> RejectedError:
        if allowed_methods := self._format_allowed_methods():
            return MethodNotAllowedError(
                "method_not_allowed",
                f"{self._event.http_method} is not allowed for this path. The allowed methods are {allowed_methods}.",
            )
        return NotFoundError("route_not_found", "No route matches this path. The routes are listed at /docs.")

    def _format_allowed_methods(self) -> str:
        naming_convention = self._get_naming_convention()
        path = self._event.path
        patterns = [
            (route.method, naming_convention.prefix + re.sub("<.*?>", "[^/]+", route.path))
            for route in ROUTES
            if naming_convention.supports_path(route.path)
        ]
        methods = {method for method, pattern in patterns if re.fullmatch(pattern, path)}
        # If the method is allowed, routing failed on a character that is invalid in an id, which is a 404.
        return "" if self._event.http_method in methods else ", ".join(sorted(methods))

    def _get_naming_convention(self) -> NamingConvention:
        for naming_convention in NAMING_CONVENTIONS:
            if self._event.path.startswith(naming_convention.prefix):
                return naming_convention
        return NAMING_CONVENTIONS[0]

    @override
    def _handle_error(self, error: Exception) -> Response[str]:
        response = super()._handle_error(error)
        if isinstance(error, RateLimitedError):
            response.headers["Retry-After"] = str(error.retry_after_seconds)
        if isinstance(error, MethodNotAllowedError):
            response.headers["Allow"] = self._format_allowed_methods()
        return response


handler = create_lambda_handler(Api, "sqs")
