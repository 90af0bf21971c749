"""Measures each built function's cold start against a bare handler's, and its peak memory with its largest input."""

import shutil
import sysconfig
from collections.abc import Callable, Iterator
from functools import partial
from operator import truediv
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from benchmarks import payloads, seed_data
from benchmarks.deployment import Deployment, build_queue_event, create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.rollups import FULL_BATCH_SIZE, build_attempt_stream_event
from benchmarks.runtime_api import link_runtime_packages, run_handler_process
from benchmarks.stub.process import Stub
from pombo.catalogue.data import MAX_DATA_BYTES
from pombo_cdk.assets import SETTINGS_FILE, BuildTarget, build_assets
from pombo_core.aws import schema
from pombo_core.aws.jobs import RunRecoveryStep, build_outbox_write
from pombo_core.delivery.queues import MAX_TASKS_PER_MESSAGE
from pombo_core.model.settings import Ingest
from pombo_functions.handler_support import Payload

REPETITIONS = 9
_COMMON_LIBRARIES = "aws_lambda_powertools msgspec cachetools"


class FunctionCase(NamedTuple):
    libraries: str
    clients: str
    build_typical_event: Callable[[Deployment], Payload]
    build_largest_event: Callable[[Deployment], Payload]


def measure(stub: Stub) -> Iterator[Table | Figures]:
    rows, ratios, memory_fractions = [], [], []
    with (
        create_deployment(stub, ingest=Ingest(queue=True)) as deployment,
        build_assets(deployment.settings, BuildTarget(sysconfig.get_python_version())) as assets,
        TemporaryDirectory() as runtime_directory,
    ):
        link_runtime_packages(Path(runtime_directory))
        shutil.copy(Path(__file__).with_name("bare.py"), runtime_directory)
        python_path = [assets.code, assets.layer / "python", Path(runtime_directory)]
        environment = (
            stub.environment | deployment.environment | {schema.get_variable_name("settings", "file"): SETTINGS_FILE}
        )
        deployment.add_workspace("acme", [f"{stub.origins[0]}/hook"])
        for name, case in FUNCTION_CASES.items():
            bare_environment = environment | {
                "LIBRARIES": f"{_COMMON_LIBRARIES} {case.libraries}",
                "CLIENTS": case.clients,
            }
            run_pombo_handler = partial(run_handler_process, schema.get_handler_path(name), python_path, environment)
            run_bare_handler = partial(run_handler_process, "bare.handler", python_path, bare_environment)
            pombo_seconds, bare_seconds = [], []
            for _ in range(REPETITIONS):
                event = case.build_typical_event(deployment)
                pombo_seconds += run_pombo_handler([event]).response_seconds
                bare_seconds += run_bare_handler([event]).response_seconds
            peak_mb = run_pombo_handler([case.build_largest_event(deployment)]).peak_bytes / 2**20
            memory_mb = deployment.settings.get_memory_mb(name)
            ratios.append(median(map(truediv, pombo_seconds, bare_seconds, strict=True)))
            memory_fractions.append(peak_mb / memory_mb)
            median_ms = [f"{median(durations) * 1000:.0f}" for durations in (pombo_seconds, bare_seconds)]
            rows.append([name, *median_ms, f"{ratios[-1]:.2f}", f"{peak_mb:.0f} of {memory_mb}"])
    yield Table("Cold starts, until the first response", ["", "ms", "bare, ms", "ratio", "peak MB"], rows)
    yield {"cold_start_ratio": max(ratios), "memory_share": max(memory_fractions)}


def _build_publish_request(deployment: Deployment) -> Payload:
    return deployment.build_request("POST", "/v1/events", payloads.build_event_body("acme"))


def _build_large_event_list_request(deployment: Deployment) -> Payload:
    _publish_large_events(deployment, 100)
    return deployment.build_request("GET", "/v1/events?limit=100", x_workspace="acme")


def _build_first_attempt_batch(deployment: Deployment) -> Payload:
    deployment.receive_batches("first")
    deployment.call_api("POST", "/events", payloads.build_event_body("acme"))
    return deployment.receive_batches("first")[0]


def _build_full_batch_of_large_events(deployment: Deployment) -> Payload:
    deployment.receive_batches("bulk")
    batch_size = schema.QUEUES["retry"].batch_size
    _publish_large_events(deployment, batch_size * MAX_TASKS_PER_MESSAGE)
    messages = [
        msgspec.json.decode(record["body"])
        for batch in deployment.receive_batches("bulk")
        for record in batch["Records"]
    ]
    tasks = [task for message in messages for task in message["tasks"]]
    bodies = [msgspec.json.encode({"tasks": tasks[index::batch_size]}).decode() for index in range(batch_size)]
    return build_queue_event(deployment.container.get_resource("retry", "queue"), bodies)


def _publish_large_events(deployment: Deployment, count: int) -> None:
    for _ in range(count // 5):
        deployment.call_api("POST", "/events/batch", payloads.build_batch_body(["acme"] * 5, MAX_DATA_BYTES))


def _build_outbox_stream_event(deployment: Deployment) -> Payload:
    deployment.read_stream("registry")
    deployment.container.database.write(build_outbox_write(RunRecoveryStep("uid", "endpoint", "recovery", 0)))
    return deployment.read_stream("registry")[0]


def _build_large_event_recovery_job(deployment: Deployment) -> Payload:
    _publish_large_events(deployment, 100)
    [endpoint] = seed_data.list_endpoints(deployment, "acme")
    deployment.receive_batches("chores")
    deployment.call_api("POST", f"/webhooks/{endpoint.id}/recover", {"since": "2020-01-01"}, x_workspace="acme")
    deployment.process_stream("registry")
    return deployment.receive_batches("chores")[-1]


def _build_ingest_batch(message_count: int, payload_bytes: int) -> Payload:
    return build_queue_event(
        "ingest", [payloads.build_event_body("acme", payload_bytes).decode() for _ in range(message_count)]
    )


FUNCTION_CASES = {
    "api": FunctionCase(
        "aws_lambda_powertools.event_handler pydantic.main pydantic.fields",
        "dynamodb sqs",
        _build_publish_request,
        _build_large_event_list_request,
    ),
    "dispatcher": FunctionCase(
        "httpx httpcore2 aiohappyeyeballs",
        "dynamodb secretsmanager",
        _build_first_attempt_batch,
        _build_full_batch_of_large_events,
    ),
    "worker": FunctionCase("", "dynamodb sqs", _build_outbox_stream_event, _build_large_event_recovery_job),
    "tally": FunctionCase(
        "",
        "dynamodb sqs",
        partial(build_attempt_stream_event, attempt_count=1),
        partial(build_attempt_stream_event, endpoint_count=FULL_BATCH_SIZE),
    ),
    "ingest": FunctionCase(
        "pydantic.main pydantic.fields",
        "dynamodb sqs",
        lambda _: _build_ingest_batch(1, 1024),
        lambda _: _build_ingest_batch(schema.QUEUES["ingest"].batch_size, MAX_DATA_BYTES),
    ),
    "publish": FunctionCase(
        "pydantic.main pydantic.fields",
        "dynamodb sqs",
        lambda _: {"event": payloads.build_event_body("acme").decode()},
        lambda _: {"batch": payloads.build_batch_body(["acme"] * 9, MAX_DATA_BYTES).decode()},
    ),
}
