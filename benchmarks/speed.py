"""Compares the dispatcher's CPU time and throughput with those of the baselines, alternating batch by batch."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import cycle
from statistics import median
from typing import NamedTuple

from benchmarks import baselines, payloads
from benchmarks.deployment import Deployment, build_queue_event, create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.meter import Invocation
from benchmarks.stub.process import Stub
from pombo_functions.handler_support import Handler, Payload

# Django takes a second to start, and a quick run does not use it.
lazy from benchmarks.django_webhook_baseline import DjangoWebhookDispatcher

EVENTS_PER_BATCH = 10
"""Each event of a batch is for a different workspace."""
ENDPOINTS_PER_EVENT = 3
DELIVERIES_PER_BATCH = EVENTS_PER_BATCH * ENDPOINTS_PER_EVENT


class BenchmarkCase(NamedTuple):
    name: str
    repetitions: int
    receiver_query: str = ""
    origin_count: int = 1
    payload_bytes: int = 1024
    workspace_count: int = EVENTS_PER_BATCH
    time_limit_seconds: float = math.inf
    """A dispatcher gets no more batches once its total wall time reaches this limit."""


class Timing(NamedTuple):
    """The median CPU time and wall time per delivery, over all batches."""

    cpu_seconds: float
    seconds: float


def measure(stub: Stub, *, quick: bool = False) -> Iterator[Table | Figures]:
    cases = [
        BenchmarkCase("1 KB, keep-alive connections", 25 if quick else 200),
        BenchmarkCase(
            "receiver takes 100 ms", 3 if quick else 15, "seconds=0.1", time_limit_seconds=3 if quick else 15
        ),
    ]
    if not quick:
        cases += [
            BenchmarkCase("new connections", 20, "close"),
            BenchmarkCase("50 origins", 60, origin_count=50, workspace_count=50),
            BenchmarkCase("256 KiB", 10, payload_bytes=256 * 1024),
        ]
    timings = {case.name: compare_dispatchers(stub, case, include_django_webhook=not quick) for case in cases}
    typical_timings, slow_receiver_timings = timings[cases[0].name], timings[cases[1].name]
    yield Table(
        "Microseconds of CPU per delivery",
        ["", *typical_timings],
        [
            [name, *(f"{timing.cpu_seconds * 1e6:,.0f}" for timing in case_timings.values())]
            for name, case_timings in timings.items()
        ],
    )
    yield Table(
        "Deliveries per second in one invocation",
        ["", *slow_receiver_timings],
        [[cases[1].name, *(f"{1 / timing.seconds:,.1f}" for timing in slow_receiver_timings.values())]],
    )
    ratios = {
        name: timing.cpu_seconds / typical_timings["Pombo"].cpu_seconds for name, timing in typical_timings.items()
    }
    yield {
        "cpu_ratio_reused_client": ratios["sequential"],
        "cpu_ratio_async": ratios["async"],
        "rate_ratio_100ms": slow_receiver_timings["sequential"].seconds / slow_receiver_timings["Pombo"].seconds,
        "cpu_over_floor": 1 / ratios["bare aiohttp"],
    } | ({} if quick else {"cpu_ratio_django_webhook": ratios["django-webhook"]})


def compare_dispatchers(stub: Stub, case: BenchmarkCase, *, include_django_webhook: bool) -> dict[str, Timing]:
    origins = cycle(stub.origins[: case.origin_count])
    urls_by_workspace = {
        f"w{number}": [f"{next(origins)}/hook?{case.receiver_query}" for _ in range(ENDPOINTS_PER_EVENT)]
        for number in range(case.workspace_count)
    }
    with create_deployment(stub) as deployment, ExitStack() as stack:
        for workspace_id, urls in urls_by_workspace.items():
            deployment.add_workspace(workspace_id, urls)
        baseline_endpoint_groups = [
            baselines.register_endpoints(workspace_id, urls) for workspace_id, urls in urls_by_workspace.items()
        ]
        endpoints = [endpoint for group in baseline_endpoint_groups for endpoint in group]
        baseline_handlers: dict[str, Handler] = {
            "sequential": stack.enter_context(closing(baselines.SequentialDispatcher(stub.tls_context))),
            "async": stack.enter_context(closing(baselines.AsyncDispatcher(stub.tls_context))),
            "bare aiohttp": stack.enter_context(closing(baselines.BarePostSender(stub.tls_context, endpoints))),
        }
        if include_django_webhook:
            baseline_handlers["django-webhook"] = DjangoWebhookDispatcher(stub.ca_file, endpoints)

        pombo_workspaces, baseline_workspaces = cycle(urls_by_workspace), cycle(baseline_endpoint_groups)

        def build_pombo_batch() -> Payload:
            for _ in range(EVENTS_PER_BATCH):
                deployment.call_api(
                    "POST", "/events", payloads.build_event_body(next(pombo_workspaces), case.payload_bytes)
                )
            [batch] = deployment.receive_batches("first")
            return batch

        def build_baseline_batch() -> Payload:
            event_payloads = [payloads.generate_data(case.payload_bytes) for _ in range(EVENTS_PER_BATCH)]
            return build_queue_event(
                "",
                [
                    baselines.build_message(next(baseline_workspaces), payloads.EVENT_TYPE, payload)
                    for payload in event_payloads
                ],
            )

        dispatchers = {"Pombo": (deployment.dispatcher, build_pombo_batch)} | {
            name: (handler, build_baseline_batch) for name, handler in baseline_handlers.items()
        }
        for _ in range(case.workspace_count // EVENTS_PER_BATCH):
            for name, dispatcher in dispatchers.items():
                _measure_batch(deployment, name, *dispatcher)
        invocations_by_name: dict[str, list[Invocation]] = {name: [] for name in dispatchers}
        for _ in range(case.repetitions):
            for name, dispatcher in dispatchers.items():
                if sum(invocation.seconds for invocation in invocations_by_name[name]) < case.time_limit_seconds:
                    invocations_by_name[name].append(_measure_batch(deployment, name, *dispatcher))
    return {
        name: Timing(
            median(invocation.cpu_seconds for invocation in invocations) / DELIVERIES_PER_BATCH,
            median(invocation.seconds for invocation in invocations) / DELIVERIES_PER_BATCH,
        )
        for name, invocations in invocations_by_name.items()
    }


def _measure_batch(
    deployment: Deployment, name: str, handler: Handler, build_batch: Callable[[], Payload]
) -> Invocation:
    batch = build_batch()
    initial_count = deployment.units["deliveries"]
    with deployment.meter.measure_invocation(name) as invocation:
        handler(batch, None)
    deployment.sync_from_stub()
    if (delivery_count := deployment.units["deliveries"] - initial_count) != DELIVERIES_PER_BATCH:
        raise RuntimeError(f"Dispatcher {name!r}: expected {DELIVERIES_PER_BATCH} deliveries, got {delivery_count}.")
    return invocation
