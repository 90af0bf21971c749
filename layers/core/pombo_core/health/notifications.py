"""Notifies a workspace's members that an endpoint is failing, was disabled, or has an expiring client certificate."""

from collections.abc import Mapping
from dataclasses import dataclass

from pombo_core.aws.jobs import Notification, NotifyDisabled, NotifyExpiring, NotifyFailing
from pombo_core.aws.rows import Window
from pombo_core.endpoints.endpoint_store import EndpointStore
from pombo_core.health.health_store import HealthStore
from pombo_core.health.mail import Mailer
from pombo_core.model.settings import Settings
from pombo_core.workspaces.member_store import MemberStore
from pombo_core.workspaces.workspace_store import WorkspaceStore

_TIME_FORMAT = "%Y-%m-%d %H:%M UTC"


@dataclass(frozen=True)
class NotificationService:
    settings: Settings
    health_store: HealthStore
    workspace_store: WorkspaceStore
    endpoint_store: EndpointStore
    member_store: MemberStore
    mailer: Mailer

    def notify_disabled(self, notification: NotifyDisabled) -> None:
        details = {
            "Endpoint": f"{notification.masked_url} ({notification.endpoint_id})",
            "Description": notification.description,
            "Disabled at": notification.created_at.strftime(_TIME_FORMAT),
            "Reason": notification.reason,
        }
        advice = (
            "Nothing is queued for it while it is disabled. Once the receiver works again, enable the endpoint\n"
            "in your webhook settings, then use Recover to send the events that it missed."
        )
        self._notify_recipients(notification, "was disabled", details, advice)

    def notify_failing(self, notification: NotifyFailing) -> None:
        endpoint = self.endpoint_store.find(notification.workspace_uid, notification.endpoint_id)
        if endpoint is None or not endpoint.is_failing or endpoint.health.failing_since != notification.failing_since:
            return
        details = {
            "Endpoint": f"{endpoint.masked_address} ({endpoint.id})",
            "Description": endpoint.description,
            "Failing since": notification.failing_since.strftime(_TIME_FORMAT),
        }
        advice = (
            "Every attempt since then has failed. It is still enabled, and may be disabled if this goes on.\n"
            "The log in your webhook settings shows what the receiver answered. Once it works again, use Recover\n"
            "to send the events that it missed."
        )
        self._notify_recipients(notification, "is failing", details, advice)

    def notify_expiring(self, notification: NotifyExpiring) -> None:
        endpoint = self.endpoint_store.find(notification.workspace_uid, notification.endpoint_id)
        if endpoint is None or endpoint.certificate_expires_at != notification.expires_at:
            return
        details = {
            "Endpoint": f"{endpoint.masked_address} ({endpoint.id})",
            "Description": endpoint.description,
            "Certificate expires": notification.expires_at.strftime(_TIME_FORMAT),
        }
        advice = "From then on, every attempt fails. Save a new certificate and its key in your webhook settings."
        self._notify_recipients(notification, "has a client certificate that expires soon", details, advice)

    def _notify_recipients(
        self, notification: Notification, summary: str, details: Mapping[str, str | None], advice: str
    ) -> None:
        workspace = self.workspace_store.find_by_uid(notification.workspace_uid)
        if workspace is None:
            return
        details = {"Workspace": f"{workspace.name} ({workspace.id})", **details}
        lines = (f"{name}: {_to_single_line(value)}" for name, value in details.items() if value)
        subject = f"{self.settings.brand}: a webhook endpoint {summary}"
        text = "\n".join([f"One of your webhook endpoints {summary}.", "", *lines, "", advice])
        errors = []
        for address in self._list_recipients(notification.workspace_uid):
            try:
                if not self.health_store.was_notified(notification, address):
                    self._send_mail(address, subject, text)
                    self.health_store.mark_notified(notification, address)
            except Exception as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _list_recipients(self, workspace_uid: str) -> list[str | None]:
        """Returns the addresses of members who have a scope. If there are none, returns [None] for the operator."""
        members = self.member_store.list_newest_first(workspace_uid, Window()) if self.settings.mail_from else iter(())
        addresses = {member.email.lower(): member.email for member in members if member.scopes}
        return [*addresses.values()] if addresses else [None]

    def _send_mail(self, address: str | None, subject: str, text: str) -> None:
        if address is None:
            self.mailer.send_to_operator(subject, text)
        else:
            self.mailer.send_to_member(address, subject, text)


def _to_single_line(text: str) -> str:
    """Removes line breaks, so that customer text cannot imitate another line of the notification."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())
