"""The route for importing event types, workspaces and endpoints in bulk."""

from typing import Annotated, Any

import msgspec
from pydantic import Field

from pombo.catalogue.entries import MAX_TYPE_LENGTH, MAX_TYPES
from pombo.resources import MASK, Import
from pombo_core.model.errors import InvalidInputError
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routes.event_types import EventTypeBody
from pombo_functions.api.routes.webhooks import NewWebhookBody
from pombo_functions.api.routes.workspaces import WorkspaceBody
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body
lazy from pombo_core.operations.import_lines import (
    EndpointLine,
    EventTypeLine,
    ImportPosition,
    ImportRun,
    WorkspaceLine,
)

MAX_LINES = 100
MAX_ENDPOINTS = 100


class ImportBody(Body):
    max_bytes = 2_500_000
    size_limit_text = "2.5 MB"

    lines: Annotated[
        list[Any],
        Field(
            max_length=MAX_LINES,
            description="Each line has either `event_type` and the fields of `PUT /v1/event-types/{type}`, or "
            "`workspace`, the fields of `PUT /v1/workspaces/{id}` and `endpoints`, a list of bodies for "
            "`POST /v1/webhooks`. A request can have up to 100 endpoints in total.",
        ),
    ]
    dry_run: Annotated[bool, Field(description="If true, validate and count the lines without saving them.")] = False
    update: Annotated[
        bool, Field(description="Update existing resources that differ, instead of only reporting them.")
    ] = False
    assumed_types: Annotated[
        list[Annotated[str, Field(max_length=MAX_TYPE_LENGTH)]],
        Field(
            max_length=MAX_TYPES,
            description="Event types that a dry run treats as existing, because earlier requests would create them.",
        ),
    ] = Field(default_factory=list)


class _EventTypeLine(EventTypeBody):
    event_type: str
    archived: bool = False
    feature_flag: Annotated[str, Field(max_length=256)] | None = None
    schema_versions: dict[str, dict[Any, Any]] | None = None


class _WorkspaceLine(WorkspaceBody):
    max_bytes = ImportBody.max_bytes
    size_limit_text = ImportBody.size_limit_text

    workspace: str
    endpoints: list[Any] | None = None


@route("POST", "/imports", "admin", name="create_import")
def create_import(context: RequestContext, body: ImportBody) -> Import:
    """Import event types, workspaces and endpoints

    Each line is validated independently. The import is idempotent: an endpoint is matched by its `reference`, or else
    by its URL. With the Secrets Manager key store, send fewer than 50 endpoints per second, which is that service's
    quota for creating secrets.
    """
    if body.assumed_types and not body.dry_run:
        raise InvalidInputError("invalid_value", "assumed_types: requires `dry_run` to be true.", param="assumed_types")
    if (endpoint_count := sum(map(_count_endpoints, body.lines))) > MAX_ENDPOINTS:
        raise InvalidInputError(
            "invalid_value",
            f"lines: {endpoint_count} endpoints exceed the limit of {MAX_ENDPOINTS} per request. Split the import.",
            param="lines",
        )
    import_run = ImportRun(context.caller.actor, dry_run=body.dry_run, update=body.update)
    type_lines = []
    workspace_lines = []
    for line_index, line in enumerate(body.lines):
        position = ImportPosition(line_index)
        if isinstance(line, dict) and "event_type" in line:
            with import_run.record_rejections(position, "event_types"):
                type_lines.append(_parse_event_type_line(position, line))
        else:
            with import_run.record_rejections(position, "workspaces", _count_endpoints(line)):
                workspace_lines.append(_parse_workspace_line(import_run, position, line))
    assumed_types = [*body.assumed_types, *(line.name for line in type_lines if body.dry_run)]
    context.container.importer.run(import_run, type_lines, workspace_lines, assumed_types)
    counts = (
        import_run.get_counts("event_types"),
        import_run.get_counts("workspaces"),
        import_run.get_counts("endpoints"),
    )
    return Import(body.dry_run, context.settings.key_store, *counts, import_run.remarks)


def _count_endpoints(line: Any) -> int:
    return len(line["endpoints"]) if isinstance(line, dict) and isinstance(line.get("endpoints"), list) else 0


def _parse_line[Line: Body](model: type[Line], value: Any) -> Line:
    """Parses the fields with the same validation as a request body."""
    return model.from_fields(model.parse_fields(msgspec.json.encode(value)))


def _parse_event_type_line(position: ImportPosition, value: Any) -> EventTypeLine:
    line = _parse_line(_EventTypeLine, value)
    fields = line.model_dump(by_alias=True, exclude_unset=True, exclude={"event_type"})
    return EventTypeLine(
        position, line.event_type, fields | ({"label": line.event_type} if fields.get("label") == "" else {})
    )


def _parse_workspace_line(import_run: ImportRun, position: ImportPosition, value: Any) -> WorkspaceLine:
    line = _parse_line(_WorkspaceLine, value)
    endpoint_lines = []
    for endpoint_index, entry in enumerate(line.endpoints or ()):
        endpoint_position = ImportPosition(position.line_index, endpoint_index)
        with import_run.record_rejections(endpoint_position, "endpoints"):
            endpoint_lines.append(_parse_endpoint_line(endpoint_position, entry))
    return WorkspaceLine(position, line.workspace, line.name, line.metadata, endpoint_lines)


def _parse_endpoint_line(position: ImportPosition, value: Any) -> EndpointLine:
    body = _parse_line(NewWebhookBody, value)
    settings = body.to_settings()
    enabled = body.enabled if "enabled" in body.model_fields_set else None
    masked_header_names = [
        name for name, header_value in (settings.get("headers") or {}).items() if header_value == MASK
    ]
    for name in masked_header_names:
        del settings["headers"][name]
    return EndpointLine(position, settings, body.signing, body.signing_secret, enabled, masked_header_names)
