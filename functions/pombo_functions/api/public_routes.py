"""The unauthenticated routes: health, the OpenAPI document, Swagger UI and the console's files."""

from functools import cache
from typing import Any
lazy from importlib.resources import files

import msgspec
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response

from pombo.resources import Health
from pombo_core.model.errors import build_not_found_error, require_found
from pombo_core.model.settings import Settings
lazy from pombo_functions.api.openapi import build_document
lazy from pombo_functions.console import site

_DOCS_HTML = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{brand} API</title><link rel="icon" href="data:,"><link rel="stylesheet" href="docs/swagger-ui.min.css">
<div id="docs"></div><script src="docs/swagger-ui-bundle.min.js"></script><script src="docs/start.js"></script></html>
"""
_SWAGGER_START_SCRIPT = 'SwaggerUIBundle({url: "openapi.json", dom_id: "#docs", validatorUrl: null});'
_SWAGGER_MEDIA_TYPES = {"swagger-ui.min.css": "text/css", "swagger-ui-bundle.min.js": "text/javascript"}
_CONTENT_SECURITY_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


def register_routes(app: APIGatewayHttpResolver, settings: Settings) -> None:
    get_document = cache(lambda: _encode_openapi_document(settings))

    @app.route("/health", ["GET", "HEAD"])
    def get_health() -> Response[str]:
        return Response(200, "application/json", msgspec.json.encode(Health("ok")).decode())

    @app.get("/")
    def redirect_root() -> Response[str]:
        return Response(302, "text/plain", "", {"Location": "docs"})

    @app.get("/openapi.json")
    def get_openapi_document() -> Response[str]:
        return Response(200, "application/json", get_document())

    @app.get("/docs")
    def get_docs_page() -> Response[str]:
        return Response(
            200,
            "text/html; charset=utf-8",
            _DOCS_HTML.format(brand=settings.brand),
            {"Content-Security-Policy": _CONTENT_SECURITY_POLICY},
        )

    @app.get("/docs/")
    def redirect_docs_with_slash() -> Response[str]:
        return Response(302, "text/plain", "", {"Location": "../docs"})

    @app.get("/docs/<name>", compress=True, cache_control="max-age=86400")
    def get_docs_file(name: str) -> Response[str]:
        if name == "start.js":
            return Response(200, "text/javascript", _SWAGGER_START_SCRIPT)
        if name not in _SWAGGER_MEDIA_TYPES:
            raise build_not_found_error("file")
        bundled_file = files("aws_lambda_powertools.event_handler.openapi.swagger_ui") / name
        return Response(200, f"{_SWAGGER_MEDIA_TYPES[name]}; charset=utf-8", bundled_file.read_text(encoding="utf-8"))

    @app.get("/console(?:/.*)?")
    def get_console_file() -> Response[Any]:
        return require_found(site.serve_file(app.current_event.path, settings), "file")


def _encode_openapi_document(settings: Settings) -> str:
    return msgspec.json.encode(build_document(settings)).decode()
