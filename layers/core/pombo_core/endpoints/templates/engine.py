"""Renders Liquid, as the main module of the sandbox subprocess. Importing it elsewhere would bypass its limits."""

import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from liquid import RenderContext, StringBuffer, Template, exceptions
from liquid.tags import OutputStatement

from pombo_core.endpoints.templates.dialect import (
    MAX_BODY_BYTES,
    MAX_EXPRESSION_DEPTH,
    MAX_LOOP_ITERATIONS,
    MAX_TAG_DEPTH,
    FilterError,
    create_environment,
    get_clock_variables,
)
from pombo_core.endpoints.templates.messages import TIMEOUT_MESSAGE, RenderRequest, RenderResult
from pombo_core.endpoints.templates.values import from_json, to_json

MAX_CPU_SECONDS = 0.25
"""The CPU time limit, which applies separately to parsing and to rendering."""
MAX_MEMORY_BYTES = 80 * 1024 * 1024
"""The address space that the subprocess may add after start-up. It counts toward the Lambda function's memory."""
VARIABLES = ("id", "type", "timestamp", "data")

_Renderer = Callable[[dict[str, Any]], Any]


_LIQUID = create_environment()


class _TemplateError(Exception):
    pass


class _CpuTimeoutError(BaseException):
    """Derives from `BaseException`, so that `except Exception` in a Liquid filter does not catch it."""


_TOO_LARGE_MESSAGE = f"the body would be larger than {MAX_BODY_BYTES // 1024} KiB"
_LIMIT_CAUSES = {
    "loop iteration limit reached": f"a loop would run more than {MAX_LOOP_ITERATIONS:,} times",
    "memory limits exceeded": _TOO_LARGE_MESSAGE,
    "maximum block depth exceeded": f"the nesting of tags is deeper than {MAX_TAG_DEPTH}",
    "maximum expression depth exceeded": f"an expression is nested more than {MAX_EXPRESSION_DEPTH} deep",
    "range limit reached": "a range is too large",
}
"""Maps the message of Liquid's `ResourceLimitError` to an error text. All unlisted messages are nesting limits."""
_ERROR_MESSAGES: dict[type[BaseException], str] = {
    RecursionError: "it is nested too deeply",
    MemoryError: "it needs too much memory",
    OverflowError: "a number is too large",
    ZeroDivisionError: "it divides by zero",
}


def _describe_error(error: Exception) -> str:
    """Returns an error text without event data, which Liquid's own messages can quote."""
    for error_type, message in _ERROR_MESSAGES.items():
        if isinstance(error, error_type) or isinstance(error.__cause__, error_type):
            return message
    if isinstance(error, exceptions.ResourceLimitError):
        return _LIMIT_CAUSES.get(str(error), "it is nested too deeply")
    if isinstance(error, FilterError):
        return f"the filter {error} cannot work with the values that it got"
    return "a value has the wrong type for a comparison, a loop or a filter"


def _build_template_error(path: str, cause: object) -> _TemplateError:
    return _TemplateError(f"{cause}, at {path.lstrip('.')[:100]}" if path else cause)


def _parse_liquid(source: str, path: str) -> Template:
    try:
        template = _LIQUID.parse(source)
        analysis = template.analyze(include_partials=False)
    except exceptions.ResourceLimitError as error:
        raise _build_template_error(path, _describe_error(error)) from None
    except exceptions.DetailedLiquidError as error:
        raise _build_template_error(path, str(error.message)[:200]) from None
    if unknown_names := analysis.filters.keys() - _LIQUID.filters.keys():
        raise _build_template_error(path, f"there is no filter {min(unknown_names)[:40]}")
    # The analysis reports `forloop` and `tablerowloop` as globals, even inside their loops.
    loop_variables = {f"{tag}loop" for tag in analysis.tags.keys() & {"for", "tablerow"}}
    if "for" in analysis.tags:
        loop_variables.add("continue")  # As in `offset: continue`.
    if unknown_names := analysis.globals.keys() - {
        *analysis.locals,
        *VARIABLES,
        *get_clock_variables(),
        *loop_variables,
    }:
        raise _build_template_error(
            path, f"there is no variable {min(unknown_names)[:40]} (an event has {', '.join(VARIABLES)})"
        )
    return template


def _compile_string(source: str, path: str, *, keep_type: bool) -> _Renderer:
    if "{{" not in source and "{%" not in source:
        return lambda _: source
    template = _parse_liquid(source, path)

    def render(event: dict[str, Any]) -> Any:
        context, buffer = RenderContext(template, globals=event), StringBuffer()
        try:
            match template.nodes:
                case [OutputStatement() as output_node] if keep_type:
                    return output_node.expression.evaluate(context)
            template.render_with_context(context, buffer)
        except Exception as error:
            raise _build_template_error(path, _describe_error(error)) from None
        if context.interrupts:
            raise _build_template_error(path, "break or continue stands outside a loop")
        return buffer.getvalue()

    return render


def _compile_value(template: Any, path: str) -> _Renderer:
    if isinstance(template, str):
        return _compile_string(template, path, keep_type=True)
    if isinstance(template, list):
        item_renderers = [_compile_value(child, f"{path}[{index}]") for index, child in enumerate(template)]
        return lambda event: [render_item(event) for render_item in item_renderers]
    if isinstance(template, dict):
        field_renderers = [
            (_compile_string(name, f"{path}.{name}", keep_type=False), _compile_value(child, f"{path}.{name}"))
            for name, child in template.items()
        ]

        def render(event: dict[str, Any]) -> Any:
            result = {name(event): child(event) for name, child in field_renderers}
            if len(result) < len(field_renderers):
                raise _build_template_error(path, "two fields get the same name")
            return result

        return render
    return lambda _: template


@lru_cache(maxsize=8)
def _compile_template(template: bytes) -> _Renderer:
    with _limit_cpu_time():
        return _compile_value(from_json(template), "")


@contextmanager
def _limit_cpu_time() -> Iterator[None]:
    """SIGPROF raises `_CpuTimeoutError`. That cannot interrupt C code, so SIGVTALRM later kills the process."""
    try:
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        signal.setitimer(signal.ITIMER_VIRTUAL, 2 * MAX_CPU_SECONDS)
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)


def _raise_timeout(*_: object) -> None:
    raise _CpuTimeoutError


def _render_body(request: RenderRequest) -> bytes:
    render = _compile_template(request.template)
    if request.envelope is None:
        return b""
    event = get_clock_variables() | from_json(request.envelope)
    with _limit_cpu_time():
        body = to_json(render(event)).encode()
    if len(body) > MAX_BODY_BYTES:
        raise _TemplateError(_TOO_LARGE_MESSAGE)
    return body


def _handle_request(request: RenderRequest) -> RenderResult:
    start_time, body, error_message = time.thread_time(), b"", None
    try:
        body = _render_body(request)
    except _CpuTimeoutError:
        error_message = TIMEOUT_MESSAGE
    except Exception as error:
        error_message = str(error) if isinstance(error, _TemplateError) else _describe_error(error)
    return RenderResult(body, error_message, time.thread_time() - start_time)


def main() -> None:
    signal.signal(signal.SIGPROF, _raise_timeout)
    if sys.platform == "linux":  # macOS does not enforce RLIMIT_AS.
        memory_limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + MAX_MEMORY_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(
            msgspec.json.encode(_handle_request(msgspec.json.decode(line, type=RenderRequest))) + b"\n"
        )
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
