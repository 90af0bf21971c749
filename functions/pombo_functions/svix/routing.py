"""The route list of Svix's API."""

from typing import Any

from pombo_functions.router import Route, RouteDecorator
from pombo_functions.svix.inputs import SvixBody, SvixQuery

Json = dict[str, Any]
SvixRoute = Route[SvixBody, SvixQuery]

ROUTES: list[SvixRoute] = []
route = RouteDecorator(ROUTES)
