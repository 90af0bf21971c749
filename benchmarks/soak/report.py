"""Prints the results of a soak test, and checks them against their limits."""

import math
from collections.abc import Sequence

from benchmarks.soak.processes import ResourceSample
from benchmarks.soak.run import PROBES_PER_SECOND, SoakPlan, SoakResult
from pombo_cli import terminal
from pombo_cli.terminal import ColouredText

MAX_SLOWDOWN = 2
MAX_MEMORY_GROWTH = 1.15
MAX_SOCKET_GROWTH = 20
DEPLOYED_FUNCTIONS = ("api", "dispatcher", "worker", "tally")


def print_report(plan: SoakPlan, result: SoakResult) -> bool:
    """Prints the results, and returns True if every check passed."""
    audit = result.audit
    near_kill_fraction = min(1, result.kill_count * (plan.kill_window_seconds + 0.5) / result.kill_phase_seconds)
    terminal.print_stdout()
    terminal.print_fields(
        {
            "kill phase": (
                f"{plan.event_count:,} events over {plan.workspace_count} workspaces "
                f"in {result.kill_phase_seconds:.0f} s"
            ),
            "expected, including the flood": f"{audit.expected_count:,}",
            "delivered": f"{audit.delivered_count:,}",
            "logged as failed permanently": f"{audit.failed_count:,}",
            "lost": audit.lost_count,
            "forked chains": audit.forked_chain_count,
            "dead letters": result.dead_letter_count,
            "kills": f"{result.kill_count}; {near_kill_fraction:.0%} of the run is within a kill window",
            "duplicates": f"{audit.duplicate_count}; {audit.unexplained_duplicate_count} outside a kill window",
        }
    )
    terminal.print_stdout()
    is_memory_stable, is_socket_count_stable = _report_resource_usage(result.samples)
    terminal.print_stdout()
    checks = {
        "nothing lost": audit.lost_count == audit.forked_chain_count == result.dead_letter_count == 0,
        "duplicates only within a kill window": audit.unexplained_duplicate_count == 0,
        "no connection shared": audit.shared_connection_count == 0,
        "memory stable": is_memory_stable,
        "socket count stable": is_socket_count_stable,
        f"p99 within {MAX_SLOWDOWN}x during the flood": _report_latency(plan, result) <= MAX_SLOWDOWN,
    }
    terminal.print_stdout()
    for name, passed in checks.items():
        terminal.print_stdout(ColouredText("PASS", "green") if passed else ColouredText("FAIL", "red"), name)
    return all(checks.values())


def _report_resource_usage(samples: Sequence[ResourceSample]) -> tuple[bool, bool]:
    """Prints the peak usage, and returns whether memory and socket counts are stable.

    Compares the last quarter of `samples` with the second, because caches and pools are still filling in the first.
    """
    if len(samples) < 4:
        terminal.print_stdout(f"Checking memory and sockets needs 4 samples, got {len(samples)}. Increase --events.")
        return False, False
    quarters = [samples[len(samples) * index // 4 : len(samples) * (index + 1) // 4] for index in range(4)]
    peaks = {
        name: [
            [max(sample.get(name, (0, 0))[metric_index] for sample in quarter) for quarter in quarters]
            for metric_index in (0, 1)
        ]
        for name in samples[-1]
    }
    terminal.print_table(
        ["largest process", "MB, by quarter", "sockets, by quarter"],
        [
            [name, *([f"{peak:.0f}" for peak in quarter_peaks] for quarter_peaks in metrics)]
            for name, metrics in peaks.items()
        ],
    )
    function_peaks = [peaks[name] for name in DEPLOYED_FUNCTIONS if name in peaks and peaks[name][0][1]]
    return (
        all(memory[3] <= memory[1] * MAX_MEMORY_GROWTH for memory, _ in function_peaks),
        all(sockets[3] <= sockets[1] + MAX_SOCKET_GROWTH for _, sockets in function_peaks),
    )


def _report_latency(plan: SoakPlan, result: SoakResult) -> float:
    """Prints the latencies, and returns the ratio of the p99 during the flood to the baseline p99."""
    # Pombo cannot detect that the neighbour's endpoint hangs until its first attempts have timed out.
    initial_probe_count = math.ceil(2 * plan.timeout_seconds * PROBES_PER_SECOND)
    phases = {
        "baseline": result.baseline_latencies,
        "flood": result.flood_latencies,
        "flood, first two timeout periods": result.flood_latencies[:initial_probe_count],
        "flood, remainder": result.flood_latencies[initial_probe_count:],
    }
    baseline_p99 = compute_percentile(result.baseline_latencies, 99)
    terminal.print_table(
        ["healthy endpoint", "events", "p50 ms", "p99 ms", "p99 ratio"],
        [
            [
                name,
                len(latencies),
                *(f"{compute_percentile(latencies, percentile) * 1000:.0f}" for percentile in (50, 99)),
                f"{compute_percentile(latencies, 99) / baseline_p99:.2f}",
            ]
            for name, latencies in phases.items()
            if latencies
        ],
    )
    return compute_percentile(result.flood_latencies, 99) / baseline_p99


def compute_percentile(values: Sequence[float], percentile: int) -> float:
    return sorted(values)[math.ceil(len(values) * percentile / 100) - 1]
