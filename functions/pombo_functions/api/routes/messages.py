"""Routes for fetching and acknowledging a pull endpoint's messages."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from pombo.resources import Acknowledgement, Message, Page
from pombo_core.aws.rows import Window
from pombo_functions.api.context import RequestContext
from pombo_functions.api.paging import PageQuery, build_page
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, CaseInsensitive
lazy from pombo_core.delivery.pull_service import InboxMessage


class AcknowledgementBody(Body):
    ids: Annotated[
        list[Annotated[str, CaseInsensitive]], Field(max_length=100, description="The ids of up to 100 messages.")
    ]


@route("GET", "/webhooks/<id>/messages", "write", name="list_messages")
def list_messages(context: RequestContext, id: str, query: PageQuery) -> Page[Message]:
    """Fetch a pull endpoint's messages, oldest first

    Each message is signed like a delivery, with the current time, and is returned until it is acknowledged. Tests and
    replays come first. While the endpoint is paused or disabled, only tests and replays are returned.
    """

    def read_messages(window: Window) -> Iterator[InboxMessage]:
        return context.container.pull_service.list_messages(context.get_endpoint(id), window.before, window.limit)

    return build_page(context, query, read_messages, _serialize_message)


@route("POST", "/webhooks/<id>/messages/ack", "write", name="acknowledge_messages")
def acknowledge_messages(context: RequestContext, id: str, body: AcknowledgementBody) -> Acknowledgement:
    """Acknowledge messages, which are then logged as delivered

    The request is idempotent.
    """
    return Acknowledgement(context.container.pull_service.acknowledge_messages(context.get_endpoint(id), body.ids))


def _serialize_message(inbox_message: InboxMessage) -> Message:
    task = inbox_message.task
    return Message(
        inbox_message.id,
        task.event_id,
        task.event_type,
        inbox_message.headers,
        inbox_message.body.decode(),
        task.event_time,
    )
