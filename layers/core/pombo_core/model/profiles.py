"""Defines the profiles. Each is a preset of `pombo.toml` keys, and no code branches on a profile's name."""

from typing import Any

PROFILES: dict[str, dict[str, Any]] = {
    "standard": {},
    "kobana": {
        "brand": "Kobana",
        "app": "inbox",
        "events": "any",
        "timeout_seconds": 10,
        "retry_schedule": [60, 300, 1800, 7200, 21600, 86400],
        "retry_on": ["any"],
        "disable_on": [],
        "format": {
            "webhook_id": "attempt_id",
            "headers": {"X-{brand}-Timestamp": "{timestamp}", "X-{brand}-Signature": "{webhook_signature}"},
        },
    },
    "openemail": {
        "brand": "OpenEmail",
        "format": {
            "time_field": "createdAt",
            "routing_headers": False,
            "signature": {"content": "{timestamp}.{body}", "key": "text", "encoding": "hex", "token": "v1={signature}"},
            "headers": {
                "X-{brand}-Event": "{event_type}",
                "X-{brand}-Delivery": "{event_id}",
                "X-{brand}-Signature": "t={timestamp},{tokens}",
            },
        },
    },
    "svix": {
        "events": "any",
        "svix_api": True,
        "timeout_seconds": 15,
        "retry_schedule": [5, 300, 1800, 7200, 18000, 36000, 36000],
        "retry_on": ["any"],
        "disable_on": [],
        "disable_after": 1,
        "disable_min_hours": 120,
        "max_secret_bytes": 75,
        "format": {
            "envelope": False,
            "webhook_id": "event_id",
            "routing_headers": False,
            "headers": {"svix-id": "{id}", "svix-timestamp": "{timestamp}", "svix-signature": "{webhook_signature}"},
        },
    },
}
