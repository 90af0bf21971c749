"""Measures recoveries of 10,000 and 100,000 events, from the request to the last delivery."""

from collections.abc import Iterator

from benchmarks import prices, seed_data
from benchmarks.deployment import Deployment, create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.stub.process import Stub

EVENT_COUNTS = (10_000, 100_000)
IDLE_TIMEOUT_SECONDS = 120
"""Exceeds the longest delay of a recovery job or a rollup job."""


def measure(stub: Stub) -> Iterator[Table | Figures]:
    rows = []
    for event_count in EVENT_COUNTS:
        with create_deployment(stub) as deployment:
            _run_recovery(deployment, event_count)
        invocations = deployment.meter.invocations
        step_seconds = [
            prices.compute_billed_seconds(invocation)
            for invocation in invocations
            if invocation.function_name == "worker"
        ]
        rows.append(
            [
                f"{event_count:,}",
                f"{sum(invocation.cpu_seconds for invocation in invocations):.1f}",
                f"{sum(len(invocation.aws_calls) for invocation in invocations):,}",
                f"{max(step_seconds):.2f}",
                f"{sum(prices.compute_bill(invocations, deployment.units).values()):.3f}",
            ]
        )
    yield Table("Recoveries", ["events", "CPU seconds", "AWS calls", "longest step on Lambda, s", "dollars"], rows)


def _run_recovery(deployment: Deployment, event_count: int) -> None:
    [endpoint_id] = deployment.add_workspace("acme", [f"{deployment.stub.origins[0]}/hook"])
    workspace_uid = seed_data.list_endpoints(deployment, "acme")[0].workspace_uid
    first_event = seed_data.add_events(deployment, workspace_uid, event_count)[0]
    deployment.sync_from_stub()
    deployment.meter.invocations.clear()
    deployment.units.clear()

    recovery = deployment.call_api(
        "POST", f"/webhooks/{endpoint_id}/recover", {"since": first_event.timestamp}, x_workspace="acme"
    )
    idle_seconds = 0
    while idle_seconds < IDLE_TIMEOUT_SECONDS:
        had_work = (
            deployment.process_stream("registry")
            | deployment.process_queue("bulk")
            | deployment.process_queue("chores")
        )
        deployment.process_stream("attempts")
        if not had_work:
            deployment.advance_clock(1)
        idle_seconds = 0 if had_work else idle_seconds + 1
    recovery = deployment.call_api("GET", f"/webhooks/{endpoint_id}/recoveries/{recovery['id']}", x_workspace="acme")
    delivery_count = deployment.units["deliveries"]
    if (recovery["status"], recovery["delivered"], delivery_count) != ("completed", event_count, event_count):
        raise RuntimeError(
            f"Expected a completed recovery and {event_count} deliveries, got {delivery_count} deliveries: {recovery}"
        )
