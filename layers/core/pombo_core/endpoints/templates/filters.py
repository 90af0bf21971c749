"""The `json` filter, and replacements for the standard filters whose results stored templates rely on."""

import re
from decimal import Decimal, InvalidOperation

from liquid import Filter as LiquidFilter
from liquid import FilterContext, filters

from pombo_core.endpoints.templates.values import to_json


def _encode_json(context: FilterContext, value: object) -> str:
    return to_json(value)


def _format_date(context: FilterContext, value: object, date_format: str) -> object:
    """Also supports `%f`, the microseconds."""
    if isinstance(date_format, str) and "%f" in date_format and (parsed := context.to_date(value)):
        date_format = re.sub("%[%f]", lambda match: f"{parsed:%f}" if match[0] == "%f" else "%%", date_format)
    return filters.date(context, value, date_format)


def _round_number(context: FilterContext, value: object, decimal_places: object = None) -> object:
    """Returns the number unchanged if the result would exceed the 28 digits of `Decimal`."""
    try:
        return filters.round_(context, value, decimal_places)
    except InvalidOperation:
        return context.to_numeric(value, 0)


def _split_string(context: FilterContext, value: object, separator: object) -> list[str]:
    """A space matches any run of whitespace, as in Liquid's reference implementation."""
    return context.to_str(value, "").split() if separator == " " else filters.split(context, value, separator)


def _sum_numbers(context: FilterContext, value: object, key: object = None) -> object:
    """The sum of integers is an integer, even if they are strings."""
    total = filters.sum_(context, value, key)
    return int(total) if isinstance(total, Decimal) and total.as_tuple().exponent == 0 else total


def _treat_nil_as_empty(function: LiquidFilter) -> LiquidFilter:
    def apply_filter(context: FilterContext, value: object, /, *args: object, **kwargs: object) -> object:
        return function(context, [] if value is None else value, *args, **kwargs)

    return apply_filter


FILTERS: dict[str, LiquidFilter] = {
    "date": _format_date,
    "json": _encode_json,
    "round": _round_number,
    "sort": _treat_nil_as_empty(filters.sort),
    "sort_natural": _treat_nil_as_empty(filters.sort_natural),
    "split": _split_string,
    "sum": _sum_numbers,
}
