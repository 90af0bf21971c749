"""The built-in `email` catalogue. The examples of the types that the SES source publishes match that data's shape."""

from typing import Any

from pombo.catalogue.entries import Catalogue, CatalogueEntry

_EXAMPLE_TIME = "2027-03-01T12:00:00.000Z"
_EXAMPLE_RECIPIENT = "customer@example.net"
_MESSAGE_DATA = {
    "message_id": "0100019a4f2c7e10-5d1b8c3a-7f24-4e69-b0d5-2a6c9e81f347-000000",
    "from": "Orders <orders@example.com>",
    "subject": "Your order has shipped",
    "recipients": [_EXAMPLE_RECIPIENT],
    "occurred_at": _EXAMPLE_TIME,
}
_SENT_DATA = _MESSAGE_DATA | {"tags": {"order": "1001"}}
_ENGAGEMENT_DATA = _SENT_DATA | {"ip_address": "192.0.2.7", "user_agent": "Mozilla/5.0"}
_RECEIVED_DATA = _MESSAGE_DATA | {
    "from": f"Customer <{_EXAMPLE_RECIPIENT}>",
    "subject": "Re: Your order has shipped",
    "recipients": ["orders@example.com"],
    "internet_message_id": "<reply-1@example.net>",
    "in_reply_to": "<order-1001@example.com>",
    "references": ["<order-1001@example.com>"],
    "verdicts": dict.fromkeys(("spam", "virus", "spf", "dkim", "dmarc"), "PASS"),
}
_DOMAIN_DATA = {"domain": "example.com", "occurred_at": _EXAMPLE_TIME}
_SUPPRESSION_DATA = {"address": _EXAMPLE_RECIPIENT, "occurred_at": _EXAMPLE_TIME}


def _build_diagnostics(status: str, text: str) -> list[dict[str, str]]:
    return [{"recipient": _EXAMPLE_RECIPIENT, "status": status, "text": text}]


_EXAMPLES: dict[str, dict[str, Any]] = {
    "email.received": _RECEIVED_DATA,
    "email.replied": _RECEIVED_DATA,
    "email.sent": _SENT_DATA,
    "email.delivered": _SENT_DATA | {"smtp_response": "250 2.0.0 OK"},
    "email.failed": _SENT_DATA | {"reason": "Reject", "error": "Bad content"},
    "email.cancelled": _SENT_DATA,
    "email.scheduled": _SENT_DATA | {"send_at": "2027-03-02T09:00:00.000Z"},
    "email.queued": _SENT_DATA | {"send_at": "2027-03-01T12:00:10.000Z"},
    "email.delivery_delayed": {
        **_SENT_DATA,
        "reason": "MailboxFull",
        "expires_at": "2027-03-02T02:00:00.000Z",
        "diagnostics": _build_diagnostics("4.2.2", "smtp; 452 4.2.2 Mailbox full"),
    },
    "email.bounced": {
        **_SENT_DATA,
        "reason": "NoEmail",
        "bounce_type": "Permanent",
        "diagnostics": _build_diagnostics("5.1.1", "smtp; 550 5.1.1 No such user"),
    },
    "email.complained": _SENT_DATA | {"reason": "abuse"},
    "email.suppressed": _SENT_DATA | {"reason": "OnAccountSuppressionList"},
    "email.opened": _ENGAGEMENT_DATA,
    "email.clicked": _ENGAGEMENT_DATA | {"link": "https://example.com/orders/1001", "link_tags": {"place": "button"}},
    "email.downloaded": _ENGAGEMENT_DATA | {"recipients": [], "file": "invoice-1001.pdf"},
    "domain.verified": _DOMAIN_DATA,
    "domain.sending_changed": _DOMAIN_DATA | {"can_send": True},
    "domain.deleted": _DOMAIN_DATA,
    "suppression.added": _SUPPRESSION_DATA | {"reason": "bounce"},
    "suppression.removed": _SUPPRESSION_DATA,
}


def _build_entry(event_type: str, label: str, description: str, *, default: bool = True) -> CatalogueEntry:
    return CatalogueEntry(event_type, label, description, default, example=_EXAMPLES[event_type])


EMAIL_CATALOGUE = Catalogue(
    (
        _build_entry("email.received", "Received", "A message arrived in the mailbox."),
        _build_entry("email.replied", "Replied", "An arriving message answers one in the mailbox.", default=False),
        _build_entry("email.sent", "Sent", "The sending service took the message."),
        _build_entry("email.delivered", "Delivered", "The receiving server took the message."),
        _build_entry("email.failed", "Failed", "The message could not be sent."),
        _build_entry("email.cancelled", "Cancelled", "A scheduled or queued message was called off."),
        _build_entry("email.scheduled", "Scheduled", "The message was accepted for sending later."),
        _build_entry("email.queued", "Queued", "The message is held for a moment, so that it can be undone."),
        _build_entry("email.delivery_delayed", "Delivery delayed", "The receiving server is still being tried."),
        _build_entry("email.bounced", "Bounced", "The receiving server returned the message."),
        _build_entry("email.complained", "Complained", "A recipient marked the message as spam."),
        _build_entry("email.suppressed", "Suppressed", "The suppression list stopped a send."),
        _build_entry("email.opened", "Opened", "A recipient opened the message."),
        _build_entry("email.clicked", "Clicked", "A recipient followed a link in the message."),
        _build_entry("email.downloaded", "Downloaded", "Someone fetched a linked file. No recipient is named."),
        _build_entry("domain.verified", "Domain verified", "The domain starts to receive mail.", default=False),
        _build_entry("domain.sending_changed", "Sending changed", "Its sending verdict changed.", default=False),
        _build_entry("domain.deleted", "Domain deleted", "The domain was removed.", default=False),
        _build_entry("suppression.added", "Suppression added", "An address joined the list.", default=False),
        _build_entry("suppression.removed", "Suppression removed", "An address left the list.", default=False),
    )
)
