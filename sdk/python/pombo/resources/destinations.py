"""Destination types, and the messages of a pull endpoint."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from pombo.resources.common import Resource

EndpointType = Literal["http", "pull", "sqs", "eventbridge"]


class Destinations(Struct, tag_field="object", tag="destinations"):
    """The enabled endpoint types. The other fields configure your IAM role; null without `sqs` and `eventbridge`."""

    types: list[EndpointType]
    external_id: str | None
    principal: str | None
    trust_policy: dict[str, Any] | None


class Message(Resource, tag="message"):
    """A message for a pull endpoint. Verify `headers` and `body` in the same way as an HTTP delivery."""

    event_id: str
    event_type: str
    headers: dict[str, str]
    body: str
    created_at: datetime


class Acknowledgement(Struct, tag_field="object", tag="acknowledgement"):
    """`acknowledged` omits ids that were not in the inbox, such as those already acknowledged."""

    acknowledged: list[str]
