"""Runs the two phases of the soak test: a noisy neighbour's flood, then sustained traffic with dispatcher kills."""

import itertools
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.soak.audit import AuditResult, audit_deliveries
from benchmarks.soak.processes import ProcessMonitor, ResourceSample, repeat_in_background
from benchmarks.soak.receivers import ReceiverKind, run_receiver_server
from benchmarks.soak.traffic import AcceptedEvent, QueueMonitor, TrafficGenerator
from pombo import Client
from pombo_local.background import run_dev_in_background

# Every workspace has a healthy endpoint. In each cycle of `UNHEALTHY_CYCLE_LENGTH` workspaces, the first ones also get
# an endpoint of these kinds.
UNHEALTHY_RECEIVER_KINDS: tuple[ReceiverKind, ...] = (
    "flaky",
    "slow_headers",
    "hanging",
    "gone",
    "unreachable",
    "flaky",
    "flaky",
    "flaky",
    "flaky",
)
UNHEALTHY_CYCLE_LENGTH = 25
PROBES_PER_SECOND = 10
FLOOD_EVENTS_PER_SECOND = 15
FLOOD_BATCH_SIZE = 100
FLOOD_BATCH_INTERVAL_SECONDS = 10
BATCH_SIZE = 25
BATCH_PROBABILITY = 0.02
PUBLISHER_COUNT = 4
BURST_SIZE = 100
RATE_LIMIT = 5
EVENTS_PER_ROUND = 200
MAX_BACKLOG = 500
SAMPLE_INTERVAL_SECONDS = 3


@dataclass(frozen=True)
class SoakPlan:
    event_count: int = 20_000
    workspace_count: int = 50
    probe_count: int = 600
    """The number of events whose latency is measured before the flood, and again during it."""
    timeout_seconds: float = 2
    kill_interval_seconds: float = 10
    """The mean time between kills."""
    seed: int = 1

    @property
    def settings_toml(self) -> str:
        # With this `disable_after`, only a 410 disables an endpoint, so failing endpoints get attempts until the end.
        return f"timeout_seconds = {self.timeout_seconds}\nretry_schedule = [1, 2]\ndisable_after = 1000000000"

    @property
    def kill_window_seconds(self) -> float:
        """How long after a request a kill can cause a duplicate. A batch is recorded after its slowest request ends."""
        return self.timeout_seconds + 1


@dataclass(frozen=True)
class SoakResult:
    audit: AuditResult
    dead_letter_count: int
    kill_count: int
    kill_phase_seconds: float
    """The duration of the kill phase."""
    samples: list[ResourceSample]
    baseline_latencies: list[float]
    flood_latencies: list[float]
    """Seconds from the start of each publish call until the healthy receiver got the event, in publish order."""


def run_soak_test(plan: SoakPlan, report_progress: Callable[[str], object]) -> SoakResult:
    with ExitStack() as exit_stack:
        receiver_server = exit_stack.enter_context(run_receiver_server(plan.seed))
        directory = Path(exit_stack.enter_context(tempfile.TemporaryDirectory(prefix="pombo-soak-")))
        connection_info = exit_stack.enter_context(run_dev_in_background(directory, plan.settings_toml))
        exit_stack.callback(_report_dev_errors, directory / "dev.log", report_progress)
        client = exit_stack.enter_context(
            Client(connection_info["url"], connection_info["admin_key"], transport=httpx.HTTPTransport())
        )
        http = exit_stack.enter_context(httpx.Client(base_url=connection_info["url"], trust_env=False, timeout=60))
        queue_monitor = exit_stack.enter_context(closing(QueueMonitor(connection_info["aws_endpoint_url"])))
        traffic = TrafficGenerator(client, receiver_server)
        process_monitor = ProcessMonitor(http, random.Random(plan.seed))

        baseline_latencies, flood_latencies = _run_noisy_neighbour_phase(plan, traffic, queue_monitor, report_progress)
        started_at = time.monotonic()
        _run_kill_phase(plan, traffic, queue_monitor, process_monitor, report_progress)
        kill_phase_seconds = time.monotonic() - started_at
        report_progress("Reading the attempt log")
        audit_result = audit_deliveries(
            traffic.list_expected_deliveries(),
            traffic.list_attempts(),
            receiver_server.requests,
            process_monitor.kill_times,
            plan.kill_window_seconds,
        )
        return SoakResult(
            audit_result,
            queue_monitor.count_dead_letters(),
            len(process_monitor.kill_times),
            kill_phase_seconds,
            process_monitor.samples,
            baseline_latencies,
            flood_latencies,
        )


