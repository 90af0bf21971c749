"""Formats endpoints for the terminal."""

from pombo.resources import Webhook, WebhookWithSecret
from pombo_cli import terminal
from pombo_cli.terminal import ColouredText


def format_health(webhook: Webhook) -> ColouredText:
    if webhook.disabled_by == "system":
        return ColouredText("disabled by system", "red")
    if not webhook.enabled:
        return ColouredText(f"disabled by {webhook.disabled_by}", "bright_black")
    if webhook.paused:
        return ColouredText("paused", "bright_black")
    if webhook.consecutive_failures or webhook.last_delivery_status == "failed":
        return ColouredText("failing", "yellow")
    return ColouredText("active", "green")


def format_address(webhook: Webhook) -> str:
    destination = webhook.destination or {}
    return webhook.url or destination.get("queue_url") or destination.get("event_bus_arn") or webhook.type


def print_endpoint(webhook: Webhook) -> None:
    certificate = webhook.client_certificate or {}
    secret = webhook.signing_secret if isinstance(webhook, WebhookWithSecret) else None
    terminal.print_fields(
        {
            "id": webhook.id,
            "type": webhook.type if webhook.type != "http" else None,
            "url": webhook.url,
            **{name.replace("_", " "): value for name, value in (webhook.destination or {}).items()},
            "description": webhook.description,
            "events": webhook.event_types,
            "channels": webhook.channels or None,
            "reference": webhook.reference,
            "metadata": webhook.metadata or None,
            "health": format_health(webhook),
            "failing since": webhook.failing_since,
            "disabled at": webhook.disabled_at,
            "disabled because": webhook.disabled_reason,
            "consecutive failures": webhook.consecutive_failures or None,
            "last attempt": webhook.last_delivery_at,
            "auth": webhook.auth,
            "headers": list(webhook.headers) or None,
            "certificate": certificate.get("subject"),
            "certificate expires": certificate.get("expires_at"),
            "template": webhook.template,
            "filter": webhook.filter,
            "rate limit": webhook.rate_limit and f"{webhook.rate_limit:g} a second",
            "ordered": "yes" if webhook.ordered else None,
            "version": webhook.version,
            "created": webhook.created_at,
            "signing": webhook.signing,
            "public key": webhook.public_key,
            "previous public key": webhook.previous_public_key,
            "rotated": webhook.signing_secret_rotated_at,
            "previous secret expires": webhook.signing_secret_previous_expires_at,
            "signing secret": secret,
        }
    )
    if secret:
        terminal.print_stderr("Save the signing secret now. It is not shown again.")
