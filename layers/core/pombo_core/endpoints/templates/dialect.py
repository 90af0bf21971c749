"""Configures python-liquid: the limits, and the output that stored templates rely on."""

from collections.abc import Collection, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import override

from liquid import (
    Block,
    Environment,
    Expression,
    FilterContext,
    LegacyParser,
    RenderContext,
    ResourceLimits,
    Token,
    exceptions,
)
from liquid import Filter as LiquidFilter
from liquid.drops import Range
from liquid.expressions import Filtered
from liquid.tags import RawTag

from pombo_core.endpoints.templates.filters import FILTERS
from pombo_core.endpoints.templates.lexer import TemplateLexer
from pombo_core.endpoints.templates.values import to_json

MAX_BODY_BYTES = 320 * 1024
"""Larger than the maximum event size, and small enough for a rendered body to fit one DynamoDB item."""
MAX_LOOP_ITERATIONS = 10_000
MAX_TAG_DEPTH = 10
MAX_EXPRESSION_DEPTH = 250
"""Each `and` or `or` in a condition counts as a level."""
MAX_CHAINED_FILTERS = 250
"""Liquid analyzes and evaluates a filter chain recursively."""


class FilterError(Exception):
    """A filter rejected its arguments. The message is the filter's name, which Liquid's errors omit."""


class _Parser(LegacyParser):
    @override
    def parse_block(self, end: Collection[str]) -> Block:
        """Wraps whitespace in `RawTag`, since Liquid drops whitespace-only blocks such as a separator in a loop."""
        token = self.current()
        nodes = super().parse_block(end)
        # Liquid treats a tag that is never closed as text.
        if any(isinstance(node, str) and ("{{" in node or "{%" in node) for node in nodes):
            raise exceptions.LiquidSyntaxError(
                "{{ or {% has no closing }} or %}", token=token, source=self.source, name=self.template_name
            )
        return [RawTag(token, node) if isinstance(node, str) and node.isspace() else node for node in nodes]

    @override
    def parse_filters(self, left: Expression) -> Expression:
        expression = operand = super().parse_filters(left)
        for _ in range(MAX_CHAINED_FILTERS + 1):
            if not isinstance(operand, Filtered):
                return expression
            operand = operand.left
        raise exceptions.LiquidSyntaxError(
            f"an expression has more than {MAX_CHAINED_FILTERS} filters",
            token=self.current(),
            source=self.source,
            name=self.template_name,
        )


class _Environment(Environment):
    @override
    def le(self, left: object, right: object, context: RenderContext, span: Token) -> bool:
        """Evaluates `<=` and `>=`. Values that cannot be ordered are compared for equality, instead of raising."""
        try:
            return super().le(left, right, context, span)
        except exceptions.LiquidTypeError:
            return self.eq(left, right, context, span)

    @override
    def to_array(self, obj: object, context: RenderContext, span: Token) -> list[object]:
        """A loop over a number has no iterations, as in Liquid's reference implementation."""
        return [] if isinstance(obj, int | float | Decimal) else super().to_array(obj, context, span)

    @override
    def to_str(self, obj: object, context: RenderContext, span: Token) -> str:
        """Formats objects and arrays as JSON, instead of Liquid's default Ruby notation."""
        return to_json(obj) if isinstance(obj, Mapping | list) else super().to_str(obj, context, span)

    @override
    def to_date(self, obj: object, context: RenderContext, span: Token) -> datetime | None:
        """Also accepts the value of `today`."""
        return datetime.combine(obj, time()) if type(obj) is date else super().to_date(obj, context, span)

    @override
    def contains(self, left: object, right: object, context: RenderContext, span: Token) -> bool:
        """Also accepts a range on the left."""
        container = range(left.start, left.stop + 1) if isinstance(left, Range) else left
        return super().contains(container, right, context, span)


def create_environment() -> Environment:
    # No `max_assign_score`: it sums every assignment, so it would reject a loop that appends to one variable.
    limits = ResourceLimits(
        max_block_depth=MAX_TAG_DEPTH,
        max_expression_depth=MAX_EXPRESSION_DEPTH,
        max_loop_iterations=MAX_LOOP_ITERATIONS,
        max_render_size=MAX_BODY_BYTES,
    )
    environment = _Environment(parser=_Parser, tokenizer=TemplateLexer, resource_limits=limits)
    environment.filters = {
        name: _wrap_filter(name, function) for name, function in (environment.filters | FILTERS).items()
    }
    del environment.tags["include"], environment.tags["render"]
    return environment


def get_clock_variables() -> dict[str, date]:
    now = datetime.now()  # noqa: DTZ005 (naive, like Liquid's own 'now'; the sandbox runs with TZ=UTC)
    return {"now": now, "today": now.date()}


def _wrap_filter(name: str, function: LiquidFilter) -> LiquidFilter:
    def apply_filter(context: FilterContext, value: object, /, *args: object, **kwargs: object) -> object:
        try:
            return function(context, value, *args, **kwargs)
        except exceptions.LiquidFilterInterrupt:
            raise  # Liquid turns it into nil.
        except (exceptions.DetailedLiquidError, TypeError, ValueError) as error:
            if error.args == ("divide by zero",):
                raise ZeroDivisionError from None
            raise FilterError(name) from None

    return apply_filter
