"""Defines the result types of a benchmark, and compares the named figures with their goals."""

from typing import NamedTuple

Figures = dict[str, float]


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]

    def to_markdown(self) -> str:
        lines = [self.headings, *self.rows]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        cells = (" | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) for line in lines)
        return f"{self.title}\n\n" + "".join(f"| {line} |\n" for line in cells)


MINIMUM_GOALS = {
    "cpu_ratio_reused_client": 3,
    "cpu_ratio_async": 2,
    "rate_ratio_100ms": 20,
    "cpu_ratio_django_webhook": 5,
}
MAXIMUM_GOALS = {
    "usd_single": 4.15,
    "usd_fanout3": 2.18,
    "usd_batch": 1.70,
    "usd_typical": 6.50,
    "usd_typical_iam": 5.50,
    "usd_hanging": 120,
    "estimate_error": 0.1,
    "cold_start_ratio": 1.25,
    "memory_share": 0.5,
    "slowest_route_seconds": 1,
    "failing_list_seconds": 1,
    "slowest_refusal_seconds": 1,
}


def build_goals_table(figures: Figures) -> Table:
    def compare_with_goal(name: str, value: float) -> list[str]:
        if name in MINIMUM_GOALS:
            return [f"{MINIMUM_GOALS[name]} or more", "met" if value >= MINIMUM_GOALS[name] else "MISSED"]
        if name in MAXIMUM_GOALS:
            return [f"{MAXIMUM_GOALS[name]} or less", "met" if value <= MAXIMUM_GOALS[name] else "MISSED"]
        return ["", ""]

    rows = [[name, f"{value:,.2f}", *compare_with_goal(name, value)] for name, value in figures.items()]
    return Table("Named figures", ["figure", "value", "goal", ""], rows)
