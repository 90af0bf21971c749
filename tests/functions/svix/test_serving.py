"""Behaviour that all Svix-compatible routes share: the setting, credentials, errors and pagination."""

import random
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from pombo_core.aws import search
from pombo_functions.svix import paging
from pombo_functions.svix.routes import ROUTES
from tests.support.deployment import ApiClient
from tests.support.svix import SvixClient, get_validation_error


def test_api_is_neither_served_nor_imported_without_the_setting(make_deployment):
    assert SvixClient(make_deployment().admin).get("/app").error["code"] == "route_not_found"
    program = "import sys, pombo_functions.api.main; sys.exit('pombo_functions.svix' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_every_route_needs_an_admin_key(deployment, svix):
    def create_operator_client(scope):
        return ApiClient(
            deployment, deployment.admin.post("/keys", {"name": scope, "scopes": [scope]}).expect_success()["key"]
        )

    token_client = ApiClient(deployment, deployment.admin.post("/operator-tokens").expect_success()["token"])
    portal_client = ApiClient(deployment, svix.post("/auth/app-portal-access/acme").expect_success()["token"])
    non_admin_clients = [
        deployment.owner,
        deployment.create_member("ada", owner=True),
        create_operator_client("events:publish"),
        create_operator_client("support"),
        token_client,
    ]
    for route in ROUTES:
        path = re.sub("<.*?>", "acme", route.path)
        for client in non_admin_clients + ([] if path == "/auth/logout" else [portal_client]):
            response = SvixClient(client).request(route.method, path)
            assert (response.status, response.json["code"]) == (403, "insufficient access"), path
        response = SvixClient(ApiClient(deployment, None)).request(route.method, path)
        assert (response.status, response.json["code"]) == (401, "authentication_failed"), path


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_health_needs_no_credential(deployment, method):
    anonymous_client = SvixClient(ApiClient(deployment, None))
    assert [anonymous_client.request(method, path).status for path in ("/health", "/health/", "/health/ping")] == [
        204
    ] * 3


def test_unsupported_feature_is_rejected_by_name(svix):
    response = svix.get("~/endpoint/one/transformation")
    assert (response.status, response.json["code"]) == (404, "unsupported_route")
    assert "GET /api/v1/app/acme/endpoint/one/transformation" in response.json["detail"]

    message = {"eventType": "a.b", "payload": {}}
    raw_params = {"rawPayload": "{}", "headers": {"content-type": "text/xml"}}
    for path, body, name in [
        ("/app", {"name": "A", "rateLimit": 5}, "rateLimit"),
        ("~/msg", message | {"tags": ["a"]}, "tags"),
        ("~/msg", message | {"transformationsParams": raw_params}, "transformationsParams.headers"),
        ("~/msg", message | {"transformationsParams": {"rawPayload": "<a/>"}}, "transformationsParams.rawPayload"),
        ("~/msg", message | {"application": {"name": "A", "throttleRate": 1}}, "application.throttleRate"),
        ("/event-type", {"name": "a.b", "description": "", "groupName": "a"}, "groupName"),
        ("/event-type", {"name": "a.b", "description": "", "featureFlags": ["a", "b"]}, "featureFlags"),
        ("/auth/app-portal-access/acme", {"capabilities": ["ViewBase"]}, "capabilities"),
    ]:
        assert get_validation_error(svix.post(path, body)) == (f"body.{name}", "unsupported_field")
    assert get_validation_error(svix.get("~/msg", tag="a")) == ("query.tag", "unsupported_field")
    assert get_validation_error(svix.get("~/msg", colour="red")) == ("query.colour", "unknown_field")
    assert get_validation_error(svix.post("/app", {"name": "A", "colour": "red"})) == ("body.colour", "unknown_field")
    assert get_validation_error(svix.post("/app", b"{")) == ("body", "invalid_json")
    assert svix.list_ids("~/msg") == []

    assert svix.create_message(tags=[], transformationsParams=None)
    assert svix.list_ids("/app", exclude_apps_with_no_endpoints="false") == ["acme"]


@pytest.mark.parametrize(
    ("retention_days", "accepted_days", "rejected_days"), [(30, [30, 31, 90], [5, 29, 91]), (120, [120], [90, 121])]
)
def test_retention_of_a_message_is_a_deadline_that_is_met_or_rejected(
    make_deployment, retention_days, accepted_days, rejected_days
):
    deployment = make_deployment(profile="svix", retention_days=retention_days)
    svix, message_ids = SvixClient(deployment.admin), []
    for field, units_per_day in (("payloadRetentionPeriod", 1), ("payloadRetentionHours", 24)):
        message_ids += [svix.create_message(**{field: days * units_per_day}) for days in accepted_days]
        for days in rejected_days:
            response = svix.post("~/msg", {"eventType": "a.b", "payload": {}, field: days * units_per_day})
            assert get_validation_error(response) == (f"body.{field}", "unsupported_field")
    assert svix.list_ids("~/msg") == message_ids[::-1]
    deployment.advance_clock(min(accepted_days) * 86400 + 1)
    assert {svix.get(f"~/msg/{item}").status for item in message_ids} == {404}


