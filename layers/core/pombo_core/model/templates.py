"""Renders the chat presets, and validates a template without Liquid. `endpoints.templates` runs Liquid.

Each preset shows the event's type, one line per data field, and the event's id and time. Event text is placed only in
elements that the chat service displays literally, so it cannot inject mentions or markup.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from pombo_core.model.errors import InvalidInputError

MAX_TEMPLATE_BYTES = 16 * 1024
SLACK_MAX_HEADER_LENGTH, SLACK_MAX_SECTION_LENGTH = 150, 3000
DISCORD_MAX_CONTENT_LENGTH = 2000
TEAMS_MAX_TEXT_LENGTH, TEAMS_MAX_LINES = 4000, 60
"""These limits keep the whole card under Teams' 28 KB message limit, in both UTF-8 and UTF-16."""
_MAX_VALUE_LENGTH = 500
"""Each value is truncated to this length, so that one long field cannot fill the whole message."""
_ZERO_WIDTH_SPACE = "\N{ZERO WIDTH SPACE}"


class _Summary(NamedTuple):
    title: str
    fields: Iterator[str]
    footer: str


def render_slack(envelope: bytes) -> bytes:
    def build_plain_text(text: str) -> dict[str, Any]:
        return {"type": "plain_text", "text": text, "emoji": False}

    title, fields, footer = _summarize_event(envelope)
    lines = _truncate_lines(fields, SLACK_MAX_SECTION_LENGTH, {"&": "&amp;", "<": "&lt;", ">": "&gt;"})
    blocks = [
        {"type": "header", "text": build_plain_text(title[:SLACK_MAX_HEADER_LENGTH])},
        {"type": "section", "text": build_plain_text("\n".join(lines))},
        {"type": "context", "elements": [build_plain_text(footer)]},
    ]
    return msgspec.json.encode({"text": title, "mrkdwn": False, "blocks": blocks})


def render_discord(envelope: bytes) -> bytes:
    title, fields, footer = _summarize_event(envelope)
    prefix, suffix = f"**`{title}`**\n```\n", f"\n```\n`{footer}`"
    # Only three backticks in a row could end the block.
    lines = _truncate_lines(fields, DISCORD_MAX_CONTENT_LENGTH - len(prefix + suffix), {"`": "`" + _ZERO_WIDTH_SPACE})
    return msgspec.json.encode({"content": prefix + "\n".join(lines) + suffix, "allowed_mentions": {"parse": []}})


def render_teams(envelope: bytes) -> bytes:
    def build_text_block(text: str, **style: object) -> dict[str, Any]:
        # A TextBlock would interpret Markdown. A TextRun interprets only {{DATE()}} and {{TIME()}}.
        return {"type": "RichTextBlock", "spacing": "None", "inlines": [{"type": "TextRun", "text": text, **style}]}

    title, fields, footer = _summarize_event(envelope)
    lines = _truncate_lines(
        fields, TEAMS_MAX_TEXT_LENGTH, {"{": "{" + _ZERO_WIDTH_SPACE, "<": "<" + _ZERO_WIDTH_SPACE}, TEAMS_MAX_LINES
    )
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [
            build_text_block(title, weight="Bolder", size="Medium"),
            *map(build_text_block, lines),
            build_text_block(footer, isSubtle=True),
        ],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return msgspec.json.encode({"type": "message", "attachments": [attachment]})


PRESETS: dict[str, Callable[[bytes], bytes]] = {"slack": render_slack, "discord": render_discord, "teams": render_teams}


def _summarize_event(envelope: bytes) -> _Summary:
    event = json.loads(envelope, parse_int=str, parse_float=str)
    return _Summary(event["type"], _flatten_fields(event["data"], ""), f"{event['id']} at {event['timestamp']}")


def _flatten_fields(value: Any, path: str) -> Iterator[str]:
    if value and isinstance(value, dict):
        for name, child in value.items():
            yield from _flatten_fields(child, f"{path}.{name}" if path else name)
    elif value and isinstance(value, list):
        for index, child in enumerate(value):
            yield from _flatten_fields(child, f"{path}[{index}]")
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        yield f"{_to_single_line(path or 'data')}: {_to_single_line(text)}"


def _to_single_line(text: str) -> str:
    """Truncates `text` and replaces unprintable characters, so that a line break cannot forge another field.

    The zero-width joiner and non-joiner are kept, because emoji and some scripts need them.
    """
    line = "".join(
        character if character.isprintable() or character in "\u200c\u200d" else " "
        for character in text[:_MAX_VALUE_LENGTH]
    )
    return line + ("…" if len(text) > _MAX_VALUE_LENGTH else "")


def _truncate_lines(
    fields: Iterator[str], remaining_length: int, escapes: Mapping[str, str], max_lines: int | None = None
) -> list[str]:
    """Returns the escaped lines that fit `remaining_length` in UTF-16 code units, the strictest service's measure."""
    lines: list[str] = []
    for field in fields:
        if len(lines) == max_lines:
            return [*lines, "…"]
        line = ""
        for character in field:
            escaped_text = escapes.get(character, character)
            remaining_length -= len(escaped_text) + (ord(character) > 0xFFFF)
            if remaining_length < len("\n…"):
                return [*lines, line + "…"]
            line += escaped_text
        lines.append(line)
        remaining_length -= 1
    return lines


def is_preset(template: Any) -> bool:
    return isinstance(template, str) and template in PRESETS


def normalize_template(template: Any) -> Any:
    """Returns None, a lowercase preset name, or a custom template whose size is valid but whose Liquid is unchecked."""
    if isinstance(template, str) and "{{" not in template and "{%" not in template:
        if (preset_name := template.strip().lower()) and preset_name not in PRESETS:
            raise build_template_error(
                f"template: there is no such preset. Use one of {', '.join(PRESETS)}, or a JSON object."
            )
        return preset_name or None
    if (size := len(msgspec.json.encode(template))) > MAX_TEMPLATE_BYTES:
        raise build_template_error(f"template: it has {size:,} bytes; the limit is 16 KiB. Shorten it.")
    return template


def build_template_error(message: str) -> InvalidInputError:
    return InvalidInputError("invalid_template", message, param="template")
