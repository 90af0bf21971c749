"""Converts a notification record from Amazon SES into events, each for the workspace that sent or received the mail.

`records` parses a record, and `event_mapping` maps it to an event's type and data.
"""

from collections import defaultdict

from msgspec import Struct

from pombo_core.model.errors import InvalidInputError
from pombo_core.model.settings import SesSource
from pombo_core.publishing.ses import event_mapping, mail_headers, records
from pombo_core.publishing.ses.event_mapping import EVENT_TYPES, EventData
from pombo_core.publishing.ses.records import Mail, Receipt, build_record_error, ensure_list

__all__ = [
    "BUS_SOURCE",
    "EVENT_TYPES",
    "TOPIC_VALIDATION_PREFIX",
    "MailEvent",
    "extract_mail_events",
    "get_workspaces_by_domain",
]

BUS_SOURCE = "aws.ses"
TOPIC_VALIDATION_PREFIX = "Successfully validated SNS topic for Amazon SES"
"""The prefix of the plain-text message that SES publishes when an SNS topic is configured as its destination."""

_IGNORED_RECORD_KINDS = ("Subscription", "AmazonSnsSubscriptionSucceeded")
_SETUP_MESSAGE_ID = "AMAZON_SES_SETUP_NOTIFICATION"


class MailEvent(Struct, frozen=True):
    workspace_id: str
    type: str
    data: EventData


def extract_mail_events(document: bytes, source: SesSource) -> list[MailEvent | InvalidInputError]:
    """Returns the record's events. Received mail has one for each workspace, and an error for unmapped domains.

    Any other problem with the record raises InvalidInputError.
    """
    record = records.parse_record(document)
    if record.kind in _IGNORED_RECORD_KINDS:
        return []
    if record.mail is None:
        raise build_record_error("it has no `mail`")
    if record.kind == "Received":
        return _build_received_events(record.mail, record.receipt, source)
    if (mapped_event := event_mapping.map_sent_mail(record, record.mail)) is None:
        return []
    event_type, data = mapped_event
    # SES's own tags name the operator's addresses and IAM identities.
    tags = {name: values for name, values in record.mail.tags.items() if not name.startswith("ses:")}
    tags.pop(source.workspace_tag, None)
    data["tags"] = event_mapping.get_first_tag_values(tags)
    return [MailEvent(_get_sender_workspace_id(record.mail, source), event_type, data)]


def _get_sender_workspace_id(mail: Mail, source: SesSource) -> str:
    """Uses the workspace tag or the sender's domain. The recipient's domain would expose mail that others sent."""
    tag_values = set(ensure_list(mail.tags.get(source.workspace_tag, [])))
    if len(tag_values) > 1:
        raise InvalidInputError("ambiguous_workspace", f"The tag `{source.workspace_tag}` has more than one value.")
    domain = _get_domain(
        next(iter(mail_headers.parse_addresses(mail.author) or mail_headers.parse_addresses(mail.source)), "")
    )
    if workspace_id := next(iter(tag_values), None) or get_workspaces_by_domain(source).get(domain):
        return workspace_id
    raise InvalidInputError(
        "workspace_unknown",
        f"There is no tag `{source.workspace_tag}`, and `ingest.ses.domains` lacks its sender's domain, {domain}.",
    )


def _build_received_events(mail: Mail, receipt: Receipt, source: SesSource) -> list[MailEvent | InvalidInputError]:
    if mail.message_id == _SETUP_MESSAGE_ID or receipt.action.type == "Bounce":
        return []
    # Only the SMTP envelope's recipients are reliable. `destination` comes from headers, which the sender controls.
    if not receipt.recipients:
        raise build_record_error("it has no `receipt.recipients`")
    workspaces_by_domain = get_workspaces_by_domain(source)
    recipients_by_workspace = defaultdict[str | None, list[str]](list)
    for address in sorted(set(ensure_list(receipt.recipients))):
        recipients_by_workspace[workspaces_by_domain.get(_get_domain(address))].append(address)
    data = event_mapping.map_received_mail(mail, receipt)
    return [
        MailEvent(workspace_id, "email.received", data | {"recipients": addresses})
        if workspace_id
        else _build_unmapped_domain_error(addresses)
        for workspace_id, addresses in recipients_by_workspace.items()
    ]


def get_workspaces_by_domain(source: SesSource) -> dict[str, str]:
    return {domain.lower(): workspace_id for domain, workspace_id in source.domains.items()}


def _get_domain(address: str) -> str:
    return address.rpartition("@")[2].lower().removesuffix(".")


def _build_unmapped_domain_error(addresses: list[str]) -> InvalidInputError:
    domains = ", ".join(sorted(set(map(_get_domain, addresses))))
    return InvalidInputError("workspace_unknown", f"`ingest.ses.domains` lacks {domains}.")
