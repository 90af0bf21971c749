"""Validates an endpoint's template, and renders request bodies with it."""

import time
from typing import Any

import msgspec

from pombo_core.endpoints.templates import sandbox
from pombo_core.endpoints.templates.messages import RenderResult
from pombo_core.model.templates import PRESETS, build_template_error, is_preset, normalize_template


def validate_template(template: Any) -> Any:
    """Returns the normalized template, or raises `InvalidInputError`."""
    normalized_template = normalize_template(template)
    check_liquid(normalized_template)
    return normalized_template


def check_liquid(template: Any) -> None:
    """Raises `InvalidInputError` if the sandbox rejects the Liquid in a normalized template."""
    if template is None or is_preset(template):
        return
    if error := sandbox.run(msgspec.json.encode(template), None).error:
        raise build_template_error(f"The template is invalid: {error}.")


def render_template(template: Any, envelope: bytes) -> RenderResult:
    """`envelope` is the event as JSON, with `id`, `type`, `timestamp` and `data`."""
    if is_preset(template):
        start_time = time.thread_time()
        return RenderResult(PRESETS[template](envelope), cpu_seconds=time.thread_time() - start_time)
    return sandbox.run(msgspec.json.encode(template), envelope)
