"""Previews the result of a template and a filter for an event, without saving or sending anything."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from pombo import parse
from pombo_core.delivery.manual_sends import ManualSendService
from pombo_core.endpoints.templates.bodies import render_template, validate_template
from pombo_core.model import filters
from pombo_core.model.endpoint_settings import ENDPOINT_SETTINGS
from pombo_core.model.errors import ConflictError, InvalidInputError
from pombo_core.model.event import Event, compress_data, encode_body, encode_envelope
from pombo_core.model.formats import BodyFormat
from pombo_core.model.ids import Clock, generate_id
from pombo_core.model.settings import Settings


class Preview(NamedTuple):
    body: bytes
    matches_filter: bool


@dataclass(frozen=True)
class PreviewService:
    settings: Settings
    manual_send_service: ManualSendService
    clock: Clock

    def build_example_event(self, workspace_uid: str, event_type: str) -> Event:
        """Builds the event that a test of `event_type` would send."""
        now = self.clock()
        type_name, data = self.manual_send_service.get_test_content(event_type, generate_id("wh", now))
        compressed_data = compress_data(msgspec.json.encode(data))
        return Event(
            workspace_uid,
            generate_id("evt", now),
            type_name,
            compressed_data,
            [],
            format_name=self.settings.format_name,
        )

    def build_preview(self, event: Event, template: Any, pattern: dict[str, Any] | None) -> Preview:
        template = validate_template(template)
        pattern = ENDPOINT_SETTINGS["filter"].setting.validate(pattern, self.settings)
        if event.erased:
            raise ConflictError("event_erased", "The event's data was erased. Choose another event.")
        event_fields = event.id, event.event_type, event.data, event.published_at
        matches_filter = not pattern or filters.matches_pattern(
            pattern, parse(encode_body(self.settings.wire_format, *event_fields))
        )
        if template is None:
            return Preview(event.build_body(self.settings), matches_filter)
        result = render_template(template, encode_envelope(BodyFormat(), *event_fields))
        if result.error:
            raise InvalidInputError(
                "template_failed", f"The template fails on this event: {result.error}.", param="template"
            )
        return Preview(result.body, matches_filter)
