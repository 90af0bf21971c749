"""Defines the route type, the request context and the request handling shared by Pombo's API and Svix's API."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import msgspec
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from pombo_core.aws.idempotency import retry_on_key_conflict
from pombo_core.model.access import Caller, Permission
from pombo_core.model.errors import RejectedError
from pombo_core.model.ids import Clock
from pombo_core.model.settings import Settings
from pombo_core.telemetry import log_internal_error, logger
from pombo_core.workspaces.workspace_store import WorkspaceRecord
from pombo_functions import http_request
from pombo_functions.container import Container
from pombo_functions.inputs import Body, Query


@dataclass(frozen=True)
class Route[BodyModel: Body = Body, QueryModel: Query = Query]:
    """An HTTP method and path, with the function that handles them.

    `function` receives the request context, the path parameters, and `body` or `query` if it declares them. Its
    annotations give the request models and the response type, and its docstring is published in the OpenAPI document.
    """

    name: str
    """Hashed into idempotency records and published as the `operationId`, so it must never change."""
    method: str
    path: str
    """Relative to the API's prefix, with parameters written as `<name>`."""
    permission: Permission
    status: int
    """The HTTP status of a successful response."""
    function: Callable[..., Any]
    requires_workspace: bool
    """True if a request with an operator key must send `X-Workspace`."""
    versioned: bool
    """True if the route accepts `If-Match`."""

    @property
    def body_model(self) -> type[BodyModel] | None:
        return self.function.__annotations__.get("body")

    @property
    def query_model(self) -> type[QueryModel] | None:
        return self.function.__annotations__.get("query")

    @property
    def response_type(self) -> Any:
        return self.function.__annotations__["return"]

    @property
    def documentation(self) -> str:
        return inspect.getdoc(self.function) or ""


class RouteDecorator:
    """A decorator factory that appends each decorated function to `routes`."""

    def __init__(self, routes: list[Route[Any, Any]]) -> None:
        self._routes = routes

    def __call__[Function: Callable[..., Any]](
        self,
        method: str,
        path: str,
        permission: Permission = "admin",
        status: int = 200,
        *,
        name: str,
        versioned: bool = False,
        workspace_independent: bool = False,
    ) -> Callable[[Function], Function]:
        """Returns a decorator that registers its function as a `Route`.

        Set `workspace_independent` if the response is the same in every workspace, so that `X-Workspace` is optional.
        """
        requires_workspace = permission in ("read", "write", "erase") and not workspace_independent

        def register_route(function: Function) -> Function:
            self._routes.append(Route(name, method, path, permission, status, function, requires_workspace, versioned))
            return function

        return register_route


class RouteResponse(NamedTuple):
    """An HTTP status and a body to encode as JSON. If `body` is None, the response is empty."""

    status: int
    body: Any = None


@dataclass(frozen=True, kw_only=True)
class BaseRequestContext:
    """The state of an authenticated request, passed to a route function as its first argument."""

    container: Container
    caller: Caller
    route_name: str
    path_parameters: dict[str, str]
    idempotency_key: str | None

    @property
    def settings(self) -> Settings:
        return self.container.settings

    @property
    def clock(self) -> Clock:
        return self.container.clock

    @property
    def console_url(self) -> str:
        return self.container.get_resource("console", "url")

    @property
    def operation(self) -> str:
        """The route name and path parameters. Idempotency records hash this string, so its format must not change."""
        return " ".join([self.route_name, *self.path_parameters.values()])


class Router[Context: BaseRequestContext, RouteType: Route[Any, Any]](ABC):
    """Authenticates a request, checks the route's permission, calls the route function and encodes the response.

    A subclass registers its routes, and implements the request context, the input parsing and the response bodies.
    """

    def __init__(self, container: Container) -> None:
        self._container = container
        self._app = APIGatewayHttpResolver()
        self._app.exception_handler(Exception)(self._handle_error)
        self._app.not_found(lambda _: self._handle_error(self._build_routing_error()))

    @abstractmethod
    def _create_context(
        self,
        route: RouteType,
        path_parameters: dict[str, str],
        caller: Caller,
        caller_workspace: WorkspaceRecord | None,
    ) -> Context:
        """Builds the request context. `caller_workspace` is None if the credential is an operator's."""

    @abstractmethod
    def _parse_arguments(self, route: RouteType, context: Context) -> AbstractContextManager[dict[str, Any]]:
        """Returns a context manager that yields the keyword arguments of `route.function`.

        The function is called inside the `with` block, so the context manager can translate the errors that it raises.
        """

    @abstractmethod
    def _format_result(self, route: RouteType, result: Any) -> RouteResponse:
        """Converts the return value of `route.function` to a response."""

    @abstractmethod
    def _format_error(self, error: Exception) -> RouteResponse:
        """Converts a client error or an internal error to a response."""

    @abstractmethod
    def _build_routing_error(self) -> RejectedError:
        """Returns the error for a request that matches no route."""

    @property
    def _event(self) -> APIGatewayProxyEventV2:
        return self._app.current_event

    @property
    def _request_id(self) -> str:
        return self._event.request_context.request_id

    def _register_route(self, prefix: str, route: RouteType) -> None:
        @self._app.route(prefix + route.path, route.method)
        def handle_route(**path_parameters: str) -> Response[str]:
            return self._handle_request(route, path_parameters)

    def _handle_request(self, route: RouteType, path_parameters: dict[str, str]) -> Response[str]:
        caller, caller_workspace = self._container.authenticator.authenticate(
            self._event.headers.get("authorization", ""),
            has_client_certificate=http_request.has_client_certificate(self._event),
        )
        caller.require_permission(route.permission)
        context = self._create_context(route, path_parameters, caller, caller_workspace)
        with self._parse_arguments(route, context) as arguments:
            result = retry_on_key_conflict(partial(route.function, context, **arguments))
        logger.info("request", extra={"route": route.name, "actor": caller.actor.id, "request_id": self._request_id})
        return self._build_response(self._format_result(route, result))

    def _handle_error(self, error: Exception) -> Response[str]:
        response = self._format_error(error)
        if response.status >= 500:
            log_internal_error("request failed", error, request_id=self._request_id)
        return self._build_response(response)

    def _build_response(self, response: RouteResponse) -> Response[str]:
        headers = {"X-Request-Id": self._request_id, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
        if response.status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        if response.body is None:
            return Response(response.status, None, "", headers)
        return Response(response.status, "application/json", msgspec.json.encode(response.body).decode(), headers)
