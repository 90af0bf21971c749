"""Queues warnings about client certificates that expire soon. The worker runs this on a schedule."""

from dataclasses import dataclass
from itertools import islice

from pombo_core.aws.audit_store import build_audit_writes
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.jobs import NotifyExpiring, build_outbox_write
from pombo_core.endpoints.certificate_expiry_store import CertificateExpiryStore, ExpiryWarning
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.model.access import SYSTEM_ACTOR
from pombo_core.model.audit import AuditDetail
from pombo_core.model.ids import Clock
from pombo_core.telemetry import log_internal_error

MAX_WARNINGS_PER_RUN = 500


@dataclass(frozen=True)
class CertificateChecker:
    certificate_expiry_store: CertificateExpiryStore
    endpoint_store: EndpointStore
    clock: Clock

    def run(self) -> None:
        due_warnings = self.certificate_expiry_store.list_due(self.clock())
        map_in_parallel(self._send_warning, list(islice(due_warnings, MAX_WARNINGS_PER_RUN)))

    def _send_warning(self, warning: ExpiryWarning) -> None:
        try:
            endpoint, now = self.endpoint_store.find(warning.workspace_uid, warning.endpoint_id), self.clock()
            if endpoint is None or warning.is_superseded(now):
                self.certificate_expiry_store.consume_warning(warning)
            else:
                notification = NotifyExpiring(endpoint.workspace_uid, endpoint.id, warning.expires_at, now)
                audit_entry_writes = build_audit_writes(
                    endpoint, "certificate_expiring", SYSTEM_ACTOR, AuditDetail(until=notification.expires_at), now
                )
                self.certificate_expiry_store.consume_warning(
                    warning, build_outbox_write(notification), *audit_entry_writes
                )
        except Exception as error:
            log_internal_error(
                "could not warn of a certificate; the next run will", error, endpoint_id=warning.endpoint_id
            )
