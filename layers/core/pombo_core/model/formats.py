"""Defines the wire format of a delivery: its body, its headers and its optional secondary signature."""

from string import Formatter
from typing import Literal

from msgspec import Struct

HEADER_VARIABLES = (
    "app",
    "environment",
    "workspace",
    "endpoint_id",
    "event_id",
    "event_type",
    "attempt_id",
    "attempt",
    "idempotency_key",
    "id",
    "timestamp",
)
"""The variables allowed in any template. `id` and `timestamp` equal `webhook-id` and `webhook-timestamp`."""

ROUTING_HEADERS = {
    "X-{brand}-App": "{app}",
    "X-{brand}-Environment": "{environment}",
    "X-{brand}-Webhook-Id": "{endpoint_id}",
    "X-{brand}-Event": "{event_type}",
    "X-{brand}-Event-Id": "{event_id}",
    "X-{brand}-Delivery-Id": "{attempt_id}",
    "X-Idempotency-Key": "{idempotency_key}",
}


class Signature(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An HMAC in addition to the Standard Webhooks signature. Header templates use it as `{tokens}` or `{token}`."""

    content: str = "{timestamp}.{body}"
    key: Literal["text", "base64"] = "text"
    algorithm: Literal["sha256", "sha512", "sha1"] = "sha256"
    encoding: Literal["hex", "base64"] = "hex"
    token: str = "{signature}"
    separator: str = ","


class BodyFormat(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    envelope: bool = True
    time_field: str = "timestamp"

    @property
    def fields(self) -> tuple[str, ...] | None:
        """The body's top-level field names, or None without an envelope, since the publisher then chooses them."""
        return ("id", "type", self.time_field, "data") if self.envelope else None


class Format(BodyFormat, frozen=True):
    webhook_id: Literal["idempotency_key", "event_id", "attempt_id"] = "idempotency_key"
    routing_headers: bool = True
    signature: Signature | None = None
    headers: dict[str, str] = {}

    @property
    def accepts_text_secrets(self) -> bool:
        return self.signature is not None and self.signature.key == "text"

    def get_header_templates(self, brand: str) -> dict[str, str]:
        """Maps each header name to its value template. An empty template in `headers` removes a routing header."""
        headers = [*(ROUTING_HEADERS.items() if self.routing_headers else ()), *self.headers.items()]
        return {name: template for name, template in merge_headers(headers, brand).items() if template}


def merge_headers(headers: list[tuple[str, str]], brand: str) -> dict[str, str]:
    """Substitutes `brand` into the header names. If two names differ only in case, the later one wins."""
    branded_headers = ((name.replace("{brand}", brand), template) for name, template in headers)
    return dict({name.lower(): (name, template) for name, template in branded_headers}.values())


def list_placeholders(template: str) -> list[str]:
    """Returns the text of each `{...}` placeholder. Raises ValueError for an unmatched brace."""
    return [
        name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
        for _, name, spec, conversion in Formatter().parse(template)
        if name is not None
    ]


def split_at_body(content: str) -> tuple[str, str]:
    """Returns the templates before and after `{body}`. The body itself is signed as bytes, and never formatted."""
    parts = [""]
    for text, name, _, _ in Formatter().parse(content):
        parts[-1] += text.replace("{", "{{").replace("}", "}}")
        if name == "body":
            parts.append("")
        elif name is not None:
            parts[-1] += f"{{{name}}}"
    prefix, suffix = parts
    return prefix, suffix
