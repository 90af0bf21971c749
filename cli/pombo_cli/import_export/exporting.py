"""Exports a deployment in the import format."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pombo import Client, NotFoundError
from pombo.resources import EventType, Webhook, Workspace
from pombo_cli.import_export.lines import Remark
from pombo_cli.import_export.threads import prefetch_results
from pombo_core.model.endpoint_settings import ENDPOINT_SETTINGS

_EVENT_TYPE_FIELDS = ("label", "description", "default", "deprecated", "archived", "schema", "example")

Json = dict[str, Any]


def export_lines(
    client: Client, remarks: list[Remark], report_progress: Callable[[int, int], object]
) -> Iterator[Json]:
    """Yield event types, then workspaces, oldest first. `report_progress` gets (completed, total) workspaces."""
    yield from map(_build_event_type_line, client.event_types.list(archived=True))
    workspaces = list(client.workspaces.list())[::-1]

    def list_endpoints(workspace: Workspace) -> list[Webhook] | None:
        with suppress(NotFoundError):
            return list(client.for_workspace(workspace.id).webhooks.list())[::-1]
        return None

    for completed_count, (workspace, endpoints) in enumerate(
        zip(workspaces, prefetch_results(list_endpoints, workspaces), strict=True), 1
    ):
        if endpoints is not None:
            yield _build_workspace_line(workspace, endpoints, remarks)
        report_progress(completed_count, len(workspaces))


def _build_event_type_line(event_type: EventType) -> Json:
    return {"event_type": event_type.id} | {
        name: value for name in _EVENT_TYPE_FIELDS if (value := getattr(event_type, name)) is not None
    }


def _build_workspace_line(workspace: Workspace, endpoints: list[Webhook], remarks: list[Remark]) -> Json:
    url_counts, entries = Counter(endpoint.url for endpoint in endpoints), []
    for endpoint in endpoints:
        settings = {name: value for name in ENDPOINT_SETTINGS if (value := getattr(endpoint, name))}
        if endpoint.template is not None:
            settings["template"] = endpoint.template  # Even an empty one: without it, the event's data would be sent.
        # Header values are masked, and an import treats a masked value as omitted.
        entry = {
            name: value
            for name, value in settings.items()
            if name == "headers" or not ENDPOINT_SETTINGS[name].is_secret
        }
        if url_counts[endpoint.url] > 1:
            entry.setdefault("reference", endpoint.id)
        entries.append(entry | {"enabled": endpoint.enabled, "signing": endpoint.signing})
        if secret_fields := [name for name in settings if ENDPOINT_SETTINGS[name].is_secret]:
            location = f"workspace {workspace.id}, endpoint {endpoint.reference or endpoint.id}"
            remarks.append(Remark(location, "secret_left_out", f"Secret fields omitted: {', '.join(secret_fields)}."))
    metadata = {"metadata": workspace.metadata} if workspace.metadata else {}
    return {"workspace": workspace.id, "name": workspace.name, **metadata, "endpoints": entries}
