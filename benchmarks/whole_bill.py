"""Measures every per-event cost of ordinary traffic: low-volume workspaces, and one message per invocation."""

import secrets
from collections.abc import Iterator
from datetime import timedelta
from itertools import cycle, islice
from typing import NamedTuple

import httpx

from benchmarks import payloads, prices, rollups
from benchmarks.deployment import Deployment, create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.stub.process import Stub
from pombo_cli import monthly_bill
from pombo_core.destinations.http.transport import GuardedTransport, create_ssl_context
from pombo_core.model.retry import get_max_retry_duration
from pombo_core.operations.prices import MILLION, compute_bill
from pombo_functions.dispatcher.main import Dispatcher

WORKSPACE_COUNT = 100
PUBLISH_INTERVAL_SECONDS = 600
"""The time between two events of the same workspace."""


class TrafficProfile(NamedTuple):
    name: str
    figure_name: str | None = None
    event_count: int = 600
    by_iam: bool = False
    endpoints_hang: bool = False
    endpoint_count: int = 1
    payload_bytes: int = 1024


MAIN_PROFILES = [
    TrafficProfile("typical", "usd_typical"),
    TrafficProfile("typical, by IAM", "usd_typical_iam", by_iam=True),
    TrafficProfile("hanging receivers", "usd_hanging", event_count=200, endpoints_hang=True),
]
OTHER_PROFILES = [
    TrafficProfile("three endpoints", endpoint_count=3),
    TrafficProfile("16 KB events", payload_bytes=16 * 1024),
]


def measure(stub: Stub, rollup_usage: rollups.RollupUsage, *, quick: bool) -> Iterator[Table | Figures]:
    bills, relative_errors = {}, []
    for traffic in MAIN_PROFILES if quick else MAIN_PROFILES + OTHER_PROFILES:
        with create_deployment(stub) as deployment:
            units = measure_units_per_event(deployment, traffic, rollup_usage)
        line_items = {line_item: usd * MILLION for line_item, usd in compute_bill(units).items()}
        total = sum(line_items.values())
        estimated_total = _estimate_usd_per_million(traffic)
        bills[traffic.name] = line_items | {"total": total, "pombo estimate": estimated_total}
        relative_errors.append(abs(estimated_total / total - 1))
        if traffic.figure_name:
            yield {traffic.figure_name: total}
    rows = [
        [line_item, *(f"{profile_bill[line_item]:.2f}" for profile_bill in bills.values())]
        for line_item in bills[MAIN_PROFILES[0].name]
    ]
    yield Table("Ordinary traffic: dollars per million events", ["", *bills], rows)
    yield {"estimate_error": max(relative_errors)}


def _estimate_usd_per_million(traffic: TrafficProfile) -> float:
    event_count = WORKSPACE_COUNT * monthly_bill.MONTH_SECONDS // PUBLISH_INTERVAL_SECONDS
    monthly_usage = monthly_bill.MonthlyUsage(
        event_count,
        endpoint_count=WORKSPACE_COUNT * traffic.endpoint_count,
        fan_out=traffic.endpoint_count,
        payload_bytes=traffic.payload_bytes,
        receiver_seconds=prices.RECEIVER_SECONDS,
        failure_rate=traffic.endpoints_hang,
        by_iam=traffic.by_iam,
    )
    return sum(compute_bill(monthly_bill.estimate_units(monthly_usage)).values()) * MILLION / event_count


