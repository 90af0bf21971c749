"""Reads a Svix server's data through its API, and converts it to import lines. Sends only GET requests."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import httpx

from pombo.resources import MASK
from pombo.signatures import PUBLIC_KEY_PREFIX, SECRET_PREFIX
from pombo_cli.errors import CommandError, ExitCode, build_usage_error
from pombo_cli.import_export.lines import ImportContents, Remark
from pombo_cli.import_export.threads import prefetch_results
from pombo_core.catalogue.overlay import list_latest_examples

PAGE_SIZE = 250
MAX_ATTEMPTS = 6
MAX_RATE_LIMIT = 1000
_IGNORED_FIELDS = {"id", "uid", "createdAt", "updatedAt", "version"}

Json = dict[str, Any]


class _SvixNotFoundError(CommandError):
    """A 404: the resource was deleted after it was listed, or the URL is not that of a Svix server."""


class SvixReader:
    def __init__(self, url: str, token: str, sleep: Callable[[float], object] = time.sleep) -> None:
        token = token.removeprefix("Bearer ").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise build_usage_error("The token must be one line of text. Give it as --token @FILE.")
        self._url = _parse_base_url(url)
        self._sleep = sleep
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=f"{self._url}/api/v1", headers=headers, timeout=30)

    def read_contents(self, report_progress: Callable[[int, int], object]) -> ImportContents:
        """Read all event types and applications. `report_progress` gets (completed, total) applications."""
        contents = ImportContents()
        for event_type in self._paginate("/event-type", include_archived="true", with_content="true"):
            contents.add_line("", _convert_event_type(event_type, contents.remarks))
        applications = list(self._paginate("/app"))
        for completed_count, (line, remarks) in enumerate(prefetch_results(self._read_application, applications), 1):
            if line:
                contents.add_line("", line)
                contents.remarks += remarks
            report_progress(completed_count, len(applications))
        return contents

    def _read_application(self, application: Json) -> tuple[Json | None, list[Remark]]:
        path = f"/app/{quote(application['id'], safe='')}/endpoint"
        workspace_id = application.get("uid") or application["id"]
        location, endpoints = f"workspace {workspace_id}", []
        remarks = _build_unsupported_field_remarks(
            location, application, "name", "metadata", "throttleRate", "rateLimit"
        )
        if application.get("throttleRate") or application.get("rateLimit"):
            remarks.append(
                Remark(location, "unsupported_field", "Pombo limits the rate of endpoints, not of workspaces.")
            )
        try:
            svix_endpoints = list(self._paginate(path))
        except _SvixNotFoundError:
            return None, []
        for endpoint in svix_endpoints:
            endpoint_path = f"{path}/{quote(endpoint['id'], safe='')}"
            with suppress(_SvixNotFoundError):
                key = self._get_json(f"{endpoint_path}/secret")["key"]
                headers = self._get_json(f"{endpoint_path}/headers")
                endpoints.append(_convert_endpoint(location, endpoint, key, headers, remarks))
        line = {"workspace": workspace_id, "name": application["name"], "metadata": application.get("metadata") or {}}
        return line | {"endpoints": endpoints}, remarks

    def _paginate(self, path: str, **query: str) -> Iterator[Json]:
        while True:
            page = self._get_json(path, limit=str(PAGE_SIZE), **query)
            if not isinstance(page.get("data"), list):
                raise self._build_not_svix_error(path)
            yield from page["data"]
            if page.get("done", True):
                return
            query["iterator"] = page["iterator"]

    def _get_json(self, path: str, **query: str) -> Json:
        response = self._get_with_retries(path, query)
        if response.status_code in (401, 403):
            raise CommandError(
                f"{self._url} rejected the token with status {response.status_code}.", ExitCode.NOT_ALLOWED
            )
        if response.status_code == 404:
            raise _SvixNotFoundError(f"{self._url} has no /api/v1{path}. Is it a Svix server?")
        with suppress(ValueError):
            if response.is_success and isinstance(body := response.json(), dict):
                return body
        raise self._build_not_svix_error(f"{path} ({response.status_code})")

    def _get_with_retries(self, path: str, query: dict[str, str]) -> httpx.Response:
        for attempt_index in range(MAX_ATTEMPTS):
            if attempt_index:
                self._sleep(2.0 ** (attempt_index - 1))
            try:
                response = self.http.get(path, params=query)
            except httpx.RequestError as error:
                error_message = str(error) or type(error).__name__
                continue
            if response.status_code != 429 and not response.is_server_error:
                return response
            error_message = f"it responded with {response.status_code}"
        raise CommandError(f"Could not read {self._url}: {error_message}. Nothing was imported.", ExitCode.TRY_AGAIN)

    def _build_not_svix_error(self, request_description: str) -> CommandError:
        return CommandError(
            f"The response of {self._url} to /api/v1{request_description} is not that of a Svix server."
        )


def _parse_base_url(raw_url: str) -> str:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(raw_url.strip().rstrip("/").removesuffix("/api/v1"))
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query or url.fragment):
            return str(url)
    raise build_usage_error("--url must look like https://svix.example.com, with no credentials or query.")


def _convert_event_type(event_type: Json, remarks: list[Remark]) -> Json:
    field_mapping = {"description": "description", "archived": "archived", "deprecated": "deprecated"}
    field_mapping |= {"schemas": "schema_versions", "featureFlag": "feature_flag"}
    remarks += _build_unsupported_field_remarks(f"event type {event_type['name']}", event_type, "name", *field_mapping)
    line = {"event_type": event_type["name"]} | {
        field_mapping[name]: value for name, value in event_type.items() if name in field_mapping
    }
    return line | ({"example": examples[0]} if (examples := list_latest_examples(event_type.get("schemas"))) else {})


def _convert_endpoint(workspace_location: str, endpoint: Json, key: str, headers: Json, remarks: list[Remark]) -> Json:
    # Use Svix's id as the reference, so that API calls that identify the endpoint by that id keep working.
    reference = endpoint.get("uid") or endpoint["id"]
    location = f"{workspace_location}, endpoint {reference}"
    supported_fields = ("url", "description", "disabled", "channels", "metadata")
    remarks += _build_unsupported_field_remarks(
        location, endpoint, *supported_fields, "eventTypes", "filterTypes", "throttleRate", "rateLimit"
    )
    rate_limit = endpoint.get("throttleRate") or endpoint.get("rateLimit")
    if rate_limit and rate_limit > MAX_RATE_LIMIT:
        message = f"The rate limit of {rate_limit:,} per second is lowered to the maximum, {MAX_RATE_LIMIT:,}."
        remarks.append(Remark(location, "lowered", message))
    line = {
        "reference": reference,
        **_split_url_credentials(endpoint["url"]),
        "description": endpoint.get("description"),
        # Sorted, because Svix returns these lists in no stable order.
        "event_types": sorted(endpoint.get("eventTypes") or endpoint.get("filterTypes") or ()),
        "channels": sorted(endpoint.get("channels") or ()),
        "metadata": endpoint.get("metadata"),
        "rate_limit": min(rate_limit, MAX_RATE_LIMIT) if rate_limit else None,
        "headers": (headers.get("headers") or {}) | dict.fromkeys(headers.get("sensitive") or (), MASK),
        "enabled": not endpoint.get("disabled"),
    }
    # Svix returns only the public key of a key pair, so the pair cannot be imported.
    if key.startswith(PUBLIC_KEY_PREFIX):
        return line | {"signing": "ed25519"}
    return line | {"signing_secret": SECRET_PREFIX + key.removeprefix(SECRET_PREFIX)}


def _split_url_credentials(raw_url: str) -> Json:
    """Svix sends a URL's credentials as Basic authentication. Pombo keeps them in `auth`."""
    with suppress(httpx.InvalidURL, UnicodeError):
        if (url := httpx.URL(raw_url)).userinfo:
            auth = {"type": "basic", "username": url.username, "password": url.password}
            return {"url": str(url.copy_with(userinfo=b"")), "auth": auth}
    return {"url": raw_url}


def _build_unsupported_field_remarks(location: str, svix_object: Json, *supported_fields: str) -> list[Remark]:
    names = [name for name, value in svix_object.items() if value and name not in (*supported_fields, *_IGNORED_FIELDS)]
    return [Remark(location, "unsupported_field", f"Pombo does not support the field {name}.") for name in names]
