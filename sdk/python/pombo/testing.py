"""Helpers for tests without a server: a client that validates and records events, and builders of signed requests."""

import os
import secrets
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import msgspec
from msgspec import Raw, Struct

from pombo import signatures
from pombo._client.client import Client
from pombo._encoding import encode_json_object
from pombo._errors import UsageError
from pombo._parsing import parse
from pombo.catalogue.data import MAX_BATCH_EVENTS, check_event_data
from pombo.catalogue.errors import InvalidInputError, RejectedError, TooLargeError
from pombo.catalogue.files import BUILT_IN_CATALOGUES, load_catalogue
from pombo.resources import Batch, BatchEntry, ErrorAnswer, Problem, PublishedEvent

__all__ = ["FakeClient", "RecordedEvent", "SignedRequest", "new_key_pair", "new_secret", "sign", "signed_event"]


class RecordedEvent(Struct, frozen=True):
    """An event published to a `FakeClient`. `options` holds the other arguments, such as `reference` or `channels`."""

    id: str
    workspace: str
    type: str
    data: Any
    timestamp: datetime
    options: dict[str, Any]


class _ConflictError(RejectedError):
    pass


_HTTP_ERRORS: dict[type[RejectedError], tuple[int, str]] = {
    InvalidInputError: (422, "validation_error"),
    TooLargeError: (413, "invalid_request_error"),
    _ConflictError: (409, "conflict_error"),
}
_FIELDS_DECODER = msgspec.json.Decoder(dict[str, Raw])


class FakeClient(Client):
    """A client that only publishes. It validates events against the catalogue, and appends valid ones to `published`.

    `catalogue` is "email", "any", or the path of a file that `pombo catalogue push` accepts. Any workspace id is
    accepted. The `events` attribute can also replace an `IamPublisher`.
    """

    def __init__(self, catalogue: str | os.PathLike[str], workspace: str | None = None) -> None:
        self.published: list[RecordedEvent] = []
        self._catalogue = BUILT_IN_CATALOGUES.get(str(catalogue)) or load_catalogue(Path(catalogue))
        self._events_by_idempotency_key: dict[tuple[str, str], tuple[bytes, RecordedEvent]] = {}
        self._lock = threading.Lock()
        super().__init__(
            "https://pombo.invalid", "fake", workspace, transport=httpx.MockTransport(self._handle_request)
        )

    def _handle_request(self, request: httpx.Request) -> httpx.Response:
        publish = {"/v1/events": self._publish_event, "/v1/events/batch": self._publish_batch}.get(request.url.path)
        if request.method != "POST" or publish is None:
            raise UsageError(f"FakeClient only publishes. For {request.method} {request.url.path}, run `pombo dev`.")
        try:
            with self._lock:
                result = publish(_FIELDS_DECODER.decode(request.content), request.headers["idempotency-key"])
        except RejectedError as error:
            error_response = ErrorAnswer(_build_problem(error))
            return httpx.Response(_HTTP_ERRORS[type(error)][0], content=msgspec.json.encode(error_response))
        return httpx.Response(202, content=msgspec.json.encode(result))

    def _publish_batch(self, fields: dict[str, Raw], idempotency_key: str) -> Batch:
        events = msgspec.json.decode(fields["events"], type=list[dict[str, Raw]])
        if not 1 <= len(events) <= MAX_BATCH_EVENTS:
            raise InvalidInputError(
                "invalid_value", f"events: must be a list of 1 to {MAX_BATCH_EVENTS} events.", param="events"
            )
        entries = []
        for index, event in enumerate(events):
            try:
                published_event = self._publish_event(event, f"{idempotency_key}\n{index}")
                entries.append(
                    BatchEntry(
                        published_event.id,
                        published_event.type,
                        published_event.timestamp,
                        repeated=published_event.repeated,
                    )
                )
            except RejectedError as error:
                entries.append(BatchEntry(error=_build_problem(error)))
        return Batch(entries)

    def _publish_event(self, fields: dict[str, Raw], idempotency_key: str) -> PublishedEvent:
        data = bytes(fields.pop("data"))
        options = {name: value for name, raw in fields.items() if (value := parse(raw)) is not None}
        workspace = options.pop("workspace")
        raw_type = options.pop("type", "")
        idempotency_key = options.pop("idempotency_key", idempotency_key)
        if not (isinstance(workspace, str) and isinstance(raw_type, str)):
            raise InvalidInputError("invalid_value", "`workspace` and `type` must be strings.")
        event_type = self._catalogue.resolve_type(raw_type, "type")
        entry = self._catalogue.find(event_type)
        check_event_data(event_type, data, entry.schema if entry else None)

        content = f"{event_type} ".encode() + data
        now = datetime.now(UTC)
        new_event = RecordedEvent(_generate_event_id(now), workspace, event_type, parse(data), now, options)
        first_content, event = self._events_by_idempotency_key.get((workspace, idempotency_key), (content, new_event))
        if first_content != content:
            message = "This idempotency key was used for an event with a different `type` or `data`."
            raise _ConflictError("idempotency_key_reused", message, param="Idempotency-Key")
        if event is new_event:
            self._check_reference(new_event)
            self._events_by_idempotency_key[workspace, idempotency_key] = content, new_event
            self.published.append(new_event)
        return PublishedEvent(event.id, workspace, event.type, event.timestamp, repeated=event is not new_event)

    def _check_reference(self, new_event: RecordedEvent) -> None:
        used_references = (
            event.options.get("reference") for event in self.published if event.workspace == new_event.workspace
        )
        if "reference" in new_event.options and new_event.options["reference"] in used_references:
            raise _ConflictError(
                "reference_taken", "`reference` is already used by another event in this workspace.", param="reference"
            )


