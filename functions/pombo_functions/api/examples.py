"""The introduction and examples of the OpenAPI document. The examples succeed when run in document order."""

from typing import Any

from pombo_core.model.settings import Settings

WORKSPACE_ID = "example"
EVENT_TYPE = "example.happened"
MEMBER_ID = "example-member"


def format_introduction(settings: Settings) -> str:
    return f"""Publish events, and manage the endpoints that receive them.

Press **Authorize**, and paste a key or a token. `GET /v1/me` then returns its permissions.

- **If you receive webhooks from {settings.brand}**, use the workspace key that {settings.brand} gave you, or ask for \
one. It begins with `pombo_ws_`. Start at *Endpoints*.
- **If you run this service**, use an operator key. The first one is the Secrets Manager secret in the stack's output \
`AdminKeySecretArn`; `pombo dev` prints its own. Create a workspace first, and then publish to it. On a workspace's \
routes, set `X-Workspace` to the workspace id.

Requests sent from this page run against the live deployment."""


def build_request_bodies(settings: Settings) -> dict[str, Any]:
    """Returns example bodies by route name. Other routes use `{}`, or Swagger UI would fill in every field."""
    event = {"workspace": WORKSPACE_ID, **_build_example_event(settings)}
    return {
        "publish": event,
        "publish_batch": {"events": [event | {"idempotency_key": "order-1001"}]},
        "put_event_type": {"label": "Example", "default": False, "schema": {"type": "object"}, "example": {"id": 1}},
        "put_member": {"email": "name@example.com", "owner": True, "scopes": ["webhooks:read", "webhooks:write"]},
        "create_operator_key": {"name": "Backend", "scopes": ["events:publish"]},
        "create_workspace_key": {"name": "Automation", "scopes": ["webhooks:read", "webhooks:write"]},
        "create_webhook": {"url": "https://example.com/webhooks", "description": "Orders"},
        "preview_webhook": {"template": {"text": "{{ type }}: {{ data.message }}"}, "event_type": "webhook.test"},
        "update_webhook": {"description": "Orders and refunds"},
    }


def _build_example_event(settings: Settings) -> dict[str, Any]:
    """Returns an example event that this deployment's catalogue accepts, if the catalogue defines one."""
    entries = settings.catalogue.events
    usable_entries = (entry for entry in entries if entry.example is not None or entry.schema is None)
    entry = next(usable_entries, entries[0] if entries else None)
    data = {"id": 1} if entry is None or entry.example is None else entry.example
    return {"type": entry.id if entry else "order.created", "data": data}
