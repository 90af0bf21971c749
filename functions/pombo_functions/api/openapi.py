"""Generates the OpenAPI document from the routes. Running this module prints the document."""

import json
import re
from typing import Any

import msgspec
from pydantic.json_schema import models_json_schema

from pombo.catalogue.entries import EVENT_TYPE_PATTERN, MAX_TYPE_LENGTH
from pombo.resources import ErrorAnswer
from pombo_core.aws.idempotency_store import MAX_KEY_LENGTH
from pombo_core.model.access import WORKSPACE_PERMISSIONS, Permission
from pombo_core.model.ids import OPERATOR_ID_PATTERN
from pombo_core.model.settings import Settings
from pombo_functions.api import examples
from pombo_functions.api.routes import ROUTES
from pombo_functions.router import Route

_SCHEMA_REF_PREFIX = "#/components/schemas/"
_PERMISSION_DESCRIPTIONS: dict[Permission, str] = {
    "credential": "any credential",
    "admin": "an operator key with `admin`",
    "erase": "an operator key or token with `admin`",
    "operate": "an operator key or token with `admin`",
    "support": "an operator key or token with `support` or `admin`",
    "make_token": "an operator key with `admin`, `support` or `event_types:write`",
    "publish": "an operator key with `events:publish` or `admin`",
    "read": "`webhooks:read`, or an operator key or token with `support`",
    "write": "`webhooks:write`. A member must also be an owner",
    "read_types": "an operator key, or `webhooks:read`",
    "write_types": "an operator key with `event_types:write` or `admin`",
}
_TAG_BY_MODULE = {
    "identity": "Your credential",
    "workspaces": "Workspaces",
    "event_types": "Event types",
    "publishing": "Publishing",
    "webhooks": "Endpoints",
    "secrets": "Endpoints",
    "destinations": "Endpoints",
    "previews": "Endpoints",
    "messages": "Messages of pull endpoints",
    "deliveries": "Attempts",
    "sending": "Attempts",
    "ordering": "Attempts",
    "recoveries": "Recovery",
    "events": "Events, activity and statistics",
    "activity": "Events, activity and statistics",
    "statistics": "Events, activity and statistics",
    "members": "Members and keys",
    "keys": "Members and keys",
    "operator_tokens": "Members and keys",
    "endpoints": "Operations",
    "cancellations": "Operations",
    "dead_letters": "Operations",
    "imports": "Operations",
    "keyrings": "Operations",
    "root_key": "Operations",
}
"""The OpenAPI tag of each route module, in document order."""
_ERROR_DESCRIPTIONS = {
    "4XX": "Client error. `code` gives the reason. After a 429, wait for the number of seconds in `Retry-After`.",
    "5XX": "Server error. A 503 can be retried.",
}


def build_document(settings: Settings | None = None) -> dict[str, Any]:
    """Returns the OpenAPI 3.1 document. `settings` supplies the brand and the event used in the examples."""
    settings = settings or Settings()
    routes = sorted(ROUTES, key=lambda route: list(_TAG_BY_MODULE).index(_get_module_name(route)))
    (error_ref, *response_refs), response_schemas = msgspec.json.schema_components(
        [ErrorAnswer, *(route.response_type for route in routes)], ref_template=_SCHEMA_REF_PREFIX + "{name}"
    )
    body_refs, body_schemas = _build_body_schemas()
    body_examples = examples.build_request_bodies(settings)
    paths: dict[str, dict[str, Any]] = {}
    for route, response_ref in zip(routes, response_refs, strict=True):
        operation = _build_operation(route, response_ref, error_ref)
        if route.body_model:
            operation["requestBody"] = {
                "required": any(field.is_required() for field in route.body_model.model_fields.values()),
                **_build_json_content(
                    body_refs[route.body_model, "validation"], example=body_examples.get(route.name, {})
                ),
            }
        path = "/v1" + route.path.replace("<", "{").replace(">", "}")
        paths.setdefault(path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {
            "title": f"{settings.brand} API",
            "version": "1",
            "description": examples.format_introduction(settings),
        },
        "tags": [{"name": name} for name in dict.fromkeys(_TAG_BY_MODULE.values())],
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer", "description": "A key, or a member's token."}
            },
            "schemas": dict(sorted((response_schemas | body_schemas).items())),
        },
    }


