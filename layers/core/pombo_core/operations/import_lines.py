"""Defines an import's lines, matches them to existing endpoints, and collects a run's counts and remarks."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from pombo.resources import ImportCounts, ImportRemark, Signing
from pombo_core.model.access import Actor
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.endpoint_settings import list_changed_settings
from pombo_core.model.errors import RejectedError

ImportResourceType = Literal["event_types", "workspaces", "endpoints"]
ImportResult = Literal["created", "updated", "existing", "refused"]


class ImportPosition(NamedTuple):
    """The zero-based indexes of a line in the request, and of an endpoint in that line."""

    line_index: int
    endpoint_index: int | None = None


class EventTypeLine(NamedTuple):
    position: ImportPosition
    name: str
    fields: dict[str, Any]


class EndpointLine(NamedTuple):
    position: ImportPosition
    settings: dict[str, Any]
    signing: Signing
    signing_secret: str | None
    enabled: bool | None
    masked_header_names: list[str]
    """The names of the headers whose values the export masked. `settings` omits these headers."""


class WorkspaceLine(NamedTuple):
    position: ImportPosition
    id: str
    name: str | None
    metadata: dict[str, str] | None
    endpoints: list[EndpointLine]


class ImportRun:
    """One request's options, counts and remarks. Threads may share it."""

    def __init__(self, actor: Actor, *, dry_run: bool, update: bool) -> None:
        self.actor, self.dry_run, self.update = actor, dry_run, update
        self._remarks: list[ImportRemark] = []
        self._counts: Counter[tuple[ImportResourceType, ImportResult]] = Counter()
        self._lock = threading.Lock()

    @property
    def remarks(self) -> list[ImportRemark]:
        return sorted(
            self._remarks, key=lambda remark: (remark.line, -1 if remark.endpoint is None else remark.endpoint)
        )

    def get_counts(self, resource_type: ImportResourceType) -> ImportCounts:
        return ImportCounts(
            **{result: count for (counted_type, result), count in self._counts.items() if counted_type == resource_type}
        )

    def add_count(self, resource_type: ImportResourceType, result: ImportResult, count: int = 1) -> None:
        with self._lock:
            self._counts[resource_type, result] += count

    def add_remark(self, position: ImportPosition, code: str, message: str) -> None:
        self._remarks.append(ImportRemark(*position, code, message, None, refused=False))

    @contextmanager
    def record_rejections(
        self, position: ImportPosition, resource_type: ImportResourceType, endpoint_count: int = 0
    ) -> Iterator[None]:
        """Records a RejectedError as a remark, so that the import continues with the next line."""
        try:
            yield
        except RejectedError as error:
            self._remarks.append(ImportRemark(*position, error.code, error.message, error.param, refused=True))
            self.add_count(resource_type, "refused")
            self.add_count("endpoints", "refused", endpoint_count)

    def should_overwrite(
        self, position: ImportPosition, resource_type: ImportResourceType, changed_fields: Sequence[str]
    ) -> bool:
        """True if `update` is set and `changed_fields` is not empty. Otherwise counts the resource as existing."""
        if changed_fields and self.update:
            return True
        self.add_count(resource_type, "existing")
        if changed_fields:
            self.add_remark(
                position,
                "differs",
                f"It already exists and was not changed. It differs in {', '.join(changed_fields)}.",
            )
        return False


def match_existing_endpoints(
    imported_endpoints: Sequence[Endpoint], existing_endpoints: Sequence[Endpoint]
) -> list[Endpoint | None]:
    """Returns the matching existing endpoint, or None, for each imported one. No endpoint matches twice.

    A reference matches an existing reference or id. Without a reference, the address must match. If several endpoints
    share an address, those with equal settings are paired first.
    """

    def has_same_address(new: Endpoint, old: Endpoint) -> bool:
        return new.reference is None and old.reference is None and new.address == old.address

    predicates: list[Callable[[Endpoint, Endpoint], bool]] = [
        lambda new, old: new.reference is not None and new.reference in (old.reference, old.id),
        lambda new, old: has_same_address(new, old) and not list_changed_settings(old, new),
        has_same_address,
    ]
    matches: list[Endpoint | None] = [None] * len(imported_endpoints)
    unmatched_by_id = {old.id: old for old in existing_endpoints}
    for predicate in predicates:
        for index, new in enumerate(imported_endpoints):
            if matches[index] is None and (
                match := next((old for old in unmatched_by_id.values() if predicate(new, old)), None)
            ):
                matches[index] = unmatched_by_id.pop(match.id)
    return matches
