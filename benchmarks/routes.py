"""Measures one request for every route, ordered so that earlier steps create the resources that later steps use."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from benchmarks import payloads, seed_data
from benchmarks.deployment import Deployment
from benchmarks.meter import Invocation
from pombo_functions.api.routes import ROUTES
from pombo_functions.svix import main as svix
from pombo_functions.svix.routes import ROUTES as SVIX_ROUTES

WORKSPACE = "acme"


class Step(NamedTuple):
    method: str
    target: str
    body: Any = None
    """The JSON body, or a function that builds it from the values saved by earlier steps."""
    save_as: str | None = None
    """The variable name under which the id or token in the response, or the list of ids in a page, is saved."""
    label: str = ""
    """Distinguishes steps with the same target."""
    token_name: str | None = None
    """The saved variable that holds the bearer token to use instead of the admin key."""


def _build_steps(variables: dict[str, str]) -> list[Step]:
    url, since = variables["url"], variables["since"]
    key_body = {"name": "key", "scopes": ["webhooks:read"]}
    endpoints = [{"url": f"{url}/{index}"} for index in range(10)]
    last_day_selection = {"since": variables["yesterday"], "workspaces": [WORKSPACE]}
    return [
        Step("GET", "/me"),
        Step("GET", "/workspaces"),
        Step("GET", "/endpoints?health=failing"),
        Step("POST", "/operator-tokens"),
        Step("PUT", "/workspaces/new", {}),
        Step("GET", "/workspaces/acme"),
        Step("POST", "/imports", {"lines": [{"workspace": "new", "endpoints": endpoints}]}),
        Step("DELETE", "/workspaces/new"),
        Step("GET", "/workspaces/acme/members"),
        Step("PUT", "/workspaces/acme/members/new", {"email": "new@example.com"}),
        Step("GET", "/workspaces/acme/members/new"),
        Step("POST", "/workspaces/acme/members/new/tokens"),
        Step("DELETE", "/workspaces/acme/members/new"),
        Step("GET", "/workspaces/acme/keys"),
        Step("POST", "/workspaces/acme/keys", key_body, save_as="key_id"),
        Step("DELETE", "/workspaces/acme/keys/{key_id}"),
        Step("GET", "/keys"),
        Step("POST", "/keys", key_body | {"scopes": ["events:publish"]}, save_as="key_id"),
        Step("DELETE", "/keys/{key_id}"),
        Step("POST", "/root-key/rotate"),
        Step("POST", "/keyrings/move", {}),
        Step("GET", "/dead-letters", save_as="dead_letter_ids"),
        Step("DELETE", "/dead-letters/{dead_letter_ids[0]}"),
        Step("POST", "/dead-letters/redrive", {"queue": "first"}),
        Step("PUT", "/event-types/new.type", seed_data.EVENT_DEFINITION),
        Step("GET", "/event-types"),
        Step("GET", "/event-types/new.type"),
        Step("GET", "/webhooks/events?schemas=false"),
        Step("POST", "/webhooks/{endpoint_id}/test", {"event_type": "new.type"}, label="with example data"),
        Step("DELETE", "/event-types/new.type"),
        Step("POST", "/cancellations", last_day_selection | {"dry_run": True}, label="dry run over one day"),
        Step("POST", "/cancellations", last_day_selection, save_as="cancellation_id"),
        Step("GET", "/cancellations"),
        Step("GET", "/cancellations/{cancellation_id}"),
        Step("DELETE", "/cancellations/{cancellation_id}"),
        Step("GET", "/events"),
        Step("GET", "/events/{event_id}"),
        Step("GET", "/events?event_type=email.*"),
        Step("GET", "/events?reference=none"),
        Step("GET", "/webhooks/destinations"),
        Step("POST", "/webhooks/preview", {"template": "slack", "event_id": variables["event_id"]}),
        Step("GET", "/webhooks/{pull_endpoint_id}/messages?limit=100", save_as="message_ids"),
        Step(
            "POST",
            "/webhooks/{pull_endpoint_id}/messages/ack",
            lambda saved_values: {"ids": saved_values["message_ids"]},
        ),
        Step("GET", "/webhooks/{ordered_endpoint_id}/blocking", save_as="blocking_event_ids"),
        Step("POST", "/webhooks/{ordered_endpoint_id}/blocking/{blocking_event_ids[0]}/skip"),
        Step("PATCH", "/webhooks/{endpoint_id}", {"paused": True}, label="pausing"),
        Step("PATCH", "/webhooks/{endpoint_id}", {"paused": False}, label="resuming"),
        Step("GET", "/webhooks"),
        Step("GET", "/webhooks/events"),
        Step("GET", "/webhooks/{endpoint_id}"),
        Step("GET", "/webhooks/stats"),
        Step("GET", "/webhooks/stats?grain=hour"),
        Step("GET", "/webhooks/stats?grain=minute&since={since}"),
        Step("GET", "/webhooks/deliveries"),
        Step("GET", "/webhooks/deliveries?status=failed&limit=100"),
        Step("GET", "/webhooks/deliveries?endpoint_ids={endpoint_id}&status=failed&since={since}"),
        Step("GET", "/webhooks/{endpoint_id}/deliveries"),
        Step("GET", "/webhooks/{endpoint_id}/deliveries/{attempt_id}"),
        Step("GET", "/webhooks/activity"),
        Step("GET", "/webhooks/{endpoint_id}/activity"),
        Step("GET", "/webhooks/{endpoint_id}/recoveries"),
        Step("POST", "/webhooks/{endpoint_id}/recover", {"since": since}, save_as="recovery_id"),
        Step("GET", "/webhooks/{endpoint_id}/recoveries/{recovery_id}"),
        Step("POST", "/webhooks/{endpoint_id}/recoveries/{recovery_id}/stop"),
        Step("POST", "/webhooks/{endpoint_id}/test"),
        Step("POST", "/webhooks/{endpoint_id}/deliveries/{attempt_id}/replay"),
        Step("POST", "/webhooks", {"url": url}, save_as="new_endpoint_id"),
        Step("PATCH", "/webhooks/{new_endpoint_id}", {"description": "edited"}),
        Step("POST", "/webhooks/{new_endpoint_id}/rotate-secret"),
        Step("POST", "/webhooks/{new_endpoint_id}/regenerate-secret"),
        Step("DELETE", "/webhooks/{new_endpoint_id}"),
        Step("POST", "/events", payloads.build_event_body(WORKSPACE), save_as="published_event_id"),
        Step("DELETE", "/events/{published_event_id}/data"),
        Step("POST", "/events/batch", payloads.build_batch_body([WORKSPACE] * 100)),
    ]


def _build_svix_steps(variables: dict[str, str]) -> list[Step]:
    app_path = f"/app/{WORKSPACE}"
    message_path = f"{app_path}/msg/{{event_id}}"
    existing_endpoint_path = f"{app_path}/endpoint/{{endpoint_id}}"
    new_endpoint_path = f"{app_path}/endpoint/{{new_endpoint_id}}"
    description_body = {"description": "edited"}
    headers_body = {"headers": {"X-Team": "billing"}}
    return [
        Step("GET", "/app"),
        Step("POST", "/app", {"name": "New"}, save_as="app_id"),
        Step("GET", "/app/{app_id}"),
        Step("PUT", "/app/{app_id}", {"name": "Put"}),
        Step("PATCH", "/app/{app_id}", {"name": "Patched"}),
        Step("DELETE", "/app/{app_id}"),
        Step("POST", f"/auth/app-portal-access/{WORKSPACE}", {}, save_as="portal_token"),
        Step("POST", f"/auth/dashboard-access/{WORKSPACE}", {}),
        Step("GET", "/event-type?with_content=true"),
        Step("POST", "/event-type", description_body | {"name": "new.type"}),
        Step("GET", "/event-type/new.type"),
        Step("PUT", "/event-type/new.type", {"description": "put"}),
        Step("PATCH", "/event-type/new.type", description_body),
        Step("DELETE", "/event-type/new.type"),
        Step("GET", f"{app_path}/endpoint"),
        Step("POST", f"{app_path}/endpoint", {"url": variables["url"]}, save_as="new_endpoint_id"),
        Step("GET", new_endpoint_path),
        Step("PUT", new_endpoint_path, {"url": variables["url"]}),
        Step("PATCH", new_endpoint_path, description_body),
        Step("GET", f"{new_endpoint_path}/secret"),
        Step("POST", f"{new_endpoint_path}/secret/rotate", {}),
        Step("PUT", f"{new_endpoint_path}/headers", headers_body),
        Step("PATCH", f"{new_endpoint_path}/headers", headers_body),
        Step("GET", f"{new_endpoint_path}/headers"),
        Step("POST", f"{new_endpoint_path}/send-example", {"eventType": "svix.ping"}),
        Step("POST", f"{new_endpoint_path}/recover", {"since": f"{variables['since']}T00:00:00Z"}),
        Step("DELETE", new_endpoint_path),
        Step("GET", f"{existing_endpoint_path}/stats"),
        Step("GET", f"{existing_endpoint_path}/msg"),
        Step("GET", f"{existing_endpoint_path}/msg?status=2"),
        Step("GET", f"{app_path}/attempt/endpoint/{{endpoint_id}}"),
        Step("GET", f"{app_path}/attempt/endpoint/{{endpoint_id}}?status=2"),
        Step("GET", f"{app_path}/attempt/msg/{{event_id}}"),
        Step("GET", f"{app_path}/msg"),
        Step("GET", message_path),
        Step("GET", f"{message_path}/endpoint"),
        Step("GET", f"{message_path}/attempt/{{attempt_id}}"),
        Step("DELETE", f"{message_path}/attempt/{{attempt_id}}/content"),
        Step("POST", f"{message_path}/endpoint/{{endpoint_id}}/resend"),
        Step(
            "POST",
            f"{app_path}/msg",
            {"eventType": payloads.EVENT_TYPE, "payload": json.loads(payloads.generate_data())},
            save_as="sent_message_id",
        ),
        Step("DELETE", f"{app_path}/msg/{{sent_message_id}}/content"),
        Step("POST", "/auth/logout", token_name="portal_token"),
    ]


def measure_routes(deployment: Deployment, variables: dict[str, str]) -> dict[str, Invocation]:
    """Runs every step, and returns the invocations by label. `variables` holds the ids and times that the steps use."""
    seed_data.add_consumable_messages(deployment, variables)
    saved_values: dict[str, Any] = dict(variables)
    invocations = {}
    for prefix, steps, routes in (
        ("/v1", _build_steps(variables), ROUTES),
        (svix.PATH_PREFIX, _build_svix_steps(variables), SVIX_ROUTES),
    ):
        _check_route_coverage(steps, [(route.method, route.path) for route in routes])
        for step in steps:
            _run_step(deployment, prefix, step, saved_values)
            invocations[f"{step.method} {prefix}{step.target} {step.label}".strip()] = deployment.last_invocation
    return invocations


def _run_step(deployment: Deployment, prefix: str, step: Step, saved_values: dict[str, Any]) -> None:
    target = prefix + step.target.format(**saved_values)
    body = step.body(saved_values) if callable(step.body) else step.body
    headers = (
        {"authorization": f"Bearer {saved_values[step.token_name]}"} if step.token_name else {"x_workspace": WORKSPACE}
    )
    response = deployment.invoke("api", deployment.build_request(step.method, target, body, **headers))
    if response["statusCode"] >= 300:
        raise RuntimeError(f"{step.method} {target} returned status {response['statusCode']}: {response['body']}")
    if step.save_as:
        response_body = json.loads(response["body"])
        saved_values[step.save_as] = (
            response_body.get("id") or response_body.get("token") or [item["id"] for item in response_body["data"]]
        )


def _check_route_coverage(steps: list[Step], routes: Iterable[tuple[str, str]]) -> None:
    for method, path in routes:
        pattern = re.sub("<.*?>", "[^/]+", path) + r"(\?.*)?"
        if not any(step.method == method and re.fullmatch(pattern, step.target) for step in steps):
            raise RuntimeError(f"No step measures {method} {path}. Add one to benchmarks/routes.py.")
