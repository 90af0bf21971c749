"""Maps a record from Amazon SES to an `email.*` event type and its data.

The data is built from an allowlist of fields. The record's other fields, such as a message's content, are discarded.
"""

from collections.abc import Mapping
from typing import Any

from pombo_core.publishing.ses import mail_headers
from pombo_core.publishing.ses.records import (
    Bounce,
    Complaint,
    Engagement,
    Mail,
    Receipt,
    Recipient,
    Record,
    build_record_error,
    ensure_list,
    extract_addresses,
)

EVENT_TYPES = (
    "email.received",
    "email.sent",
    "email.delivered",
    "email.failed",
    "email.delivery_delayed",
    "email.bounced",
    "email.complained",
    "email.suppressed",
    "email.opened",
    "email.clicked",
)

_SUPPRESSION_SUBTYPES = (
    "Suppressed",
    "OnAccountSuppressionList",
    "OnTenantSuppressionList",
    "EmailValidationSuppressed",
    "UnsubscribedRecipient",
)
"""Subtypes with which SES reports, as a bounce or a complaint, a message that it did not send."""

EventData = dict[str, Any]


def map_sent_mail(record: Record, mail: Mail) -> tuple[str, EventData] | None:
    """Returns the event's type and data, or None if the record produces no event."""
    match record.kind:
        case "Send":
            return "email.sent", _build_common_data(mail, mail.addressees)
        case "Delivery":
            delivery = record.delivery
            data = _build_common_data(
                mail, extract_addresses(ensure_list(delivery.recipients)) or mail.addressees, delivery.timestamp
            )
            return "email.delivered", data | {"smtp_response": delivery.smtp_response}
        case "DeliveryDelay":
            delay = record.delivery_delay
            data = _build_common_data(
                mail, _list_addresses(delay.delayed_recipients) or mail.addressees, delay.timestamp
            )
            return "email.delivery_delayed", data | {
                "reason": delay.delay_type,
                "expires_at": delay.expiration_time,
                "diagnostics": _build_diagnostics(delay.delayed_recipients),
            }
        case "Bounce":
            return _map_bounce(mail, record.bounce)
        case "Complaint":
            return _map_complaint(mail, record.complaint)
        case "Reject":
            return "email.failed", _build_common_data(mail, mail.addressees) | {
                "reason": "Reject",
                "error": record.reject.reason,
            }
        case "RenderingFailure":
            error = record.failure.error_message
            return "email.failed", _build_common_data(mail, mail.addressees) | {
                "reason": "RenderingFailure",
                "error": error,
            }
        case "Open":
            return "email.opened", _build_engagement_data(mail, record.open)
        case "Click":
            link_fields = {"link": record.click.link, "link_tags": get_first_tag_values(record.click.link_tags)}
            return "email.clicked", _build_engagement_data(mail, record.click) | link_fields
    raise build_record_error(f"its type, {record.kind[:100]!r}, is unknown")


def map_received_mail(mail: Mail, receipt: Receipt) -> EventData:
    """Returns the data of `email.received`, with `recipients` left empty: each workspace sees only its own."""
    # Each action of a receipt rule has its own timestamp. Using the mail's gives all their records identical data.
    return _build_common_data(mail, [], mail.timestamp or receipt.timestamp) | {
        "internet_message_id": mail.internet_message_id,
        "in_reply_to": next(iter(mail_headers.parse_message_ids(mail.get_header("in-reply-to") or "")), None),
        "references": mail_headers.parse_message_ids(mail.get_header("references") or ""),
        "verdicts": {
            "spam": receipt.spam_verdict.status,
            "virus": receipt.virus_verdict.status,
            "spf": receipt.spf_verdict.status,
            "dkim": receipt.dkim_verdict.status,
            "dmarc": receipt.dmarc_verdict.status,
        },
    }


def _build_common_data(mail: Mail, recipients: list[str], occurred_at: str | None = None) -> EventData:
    data = {
        "message_id": mail.message_id or mail.internet_message_id,
        "from": mail_headers.decode_mailbox(mail.author),
        "subject": mail.subject,
        "recipients": recipients,
        "occurred_at": occurred_at or mail.timestamp,
    }
    if not data["message_id"]:
        raise build_record_error("it has neither `mail.messageId` nor a Message-ID header")
    if not data["occurred_at"]:
        raise build_record_error("it has no `timestamp`")
    return data


def _map_bounce(mail: Mail, bounce: Bounce) -> tuple[str, EventData]:
    recipients = _list_addresses(bounce.bounced_recipients)
    # Customers stop sending to an address that bounced, so it is inferred only if the mail has a single addressee.
    if not recipients and len(addressees := mail.addressees) == 1:
        recipients = addressees
    data = _build_common_data(mail, recipients, bounce.timestamp) | {"reason": bounce.bounce_sub_type}
    if bounce.bounce_sub_type in _SUPPRESSION_SUBTYPES:
        return "email.suppressed", data
    diagnostics = _build_diagnostics(bounce.bounced_recipients)
    return "email.bounced", data | {"bounce_type": bounce.bounce_type, "diagnostics": diagnostics}


def _map_complaint(mail: Mail, complaint: Complaint) -> tuple[str, EventData] | None:
    recipients = _list_addresses(complaint.complained_recipients) or mail.addressees
    data = _build_common_data(mail, recipients, complaint.timestamp or complaint.arrival_date)
    if complaint.complaint_sub_type in _SUPPRESSION_SUBTYPES:
        return "email.suppressed", data | {"reason": complaint.complaint_sub_type}
    if complaint.complaint_feedback_type == "not-spam":
        return None
    return "email.complained", data | {"reason": complaint.complaint_feedback_type}


def _build_engagement_data(mail: Mail, engagement: Engagement) -> EventData:
    client_fields = {"ip_address": engagement.ip_address, "user_agent": engagement.user_agent}
    return _build_common_data(mail, mail.addressees, engagement.timestamp) | client_fields


def _list_addresses(recipients: list[Recipient]) -> list[str]:
    return extract_addresses([recipient.email_address for recipient in recipients])


def _build_diagnostics(recipients: list[Recipient]) -> list[EventData]:
    return [
        {
            "recipient": next(iter(_list_addresses([recipient])), None),
            "status": recipient.status,
            "text": recipient.diagnostic_code,
        }
        for recipient in recipients
    ]


def get_first_tag_values(tags: Mapping[str, list[str] | str]) -> dict[str, str]:
    return {name: ensure_list(values)[0] for name, values in sorted(tags.items()) if values}
