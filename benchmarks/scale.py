"""Measures every route, CLI command and console page, with 10 stored rows and with 100,000."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from operator import attrgetter

from benchmarks import interfaces, prices, routes, seed_data
from benchmarks.deployment import Deployment, create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.meter import Invocation
from benchmarks.stub.process import Stub

ROW_COUNTS = (10, 100_000)
ENDPOINT_COUNT = 10
REPETITIONS = 5


def measure(stub: Stub) -> Iterator[Table | Figures]:
    with ExitStack() as stack:
        settings = {
            "max_endpoints": ENDPOINT_COUNT + 3,
            "key_store": "sealed",
            "svix_api": True,
            "destinations": ("http", "pull"),
        }
        deployments = [stack.enter_context(create_deployment(stub, **settings)) for _ in ROW_COUNTS]
        seeded_deployments = [
            (deployment, _seed_deployment(deployment, row_count))
            for deployment, row_count in zip(deployments, ROW_COUNTS, strict=True)
        ]
        gc.collect()
        route_results = [
            [routes.measure_routes(*arguments) for arguments in seeded_deployments] for _ in range(REPETITIONS)
        ]
        interface_results = [interfaces.measure_interfaces(*arguments) for arguments in seeded_deployments]

    small_medians, large_medians = (_select_medians(runs) for runs in zip(*route_results, strict=True))
    size_headings = [f"{row_count:,} rows" for row_count in ROW_COUNTS]
    yield Table(
        "Milliseconds of CPU in the handler, and AWS calls",
        ["", *size_headings, "calls", "on Lambda, computed"],
        [
            [
                name,
                *(_format_milliseconds(medians[name].cpu_seconds) for medians in (small_medians, large_medians)),
                f"{len(small_medians[name].aws_calls)}, {len(large_medians[name].aws_calls)}",
                _format_milliseconds(prices.compute_billed_seconds(large_medians[name])),
            ]
            for name in large_medians
        ],
    )
    yield Table(
        "Milliseconds of CPU, in the client and the handler together",
        ["", *size_headings],
        [
            [name, *(_format_milliseconds(result[name]) for result in interface_results)]
            for name in interface_results[0]
        ],
    )
    yield {"slowest_route_seconds": max(map(prices.compute_billed_seconds, large_medians.values()))}


def _seed_deployment(deployment: Deployment, row_count: int) -> dict[str, str]:
    """Seeds `row_count` rows of each kind, and returns the template variables of `routes` and `interfaces`."""
    call_api = partial(deployment.call_api, x_workspace=routes.WORKSPACE)
    url = f"{deployment.stub.origins[0]}/hook"
    now = deployment.now()
    endpoint_id = deployment.add_workspace(routes.WORKSPACE, [url] * ENDPOINT_COUNT)[0]
    events = seed_data.seed_workspace(deployment, routes.WORKSPACE, row_count)
    pull_endpoint_id = call_api("POST", "/webhooks", {"type": "pull"})["id"]
    ordered_endpoint_id = call_api("POST", "/webhooks", {"url": url, "ordered": True})["id"]
    seed_data.add_waiting_events(deployment, events, pull_endpoint_id, ordered_endpoint_id)
    seed_data.add_event_types(deployment, row_count)
    seed_data.add_cancellations(deployment, row_count)
    [attempt] = call_api("GET", f"/webhooks/{endpoint_id}/deliveries?limit=1")["data"]
    return {
        "workspace_uid": events[0].workspace_uid,
        "url": url,
        "endpoint_id": endpoint_id,
        "pull_endpoint_id": pull_endpoint_id,
        "ordered_endpoint_id": ordered_endpoint_id,
        "attempt_id": attempt["id"],
        "event_id": attempt["event_id"],
        "since": f"{now - seed_data.HISTORY_DURATION:%Y-%m-%d}",
        "yesterday": (now - timedelta(days=1)).isoformat(),
    }


def _select_medians(runs: tuple[dict[str, Invocation], ...]) -> dict[str, Invocation]:
    return {
        name: sorted((run[name] for run in runs), key=attrgetter("cpu_seconds"))[REPETITIONS // 2] for name in runs[0]
    }


def _format_milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}"
