"""`pombo estimate`: a month's AWS bill."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import typer

from pombo.resources import KeyStoreName
from pombo_cli import terminal
from pombo_cli.errors import build_usage_error
from pombo_cli.session import JsonOption
lazy from pombo_cli.monthly_bill import MonthlyUsage, estimate_line_items

_QUANTITY_PATTERN = re.compile(r"(\d{1,3}(?:[,_ ]\d{3}){1,4}|\d{1,15}(?:\.\d*)?|\.\d+) *([a-z%]*)")
_COUNT_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "million": 10**6, "b": 10**9, "billion": 10**9}


def _build_quantity_option(
    metavar: str, help: str, units: Mapping[str, float], max_value: float, expected_format: str
) -> Any:
    """Build an option for a number with one of `units`, up to `max_value`.

    `expected_format` describes the valid input in the error message.
    """

    def parse_quantity(text: str) -> float:
        match = _QUANTITY_PATTERN.fullmatch(text.strip().lower())
        if (
            match
            and match[2] in units
            and (amount := float(re.sub("[,_ ]", "", match[1])) * units[match[2]]) <= max_value
        ):
            return amount
        if text.strip() == "0":
            return 0
        raise typer.BadParameter(f"expected {expected_format}, got {text[:40]!r}.")

    return typer.Option(metavar=metavar, help=help, parser=parse_quantity)


_build_count_option = partial(
    _build_quantity_option,
    "N",
    units=_COUNT_MULTIPLIERS,
    max_value=10**12,
    expected_format="a number up to 1000b, such as 25000, 50k or 2m",
)


def estimate_bill(
    context: typer.Context,
    events: Annotated[Any, _build_count_option("Events a month, such as 50k or 2m.")],
    endpoints: Annotated[Any, _build_count_option("Total endpoints in all workspaces.")],
    fan_out: Annotated[
        Any, _build_quantity_option("N", "The number of endpoints per event.", {"": 1}, 100, "0 to 100")
    ] = "1",
    size: Annotated[
        Any,
        _build_quantity_option(
            "SIZE",
            "The size of an event's data.",
            {"b": 1, "k": 1024, "kb": 1024, "kib": 1024},
            256 * 1024,
            "a size up to 256KB with its unit, such as 500B or 4KB",
        ),
    ] = "1KB",
    receiver: Annotated[
        Any,
        _build_quantity_option(
            "TIME",
            "A receiver's response time.",
            {"ms": 0.001, "s": 1},
            20,
            "a time up to 20s with its unit, such as 200ms",
        ),
    ] = "200ms",
    failing: Annotated[
        Any,
        _build_quantity_option(
            "PERCENT", "Deliveries that time out at every attempt.", {"%": 0.01}, 1, "0% to 100%, with the sign"
        ),
    ] = "0%",
    key_store: Annotated[
        KeyStoreName, typer.Option(case_sensitive=False, help="The store for endpoints' secrets.")
    ] = "secrets-manager",
    iam: Annotated[bool, typer.Option("--iam", help="Events are published by IAM, not over HTTP.")] = False,
    json: JsonOption = False,
) -> None:
    """Estimate a month's AWS bill, by line item.

    Uses the list prices of us-east-1, default settings and no free tier. Assumes that each event is published and
    dispatched individually: batches and backlogs cost less.
    """
    if events and fan_out > endpoints:
        raise build_usage_error(
            f"--fan-out ({fan_out:g}) exceeds --endpoints ({endpoints:g}). Raise --endpoints, or lower --fan-out."
        )
    line_items = estimate_line_items(
        MonthlyUsage(round(events), round(endpoints), fan_out, round(size), receiver, failing, iam, key_store)
    )
    total = sum(line_items.values())
    if json or context.find_root().params["json"]:
        terminal.print_json(
            {
                "lines": {line_item: round(amount, 2) for line_item, amount in line_items.items()},
                "total": round(total, 2),
            }
        )
        return
    formatted_amounts = {
        line_item: f"{amount:,.2f}" for line_item, amount in (line_items | {"total": total}).items() if amount >= 0.005
    }
    terminal.print_table(
        ["line", "dollars"],
        [[line_item, text.rjust(len(formatted_amounts["total"]))] for line_item, text in formatted_amounts.items()],
    )
