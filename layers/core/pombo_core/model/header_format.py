"""Builds the request headers of an attempt. Each format is compiled once, since this runs for every attempt."""

import hmac
from datetime import datetime

from pombo import signatures
from pombo_core.model.attempt import Task
from pombo_core.model.endpoint import Endpoint, Keyring
from pombo_core.model.format_names import FormatDefinition
from pombo_core.model.formats import Signature, list_placeholders, split_at_body
from pombo_core.model.headers import get_reserved_header_names, list_extra_headers
from pombo_core.model.settings import Settings

_Variables = dict[str, str]


class HeaderBuilder:
    def __init__(self, settings: Settings, definition: FormatDefinition) -> None:
        format = definition.format
        self.brand = definition.brand
        self._app = settings.app
        self._environment = settings.environment
        self._webhook_id_variable = format.webhook_id
        self._signer = _SecondarySigner(format.signature) if format.signature else None
        self._reserved_names = get_reserved_header_names(definition)
        templates = {
            "Content-Type": "application/json",
            "User-Agent": f"{self.brand}-Webhooks/1",
            "Accept": "*/*",  # Common firewall rules return 403 for a request without it.
            "webhook-id": "{id}",
            "webhook-timestamp": "{timestamp}",
            "webhook-signature": "{webhook_signature}",
        } | format.get_header_templates(self.brand)
        unique_templates = {name.lower(): (name, template) for name, template in templates.items()}.values()
        # Most values are a constant or a single variable, and need no formatting.
        self._constant_headers = [
            (name, template.format()) for name, template in unique_templates if not list_placeholders(template)
        ]
        dynamic_templates = [
            (name, template, list_placeholders(template)[0])
            for name, template in unique_templates
            if list_placeholders(template)
        ]
        self._variable_headers = [
            (name, variable) for name, template, variable in dynamic_templates if template == f"{{{variable}}}"
        ]
        self._templated_headers = [
            (name, template) for name, template, variable in dynamic_templates if template != f"{{{variable}}}"
        ]

    def build_headers(
        self, endpoint: Endpoint, keyring: Keyring, task: Task, body: bytes, now: datetime
    ) -> list[tuple[str, str]]:
        secrets, timestamp = endpoint.list_valid_secrets(keyring, now), str(int(now.timestamp()))
        variables = {
            "app": self._app,
            "environment": self._environment,
            "workspace": endpoint.workspace_id,
            "endpoint_id": endpoint.id,
            "event_id": task.event_id,
            "event_type": task.event_type,
            "attempt_id": task.id,
            "attempt": str(task.attempt_number),
            "idempotency_key": task.idempotency_key,
            "timestamp": timestamp,
        }
        variables["id"] = message_id = variables[self._webhook_id_variable]
        content = signatures.build_signed_content(message_id, timestamp, body)
        variables["webhook_signature"] = " ".join([signatures.compute_signature(secret, content) for secret in secrets])
        if self._signer:
            variables |= self._signer.build_signature_variables(secrets, variables, body)
        sender_headers = self._constant_headers + [
            (name, variables[variable]) for name, variable in self._variable_headers
        ]
        for name, template in self._templated_headers:
            sender_headers.append((name, template.format_map(variables).strip()))
        headers = (
            self._add_extra_headers(sender_headers, keyring) if keyring.auth or keyring.headers else sender_headers
        )
        return _override_headers(headers, [(f"X-{self.brand}-Test", "true")]) if task.is_example else headers

    def _add_extra_headers(self, sender_headers: list[tuple[str, str]], keyring: Keyring) -> list[tuple[str, str]]:
        # After a change of brand or format, a header name that the customer saved earlier can have become reserved.
        custom_headers = [
            header for header in list_extra_headers(keyring) if header[0].lower() not in self._reserved_names
        ]
        return _override_headers(sender_headers, custom_headers)


def _override_headers(headers: list[tuple[str, str]], overrides: list[tuple[str, str]]) -> list[tuple[str, str]]:
    overridden_names = {name.lower() for name, _ in overrides}
    return [header for header in headers if header[0].lower() not in overridden_names] + overrides


class _SecondarySigner:
    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self._derive_key = str.encode if signature.key == "text" else signatures.get_hmac_key
        self._encode_digest = bytes.hex if signature.encoding == "hex" else signatures.encode_base64
        self._prefix_template, self._suffix_template = split_at_body(signature.content)

    def build_signature_variables(self, secrets: list[str], variables: _Variables, body: bytes) -> _Variables:
        """Returns the header variables `tokens`, with one signature per secret, and `token`, with one signature.

        `token` is for receivers that read a single signature. It uses the previous secret until the grace period ends.
        """
        signature = self._signature
        content = (
            self._prefix_template.format_map(variables).encode()
            + body
            + self._suffix_template.format_map(variables).encode()
        )
        tokens = [
            signature.token.format(
                signature=self._encode_digest(hmac.digest(self._derive_key(secret), content, signature.algorithm))
            )
            for secret in secrets
            if not signatures.is_private_key(secret)  # An ed25519 key may predate this format.
        ]
        return {"tokens": signature.separator.join(tokens), "token": tokens[-1] if tokens else ""}
