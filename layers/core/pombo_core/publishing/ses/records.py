"""Parses the fields that Pombo uses from an Amazon SES record. Any of them may be missing or null."""

from typing import Any

import msgspec
from msgspec import Struct, field

from pombo.json_depth import MAX_DEPTH, check_depth
from pombo_core.model.errors import InvalidInputError
from pombo_core.publishing.ses import mail_headers


class _SesStruct(Struct, frozen=True, rename="camel"):
    pass


class _Header(_SesStruct, frozen=True):
    name: str = ""
    value: str = ""


class _CommonHeaders(_SesStruct, frozen=True):
    authors: list[str] | str = field(name="from", default_factory=list)
    to: list[str] | str = []
    subject: str | None = None
    message_id: str | None = None


class Mail(_SesStruct, frozen=True):
    message_id: str | None = None
    timestamp: str | None = None
    source: str = ""
    destination: list[str] | str = []
    headers: list[_Header] = []
    common_headers: _CommonHeaders = field(default_factory=_CommonHeaders)
    tags: dict[str, list[str] | str] = {}

    def get_header(self, name: str) -> str | None:
        return next((header.value.strip() for header in self.headers if header.name.lower() == name), None)

    @property
    def author(self) -> str:
        return next(iter(ensure_list(self.common_headers.authors)), None) or self.get_header("from") or self.source

    @property
    def subject(self) -> str | None:
        subject = self.common_headers.subject
        raw_subject = self.get_header("subject") if subject is None else subject
        return raw_subject and mail_headers.decode_text(raw_subject)

    @property
    def addressees(self) -> list[str]:
        return extract_addresses(ensure_list(self.destination or self.common_headers.to or self.get_header("to") or []))

    @property
    def internet_message_id(self) -> str | None:
        header_value = self.get_header("message-id") or self.common_headers.message_id or ""
        return next(iter(mail_headers.parse_message_ids(header_value)), None)


class Recipient(_SesStruct, frozen=True):
    email_address: str = ""
    status: str | None = None
    diagnostic_code: str | None = None


class _Timestamped(_SesStruct, frozen=True):
    timestamp: str | None = None


class _Delivery(_Timestamped, frozen=True):
    recipients: list[str] | str = []
    smtp_response: str | None = None


class _Delay(_Timestamped, frozen=True):
    delayed_recipients: list[Recipient] = []
    delay_type: str | None = None
    expiration_time: str | None = None


class Bounce(_Timestamped, frozen=True):
    bounced_recipients: list[Recipient] = []
    bounce_type: str | None = None
    bounce_sub_type: str | None = None


class Complaint(_Timestamped, frozen=True):
    complained_recipients: list[Recipient] = []
    complaint_sub_type: str | None = None
    complaint_feedback_type: str | None = None
    arrival_date: str | None = None


class _Reject(_SesStruct, frozen=True):
    reason: str | None = None


class _Failure(_SesStruct, frozen=True):
    error_message: str | None = None


class Engagement(_Timestamped, frozen=True):
    """An open, or a click, which has a link."""

    ip_address: str | None = None
    user_agent: str | None = None
    link: str | None = None
    link_tags: dict[str, list[str] | str] = {}


class _Verdict(_SesStruct, frozen=True):
    status: str | None = None


class _Action(_SesStruct, frozen=True):
    type: str | None = None


class Receipt(_Timestamped, frozen=True):
    recipients: list[str] | str = []
    action: _Action = _Action()
    spam_verdict: _Verdict = _Verdict()
    virus_verdict: _Verdict = _Verdict()
    spf_verdict: _Verdict = _Verdict()
    dkim_verdict: _Verdict = _Verdict()
    dmarc_verdict: _Verdict = _Verdict()


class Record(_SesStruct, frozen=True):
    event_type: str = ""
    notification_type: str = ""
    mail: Mail | None = None
    delivery: _Delivery = field(default_factory=_Delivery)
    delivery_delay: _Delay = field(default_factory=_Delay)
    bounce: Bounce = field(default_factory=Bounce)
    complaint: Complaint = field(default_factory=Complaint)
    reject: _Reject = _Reject()
    failure: _Failure = _Failure()
    open: Engagement = field(default_factory=Engagement)
    click: Engagement = field(default_factory=Engagement)
    receipt: Receipt = field(default_factory=Receipt)

    @property
    def kind(self) -> str:
        """The record's type without spaces: SES writes both `Rendering Failure` and `RenderingFailure`."""
        return (self.event_type or self.notification_type).replace(" ", "")


_KIND_BY_FIELD = {
    "send": "Send",
    "delivery": "Delivery",
    "deliveryDelay": "DeliveryDelay",
    "bounce": "Bounce",
    "complaint": "Complaint",
    "reject": "Reject",
    "failure": "RenderingFailure",
    "open": "Open",
    "click": "Click",
    "subscription": "Subscription",
    "receipt": "Received",
}


def parse_record(document: bytes) -> Record:
    try:
        fields = _remove_nulls(msgspec.json.decode(check_depth(document, MAX_DEPTH), type=dict))
        # If the record has no type field, infer the type from the field that holds the event's details.
        implied_kind = next((kind for field_name, kind in _KIND_BY_FIELD.items() if field_name in fields), "")
        return msgspec.convert({"notificationType": implied_kind, **fields}, Record)
    except msgspec.DecodeError as error:
        raise build_record_error(str(error)) from None


def _remove_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _remove_nulls(member) for name, member in value.items() if member is not None}
    if isinstance(value, list):
        return [_remove_nulls(item) for item in value if item is not None]
    return value


def ensure_list(value: list[str] | str) -> list[str]:
    return [value] if isinstance(value, str) else value


def extract_addresses(header_values: list[str]) -> list[str]:
    return [address for header_value in header_values for address in mail_headers.parse_addresses(header_value)]


def build_record_error(reason: str) -> InvalidInputError:
    return InvalidInputError("invalid_ses_record", f"This record from SES cannot be read: {reason}.")
