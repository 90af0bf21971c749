"""Checks the API against its OpenAPI document."""

import json
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest import SkipTest
from urllib.parse import urljoin

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from pombo_functions.api.openapi import build_document
from tests.support.deployment import ApiClient
from tests.support.sources import disable_long_polling


def test_committed_document_matches_the_generated_document():
    committed_document = json.loads((Path(__file__).parents[3] / "docs" / "openapi.json").read_text())
    assert committed_document == json.loads(json.dumps(build_document())), (
        "docs/openapi.json is out of date; run `make openapi`"
    )


def test_document_docs_and_health_need_no_credential(deployment):
    anonymous_client = ApiClient(deployment, None)
    assert anonymous_client.get("/health").expect_success() == {"status": "ok"}
    assert anonymous_client.get("/openapi.json").expect_success()["openapi"] == "3.1.0"
    for name in re.findall(r'(?:src|href)="(docs/.*?)"', anonymous_client.get("/docs").text) or pytest.fail("no files"):
        assert anonymous_client.get(f"/{name}").status == 200


def test_docs_show_the_brand_and_the_required_credential(make_deployment):
    anonymous_client = ApiClient(make_deployment(brand="Acme"), None)
    info = anonymous_client.get("/openapi.json").expect_success()["info"]
    assert (info["title"], "<title>Acme API</title>" in anonymous_client.get("/docs").text) == ("Acme API", True)
    assert all(phrase in info["description"] for phrase in ("workspace key", "operator key", "AdminKeySecretArn"))
    assert (
        urljoin("https://a.example/docs/", anonymous_client.get("/docs/").headers["Location"])
        == "https://a.example/docs"
    )


def list_operations(openapi_document):
    return [
        (method, path, operation)
        for path, methods in openapi_document["paths"].items()
        for method, operation in methods.items()
    ]


def get_request_example(operation):
    return operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("example")


@pytest.mark.parametrize("events", ["email", "any", "file"])
def test_examples_succeed_in_document_order(make_deployment, tmp_path, events):
    file = tmp_path / "events.json"
    type_with_schema = {"id": "order.paid", "schema": {"required": ["total"]}, "example": {"total": 1}}
    file.write_text(json.dumps({"events": [{"id": "order.lost", "schema": {"required": ["x"]}}, type_with_schema]}))
    deployment, operation_ids = make_deployment(events=str(file) if events == "file" else events), []
    for method, path, operation in list_operations(deployment.admin.get("/openapi.json").expect_success()):
        ids = {
            parameter["name"]: parameter.get("example")
            for parameter in operation["parameters"]
            if parameter["in"] == "path"
        }
        if None not in ids.values() and operation["tags"] != ["Operations"]:
            headers = {"X-Workspace": "example"} if operation_ids else {}
            deployment.admin.request(
                method.upper(), path.format(**ids), get_request_example(operation), headers=headers
            ).expect_success()
            operation_ids.append(operation["operationId"])
    assert operation_ids[:2] == ["get_identity", "put_workspace"]
    assert {"publish", "publish_batch", "create_webhook", "create_token"} < set(operation_ids)


def test_patch_has_no_defaults_and_its_example_keeps_the_other_settings(deployment):
    openapi_document = deployment.admin.get("/openapi.json").expect_success()
    patches = [operation for method, _, operation in list_operations(openapi_document) if method == "patch"]
    for patch in patches:
        name = patch["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        assert not any(
            "default" in field for field in openapi_document["components"]["schemas"][name]["properties"].values()
        )

    settings = {"auth": {"type": "bearer", "token": "t"}, "filter": {"id": ["a"]}, "event_types": ["email.sent"]}
    path = f"/webhooks/{deployment.create_endpoint('https://a.example', rate_limit=1, **settings)['id']}"
    original_endpoint = deployment.owner.patch(path, {"enabled": False}).expect_success()
    patched_endpoint = deployment.owner.patch(path, get_request_example(patches[0])).expect_success()
    assert {name for name in patched_endpoint if patched_endpoint[name] != original_endpoint[name]} == {
        "description",
        "version",
    }


def test_unknown_route_and_wrong_method_return_the_standard_error_format(deployment):
    missing_response, wrong_response = deployment.owner.get("/nothing"), deployment.owner.put("/webhooks")
    assert list(missing_response.error) == ["type", "code", "message", "param", "request_id"]
    assert (missing_response.status, missing_response.error["request_id"]) == (
        404,
        missing_response.headers["X-Request-Id"],
    )
    assert (wrong_response.status, wrong_response.headers["Allow"]) == (405, "GET, POST")
    assert deployment.owner.get("/webhooks/").status == 200


def to_wsgi_app(client):
    def application(environ, start_response):
        headers = {name[5:].replace("_", "-"): value for name, value in environ.items() if name.startswith("HTTP_")}
        headers = {name: value for name, value in headers.items() if name not in ("AUTHORIZATION", "X-WORKSPACE")}
        path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace").replace("?", "%3F").replace("#", "%23")
        body = environ["wsgi.input"].read()
        response = client.request(environ["REQUEST_METHOD"], f"{path}?{environ['QUERY_STRING']}", body, headers=headers)
        start_response(f"{response.status} -", list(response.headers.items()))
        return [response.text.encode()]

    return application


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
def test_generated_requests_get_no_5xx_and_no_response_outside_the_schema(make_deployment, receiver, mode):
    """Generated URLs go to a fake resolver that resolves no name, and nothing is sent to the created endpoints."""
    deployment = disable_long_polling(make_deployment(events="any", max_endpoints=100))
    endpoint_id, event_id = deployment.create_endpoint(receiver)["id"], deployment.publish_event()
    deployment.create_member("ana")
    deployment.run_pending()
    recovery_id = deployment.owner.post(f"/webhooks/{endpoint_id}/recover", {"since": "2027-01-01"}).expect_success()[
        "id"
    ]
    existing_ids = {
        "member": "ana",
        "delivery": deployment.list_attempts({"id": endpoint_id})[0]["id"],
        "recovery": recovery_id,
    }
    ids = {"webhooks": endpoint_id, "events": event_id, "workspaces": "acme"}
    admin = ApiClient(deployment, deployment.admin_key, **{"x-workspace": "acme"})
    operations = [
        result.ok()
        for result in schemathesis.openapi.from_wsgi("/openapi.json", to_wsgi_app(admin)).get_all_operations()
    ]
    method_order = {"put": 1, "patch": 2, "delete": 3}
    succeeded_operations, case_counter = set(), count(1)

    for operation in sorted(
        operations,
        key=lambda candidate: (
            method_order.get(candidate.method, 0),
            "workspaces" in candidate.path,
            -len(candidate.path),
        ),
    ):

        @settings(
            derandomize=True,
            database=None,
            deadline=None,
            max_examples=12,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def check(case):
            # Most requests name existing objects; otherwise they would all return 404.
            if next(case_counter) % 4:
                path_values = existing_ids | {"id": ids.get(case.path.split("/")[2])}
                case.path_parameters.update(
                    {name: path_values[name] for name in case.path_parameters if name in path_values}
                )
            response = case.call()
            case.validate_response(
                response, checks=[not_a_server_error, status_code_conformance, response_schema_conformance]
            )
            if response.status_code < 300:
                succeeded_operations.add(case.operation.label)

        with suppress(Unsatisfiable, SkipTest):  # some operations have no input that can be invalid
            check()
    assert len(succeeded_operations) > len(operations) * (0.7 if mode is schemathesis.GenerationMode.POSITIVE else 0.1)
