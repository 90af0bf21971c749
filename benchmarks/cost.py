"""Measures dollars per million deliveries, by running minutes of traffic through the handlers and pricing the usage."""

import math
import secrets
from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

from benchmarks import payloads, prices, rollups, whole_bill
from benchmarks.deployment import Deployment, create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.stub.process import Stub
from pombo_core.aws import schema
from pombo_core.model.attempt import ON_TIME_TOLERANCE
from pombo_core.operations.prices import MILLION


class TrafficProfile(NamedTuple):
    """Workspaces publish round-robin. The cost per delivery depends on each one's rate, not on `workspace_count`."""

    name: str
    figure_name: str | None = None
    workspace_count: int = 10
    endpoint_count: int = 1
    event_interval_seconds: float = 1
    """The time between two events of the same workspace."""
    event_count: int = 600
    events_per_request: int = 1
    mixes_workspaces: bool = False
    """True if each event of a request is for a different workspace."""
    uses_idempotency_keys: bool = False
    batch_size: int | None = None
    """Messages per dispatcher invocation. None means the queue's full batch size."""
    receiver_query: str = ""


BATCH_PROFILE = TrafficProfile("batches of 100", "usd_batch", events_per_request=100, event_count=1000)
MAIN_PROFILES = [
    TrafficProfile("single events", "usd_single"),
    TrafficProfile("three endpoints", "usd_fanout3", endpoint_count=3),
    BATCH_PROFILE,
]
OTHER_PROFILES = [
    TrafficProfile(
        "batches of 100, each event for a different workspace",
        workspace_count=100,
        event_count=6000,
        events_per_request=100,
        mixes_workspaces=True,
    ),
    TrafficProfile("single events, one message per invocation", batch_size=1),
    TrafficProfile("single events, with idempotency keys", uses_idempotency_keys=True),
    BATCH_PROFILE._replace(
        name="batches of 100, with a key for each request", figure_name=None, uses_idempotency_keys=True
    ),
    TrafficProfile("single events, 5% of attempts fail", receiver_query="one_in=20"),
]
DISPLAYED_LINE_ITEMS = ("HTTP API", "Lambda", "DynamoDB writes", "DynamoDB reads", "SQS")
EXCLUDED_LINE_ITEMS = ("logs", "storage", "data out")
"""Line items that the named figures for busy workspaces exclude."""


def measure(stub: Stub, *, quick: bool = False) -> Iterator[Table | Figures]:
    rows = []
    rollup_usage = rollups.measure_rollup_usage(stub)
    for traffic in MAIN_PROFILES if quick else MAIN_PROFILES + OTHER_PROFILES:
        with create_deployment(stub) as deployment:
            bill = _measure_usd_per_million(deployment, traffic, rollup_usage)
        excluded_usd = sum(bill.pop(line_item) for line_item in EXCLUDED_LINE_ITEMS)
        total = sum(bill.values())
        displayed_usd = {line_item: usd for line_item, usd in bill.items() if line_item in DISPLAYED_LINE_ITEMS}
        rows.append([traffic.name, *(f"{usd:.2f}" for usd in (*displayed_usd.values(), total, total + excluded_usd))])
        if traffic.figure_name:
            yield {traffic.figure_name: total}
    yield Table(
        "Busy workspaces: dollars per million deliveries",
        ["", *DISPLAYED_LINE_ITEMS, "total", "with " + ", ".join(EXCLUDED_LINE_ITEMS)],
        rows,
    )
    yield from whole_bill.measure(stub, rollup_usage, quick=quick)


def _measure_usd_per_million(
    deployment: Deployment, traffic: TrafficProfile, rollup_usage: rollups.RollupUsage
) -> dict[str, float]:
    workspace_ids = [f"w{number}" for number in range(traffic.workspace_count)]
    for workspace_id in workspace_ids:
        deployment.add_workspace(
            workspace_id, [f"{deployment.stub.origins[0]}/?{traffic.receiver_query}"] * traffic.endpoint_count
        )
    warm_up_traffic = traffic._replace(event_count=len(workspace_ids), events_per_request=1, event_interval_seconds=0)
    _run_traffic(deployment, warm_up_traffic, workspace_ids)
    deployment.advance_clock(60)
    deployment.meter.invocations.clear()
    deployment.units.clear()

    _run_traffic(deployment, traffic, workspace_ids)
    invocations, units = deployment.meter.invocations, deployment.units
    expected_count = traffic.event_count * traffic.endpoint_count
    if units["deliveries"] != expected_count:
        raise RuntimeError(
            f"Profile {traffic.name!r}: expected {expected_count} deliveries, got {units['deliveries']}."
        )
    # Rollup jobs are too rare for so short a run to sample, so their average cost per attempt is added.
    rollup_bill = prices.compute_bill(rollup_usage.invocations, rollup_usage.units)
    return {
        line_item: (usd / units["deliveries"] + rollup_bill[line_item] / rollup_usage.attempt_count) * MILLION
        for line_item, usd in prices.compute_bill(invocations, units).items()
    }


def _run_traffic(deployment: Deployment, traffic: TrafficProfile, workspace_ids: list[str]) -> None:
    stream = schema.ATTEMPTS_STREAM
    workspace_cycle = cycle(workspace_ids)
    interval_seconds = traffic.events_per_request * traffic.event_interval_seconds / len(workspace_ids)
    queue_name = "first" if traffic.events_per_request == 1 else "bulk"
    last_window = 0
    # A deployed dispatcher receives a message within `ON_TIME_TOLERANCE`, so a batch must not take longer to fill.
    requests_per_batch = min(
        schema.QUEUES[queue_name].batch_size,
        math.ceil(ON_TIME_TOLERANCE.total_seconds() / interval_seconds) if interval_seconds else 1,
    )
    for request_count in range(1, traffic.event_count // traffic.events_per_request + 1):
        _publish_next_request(deployment, traffic, workspace_cycle)
        if request_count % requests_per_batch == 0:
            deployment.process_queue(queue_name, traffic.batch_size)
        deployment.advance_clock(interval_seconds)
        if (window := int(request_count * interval_seconds // stream.window_seconds)) > last_window:
            last_window = window
            deployment.process_stream("attempts")
    deployment.process_queue(queue_name, traffic.batch_size)
    for retry_delay in deployment.settings.retry_schedule[:2]:
        deployment.process_stream("attempts")
        deployment.advance_clock(retry_delay * 1.1 + 1)
        # Retries are too infrequent to form batches, so each gets its own invocation.
        deployment.process_queue("retry", batch_size=1)
    deployment.process_stream("attempts")
    deployment.sync_from_stub()


def _publish_next_request(deployment: Deployment, traffic: TrafficProfile, workspace_cycle: Iterator[str]) -> None:
    headers = {"idempotency_key": secrets.token_hex(16)} if traffic.uses_idempotency_keys else {}
    if traffic.events_per_request == 1:
        deployment.call_api("POST", "/events", payloads.build_event_body(next(workspace_cycle)), **headers)
    else:
        workspace_ids = (
            list(islice(workspace_cycle, traffic.events_per_request))
            if traffic.mixes_workspaces
            else [next(workspace_cycle)] * traffic.events_per_request
        )
        deployment.call_api("POST", "/events/batch", payloads.build_batch_body(workspace_ids), **headers)
