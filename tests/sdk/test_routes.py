"""Checks the client against the OpenAPI document: one method per route and one argument per field."""

import inspect
import json
import re
from collections import defaultdict
from contextlib import suppress

import httpx
import pytest

import pombo
from pombo._client.connection import RouteGroup
from pombo_functions.api import openapi

ALIAS_ROUTES = {"POST /v1/webhooks/{}/regenerate-secret"}


@pytest.fixture(scope="module")
def documented_routes():
    document = openapi.build_document()

    def resolve_reference(node):
        if "$ref" in node:
            *_, section, name = node["$ref"].split("/")
            return document["components"][section][name]
        return node

    routes = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            parameters = map(resolve_reference, operation.get("parameters", []))
            fields = {parameter["name"] for parameter in parameters if parameter["in"] == "query"} - {"cursor"}
            if body := operation.get("requestBody"):
                fields |= set(resolve_reference(body["content"]["application/json"]["schema"]).get("properties", ()))
            routes[f"{method.upper()} {re.sub('{.*?}', '{}', path)}"] = fields
    # A PATCH request may include these fields but cannot change them.
    routes["PATCH /v1/webhooks/{}"] -= {"signing", "type"}
    # The client sends `idempotency_key` as a header.
    routes["POST /v1/events"].discard("idempotency_key")
    return {route: fields for route, fields in routes.items() if route not in ALIAS_ROUTES}


@pytest.fixture(scope="module")
def called_routes():
    """Returns the fields sent to each route when every client method is called with all of its arguments."""
    routes = defaultdict(set)

    def record_request(request):
        fields = {*request.url.params, *json.loads(request.content or "{}")}
        routes[f"{request.method} {request.url.path.replace('ID', '{}')}"] |= fields
        return httpx.Response(404)

    client = pombo.Client("https://pombo.test", "key", transport=httpx.MockTransport(record_request))
    route_groups = [attribute for attribute in vars(client).values() if isinstance(attribute, RouteGroup)]
    methods = [client.me] + [
        method
        for route_group in route_groups
        for name, method in inspect.getmembers(route_group, inspect.ismethod)
        if not name.startswith("_") and name != "follow"
    ]
    for method in methods:
        parameters = inspect.signature(method).parameters
        arguments = {name: [] if name == "events" else "ID" for name in parameters}
        argument_sets = [arguments]
        if "webhook" in parameters and parameters["webhook"].default is None:
            argument_sets = [arguments | {"webhook": None}, arguments | {"endpoint_ids": None}]
        for call_arguments in argument_sets:
            with suppress(pombo.NotFoundError):
                list(method(**call_arguments))
    return routes


def test_each_route_has_a_method_and_each_method_a_route(documented_routes, called_routes):
    assert set(called_routes) == set(documented_routes)


def test_each_field_has_an_argument_and_each_argument_a_field(documented_routes, called_routes):
    assert dict(called_routes) == documented_routes
