"""Runs the selected benchmarks: `python -m benchmarks`."""

import json
import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.figures import Figures, Table, build_goals_table
from benchmarks.stub.process import run_stub

QUICK_PARTS = ["speed", "cost"]
PARTS = [*QUICK_PARTS, "cold_start", "scale", "rollups", "recovery", "limits", "searches", "bulk"]


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"One or more of: {', '.join(PARTS)}.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Measure only the main speed and cost figures.")] = False,
    json_file: Annotated[Path | None, typer.Option("--json", help="Also write the results to this file.")] = None,
) -> None:
    """Measure Pombo's handlers on an AWS stub, and print the results as Markdown."""
    available_parts = QUICK_PARTS if quick else PARTS
    if unknown_parts := [part for part in parts or [] if part not in available_parts]:
        raise typer.BadParameter(
            f"Part {unknown_parts[0]!r} is not available. Choose from: {', '.join(available_parts)}."
        )
    figures: Figures = {}
    tables = {}
    with run_stub() as stub:
        for part in parts or available_parts:
            # Imported on demand, because some parts import the CDK or Playwright, which are slow to load.
            measure: Callable[..., Iterator[Table | Figures]] = import_module(f"benchmarks.{part}").measure
            for result in (partial(measure, quick=True) if quick else measure)(stub):
                if isinstance(result, Table):
                    tables[result.title] = [result.headings, *result.rows]
                    print(result.to_markdown(), flush=True)
                else:
                    figures |= result
    if figures:
        print(build_goals_table(figures).to_markdown())
    if json_file:
        machine = f"{platform.machine()}, Python {platform.python_version()}"
        json_file.write_text(json.dumps({**figures, "machine": machine, "tables": tables}, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
