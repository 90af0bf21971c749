"""Messages in the dead-letter queues."""

from datetime import datetime

from msgspec import Struct

from pombo.resources.common import Resource


class DeadLetter(Resource, tag="dead_letter"):
    """`reason` says why the message was rejected. It is null if SQS moved the message after repeated failures."""

    queue: str
    sent_at: datetime
    reason: str | None
    body: str


class DeadLetters(Struct, tag_field="object", tag="dead_letters"):
    """`counts` is SQS's approximate message count for each queue, including messages that are not in `data`."""

    data: list[DeadLetter]
    counts: dict[str, int]


class Redrive(Struct, tag_field="object", tag="redrive"):
    """While `has_more` is true, call again with this `before`."""

    moved: int
    has_more: bool
    before: datetime
