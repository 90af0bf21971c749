"""Imports event types, workspaces and endpoints in bulk. A repeated import creates no duplicates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import zip_longest
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace

from pombo.catalogue.entries import CatalogueEntry
from pombo.signatures import get_hmac_key
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.catalogue.event_type_service import EventTypeService
from pombo_core.endpoints.commits import EndpointCommitter
from pombo_core.endpoints.endpoint_service import EndpointDraft, EndpointEditor
from pombo_core.endpoints.endpoint_store import EndpointStore, build_create_writes, build_endpoint_limit_error
from pombo_core.endpoints.keyring_store import KeyringUnreadableError
from pombo_core.endpoints.secret_rotation import SecretRotator
from pombo_core.model.endpoint import Endpoint, Keyring
from pombo_core.model.endpoint_settings import list_changed_settings
from pombo_core.model.errors import RejectedError, UnavailableError, quote_value
from pombo_core.model.headers import list_extra_headers
from pombo_core.model.ids import MICROSECOND, Clock, check_operator_id, generate_id
from pombo_core.model.labels import build_reference_conflict, validate_metadata
from pombo_core.model.settings import Settings
from pombo_core.operations.import_lines import (
    EndpointLine,
    EventTypeLine,
    ImportPosition,
    ImportRun,
    WorkspaceLine,
    match_existing_endpoints,
)
from pombo_core.workspaces.workspace_store import WorkspaceRecord, WorkspaceStore

ROTATION_GRACE_PERIOD = timedelta(hours=24)
"""How long the previous signing secret stays in use after an import replaces it."""
_CONFLICT_MESSAGE = "Another request changed a workspace during its import. Send the same lines again."
_NEW_SECRET_MESSAGE = "It had no signing_secret, so it gets a new one. Rotate it to obtain a secret for its receiver."
_NEW_KEY_MESSAGE = "It gets a new ed25519 key. Give its receiver the endpoint's public_key."


@dataclass
class _WorkspacePlan:
    """The workspace of one import line, and the endpoints to create in it."""

    line: WorkspaceLine
    record: WorkspaceRecord
    is_new: bool
    existing_endpoint_count: int = 0
    drafts: Sequence[EndpointDraft] = ()


@dataclass(frozen=True)
class Importer:
    settings: Settings
    event_type_service: EventTypeService
    workspace_store: WorkspaceStore
    endpoint_store: EndpointStore
    endpoint_editor: EndpointEditor
    secret_rotator: SecretRotator
    endpoint_committer: EndpointCommitter
    keyless_scope: IdempotencyScope
    """A scope with no idempotency key. A repeated import needs none, because it skips a secret that already matches."""
    clock: Clock

    def run(
        self,
        run: ImportRun,
        type_lines: Sequence[EventTypeLine],
        workspace_lines: Sequence[WorkspaceLine],
        assumed_types: Sequence[str],
    ) -> None:
        """Adds counts and remarks to `run`. After UnavailableError, a repeated import finishes the remainder."""
        for line in type_lines:
            with run.record_rejections(line.position, "event_types"):
                self._import_event_type(run, line)
        plans = self._plan_workspaces(run, workspace_lines)
        # An endpoint may still be subscribed to a type that has been archived since.
        archived_types = [record.id for record in self.event_type_service.list_all() if record.archived]
        extra_types = [CatalogueEntry(name, name) for name in (*assumed_types, *archived_types)]

        # Endpoints are listed by id, and ids sort by time. An offset by index keeps the import's order across threads.
        started_at = self.clock()

        def build_draft(entry: tuple[_WorkspacePlan, EndpointLine]) -> tuple[ImportPosition, EndpointDraft | None]:
            plan, line = entry
            with run.record_rejections(line.position, "endpoints"):
                return line.position, self.endpoint_editor.build_draft(
                    plan.record,
                    line.settings,
                    signing=line.signing,
                    signing_secret=line.signing_secret,
                    enabled=line.enabled is not False,
                    actor=run.actor,
                    extra_types=extra_types,
                    created_at=started_at + (line.position.endpoint_index or 0) * MICROSECOND,
                )
            return line.position, None

        drafts = dict(map_in_parallel(build_draft, [(plan, line) for plan in plans for line in plan.line.endpoints]))
        map_in_parallel(lambda plan: self._plan_endpoints(run, plan, drafts), plans)
        if not run.dry_run:
            self._create_resources(plans)

    def _import_event_type(self, run: ImportRun, line: EventTypeLine) -> None:
        if old_record := self.event_type_service.find(line.name):
            [content] = self.event_type_service.get_contents([old_record])
            stored_fields = {
                name: getattr(content if hasattr(content, name) else old_record, name) for name in line.fields
            }
            if not run.should_overwrite(line.position, "event_types", _list_changed_fields(line.fields, stored_fields)):
                return
        self.event_type_service.upsert(line.name, line.fields, run.actor, dry_run=run.dry_run)
        run.add_count("event_types", "updated" if old_record else "created")

    def _plan_workspaces(self, run: ImportRun, lines: Sequence[WorkspaceLine]) -> list[_WorkspacePlan]:
        valid_lines = {}
        for line in lines:
            with run.record_rejections(line.position, "workspaces", len(line.endpoints)):
                check_operator_id(line.id, "workspace")
                validate_metadata(line.metadata)
                if line.id in valid_lines:
                    message = f"The workspace {quote_value(line.id)} is in the request twice. Merge its lines."
                    raise RejectedError("invalid_value", message, param="workspace")
                valid_lines[line.id] = line
        existing_records, started_at = self.workspace_store.find_many(valid_lines), self.clock()

        def plan_workspace(line: WorkspaceLine) -> _WorkspacePlan:
            if (old_record := existing_records.get(line.id)) is None:
                run.add_count("workspaces", "created")
                workspace_uid = generate_id("ws", started_at + line.position.line_index * MICROSECOND)
                new_record = WorkspaceRecord(workspace_uid, line.id, line.name or line.id, line.metadata or {})
                return _WorkspacePlan(line, new_record, is_new=True)
            imported_fields = {
                "name": line.name or old_record.name,
                "metadata": old_record.metadata if line.metadata is None else line.metadata,
            }
            if run.should_overwrite(
                line.position,
                "workspaces",
                _list_changed_fields(imported_fields, {"name": old_record.name, "metadata": old_record.metadata}),
            ):
                if not run.dry_run:
                    self.workspace_store.save(line.id, line.name, self.clock(), line.metadata)
                run.add_count("workspaces", "updated")
            return _WorkspacePlan(line, old_record, is_new=False)

        return map_in_parallel(plan_workspace, valid_lines.values())

    def _plan_endpoints(
        self, run: ImportRun, plan: _WorkspacePlan, drafts: Mapping[ImportPosition, EndpointDraft | None]
    ) -> None:
        existing_endpoints = [] if plan.is_new else self.endpoint_store.list_by_workspace(plan.record.uid)
        if existing_endpoints is None:
            raise UnavailableError(_CONFLICT_MESSAGE)
        drafted_lines = [(line, draft) for line in plan.line.endpoints if (draft := drafts[line.position])]
        matches = match_existing_endpoints([draft.endpoint for _, draft in drafted_lines], existing_endpoints)
        new_drafts, references = list[EndpointDraft](), set[str | None]()
        for (line, draft), old_endpoint in zip(drafted_lines, matches, strict=True):
            with run.record_rejections(line.position, "endpoints"):
                if draft.endpoint.reference and draft.endpoint.reference in references:
                    raise build_reference_conflict("endpoint")
                references.add(draft.endpoint.reference)
                if old_endpoint:
                    self._update_endpoint(run, line, draft, old_endpoint)
                    continue
                if len(existing_endpoints) + len(new_drafts) >= self.settings.max_endpoints:
                    raise build_endpoint_limit_error(self.settings.max_endpoints)
                new_drafts.append(draft)
                run.add_count("endpoints", "created")
                _report_missing_headers(run, line, draft.keyring)
                if line.signing_secret is None:
                    run.add_remark(
                        line.position,
                        "new_secret",
                        _NEW_KEY_MESSAGE if line.signing == "ed25519" else _NEW_SECRET_MESSAGE,
                    )
        plan.existing_endpoint_count, plan.drafts = len(existing_endpoints), new_drafts

    def _update_endpoint(
        self, run: ImportRun, line: EndpointLine, draft: EndpointDraft, old_endpoint: Endpoint
    ) -> None:
        """Compares and updates only the fields that `line` provides."""
        try:
            keyring = self.endpoint_committer.get_keyring(old_endpoint)
        except KeyringUnreadableError:
            raise UnavailableError(_CONFLICT_MESSAGE) from None
        _report_missing_headers(run, line, keyring)
        masked_names = {name.lower() for name in line.masked_header_names}
        headers = draft.keyring.headers | {
            name: header_value for name, header_value in keyring.headers.items() if name.lower() in masked_names
        }
        changed_fields = list_changed_settings(old_endpoint, draft.endpoint) + list_changed_settings(
            keyring, replace(draft.keyring, headers=headers)
        )
        edits = {
            name: headers if name == "headers" else line.settings[name]
            for name in changed_fields
            if name in line.settings
        }
        # A reference equal to the endpoint's id only selects the endpoint, and is not stored.
        if edits.get("reference") == old_endpoint.id:
            del edits["reference"]
        is_toggled = line.enabled not in (None, old_endpoint.disabled is None)
        is_rotated = line.signing_secret is not None and get_hmac_key(draft.keyring.current_secret) != get_hmac_key(
            keyring.current_secret
        )
        if not run.should_overwrite(
            line.position, "endpoints", [*edits, *["enabled"] * is_toggled, *["signing_secret"] * is_rotated]
        ):
            return
        if (edits or is_toggled) and not run.dry_run:
            self.endpoint_editor.update(
                old_endpoint.workspace_uid, old_endpoint.id, edits, enabled=line.enabled, actor=run.actor
            )
        if is_rotated and not run.dry_run:
            self.secret_rotator.rotate(
                old_endpoint.workspace_uid,
                old_endpoint.id,
                grace=ROTATION_GRACE_PERIOD,
                signing="hmac",
                signing_secret=line.signing_secret,
                actor=run.actor,
                idempotency_scope=self.keyless_scope,
            )
        run.add_count("endpoints", "updated")

    def _create_resources(self, plans: Sequence[_WorkspacePlan]) -> None:
        if not self.workspace_store.create_many(plan.record for plan in plans if plan.is_new):
            raise UnavailableError(_CONFLICT_MESSAGE)
        drafts = [draft for plan in plans for draft in plan.drafts]
        self.endpoint_committer.put_keyrings(
            {draft.endpoint.keyring_ref: draft.keyring for draft in drafts}, old_refs={}
        )
        # Creating an endpoint updates its workspace's endpoint count, so each round creates one per workspace. The
        # planned count is passed as the limit, so that two concurrent imports cannot both create the same endpoint.
        for round_number, round_drafts in enumerate(zip_longest(*(plan.drafts for plan in plans)), 1):
            changes = [
                [
                    *build_create_writes(draft.endpoint, plan.existing_endpoint_count + round_number),
                    *draft.audit_entry_writes,
                ]
                for plan, draft in zip(plans, round_drafts, strict=True)
                if draft
            ]
            if not self.endpoint_committer.commit_changes(changes):
                raise UnavailableError(_CONFLICT_MESSAGE)


def _report_missing_headers(run: ImportRun, line: EndpointLine, keyring: Keyring) -> None:
    sent_names = {name.lower() for name, _ in list_extra_headers(keyring)}
    if missing_names := ", ".join(sorted(name for name in line.masked_header_names if name.lower() not in sent_names)):
        message = f"The source does not show the value of {missing_names}. Set it on the endpoint."
        run.add_remark(line.position, "header_withheld", message)


def _list_changed_fields(imported_fields: Mapping[str, Any], stored_fields: Mapping[str, Any]) -> list[str]:
    # Compare the values as JSON, because `True == 1` in Python.
    return [
        name
        for name in imported_fields
        if encode(imported_fields[name], order="sorted") != encode(stored_fields[name], order="sorted")
    ]
