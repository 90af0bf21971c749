import base64
import hmac
import json
import re
import time


def verify(body: bytes, headers, secret: str):
    """Returns the event, or raises ValueError. `headers` is looked up by lower-case name."""
    message_id, timestamp, signatures = (
        headers.get(f"webhook-{name}") or headers.get(f"svix-{name}", "") for name in ("id", "timestamp", "signature")
    )
    if not re.fullmatch("[0-9]{1,12}", timestamp) or abs(time.time() - int(timestamp)) > 300:
        raise ValueError("timestamp missing or outside the tolerance")

    encoded_key = secret.strip().removeprefix("whsec_")
    key = base64.b64decode(encoded_key + "=" * (-len(encoded_key) % 4), validate=True)
    if len(key) < 24:
        raise ValueError("secret missing or truncated")
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    expected = b"v1," + base64.b64encode(digest)
    if not any(hmac.compare_digest(expected, token) for token in signatures.encode().split()):
        raise ValueError("no signature matches")
    return json.loads(body)
