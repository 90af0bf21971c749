"""Serves the customer and operator consoles: pages, scripts, the stylesheet and security headers."""

import hashlib
import html
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple
from urllib.parse import quote

from aws_lambda_powertools.event_handler import Response

from pombo_core.model.settings import Settings
from pombo_functions.console.accent import DEFAULT_ACCENT, build_accent_css

ROOT_PATH = "/console/"
OPERATOR_PAGE_PATH = f"{ROOT_PATH}operator"
STATIC_DIRECTORY = Path(__file__).parent / "static"
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
IMMUTABLE_CACHE_CONTROL = "public, max-age=31536000, immutable"


class StaticFile(NamedTuple):
    media_type: str
    text: str
    cache_control: str


def serve_file(path: str, settings: Settings) -> Response[Any] | None:
    """Returns the response to a GET of `/console` or a path below it, or None if the file does not exist."""
    if f"{path}/" == ROOT_PATH:
        # The location is relative because a custom domain may add a path prefix that the function does not receive.
        return Response(308, body="", headers={"Location": "console/"})
    file = _build_static_files(settings.brand, settings.console.accent_color or DEFAULT_ACCENT).get(path)
    if file is None:
        return None
    frame_origins = () if path == OPERATOR_PAGE_PATH else settings.console.frame_origins
    frame_ancestors = " ".join(origin.rstrip("/") for origin in frame_origins) or "'none'"
    headers = {
        "Content-Security-Policy": f"{CONTENT_SECURITY_POLICY}; frame-ancestors {frame_ancestors}",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": file.cache_control,
    }
    return Response(200, f"{file.media_type}; charset=utf-8", file.text, headers, compress=True)


@cache
def _build_static_files(brand: str, accent: str) -> dict[str, StaticFile]:
    stylesheet = _read_static_file("bundle/console.css") + build_accent_css(accent)
    stylesheet_name = _build_hashed_filename("console", stylesheet, "css")
    icon = quote(Template(_read_static_file("icon.svg")).substitute(accent=accent))
    files = {ROOT_PATH + stylesheet_name: StaticFile("text/css", stylesheet, IMMUTABLE_CACHE_CONTROL)}
    for path, bundle in ((ROOT_PATH, "console"), (OPERATOR_PAGE_PATH, "operator")):
        script = _read_static_file(f"bundle/{bundle}.js")
        script_name = _build_hashed_filename(bundle, script, "js")
        page = Template(_read_static_file("index.html")).substitute(
            brand=html.escape(brand), script=script_name, styles=stylesheet_name, icon=icon
        )
        files[path] = StaticFile("text/html", page, "no-cache")
        files[ROOT_PATH + script_name] = StaticFile("text/javascript", script, IMMUTABLE_CACHE_CONTROL)
    return files


def _read_static_file(name: str) -> str:
    return (STATIC_DIRECTORY / name).read_text(encoding="utf-8")


def _build_hashed_filename(name: str, content: str, extension: str) -> str:
    return f"{name}.{hashlib.sha256(content.encode()).hexdigest()[:16]}.{extension}"
