"""The route for previewing a template and a filter."""

from typing import Annotated, Any

from msgspec import Raw
from pydantic import Field

from pombo.resources import Preview
from pombo_core.model.endpoint_settings import ENDPOINT_SETTINGS
from pombo_core.model.errors import InvalidInputError
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body, CaseInsensitive


class PreviewBody(Body):
    template: Annotated[Any, Field(description=ENDPOINT_SETTINGS["template"].setting.description)] = None
    filter: Annotated[dict[str, Any] | None, Field(description=ENDPOINT_SETTINGS["filter"].setting.description)] = None
    event_id: Annotated[str | None, CaseInsensitive, Field(description="The id of the event to preview.")] = None
    event_type: Annotated[str | None, Field(description="Preview this event type's example instead of `event_id`.")] = (
        None
    )


@route("POST", "/webhooks/preview", "write", name="preview_webhook")
def preview_webhook(context: RequestContext, body: PreviewBody) -> Preview:
    """Preview a template and a filter on an event

    Nothing is saved or sent.
    """
    preview_service = context.container.preview_service
    if body.event_id and not body.event_type:
        event = context.container.history_service.get_event(context.workspace_uid, body.event_id)
    elif body.event_type and not body.event_id:
        event = preview_service.build_example_event(context.workspace_uid, body.event_type)
    else:
        raise InvalidInputError("invalid_value", "Send exactly one of `event_id` and `event_type`.", param="event_id")
    preview = preview_service.build_preview(event, body.template, body.filter)
    return Preview(Raw(preview.body), preview.matches_filter)