def _get_module_name(route: Route) -> str:
    return route.function.__module__.rpartition(".")[2]


def _build_body_schemas() -> tuple[dict[Any, Any], dict[str, Any]]:
    """Returns a schema reference for each body type, and the schemas by name."""
    references, schemas = models_json_schema(
        [(route.body_model, "validation") for route in ROUTES if route.body_model],
        ref_template=_SCHEMA_REF_PREFIX + "{model}",
    )
    for route in ROUTES:
        if route.body_model and route.method == "PATCH":
            # A generated client sends a field's default, which overwrites a value that omitting it would keep.
            for field in schemas["$defs"][route.body_model.__name__]["properties"].values():
                field.pop("default", None)
    return references, schemas["$defs"]


def _build_operation(route: Route, response_ref: Any, error_ref: Any) -> dict[str, Any]:
    summary, _, description = route.documentation.partition("\n\n")
    is_alias = any(earlier_route.function is route.function for earlier_route in ROUTES[: ROUTES.index(route)])
    return {
        "operationId": f"{route.name}_alias" if is_alias else route.name,
        "tags": [_TAG_BY_MODULE[_get_module_name(route)]],
        "summary": summary,
        "description": f"{description}\n\nRequires {_PERMISSION_DESCRIPTIONS[route.permission]}.".strip(),
        "parameters": _build_parameters(route),
        "responses": {
            str(route.status): {"description": "Success.", **_build_json_content(response_ref)},
            **{
                status: {"description": error_description, **_build_json_content(error_ref)}
                for status, error_description in _ERROR_DESCRIPTIONS.items()
            },
        },
    }


def _build_json_content(schema: Any, **extra_fields: Any) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema, **extra_fields}}}


def _build_parameters(route: Route) -> list[dict[str, Any]]:
    id_schema = {"type": "string", "pattern": f"^{OPERATOR_ID_PATTERN}$"}
    parameters: list[dict[str, Any]] = [
        {"name": name, "in": "path", "required": True, "schema": id_schema}
        for name in re.findall("<(.*?)>", route.path)
    ]
    if route.path.startswith("/event-types/"):
        parameters[0]["schema"] = {
            "type": "string",
            "pattern": f"^{EVENT_TYPE_PATTERN.pattern}$",
            "maxLength": MAX_TYPE_LENGTH,
        }
        parameters[0] |= {} if route.method == "DELETE" else {"example": examples.EVENT_TYPE}
    # DELETE routes get no example, so that an accidental click in Swagger UI cannot delete anything.
    if route.path.startswith("/workspaces/") and route.method != "DELETE":
        for parameter in parameters:
            parameter["example"] = examples.MEMBER_ID if parameter["name"] == "member" else examples.WORKSPACE_ID
    for name, field in (route.query_model.model_json_schema()["properties"] if route.query_model else {}).items():
        # A query string cannot express null, so the null variant and the null default are removed.
        schema = field.pop("anyOf", [{}])[0] | {key: value for key, value in field.items() if value is not None}
        parameters.append({"name": name, "in": "query", "explode": False, "schema": schema})
    if route.method == "POST":
        key_schema = {"type": "string", "maxLength": MAX_KEY_LENGTH}
        parameters.append({"name": "Idempotency-Key", "in": "header", "schema": key_schema})
    if route.versioned:
        description = "The endpoint's expected `version`. A mismatch returns 409 `version_conflict`."
        parameters.append(
            {"name": "If-Match", "in": "header", "description": description, "schema": {"type": "string"}}
        )
    if route.permission in WORKSPACE_PERMISSIONS:
        description = "The id of the workspace that an operator's request applies to."
        parameters.append({"name": "X-Workspace", "in": "header", "description": description, "schema": id_schema})
    return parameters


if __name__ == "__main__":
    print(json.dumps(build_document(), indent=2))
