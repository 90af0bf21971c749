"""Generates event data. Ids and text are random, so that the data compresses no better than production data."""

import json
import random
import string
import uuid

EVENT_TYPE = "email.received"
_random = random.Random(1)
_WORDS = ["".join(_random.choices(string.ascii_lowercase, k=_random.randint(2, 9))) for _ in range(5000)]


def generate_data(size: int = 1024) -> bytes:
    """Returns a JSON object of exactly `size` bytes."""
    message = {
        "id": str(uuid.UUID(int=_random.getrandbits(128))),
        "thread_id": str(uuid.UUID(int=_random.getrandbits(128))),
        "message_id": f"<{_random.randbytes(24).hex()}@mail.example.com>",
        "from": _generate_person(),
        "to": [_generate_person(), _generate_person()],
        "subject": _generate_text(50),
        "received_at": f"2027-01-31T09:{_random.randrange(60):02}:{_random.randrange(60):02}Z",
        "checks": {"spf": "pass", "dkim": "pass", "dmarc": "pass", "spam_score": round(_random.random(), 3)},
        "attachments": [
            {"name": f"{_generate_text(8)}.pdf", "bytes": _random.randrange(10**6), "sha1": _random.randbytes(20).hex()}
        ],
        "text": "",
    }
    message["text"] = _generate_text(size - len(json.dumps(message, separators=(",", ":"))))
    return json.dumps(message, separators=(",", ":")).encode()


def build_event_body(workspace_id: str, size: int = 1024) -> bytes:
    """Returns a body for `POST /v1/events` with `size` bytes of data."""
    return f'{{"workspace":"{workspace_id}","type":"{EVENT_TYPE}","data":'.encode() + generate_data(size) + b"}"


def build_batch_body(workspace_ids: list[str], size: int = 1024) -> bytes:
    return b'{"events":[' + b",".join(build_event_body(workspace_id, size) for workspace_id in workspace_ids) + b"]}"


def _generate_person() -> dict[str, str]:
    first_name, last_name, company = _random.choices(_WORDS, k=3)
    return {"name": f"{first_name} {last_name}".title(), "address": f"{first_name}.{last_name}@{company}.example"}


def _generate_text(length: int) -> str:
    return " ".join(_random.choices(_WORDS, k=length // 3 + 1))[:length]
