"""Runs the soak test: `python -m benchmarks.soak`."""

import time
from typing import Annotated

import typer

from benchmarks.soak.report import print_report
from benchmarks.soak.run import SoakPlan, run_soak_test
from pombo_cli import terminal
from pombo_local.lifecycle import handle_stop_signals


def main(
    events: Annotated[int, typer.Option(min=1, help="Events to publish in the kill phase.")] = SoakPlan.event_count,
    workspaces: Annotated[
        int, typer.Option(min=5, help="Workspaces in the kill phase. Five cover every receiver kind.")
    ] = SoakPlan.workspace_count,
    probes: Annotated[
        int, typer.Option(min=1, help="Events per latency measurement, published at 10 per second.")
    ] = SoakPlan.probe_count,
    timeout_seconds: Annotated[float, typer.Option(min=0.1, max=20)] = SoakPlan.timeout_seconds,
    kill_seconds: Annotated[
        float, typer.Option(min=0.1, help="Mean seconds between dispatcher kills.")
    ] = SoakPlan.kill_interval_seconds,
    seed: int = SoakPlan.seed,
) -> None:
    """Run the soak test against `pombo dev`. Exits with status 1 if any check fails."""
    plan = SoakPlan(events, workspaces, probes, timeout_seconds, kill_seconds, seed)
    started_at = time.monotonic()
    with handle_stop_signals():
        result = run_soak_test(
            plan, lambda message: terminal.print_stderr(f"{time.monotonic() - started_at:4.0f} s ", message)
        )
        if print_report(plan, result):
            return
    raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
