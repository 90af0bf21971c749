"""Serves Svix's API under /api/v1, with Svix's input parsing and error bodies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, override

from aws_lambda_powertools.event_handler import Response

from pombo_core.model.access import Caller
from pombo_core.model.errors import MalformedRequestError, NotFoundError
from pombo_core.workspaces.workspace_store import WorkspaceRecord
from pombo_functions import http_request
from pombo_functions.container import Container
from pombo_functions.handler_support import Payload
from pombo_functions.router import Router, RouteResponse
from pombo_functions.svix.context import RequestContext
from pombo_functions.svix.errors import add_error_location, to_error_response
from pombo_functions.svix.inputs import SvixBody, SvixQuery
from pombo_functions.svix.routes import ROUTES
from pombo_functions.svix.routing import SvixRoute

PATH_PREFIX = "/api/v1"


class SvixApi(Router[RequestContext, SvixRoute]):
    def __init__(self, container: Container) -> None:
        super().__init__(container)
        for route in ROUTES:
            self._register_route(PATH_PREFIX, route)
        self._app.route(f"{PATH_PREFIX}/health", ["GET", "HEAD"])(self._get_health)
        self._app.route(f"{PATH_PREFIX}/health/ping", ["GET", "HEAD"])(self._get_health)

    @staticmethod
    def supports_path(path: str) -> bool:
        return path.startswith(f"{PATH_PREFIX}/")

    def __call__(self, event: Payload, lambda_context: Any) -> Payload:
        # Svix's older libraries end every path with a slash.
        return self._app.resolve({**event, "rawPath": event["rawPath"].rstrip("/")}, lambda_context)

    def _get_health(self) -> Response[str]:
        return self._build_response(RouteResponse(204))

    @override
    def _create_context(
        self,
        route: SvixRoute,
        path_parameters: dict[str, str],
        caller: Caller,
        caller_workspace: WorkspaceRecord | None,
    ) -> RequestContext:
        event = self._event
        # The router's patterns also match when a line break follows the id.
        if not event.path.isprintable():
            raise MalformedRequestError("invalid_path", "The path contains a non-printable character. Remove it.")
        return RequestContext(
            container=self._container,
            caller=caller,
            route_name=route.name,
            path_parameters=path_parameters,
            idempotency_key=http_request.get_idempotency_key(event) if route.method == "POST" else None,
            credential=event.headers.get("authorization", "").split()[-1],
            path_app_id=path_parameters.get("app_id"),
            user_agent=event.headers.get("user-agent", ""),
        )

    @override
    @contextmanager
    def _parse_arguments(self, route: SvixRoute, context: RequestContext) -> Iterator[dict[str, Any]]:
        event = self._event
        path_arguments = {name: value for name, value in context.path_parameters.items() if name != "app_id"}
        body_model = route.body_model or SvixBody
        with add_error_location("query"):
            query = (route.query_model or SvixQuery).parse_query(event.query_string_parameters)
        with add_error_location("body" if route.body_model else "query", body_model.error_field_names):
            parsed_inputs = {"query": query, "body": body_model.parse_body(http_request.get_body(event))}
            yield path_arguments | {
                name: value for name, value in parsed_inputs.items() if name in route.function.__annotations__
            }

    @override
    def _format_result(self, route: SvixRoute, result: Any) -> RouteResponse:
        return result if isinstance(result, RouteResponse) else RouteResponse(route.status, result)

    @override
    def _format_error(self, error: Exception) -> RouteResponse:
        return to_error_response(error)

    @override
    def _build_routing_error(self) -> NotFoundError:
        event = self._event
        return NotFoundError(
            "unsupported_route",
            f"{event.http_method} {event.path[:300]} is not supported. "
            "This service implements only the operations of Svix's open-source server.",
        )