def _build_problem(error: RejectedError) -> Problem:
    return Problem(_HTTP_ERRORS[type(error)][1], error.code, error.message, error.param, "fake")


def _generate_event_id(at: datetime) -> str:
    return f"evt_{round(at.timestamp() * 1e6):013x}{secrets.token_hex(8)}"


class SignedRequest(NamedTuple):
    body: bytes
    headers: dict[str, str]


def new_secret() -> str:
    return signatures.generate_secret("hmac")


def new_key_pair() -> tuple[str, str]:
    """Returns a new ed25519 private key for `sign`, and its public key for `pombo.verify`."""
    private_key = signatures.generate_secret("ed25519")
    return private_key, str(signatures.derive_public_key(private_key))


def sign(body: bytes | str, secret: str, *, id: str | None = None, at: datetime | None = None) -> SignedRequest:
    """Returns the body with Standard Webhooks headers. `secret` is an endpoint's secret, or a private key."""
    raw_body = body.encode() if isinstance(body, str) else body
    at = at or datetime.now(UTC)
    secret = secret.strip()
    if secret.startswith(signatures.PUBLIC_KEY_PREFIX):
        raise UsageError("`secret` is a public key, which cannot sign. Pass the private key from new_key_pair().")
    if len(signatures.decode_secret(signatures.SECRET_PREFIX + secret)) >= signatures.MIN_SECRET_BYTES:
        secret = signatures.SECRET_PREFIX + secret  # `verify` also treats the prefix as optional.
    if not (signatures.decode_secret(secret) or signatures.is_private_key(secret) or signatures.is_text_secret(secret)):
        raise UsageError("`secret` must be whsec_<base64>, or 16 to 256 characters. Generate one with new_secret().")
    id = id or _generate_event_id(at)
    timestamp = str(int(at.timestamp()))
    signature = signatures.compute_signature(secret, signatures.build_signed_content(id, timestamp, raw_body))
    signature_headers = {"webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signature}
    return SignedRequest(raw_body, {"Content-Type": "application/json", **signature_headers})


def signed_event(
    type: str, data: object, secret: str, *, id: str | None = None, at: datetime | None = None
) -> SignedRequest:
    """Returns a signed request whose body is the event in the standard envelope."""
    at = (at or datetime.now(UTC)).astimezone(UTC)
    id = id or _generate_event_id(at)
    timestamp = at.isoformat(timespec="microseconds").replace("+00:00", "Z")
    return sign(
        encode_json_object({"id": id, "type": type, "timestamp": timestamp, "data": data}), secret, id=id, at=at
    )
