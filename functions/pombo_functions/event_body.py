"""Request models for an event and a batch, as sent to the API, the `publish` function or the ingest queue."""

from typing import Annotated

import msgspec
from msgspec import Raw
from pydantic import Field, WithJsonSchema

from pombo.catalogue.data import MAX_BATCH_EVENTS, MAX_DATA_BYTES
from pombo_core.model.errors import InvalidInputError, RejectedError
from pombo_core.publishing.publisher import Submission
from pombo_functions.inputs import Body, Time, unmark_lone_surrogates

_DATA_SCHEMA = {
    "description": "Any JSON value of up to 256 KiB and 100 nesting levels. It is delivered unchanged.",
    "examples": [{"id": 1}],
}


class EventBody(Body):
    max_bytes = MAX_DATA_BYTES + 8192
    size_limit_text = "256 KiB of data"
    raw_field = "data"

    workspace: Annotated[str, Field(examples=["acme"])]
    type: Annotated[str, Field(examples=["email.sent"])]
    data: Annotated[bytes, WithJsonSchema(_DATA_SCHEMA)]
    idempotency_key: Annotated[
        str | None,
        Field(description="The event's idempotency key. Equivalent to `Idempotency-Key` on `POST /v1/events`."),
    ] = None
    reference: Annotated[
        str | None, Field(description="Your own id for the event. Reusing it while the event is retained returns 409.")
    ] = None
    channels: Annotated[
        list[str] | None,
        Field(description="Up to 10 labels. An endpoint that has `channels` receives the event only if one matches."),
    ] = None
    ordering_key: Annotated[
        str | None,
        Field(max_length=256, description="An ordered endpoint receives events with the same key in publish order."),
    ] = None
    deliver_at: Annotated[
        Time | None, Field(description="The earliest delivery time, at most 30 days in the future.")
    ] = None

    @classmethod
    def parse_submission(cls, raw_body: bytes, **defaults: Raw) -> Submission:
        return cls.from_fields(defaults | cls.parse_fields(raw_body)).to_submission()

    def to_submission(self) -> Submission:
        fields = dict(self)
        return Submission(fields.pop("workspace"), **fields)


class BatchBody(Body):
    max_bytes = 2_500_000
    size_limit_text = "2.5 MB per batch"
    raw_field = "events"
    batch_field = "events"
    # Higher than an event's depth limit, so that an event nested too deeply fails without failing its batch.
    max_depth = 1000

    events: Annotated[
        bytes,
        Field(description="The events to publish. Each is validated independently."),
        WithJsonSchema(
            {
                "type": "array",
                "minItems": 1,
                "maxItems": MAX_BATCH_EVENTS,
                "items": EventBody.model_json_schema(),
            }
        ),
    ]

    def parse_entries(self) -> list[Submission | RejectedError]:
        """Returns a submission or a validation error for each event, in request order."""
        try:
            events = msgspec.json.decode(self.events, type=list[Raw])
        except msgspec.ValidationError:
            events = []
        if not 1 <= len(events) <= MAX_BATCH_EVENTS:
            message = f"events: must be a list of 1 to {MAX_BATCH_EVENTS} events."
            raise InvalidInputError("invalid_value", message, param="events")
        return [_parse_entry(unmark_lone_surrogates(raw_event)) for raw_event in events]


def _parse_entry(raw_body: bytes) -> Submission | RejectedError:
    try:
        return EventBody.parse_submission(raw_body)
    except RejectedError as error:
        return error