def measure_units_per_event(
    deployment: Deployment, traffic: TrafficProfile, rollup_usage: rollups.RollupUsage
) -> dict[str, float]:
    settings = deployment.settings
    workspace_ids = [f"w{number}" for number in range(WORKSPACE_COUNT)]
    for workspace_id in workspace_ids:
        # `close` forces a new connection per request, because an idle connection expires before the next event.
        deployment.add_workspace(workspace_id, [f"{deployment.stub.origins[0]}/?close"] * traffic.endpoint_count)
    if traffic.endpoints_hang:
        deployment.replace_dispatcher(Dispatcher(deployment.create_container(), _HangingTransport(deployment)))
        retries_per_second = (
            WORKSPACE_COUNT / PUBLISH_INTERVAL_SECONDS * traffic.endpoint_count * len(settings.retry_schedule)
        )
        deployment.mean_window_batch_size = monthly_bill.estimate_retries_per_batch(retries_per_second)
    deployment.sync_from_stub()
    deployment.units.clear()
    for workspace_id in workspace_ids:
        _publish_event(deployment, traffic, workspace_id)
    deployment.process_queue("first")
    deployment.sync_from_stub()
    keyring_reads = deployment.units["secret calls"]
    deployment.reset_state()
    deployment.advance_clock(PUBLISH_INTERVAL_SECONDS)

    started_at = deployment.now()
    for published_count, workspace_id in enumerate(islice(cycle(workspace_ids), traffic.event_count), start=1):
        _publish_event(deployment, traffic, workspace_id)
        next_publish_at = started_at + timedelta(seconds=published_count * PUBLISH_INTERVAL_SECONDS / WORKSPACE_COUNT)
        deployment.run_for(next_publish_at - deployment.now())
    deployment.run_for(get_max_retry_duration(settings) + timedelta(minutes=15))
    attempts_per_delivery = len(settings.retry_schedule) + 1 if traffic.endpoints_hang else 1
    attempt_count = traffic.event_count * traffic.endpoint_count * attempts_per_delivery
    expected = {
        "deliveries": attempt_count,
        "bus events": traffic.event_count * traffic.endpoint_count if traffic.endpoints_hang else 0,
    }
    if (actual := {name: deployment.units[name] for name in expected}) != expected:
        raise RuntimeError(f"Profile {traffic.name!r}: expected {expected}, got {actual}.")

    receiver_seconds = settings.timeout_seconds if traffic.endpoints_hang else prices.RECEIVER_SECONDS
    totals = prices.compute_billed_units(deployment.meter.invocations, deployment.units, receiver_seconds)
    cold_start_count = (
        traffic.event_count * PUBLISH_INTERVAL_SECONDS / WORKSPACE_COUNT / monthly_bill.DISPATCHER_LIFETIME_SECONDS
    )
    totals["secret calls"] = deployment.units["secret calls"] + keyring_reads * cold_start_count
    # Rollup jobs are too rare for so short a run to sample, so their average usage per attempt is added.
    for unit, amount in prices.compute_billed_units(rollup_usage.invocations, rollup_usage.units).items():
        totals[unit] = totals.get(unit, 0) + amount * attempt_count / rollup_usage.attempt_count
    return {unit: amount / traffic.event_count for unit, amount in totals.items()}


def _publish_event(deployment: Deployment, traffic: TrafficProfile, workspace_id: str) -> None:
    event = payloads.build_event_body(workspace_id, traffic.payload_bytes)
    idempotency_key = secrets.token_hex(16)
    if not traffic.by_iam:
        deployment.call_api("POST", "/events", event, idempotency_key=idempotency_key)
        return
    response = deployment.invoke("publish", {"event": event.decode(), "idempotency_key": idempotency_key})
    if response["status"] >= 300:
        raise RuntimeError(f"The publish function returned an error: {response}")


class _HangingTransport(GuardedTransport):
    """Sends each request, advances the clock by `timeout_seconds` instead of waiting, and raises `TimeoutError`.

    The full timeout is still billed, through `receiver_seconds`.
    """

    def __init__(self, deployment: Deployment) -> None:
        settings = deployment.settings
        super().__init__(settings.allow_networks, create_ssl_context(settings.extra_ca), deployment.container.resolver)
        self._deployment = deployment

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await (await super().handle_async_request(request)).aclose()
        request.extensions["response_buffer"].data = b""
        self._deployment.advance_clock(self._deployment.settings.timeout_seconds)
        raise TimeoutError
