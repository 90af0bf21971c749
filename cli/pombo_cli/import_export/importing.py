"""Sends an import in batches, and aggregates the responses."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from pombo import Client
from pombo.catalogue.entries import MAX_TYPES, is_valid_type_name
from pombo.resources import Import, ImportCounts, KeyStoreName
from pombo_cli.import_export.lines import MAX_ENTRY_BYTES, ImportContents, ImportEntry, Remark
from pombo_cli.import_export.throttle import Throttle

MAX_BATCH_SIZE = 100
"""The maximum number of lines, and of endpoints, in one request."""
RESOURCE_KINDS = ("event_types", "workspaces", "endpoints")


class ImportReport(msgspec.Struct):
    dry_run: bool
    key_store: KeyStoreName
    remarks: list[Remark]
    event_types: ImportCounts = msgspec.field(default_factory=ImportCounts)
    workspaces: ImportCounts = msgspec.field(default_factory=ImportCounts)
    endpoints: ImportCounts = msgspec.field(default_factory=ImportCounts)
    key_store_usd_per_month: float = 0
    """The cost for all endpoints of the import that exist after it, including those that existed before."""


class _ImportLine(NamedTuple):
    entry: ImportEntry
    endpoints: list[ImportEntry]
    is_continuation: bool = False
    """True if the line holds endpoints that did not fit in the workspace's previous request. It is sent alone."""

    @property
    def fields(self) -> dict[str, Any]:
        endpoint_fields = {"endpoints": [endpoint.fields for endpoint in self.endpoints]} if self.endpoints else {}
        return {**self.entry.fields, **endpoint_fields}


def count_entries(contents: ImportContents) -> int:
    return len(contents.event_types) + sum(1 + len(endpoints) for _, endpoints in contents.workspaces.values())


def send_import(
    client: Client,
    contents: ImportContents,
    report: ImportReport,
    throttle: Throttle,
    *,
    update: bool,
    advance_progress: Callable[[int], object],
) -> None:
    """Update `report` after each batch, so that it holds the partial results if this raises."""
    is_throttled = throttle.rate and report.key_store == "secrets-manager" and not report.dry_run
    # An update can create two secrets: one for the headers, and one for the rotation.
    secrets_per_endpoint = 2 if update else 1
    # A batch uses a third of the rate, so that new batches can start while the previous one still counts against it.
    max_endpoints = (
        min(max(throttle.rate // (3 * secrets_per_endpoint), 1), MAX_BATCH_SIZE) if is_throttled else MAX_BATCH_SIZE
    )
    assumed_types: list[str] = []
    for batch in _split_into_batches(_build_lines(contents, max_endpoints), max_endpoints):
        throttle.wait_for_capacity(secrets_per_endpoint * sum(len(line.endpoints) for line in batch))
        response = client.imports.create(
            [line.fields for line in batch], dry_run=report.dry_run, update=update, assumed_types=assumed_types
        )
        throttle.record_usage(response.endpoints.created + 2 * response.endpoints.updated if is_throttled else 0)
        _add_to_report(report, batch, response)
        if report.dry_run:
            assumed_types = [*assumed_types, *_list_accepted_types(batch, response)][:MAX_TYPES]
        advance_progress(sum(len(line.endpoints) + (not line.is_continuation) for line in batch))


def _build_lines(contents: ImportContents, max_endpoints: int) -> Iterator[_ImportLine]:
    yield from (_ImportLine(entry, []) for entry in contents.event_types)
    for workspace, endpoints in contents.workspaces.values():
        if len(endpoints) <= max_endpoints and _compute_encoded_size(endpoints) <= MAX_ENTRY_BYTES:
            yield _ImportLine(workspace, endpoints)
            continue
        line, line_bytes = _ImportLine(workspace, []), 0
        # Keep endpoints with the same URL and no reference together: the API distinguishes them only within a request.
        for _, group in groupby(sorted(endpoints, key=_get_endpoint_identity), _get_endpoint_identity):
            matching_endpoints = list(group)
            line_bytes += _compute_encoded_size(matching_endpoints)
            if line.endpoints and (
                len(line.endpoints) + len(matching_endpoints) > max_endpoints or line_bytes > MAX_ENTRY_BYTES
            ):
                yield line
                line = _ImportLine(workspace, [], is_continuation=True)
                line_bytes = _compute_encoded_size(matching_endpoints)
            line.endpoints.extend(matching_endpoints)
        yield line


def _get_endpoint_identity(endpoint: ImportEntry) -> str:
    fields = endpoint.fields if isinstance(endpoint.fields, dict) else {}
    return str(fields.get("reference") or fields.get("url")).strip()


def _compute_encoded_size(entries: list[ImportEntry]) -> int:
    return len(msgspec.json.encode([entry.fields for entry in entries]))


def _split_into_batches(lines: Iterator[_ImportLine], max_endpoints: int) -> Iterator[list[_ImportLine]]:
    batch: list[_ImportLine] = []
    endpoint_count = batch_bytes = 0
    for line in lines:
        line_bytes = _compute_encoded_size([line.entry, *line.endpoints])
        is_full = (
            len(batch) == MAX_BATCH_SIZE
            or endpoint_count + len(line.endpoints) > max_endpoints
            or batch_bytes + line_bytes > MAX_ENTRY_BYTES
        )
        if batch and (is_full or line.is_continuation or batch[0].is_continuation):
            yield batch
            batch, endpoint_count, batch_bytes = [], 0, 0
        batch.append(line)
        endpoint_count, batch_bytes = endpoint_count + len(line.endpoints), batch_bytes + line_bytes
    if batch:
        yield batch


def _list_accepted_types(batch: list[_ImportLine], response: Import) -> list[str]:
    rejected_indexes = {remark.line for remark in response.remarks if remark.refused}
    names = (
        line.entry.fields.get("event_type", "") for index, line in enumerate(batch) if index not in rejected_indexes
    )
    return [name.strip() for name in names if is_valid_type_name(name.strip())]


def _add_to_report(report: ImportReport, batch: list[_ImportLine], response: Import) -> None:
    for kind in RESOURCE_KINDS:
        # A workspace that spans several requests is counted only in the first.
        if kind != "workspaces" or not batch[0].is_continuation:
            counts = getattr(report, kind)
            for outcome, count in msgspec.structs.asdict(getattr(response, kind)).items():
                setattr(counts, outcome, getattr(counts, outcome) + count)
    for remark in response.remarks:
        line = batch[remark.line]
        if remark.endpoint is not None or not line.is_continuation:
            entry = line.entry if remark.endpoint is None else line.endpoints[remark.endpoint]
            report.remarks.append(Remark(entry.location, remark.code, remark.message, remark.refused))
