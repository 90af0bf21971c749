"""Measures searches over many rows: failing endpoints, a workspace name, a rare event type, and an event count."""

import gc
import json
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter

from benchmarks import prices, seed_data
from benchmarks.deployment import Deployment, create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.meter import Invocation
from benchmarks.stub.process import Stub
from pombo_core.endpoints.endpoint_store import build_create_writes
from pombo_core.health.health_store import HealthStore
from pombo_core.model.attempt import Task
from pombo_core.model.endpoint import Endpoint, Health, KeyringRef
from pombo_core.model.ids import generate_id

FAILING_ENDPOINT_COUNT = 20
ROW_COUNT = 100_000
REPETITIONS = 5
_RARE_EVENT_TYPE = "domain.deleted"


def measure(stub: Stub) -> Iterator[Table | Figures]:
    with create_deployment(stub, key_store="sealed", svix_api=True) as deployment:
        _add_workspaces(deployment)
        endpoint = _add_attempt_log(deployment)
        search_api = partial(_search_api, deployment)
        search_svix_api = partial(_search_svix_api, deployment)
        searches: dict[str, Callable[[], None]] = {
            f"{FAILING_ENDPOINT_COUNT} failing endpoints in {ROW_COUNT:,} workspaces": partial(
                search_api, "/endpoints?health=failing", FAILING_ENDPOINT_COUNT
            ),
            f"one name among {ROW_COUNT:,} workspaces": partial(search_api, "/workspaces?search=first", 1),
            f"an absent type among {ROW_COUNT:,} events": partial(
                search_api, f"/events?event_type={_RARE_EVENT_TYPE}", 0
            ),
            "the same events through the Svix API": partial(search_svix_api, "msg"),
            f"an absent type among {ROW_COUNT:,} attempts": partial(
                search_api, f"/webhooks/deliveries?event_type={_RARE_EVENT_TYPE}", 0
            ),
            "the same attempts through the Svix API": partial(search_svix_api, f"attempt/endpoint/{endpoint.id}"),
            f"counting {ROW_COUNT:,} events for a cancellation": partial(_count_events, deployment),
        }
        # Excludes existing objects from garbage collection. On Lambda, a full collection does not traverse them either.
        gc.freeze()
        invocations = {name: _measure_median(deployment, search) for name, search in searches.items()}
        gc.unfreeze()
    rows = [
        [
            name,
            f"{invocation.cpu_seconds:.2f}",
            str(len(invocation.aws_calls)),
            f"{invocation.read_units_by_partition.total():,.0f}",
            f"{prices.compute_billed_seconds(invocation):.2f}",
        ]
        for name, invocation in invocations.items()
    ]
    yield Table("Searches", ["", "CPU seconds", "AWS calls", "read units", "seconds on Lambda, computed"], rows)
    yield {"failing_list_seconds": prices.compute_billed_seconds(next(iter(invocations.values())))}


def _add_workspaces(deployment: Deployment) -> None:
    """Adds `ROW_COUNT` workspaces with one endpoint each. One name in ten has an accent, which is slower to compare."""
    endpoints = []
    with seed_data.buffer_writes(deployment) as container:
        for index in range(ROW_COUNT):
            name = (
                "The first" if index == 0 else f"Customer {index} Inc." if index % 10 else f"Padaria São Paulo {index}"
            )
            workspace = container.workspace_store.save(f"customer-{index}", name, deployment.now())
            keyring_ref = KeyringRef("sealed", workspace.uid, generate_id("wh", deployment.now()), "ring")
            endpoints.append(
                Endpoint(
                    workspace.uid,
                    workspace.id,
                    keyring_ref.endpoint_id,
                    keyring_ref,
                    url="https://example.com/hook",
                    event_types=["*"],
                )
            )
            container.database.commit(*build_create_writes(endpoints[-1], limit=1))
    container = deployment.container
    for endpoint in endpoints[:: ROW_COUNT // FAILING_ENDPOINT_COUNT]:
        # This writes the home row, which bulk seeding omits.
        container.workspace_store.save(endpoint.workspace_id, None, deployment.now())
        HealthStore(container.database).save(endpoint, Health(last_attempt_at=deployment.now(), last_status="failed"))


def _add_attempt_log(deployment: Deployment) -> Endpoint:
    deployment.add_workspace("acme", [f"{deployment.stub.origins[0]}/hook"])
    [endpoint] = seed_data.list_endpoints(deployment, "acme")
    events = seed_data.add_events(deployment, endpoint.workspace_uid, ROW_COUNT)
    tasks = (
        Task.for_first_attempt(endpoint.workspace_uid, endpoint.id, event.id, event.event_type) for event in events
    )
    deployment.container.attempt_store.save(seed_data.build_attempt(deployment.settings, task) for task in tasks)
    return endpoint


def _measure_median(deployment: Deployment, search: Callable[[], None]) -> Invocation:
    for _ in range(REPETITIONS):
        search()
    return sorted(deployment.meter.invocations[-REPETITIONS:], key=attrgetter("cpu_seconds"))[REPETITIONS // 2]


def _search_api(deployment: Deployment, target: str, expected_count: int) -> None:
    page = deployment.call_api("GET", target, x_workspace="acme")
    if (len(page["data"]), page["has_more"]) != (expected_count, False):
        raise RuntimeError(
            f"GET {target}: expected {expected_count} matches in a single page, "
            f"got {len(page['data'])} with has_more={page['has_more']}."
        )


def _search_svix_api(deployment: Deployment, path: str) -> None:
    response = deployment.invoke(
        "api", deployment.build_request("GET", f"/api/v1/app/acme/{path}?event_types={_RARE_EVENT_TYPE}")
    )
    if not json.loads(response["body"])["done"]:
        raise RuntimeError(f"The Svix route {path!r} returned done=false; expected the search to finish in one page.")


def _count_events(deployment: Deployment) -> None:
    body = {"since": "2020-01-01", "workspaces": ["acme"], "dry_run": True}
    if (event_count := deployment.call_api("POST", "/cancellations", body)["count"]) != ROW_COUNT:
        raise RuntimeError(f"The dry run counted {event_count} events; expected {ROW_COUNT}.")
