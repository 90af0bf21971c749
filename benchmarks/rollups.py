"""Measures the cost and throughput of rollups: the `tally` function, and the worker's `CountAttempts` job."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from benchmarks import payloads, prices, seed_data
from benchmarks.deployment import Deployment, create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.meter import Invocation
from benchmarks.stub.process import Stub
from pombo_core.aws import schema
from pombo_core.aws.jobs import CountAttempts
from pombo_core.history.rollups import MAX_ROLLUP_CHILDREN, ROLLUP_LAG, SAMPLED_SUFFIX
from pombo_core.model.attempt import Task
from pombo_core.model.ids import generate_id
from pombo_functions.handler_support import Payload

FULL_BATCH_SIZE = schema.ATTEMPTS_STREAM.batch_size
ATTEMPTS_PER_JOB: int = 16 ** len(SAMPLED_SUFFIX)
_WORKSPACE_UID = "ws_" + "0" * 29


class RollupUsage(NamedTuple):
    invocations: list[Invocation]
    units: Counter[str]
    attempt_count: int


def measure(stub: Stub) -> Iterator[Table | Figures]:
    rows = []
    with create_deployment(stub) as deployment:
        # Opens the connection to SQS before the measurement.
        deployment.container.job_queue.send(CountAttempts(_WORKSPACE_UID, _format_endpoint_id(0)))
        for endpoint_count in (1, FULL_BATCH_SIZE):
            deployment.invoke("tally", build_attempt_stream_event(deployment, endpoint_count=endpoint_count))
            rate = FULL_BATCH_SIZE / prices.compute_billed_seconds(deployment.last_invocation)
            rows.append([f"tally, endpoints in a full batch: {endpoint_count:,}", f"{rate:,.0f}"])
    usage = measure_rollup_usage(stub)
    worker_seconds = sum(map(prices.compute_billed_seconds, usage.invocations))
    rows.append(["one worker", f"{usage.attempt_count / worker_seconds:,.0f}"])
    yield Table("Rollup throughput", ["", "attempts per second on Lambda, computed"], rows)


def measure_rollup_usage(stub: Stub) -> RollupUsage:
    """Runs one endpoint's rollup jobs, one per `ATTEMPTS_PER_JOB` attempts, until a higher-level rollup is written."""
    invocations, units = list[Invocation](), Counter[str]()
    with create_deployment(stub) as deployment:
        for _ in range(MAX_ROLLUP_CHILDREN + 1):
            _save_attempts(deployment, ATTEMPTS_PER_JOB, endpoint_count=1)
            deployment.advance_clock((ROLLUP_LAG + timedelta(seconds=1)).total_seconds())
            deployment.sync_from_stub()
            deployment.units.clear()
            deployment.container.job_queue.send(CountAttempts(_WORKSPACE_UID, _format_endpoint_id(0)))
            deployment.process_queue("chores")
            deployment.sync_from_stub()
            invocations.append(deployment.last_invocation)
            units += deployment.units
    return RollupUsage(invocations, units, len(invocations) * ATTEMPTS_PER_JOB)


def build_attempt_stream_event(
    deployment: Deployment, attempt_count: int = FULL_BATCH_SIZE, endpoint_count: int = 1
) -> Payload:
    deployment.read_stream("attempts")
    _save_attempts(deployment, attempt_count, endpoint_count)
    return {"Records": [record for batch in deployment.read_stream("attempts") for record in batch["Records"]]}


def _save_attempts(deployment: Deployment, attempt_count: int, endpoint_count: int) -> None:
    event_ids = [generate_id("evt", deployment.now()) for _ in range(attempt_count)]
    tasks = [
        Task.for_first_attempt(
            _WORKSPACE_UID, _format_endpoint_id(index % endpoint_count), event_id, payloads.EVENT_TYPE
        )
        for index, event_id in enumerate(event_ids)
    ]
    deployment.container.attempt_store.save(seed_data.build_attempt(deployment.settings, task) for task in tasks)


def _format_endpoint_id(number: int) -> str:
    """Returns an id of the real length, because DynamoDB bills rows by size."""
    return f"wh_{number:029x}"