def _run_noisy_neighbour_phase(
    plan: SoakPlan, traffic: TrafficGenerator, queue_monitor: QueueMonitor, report_progress: Callable[[str], object]
) -> tuple[list[float], list[float]]:
    traffic.add_workspace("probe", ["healthy"])
    [hanging_endpoint_id] = traffic.add_workspace("neighbour", ["hanging"])

    report_progress("Warming up")
    # The first invocation of a process is slow, so concurrent traffic starts the processes before any measurement.
    with ThreadPoolExecutor(2 * PUBLISHER_COUNT) as publishers:
        list(publishers.map(traffic.publish, [["probe"]] * (plan.probe_count // 2)))
    queue_monitor.wait_for_backlog(0)

    report_progress("Measuring the baseline latency of a healthy endpoint")
    baseline_probes = _publish_probes(traffic, plan.probe_count)
    report_progress("Measuring its latency during a neighbour's flood to a hanging endpoint")
    batch_intervals = itertools.chain([0], itertools.repeat(FLOOD_BATCH_INTERVAL_SECONDS))
    with (
        repeat_in_background(lambda: traffic.publish(["neighbour"]), lambda: 1 / FLOOD_EVENTS_PER_SECOND),
        repeat_in_background(lambda: traffic.publish(["neighbour"] * FLOOD_BATCH_SIZE), lambda: next(batch_intervals)),
    ):
        flood_probes = _publish_probes(traffic, plan.probe_count)
    # Once the endpoint is disabled, the remaining tasks are recorded as failed at once. The audit counts them too.
    traffic.client.for_workspace("neighbour").webhooks.update(hanging_endpoint_id, enabled=False)
    queue_monitor.wait_for_backlog(0)

    received_times = {request.event_id: request.received_at for request in reversed(traffic.receiver_server.requests)}

    def compute_latencies(events: Sequence[AcceptedEvent]) -> list[float]:
        return [received_times.get(event.id, float("inf")) - event.requested_at for event in events]

    return compute_latencies(baseline_probes), compute_latencies(flood_probes)


def _publish_probes(traffic: TrafficGenerator, count: int) -> list[AcceptedEvent]:
    """Publishes at a fixed rate without waiting for responses, so that slow periods are not undersampled."""
    with ThreadPoolExecutor(PROBES_PER_SECOND * 3) as publishers:
        futures = []
        for _ in range(count):
            futures.append(publishers.submit(traffic.publish, ["probe"]))
            time.sleep(1 / PROBES_PER_SECOND)
        return [event for future in futures for event in future.result()]


def _run_kill_phase(
    plan: SoakPlan,
    traffic: TrafficGenerator,
    queue_monitor: QueueMonitor,
    process_monitor: ProcessMonitor,
    report_progress: Callable[[str], object],
) -> None:
    rng = random.Random(plan.seed)
    workspace_ids = [f"customer-{number}" for number in range(plan.workspace_count)]
    for number, workspace_id in enumerate(workspace_ids):
        index = number % UNHEALTHY_CYCLE_LENGTH
        traffic.add_workspace(workspace_id, ["healthy", *UNHEALTHY_RECEIVER_KINDS[index : index + 1]])
    [rate_limited_endpoint_id] = traffic.add_workspace("rate-limited", ["healthy"], RATE_LIMIT)
    traffic.add_workspace("rejecting", ["rejecting"])

    with repeat_in_background(
        process_monitor.kill_random_dispatcher,
        lambda: plan.kill_interval_seconds * process_monitor.rng.uniform(0.5, 1.5),
    ):
        with (
            repeat_in_background(process_monitor.record_sample, lambda: SAMPLE_INTERVAL_SECONDS),
            ThreadPoolExecutor(PUBLISHER_COUNT) as publishers,
        ):
            for published_count in range(0, plan.event_count, EVENTS_PER_ROUND):
                if published_count % (10 * EVENTS_PER_ROUND) == 0:
                    kill_count = len(process_monitor.kill_times)
                    report_progress(f"Published {published_count:,} of {plan.event_count:,}; kills: {kill_count}")
                    _publish_burst(traffic, rate_limited_endpoint_id, min(BURST_SIZE, plan.event_count))
                event_workspace_ids = rng.choices(
                    workspace_ids, k=min(EVENTS_PER_ROUND, plan.event_count - published_count)
                )
                list(publishers.map(traffic.publish, _group_into_requests(event_workspace_ids, rng)))
                queue_monitor.wait_for_backlog(MAX_BACKLOG)
        report_progress("Waiting for the last retries")
        queue_monitor.wait_for_backlog(0)


def _publish_burst(traffic: TrafficGenerator, rate_limited_endpoint_id: str, size: int) -> None:
    """Makes many dispatchers update one health row concurrently, and queues duplicates of tasks in a backlog."""
    traffic.publish(["rejecting"] * size)
    traffic.publish(["rate-limited"] * size)
    traffic.publish_twice("rate-limited")
    recoveries = traffic.client.for_workspace("rate-limited").recoveries
    _, second_recovery = (recoveries.start(rate_limited_endpoint_id) for _ in range(2))
    recoveries.stop(rate_limited_endpoint_id, second_recovery.id)


def _group_into_requests(workspace_ids: list[str], rng: random.Random) -> list[list[str]]:
    requests = []
    while workspace_ids:
        size = BATCH_SIZE if rng.random() < BATCH_PROBABILITY else 1
        requests.append(workspace_ids[:size])
        workspace_ids = workspace_ids[size:]
    return requests


def _report_dev_errors(log_file: Path, report_progress: Callable[[str], object]) -> None:
    """Reports the first 30 lines that `pombo dev` printed after startup, except attempts and warnings about kills."""
    lines = log_file.read_text(encoding="utf-8").partition("Ctrl-C stops it.\n")[2].splitlines()
    for line in [line for line in lines if " -> " not in line and "exited during an invocation" not in line][:30]:
        report_progress(f"pombo dev: {line}")