def test_pagination_in_both_directions_misses_nothing(svix):
    message_ids = [svix.create_message({"n": n}, channels=[f"c{n % 3}"]) for n in range(11)]
    rng = random.Random(1)
    for filters, expected_ids in (({}, message_ids), ({"channel": "c1"}, message_ids[1::3])):
        for limit in rng.sample(range(1, 12), 3):
            query = filters | {"limit": limit}
            assert svix.list_ids("~/msg", **query) == expected_ids[::-1]
            page, collected_ids = {"prevIterator": f"-{message_ids[0]}", "done": False}, []
            while not page["done"]:
                page = svix.get("~/msg", iterator=page["prevIterator"], **query).expect_success()
                collected_ids = [item["id"] for item in page["data"]] + collected_ids
            assert collected_ids == [item for item in expected_ids[::-1] if item != message_ids[0]]
    assert get_validation_error(svix.get("~/msg", iterator="nonsense")) == ("query.iterator", "invalid_iterator")
    assert get_validation_error(svix.get("~/msg", limit=251)) == ("query.limit", "invalid_value")


def test_after_alone_gives_the_page_nearest_to_it(deployment, svix):
    early_id = svix.create_message()
    deployment.advance_clock(10)
    boundary_time = datetime.now(UTC).isoformat()
    message_ids = [svix.create_message() for _ in range(3)]
    page = svix.get("~/msg", after=boundary_time, limit=2).expect_success()
    assert ([item["id"] for item in page["data"]], page["done"]) == ([message_ids[1], message_ids[0]], False)
    assert svix.list_ids("~/msg", before=boundary_time) == [early_id]


@pytest.mark.parametrize("filters", [{"event_types": "rare,other"}, {"channel": "rare"}])
def test_search_that_times_out_resumes_from_its_last_position(svix, monkeypatch, filters):
    expected_id = svix.create_message(event_type="rare", channels=["rare"])
    for _ in range(40):
        svix.create_message()
    for module in (paging, search):
        monkeypatch.setattr(module, "SEARCH_TIME_BUDGET", -module.SEARCH_TIME_BUDGET)
    page = svix.get("~/msg", limit=1, **filters).expect_success()
    assert (page["data"], page["done"]) == ([], False)
    assert svix.list_ids("~/msg", limit=1, **filters) == [expected_id]


def test_search_that_times_out_does_not_rewind_to_its_last_match(svix, monkeypatch):
    for _ in range(80):
        svix.create_message()
    newest_id = svix.create_message(event_type="rare")
    for module in (paging, search):
        monkeypatch.setattr(module, "SEARCH_TIME_BUDGET", -module.SEARCH_TIME_BUDGET)
    page = svix.get("~/msg", limit=5, event_types="rare").expect_success()
    assert ([item["id"] for item in page["data"]], page["done"]) == ([newest_id], False)
    assert page["iterator"] < newest_id


@pytest.mark.parametrize("seconds", [10, -1])
def test_filter_by_type_misses_nothing_in_either_direction(deployment, svix, make_receiver, monkeypatch, seconds):
    endpoint_path = svix.create_endpoint(make_receiver())
    types = random.Random(2).choices(["common", "Rare.One"], [5, 1], k=60)
    batch = {"events": [{"workspace": "acme", "type": name, "data": {"type": "Rare.One"}} for name in types]}
    expected_ids = [
        item["id"]
        for item in deployment.admin.post("/events/batch", batch).expect_success()["data"]
        if item["type"] == "Rare.One"
    ]
    deployment.run_pending()
    monkeypatch.setattr(search, "SEARCH_TIME_BUDGET", timedelta(seconds=seconds))
    attempts_path = endpoint_path.replace("~", "~/attempt")
    for path, field in (("~/msg", "id"), (f"{endpoint_path}/msg", "id"), (attempts_path, "msgId")):
        query = {"event_types": "Rare.One, other", "limit": 4}
        assert [item[field] for item in svix.list_all(path, **query)] == expected_ids[::-1]
        page = svix.get(path, after="2020-01-01", **query).expect_success()
        collected_items = page["data"]
        while not page["done"]:
            page = svix.get(path, iterator=page["prevIterator"], **query).expect_success()
            collected_items = page["data"] + collected_items
        assert [item[field] for item in collected_items] == expected_ids[::-1]
    assert svix.list_ids("~/msg", event_types=",".join(["Rare.One", *map(str, range(200))])) == expected_ids[::-1]
    assert svix.list_ids("~/msg", event_types='Rare.*,"') == []


def test_line_break_after_an_id_deletes_nothing(deployment, svix, monkeypatch):
    api = deployment.functions["api"]
    with monkeypatch.context() as patch:
        patch.setitem(
            deployment.functions, "api", lambda event, _: api(event | {"rawPath": "/api/v1/app/acme\n"}, None)
        )
        assert svix.delete("~").json["code"] == "invalid_path"
    assert svix.list_ids("/app") == ["acme"]
