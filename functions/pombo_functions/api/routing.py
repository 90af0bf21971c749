"""The route list of Pombo's API, which the handler, the OpenAPI document and the permission test all read."""

from pombo_functions.router import Route, RouteDecorator

ROUTES: list[Route] = []
route = RouteDecorator(ROUTES)
