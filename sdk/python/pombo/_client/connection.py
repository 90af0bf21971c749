"""Builds and sends HTTP requests to the API, with retries and pagination."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx
import msgspec

from pombo._arguments import validate_header_value
from pombo._encoding import encode_json_object
from pombo._errors import (
    ApiConnectionError,
    ApiError,
    NotFoundError,
    SecretAlreadyShownError,
    UsageError,
    build_api_error,
)
from pombo._responses import decode_error, decode_response
from pombo._retries import RetryPolicy, resolve_idempotency_key
from pombo.resources import Deleted, Page

Time = date | str | int
"""A `datetime` or `date`, ISO 8601 text, or Unix seconds. The time zone defaults to UTC."""

PAGE_SIZE = 100
_PATH_SEGMENT = re.compile(r"(?!\.)[^/?#%\s]+")


@dataclass(frozen=True)
class Connection:
    http: httpx.Client
    workspace: str | None
    retry_policy: RetryPolicy

    def get[T](self, response_type: type[T], path: str, **query: object) -> T:
        return self._request(response_type, "GET", path, query=query)

    def paginate[T](self, item_type: type[T], path: str, page_size: int, **query: object) -> Iterator[T]:
        page_type: Any = Page
        cursor = None
        while True:
            page: Page[T] = self.get(page_type[item_type], path, limit=page_size, cursor=cursor, **query)
            yield from page.data
            if not page.has_more:
                return
            cursor = page.next_cursor

    def post[T](
        self,
        response_type: type[T],
        path: str,
        idempotency_key: str | None,
        *,
        if_version: int | None = None,
        **fields: object,
    ) -> T:
        return self.post_json(response_type, path, idempotency_key, encode_json_object(_omit_none(fields)), if_version)

    def post_json[T](
        self, response_type: type[T], path: str, idempotency_key: str | None, body: bytes, if_version: int | None = None
    ) -> T:
        headers = {"Idempotency-Key": resolve_idempotency_key(idempotency_key), **_build_if_match_header(if_version)}
        return self._request(response_type, "POST", path, body=body, headers=headers)

    def put[T](self, response_type: type[T], path: str, **fields: object) -> T:
        return self._request(response_type, "PUT", path, body=encode_json_object(_omit_none(fields)))

    def put_with_nulls[T](self, response_type: type[T], path: str, **fields: object) -> T:
        return self._request(response_type, "PUT", path, body=encode_json_object(_omit_unset(fields)))

    def patch[T](self, response_type: type[T], path: str, *, if_version: int | None, **fields: object) -> T:
        return self._request(
            response_type,
            "PATCH",
            path,
            body=encode_json_object(_omit_unset(fields)),
            headers=_build_if_match_header(if_version),
        )

    def delete(
        self, path: str, resource_type: str, resource_id: str, *, if_version: int | None = None, **query: object
    ) -> Deleted:
        result_if_deleted = Deleted(resource_type, resource_id, deleted=True)
        return self._request(
            Deleted,
            "DELETE",
            path,
            query=query,
            headers=_build_if_match_header(if_version),
            result_if_deleted=result_if_deleted,
        )

    def _request[T](
        self,
        response_type: type[T],
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        result_if_deleted: T | None = None,
    ) -> T:
        params = {name: _format_query_value(value) for name, value in _omit_none(query or {}).items()}
        request_headers = dict(headers or {})
        if self.workspace is not None:
            request_headers["X-Workspace"] = validate_header_value("workspace", self.workspace)
        if body is not None:
            request_headers["Content-Type"] = "application/json"
        try:
            request = self.http.build_request(method, path, params=params, content=body, headers=request_headers)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise UsageError(f"Cannot encode an id or a query parameter in the URL: {error}") from None
        return self.retry_policy.run(partial(self._send, request, response_type, result_if_deleted))

    def _send[T](
        self, request: httpx.Request, response_type: type[T], result_if_deleted: T | None, is_retry: bool
    ) -> T:
        try:
            response = self.http.send(request)
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            raise ApiConnectionError(f"No response from {self.http.base_url}: {cause}") from error
        if response.is_success:
            return _parse_response(response, response_type)

        api_error = _parse_error(response)
        # An earlier attempt may have succeeded although its response was lost.
        if is_retry and isinstance(api_error, NotFoundError) and result_if_deleted is not None:
            return result_if_deleted
        if is_retry and isinstance(api_error, SecretAlreadyShownError):
            api_error.message = f"An earlier attempt succeeded, but its response was lost. {api_error.message}"
        if is_retry and api_error.code == "version_conflict":
            api_error.message += " An earlier attempt of this call, whose response was lost, may have made that change."
        raise api_error


class RouteGroup:
    """Base class for a group of related API routes."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection


def build_path(template: str, *ids: str) -> str:
    """Builds a path under /v1, and rejects an id that would escape its path segment."""
    for resource_id in ids:
        # A member id of `..` would delete the workspace instead. Escaping a slash does not help,
        # because API Gateway decodes a path before it is routed.
        if not isinstance(resource_id, str) or not _PATH_SEGMENT.fullmatch(resource_id.strip()):
            raise UsageError(
                f"{resource_id!r} is not a valid id: "
                "it must be a non-empty string with no whitespace, / ? # % or leading dot."
            )
    return "/v1" + template.format(
        *(quote(resource_id.strip(), safe="@:", errors="surrogatepass") for resource_id in ids)
    )


def to_string_list(values: Iterable[str] | None) -> list[str] | None:
    """Converts ids, types or scopes to a list. A single string becomes a list of one item."""
    if values is None:
        return None
    return [values] if isinstance(values, str) else list(values)


def _build_if_match_header(version: int | None) -> dict[str, str]:
    return {} if version is None else {"If-Match": validate_header_value("version", f'"{version}"')}


def _omit_none(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _omit_unset(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not msgspec.UNSET}


def _format_query_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date):
        return value.isoformat()
    return ",".join(value) if isinstance(value, list) else str(value)


def _parse_response[T](response: httpx.Response, response_type: type[T]) -> T:
    try:
        return decode_response(response.content, response_type)
    except ValueError as error:
        raise ApiError(
            "unexpected_answer",
            f"{response.request.method} {response.url.path} did not return a Pombo response: {error}",
            status=response.status_code,
        ) from None


def _parse_error(response: httpx.Response) -> ApiError:
    status = response.status_code
    try:
        error = decode_error(response.content, status)
    except ValueError:
        # API Gateway reports throttling, timeouts and oversized bodies in its own error format.
        body_excerpt = " ".join(response.text[:200].split())
        message = f"{response.url.host} returned {status} {response.reason_phrase}" + (
            f": {body_excerpt}" if body_excerpt else "."
        )
        error = build_api_error(status, f"http_{status}", message, request_id=response.headers.get("apigw-requestid"))
    if (retry_after := response.headers.get("retry-after", "")).isdecimal():
        error.retry_after = int(retry_after)
    return error
