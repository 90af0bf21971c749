"""Finds, creates, updates and deletes endpoints, and reads their signing secrets."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from pombo.catalogue.entries import CatalogueEntry
from pombo.resources import Signing
from pombo_core.aws.audit_store import build_audit_writes
from pombo_core.aws.calls import iterate_with_backoff
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.aws.rows import Window, Write
from pombo_core.catalogue.live_catalogue import LiveCatalogue
from pombo_core.endpoints.commits import EndpointCommitter
from pombo_core.endpoints.destination_checks import DestinationChecker
from pombo_core.endpoints.endpoint_store import (
    EndpointStore,
    build_create_writes,
    build_decrement_count_write,
    build_endpoint_limit_error,
    build_index_writes,
    build_update_write,
)
from pombo_core.endpoints.keyring_store import KeyringUnreadableError
from pombo_core.endpoints.settings_validation import validate_endpoint_settings
from pombo_core.endpoints.signing_secrets import resolve_signing_secret
from pombo_core.model.access import Actor
from pombo_core.model.audit import AuditDetail
from pombo_core.model.endpoint import DisabledState, Endpoint, Keyring
from pombo_core.model.endpoint_settings import ENDPOINT_SETTINGS, list_changed_settings
from pombo_core.model.endpoint_types import check_endpoint_type
from pombo_core.model.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    UnavailableError,
    quote_value,
    require_found,
)
from pombo_core.model.headers import check_extra_headers
from pombo_core.model.ids import Clock, generate_id, is_id
from pombo_core.model.labels import build_reference_conflict
from pombo_core.model.settings import Settings
from pombo_core.workspaces.request_limits import RequestLimiter
from pombo_core.workspaces.workspace_store import WorkspaceRecord, build_workspace_exists_check


class EndpointDraft(NamedTuple):
    """A validated new endpoint that is not stored yet, with its keyring and the writes of its audit entries."""

    endpoint: Endpoint
    keyring: Keyring
    audit_entry_writes: list[Write]


class EndpointFinder:
    """Raises NotFoundError for an endpoint that is not in the workspace `workspace_uid`."""

    def __init__(self, endpoint_store: EndpointStore) -> None:
        self._endpoint_store = endpoint_store

    def get(self, workspace_uid: str, endpoint_id: str) -> Endpoint:
        return require_found(
            self._endpoint_store.find(workspace_uid, endpoint_id) if is_id("wh", endpoint_id) else None, "webhook"
        )

    def list_all(self, workspace_uid: str, endpoint_ids: list[str] | None = None) -> list[Endpoint]:
        endpoints = require_found(self._endpoint_store.list_by_workspace(workspace_uid), "workspace")
        if unknown_ids := set(endpoint_ids or ()) - {endpoint.id for endpoint in endpoints}:
            message = f"There is no endpoint {quote_value(min(unknown_ids))}. Remove it from endpoint_ids."
            raise NotFoundError("webhook_not_found", message, param="endpoint_ids")
        return [endpoint for endpoint in endpoints if endpoint_ids is None or endpoint.id in endpoint_ids]

    def find_by_reference(self, workspace_uid: str, reference: str) -> Endpoint | None:
        return next((endpoint for endpoint in self.list_all(workspace_uid) if endpoint.reference == reference), None)

    def list_newest_first(self, workspace_uid: str, window: Window, *, reference: str | None = None) -> list[Endpoint]:
        matches = (
            endpoint for endpoint in reversed(self.list_all(workspace_uid)) if reference in (None, endpoint.reference)
        )
        return [endpoint for endpoint in matches if endpoint.id < (window.before or "~")]


class EndpointEditor:
    """`provided_fields` holds settings by name, with the types and limits that `ENDPOINT_SETTINGS` declares."""

    def __init__(
        self,
        settings: Settings,
        catalogue: LiveCatalogue,
        endpoint_finder: EndpointFinder,
        endpoint_committer: EndpointCommitter,
        request_limiter: RequestLimiter,
        destination_checker: DestinationChecker,
        build_drain_writes: Callable[[Endpoint], list[Write]],
        clock: Clock,
    ) -> None:
        self._build_drain_writes = build_drain_writes
        self._settings = settings
        self._endpoint_finder = endpoint_finder
        self._endpoint_committer = endpoint_committer
        self._catalogue = catalogue
        self._request_limiter = request_limiter
        self._destination_checker = destination_checker
        self._clock = clock

    def create(
        self,
        workspace: WorkspaceRecord,
        provided_fields: Mapping[str, Any],
        *,
        signing: Signing,
        signing_secret: str | None,
        enabled: bool = True,
        actor: Actor,
        idempotency_scope: IdempotencyScope,
    ) -> tuple[Endpoint, str]:
        """Returns the endpoint and its secret."""
        idempotency_scope.reject_if_secret_shown()
        endpoint, keyring, audit_entry_writes = self.build_draft(
            workspace, provided_fields, signing=signing, signing_secret=signing_secret, enabled=enabled, actor=actor
        )
        # The transaction also detects these conflicts. Checking first avoids storing a keyring only to delete it.
        if conflict := self._find_conflict(endpoint):
            idempotency_scope.reject_if_secret_shown()
            raise conflict

        repeat_message = (
            f"An earlier try of this request created the endpoint {endpoint.id}, and its secret cannot be shown again. "
            "If you lost it, rotate it once: a second rotation inside the grace window would drop the secret that is "
            "still deployed."
        )
        writes = [
            *idempotency_scope.build_secret_shown_writes(repeat_message, resource_id=endpoint.id),
            *build_create_writes(endpoint, self._settings.max_endpoints),
            *audit_entry_writes,
        ]
        try:
            self._endpoint_committer.commit_with_keyring(endpoint.keyring_ref, keyring, None, writes)
        except ConflictError:
            # The condition on the count also fails if the workspace was just deleted. Then this raises NotFoundError.
            self._endpoint_finder.list_all(workspace.uid)
            raise
        return endpoint, keyring.current_secret

    def build_draft(
        self,
        workspace: WorkspaceRecord,
        provided_fields: Mapping[str, Any],
        *,
        signing: Signing,
        signing_secret: str | None,
        enabled: bool,
        actor: Actor,
        extra_types: Sequence[CatalogueEntry] = (),
        created_at: datetime | None = None,
    ) -> EndpointDraft:
        """Validates a new endpoint without storing it. It may subscribe to `extra_types` besides the catalogue's."""
        settings, workspace_uid, now = self._settings, workspace.uid, created_at or self._clock()
        secret = resolve_signing_secret(settings, signing, signing_secret)
        keyring = Keyring(secret, **validate_endpoint_settings(provided_fields, None, settings, secret=True))
        check_extra_headers(settings, keyring)
        ref = self._endpoint_committer.build_keyring_ref(workspace_uid, generate_id("wh", now))
        values = self._validate_fields(provided_fields, None, extra_types)
        endpoint = Endpoint(workspace_uid, workspace.id, ref.endpoint_id, ref, **values).with_keyring(ref, keyring)
        endpoint = self._apply_enabled(endpoint, enabled)
        check_endpoint_type(settings, endpoint, None)
        self._request_limiter.count_request(workspace_uid, actor, "secrets")
        self._destination_checker.check_destination(endpoint, actor)
        audit_entry_writes = [
            *build_audit_writes(
                endpoint, "created", actor, AuditDetail(endpoint.url, event_types=endpoint.event_types), now
            ),
            *([] if enabled else build_audit_writes(endpoint, "disabled", actor, AuditDetail(), self._clock())),
        ]
        return EndpointDraft(endpoint, keyring, audit_entry_writes)

    def update(
        self,
        workspace_uid: str,
        endpoint_id: str,
        provided_fields: Mapping[str, Any],
        *,
        enabled: bool | None = None,
        signing: Signing | None = None,
        expected_version: int | None = None,
        actor: Actor,
        on_enable: Callable[[Endpoint, Actor], list[Write]] | None = None,
    ) -> Endpoint:
        """Updates only `provided_fields`. `signing`, if set, must equal the endpoint's current method.

        If the update enables the endpoint, the writes from `on_enable` are in the same transaction.
        """
        if _has_secrets(provided_fields):
            self._request_limiter.count_request(workspace_uid, actor, "secrets")
        for _ in iterate_with_backoff():
            old_endpoint = self._endpoint_finder.get(workspace_uid, endpoint_id)
            old_endpoint.require_version(expected_version)
            if signing not in (None, old_endpoint.signing):
                message = f"To change signing from {old_endpoint.signing!r} to {signing!r}, rotate the secret."
                raise InvalidInputError("invalid_value", message, param="signing")
            new_endpoint = self._apply_enabled(
                replace(old_endpoint, **self._validate_fields(provided_fields, old_endpoint)), enabled
            )
            check_endpoint_type(self._settings, new_endpoint, old_endpoint)
            if "url" in provided_fields or new_endpoint.destination != old_endpoint.destination:
                self._destination_checker.check_destination(new_endpoint, actor)
            extra_writes = (
                on_enable(old_endpoint, actor)
                if on_enable and old_endpoint.disabled and not new_endpoint.disabled
                else []
            )
            with suppress(KeyringUnreadableError):
                if updated_endpoint := self._commit_update(
                    old_endpoint, new_endpoint, provided_fields, actor, extra_writes
                ):
                    break
        assert updated_endpoint
        return updated_endpoint

    def delete(
        self, workspace_uid: str, endpoint_id: str, *, expected_version: int | None = None, actor: Actor
    ) -> None:
        for _ in iterate_with_backoff():
            endpoint = self._endpoint_finder.get(workspace_uid, endpoint_id)
            endpoint.require_version(expected_version)
            audit_entry_writes = build_audit_writes(
                endpoint, "removed", actor, AuditDetail(endpoint.url), self._clock()
            )
            if self._endpoint_committer.delete(
                endpoint, build_decrement_count_write(workspace_uid), *audit_entry_writes
            ):
                return

    def _find_conflict(self, new_endpoint: Endpoint) -> ConflictError | None:
        existing_endpoints = self._endpoint_finder.list_all(new_endpoint.workspace_uid)
        for existing_endpoint in existing_endpoints:
            if new_endpoint.reference and existing_endpoint.reference == new_endpoint.reference:
                return build_reference_conflict("endpoint", existing_endpoint.id)
        return (
            build_endpoint_limit_error(self._settings.max_endpoints)
            if len(existing_endpoints) >= self._settings.max_endpoints
            else None
        )

    def _validate_fields(
        self,
        provided_fields: Mapping[str, Any],
        old_endpoint: Endpoint | None,
        extra_types: Sequence[CatalogueEntry] = (),
    ) -> dict[str, Any]:
        """Validates the non-secret `provided_fields` against the current catalogue, and returns their stored values."""
        catalogue = self._catalogue.get_for_types(provided_fields.get("event_types") or []).unarchive_subscribed_types(
            old_endpoint.event_types if old_endpoint else []
        )
        catalogue = replace(catalogue, events=(*catalogue.events, *extra_types))
        values = validate_endpoint_settings(
            provided_fields, old_endpoint, replace(self._settings, catalogue=catalogue), secret=False
        )
        if "filter" in values and (old_endpoint is None or values["filter"] is not old_endpoint.filter):
            values["filter_on_data"] = bool(values["filter"]) and not self._settings.wire_format.envelope
        return values

    def _apply_enabled(self, endpoint: Endpoint, enabled: bool | None) -> Endpoint:
        if enabled in (None, endpoint.disabled is None):
            return endpoint
        if enabled:
            return replace(endpoint, disabled=None, health=replace(endpoint.health, failure_count=0))
        return replace(endpoint, disabled=DisabledState("user", self._clock()))

    def _commit_update(
        self,
        old_endpoint: Endpoint,
        new_endpoint: Endpoint,
        provided_fields: Mapping[str, Any],
        actor: Actor,
        extra_writes: list[Write],
    ) -> Endpoint | None:
        """Returns the endpoint as stored, or None if a concurrent change committed first."""
        changed_fields, keyring = list_changed_settings(old_endpoint, new_endpoint), None
        if _has_secrets(provided_fields):
            old_keyring = self._endpoint_committer.get_keyring(old_endpoint)
            edited_keyring = replace(
                old_keyring, **validate_endpoint_settings(provided_fields, old_keyring, self._settings, secret=True)
            )
            check_extra_headers(self._settings, edited_keyring)
            if changed_secrets := list_changed_settings(old_keyring, edited_keyring):
                changed_fields, keyring = changed_fields + changed_secrets, edited_keyring
                new_endpoint = new_endpoint.with_keyring(
                    self._endpoint_committer.build_keyring_ref(old_endpoint.workspace_uid, old_endpoint.id),
                    edited_keyring,
                )
                check_endpoint_type(self._settings, new_endpoint, old_endpoint)
                self._destination_checker.check_token_url(new_endpoint)

        audit_entry_writes = self._build_audit_writes(old_endpoint, new_endpoint, changed_fields, actor)
        if not audit_entry_writes:
            return old_endpoint
        new_endpoint = replace(new_endpoint, version=old_endpoint.version + 1, edited_at=self._clock())
        if old_endpoint.is_reactivated_by(new_endpoint):
            new_endpoint = replace(new_endpoint, health=replace(new_endpoint.health, failing_since=None))
        writes = [
            build_update_write(
                old_endpoint,
                new_endpoint,
                cleared_at=self._clock() if old_endpoint.disabled and not new_endpoint.disabled else None,
            ),
            *build_index_writes(old_endpoint, new_endpoint),
            *audit_entry_writes,
            *extra_writes,
        ]
        may_have_backlog = old_endpoint.paused or old_endpoint.rate_limit
        if may_have_backlog and (
            old_endpoint.paused != new_endpoint.paused or old_endpoint.rate_limit != new_endpoint.rate_limit
        ):
            writes += self._build_drain_writes(new_endpoint)
        if keyring:
            is_committed = self._endpoint_committer.commit_with_keyring(
                new_endpoint.keyring_ref, keyring, old_endpoint.keyring_ref, writes
            )
        else:
            is_committed = self._endpoint_committer.commit(writes)
        return new_endpoint if is_committed else None

    def _build_audit_writes(
        self, old_endpoint: Endpoint, new_endpoint: Endpoint, changed_fields: list[str], actor: Actor
    ) -> list[Write]:
        writes = []
        if "paused" in changed_fields:
            writes += build_audit_writes(
                new_endpoint,
                "paused" if new_endpoint.paused else "resumed",
                actor,
                AuditDetail(changed=["paused"]),
                self._clock(),
            )
        if changed_fields := [name for name in changed_fields if name != "paused"]:
            detail = AuditDetail(
                url=new_endpoint.url if "url" in changed_fields else None,
                previous_url=old_endpoint.url if "url" in changed_fields else None,
                event_types=new_endpoint.event_types if "event_types" in changed_fields else None,
                changed=changed_fields,
            )
            writes += build_audit_writes(new_endpoint, "updated", actor, detail, self._clock())
        if new_endpoint.disabled != old_endpoint.disabled:
            writes += build_audit_writes(
                new_endpoint, "disabled" if new_endpoint.disabled else "enabled", actor, AuditDetail(), self._clock()
            )
        return writes


def _has_secrets(provided_fields: Mapping[str, Any]) -> bool:
    return any(ENDPOINT_SETTINGS[name].is_secret for name in provided_fields)


@dataclass(frozen=True)
class SecretReader:
    endpoint_finder: EndpointFinder
    endpoint_committer: EndpointCommitter
    clock: Clock

    def read_secret(self, workspace_uid: str, endpoint_id: str, actor: Actor) -> str:
        """Writes an audit entry, then returns the secret. For ed25519, returns only the public key."""
        for _ in iterate_with_backoff():
            endpoint = self.endpoint_finder.get(workspace_uid, endpoint_id)
            if endpoint.public_key:
                return endpoint.public_key
            with suppress(KeyringUnreadableError):
                secret = self.endpoint_committer.get_keyring(endpoint).current_secret
                audit_entry_writes = build_audit_writes(endpoint, "secret_read", actor, AuditDetail(), self.clock())
                self.endpoint_committer.commit([build_workspace_exists_check(workspace_uid), *audit_entry_writes])
                return secret
        raise UnavailableError
