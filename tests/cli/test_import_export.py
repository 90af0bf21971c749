"""Tests the commands that import and export endpoints and migrate keyrings."""

import json
import secrets

import httpx
import msgspec
import pytest
from standardwebhooks import Webhook

import pombo
from pombo.resources import Import, ImportCounts, KeyringMove
from pombo_cli.errors import CommandError
from pombo_cli.import_export import importing
from pombo_cli.import_export.lines import parse_json_lines
from pombo_cli.import_export.svix import SvixReader
from pombo_cli.import_export.threads import prefetch_results
from pombo_cli.import_export.throttle import Throttle
from pombo_local.background import run_dev_in_background

SECRET = "whsec_" + "A" * 32


def to_json_lines(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


def build_endpoint(**fields):
    return {"url": "http://127.0.0.1/hook", "signing_secret": SECRET} | fields


@pytest.fixture
def workspace_id(admin_client):
    return "new" + secrets.token_hex(4)


def test_dry_run_estimates_cost_and_second_import_creates_no_duplicates(cli, admin_client, workspace_id):
    lines = to_json_lines({"workspace": workspace_id, "endpoints": [build_endpoint(reference="1"), build_endpoint()]})
    assert "$0.80 a month" in cli("import", "-", "--dry-run", input=lines).stdout
    with pytest.raises(pombo.NotFoundError):
        admin_client.workspaces.get(workspace_id)

    assert cli.run_json("import", "-", input=lines)["endpoints"]["created"] == 2
    second_report = cli.run_json("import", "-", input=lines * 2)
    assert (second_report["endpoints"], second_report["remarks"]) == (
        {"created": 0, "updated": 0, "existing": 2, "refused": 0},
        [],
    )


def test_invalid_lines_are_listed_by_number_and_rest_are_imported(cli, admin_client, workspace_id):
    valid_line, invalid_line = (
        {"workspace": workspace_id, "endpoints": [endpoint_fields]}
        for endpoint_fields in (build_endpoint(), build_endpoint(url="ftp://secret.example"))
    )
    lines = (
        b"\xef\xbb\xbf"
        + (to_json_lines(valid_line) + "\n{oops\n" + to_json_lines(invalid_line, [])).replace("\n", "\r\n").encode()
        + b'"\xe9"'
    )
    stderr = cli("import", "-", input=lines, exit_code=1).stderr
    assert [line.strip() for line in stderr.splitlines() if line.startswith("    ")] == [
        "line 3",
        "line 5",
        "line 6",
        f"line 4, workspace {workspace_id}, endpoint 1",
    ]
    assert len(list(admin_client.for_workspace(workspace_id).webhooks.list())) == 1


def test_export_omits_secrets_and_round_trips_through_import(cli, admin_client, workspace_id):
    settings = {"reference": "1", "channels": ["eu"], "rate_limit": 2.5, "enabled": False, "paused": True}
    endpoints = [build_endpoint(**settings, headers={"X-Key": "hunter2"}), {"type": "pull"}, {"type": "pull"}]
    endpoints[1]["template"] = {}
    cli(
        "import",
        "-",
        input=to_json_lines({"workspace": workspace_id, "metadata": {"plan": "pro"}, "endpoints": endpoints}),
    )

    def export_workspace(workspace):
        result = cli("export")
        assert not any(secret in result.output for secret in (SECRET, "hunter2"))
        lines = list(map(json.loads, result.stdout.splitlines()))
        return next(line for line in lines if line.get("workspace") == workspace), lines, result.stderr

    workspace_line, lines, stderr = export_workspace(workspace_id)
    assert any(settings.items() <= exported_endpoint.items() for exported_endpoint in workspace_line["endpoints"])
    assert [exported_endpoint.get("template") for exported_endpoint in workspace_line["endpoints"]] == [None, {}, None]
    assert f"workspace {workspace_id}, endpoint 1" in stderr
    reimport_report = cli.run_json(
        "import", "-", input=to_json_lines(workspace_line, *(line for line in lines if "event_type" in line))
    )
    assert (reimport_report["endpoints"]["existing"], reimport_report["remarks"]) == (3, [])

    copy_result = cli("import", "-", input=to_json_lines(workspace_line | {"workspace": workspace_id + "-copy"}))
    assert "value of X-Key" in copy_result.stderr
    del workspace_line["endpoints"][0]["headers"]
    assert export_workspace(workspace_id + "-copy")[0] == workspace_line | {"workspace": workspace_id + "-copy"}


def test_large_import_respects_rate_limit_and_counts_split_workspace_once():
    now, requests = [0.0], []

    def handle_request(request):
        lines = json.loads(request.content)["lines"]
        requests.append((now[0], sum(len(line["endpoints"]) for line in lines)))
        counts = ImportCounts(), ImportCounts(len(lines)), ImportCounts(requests[-1][1])
        return httpx.Response(200, content=msgspec.json.encode(Import(False, "secrets-manager", *counts, [])))

    lines = [{"workspace": f"w{n}", "endpoints": [build_endpoint()]} for n in range(100)]
    lines.insert(50, {"workspace": "big", "endpoints": [build_endpoint(reference=str(n)) for n in range(90)]})
    report = importing.ImportReport(False, "secrets-manager", [])
    throttle = Throttle(
        Throttle.for_url("https://pombo.test", None).rate,
        lambda: now[0],
        lambda seconds: now.append(now.pop() + seconds),
    )
    client = pombo.Client("https://pombo.test", "key", transport=httpx.MockTransport(handle_request))
    importing.send_import(
        client, parse_json_lines(to_json_lines(*lines).encode()), report, throttle, update=False, advance_progress=int
    )

    assert (report.workspaces.created, report.endpoints.created) == (101, 190)
    assert (
        max(sum(n for request_time, n in requests if start <= request_time < start + 0.999) for start, _ in requests)
        == 45
    )


def test_endpoint_imported_from_svix_server_still_verifies_with_its_secret(
    cli, tmp_path_factory, monkeypatch, receiver
):
    """The source server is a Pombo deployment that serves the Svix-compatible API."""
    source_context, target_context = (
        run_dev_in_background(tmp_path_factory.mktemp("dev"), 'profile = "svix"') for _ in range(2)
    )
    with source_context as source_server, target_context as target_server, httpx.Client() as http_client:

        def call_api(server, method, path, body=None):
            headers = {"Authorization": f"Bearer {server['admin_key']}"}
            return http_client.request(
                method, f"{server['url']}/api/v1{path}", json=body, headers=headers
            ).raise_for_status()

        call_api(
            source_server,
            "POST",
            "/event-type",
            {"name": "a.b", "description": "A", "schemas": {"1": {"examples": [{"n": 1}]}}},
        )
        call_api(source_server, "POST", "/app", {"name": "Shop", "uid": "shop", "metadata": {"plan": "pro"}})
        fields = {"url": receiver.url, "uid": "main", "eventTypes": ["a.b"], "channels": ["eu"], "throttleRate": 9}
        call_api(source_server, "POST", "/app/shop/endpoint", fields | {"secret": SECRET})
        call_api(source_server, "POST", "/app/shop/endpoint", {"url": receiver.url, "uid": "off", "disabled": True})
        call_api(source_server, "PUT", "/app/shop/endpoint/main/headers", {"headers": {"X-Team": "7"}})
        monkeypatch.setattr("pombo_cli.import_export.svix.PAGE_SIZE", 1)
        monkeypatch.setenv("POMBO_URL", target_server["url"])
        monkeypatch.setenv("POMBO_KEY", target_server["admin_key"])

        command = ("import", "svix", "--url", source_server["url"] + "/api/v1/", "--token", "@-")
        assert "rejected the token" in cli(*command, input="wrong", exit_code=3).stderr
        assert cli.run_json(*command, input=source_server["admin_key"] + "\n")["endpoints"]["created"] == 2
        second_report = cli.run_json(*command, input=source_server["admin_key"])
        assert (second_report["endpoints"]["existing"], [remark["code"] for remark in second_report["remarks"]]) == (
            2,
            ["header_withheld"],
        )

        for path in ("/event-type/a.b", "/app/shop", "/app/shop/endpoint/main", "/app/shop/endpoint/off"):
            ignored_fields = dict.fromkeys(("id", "createdAt", "updatedAt"))
            assert (
                call_api(target_server, "GET", path).json() | ignored_fields
                == call_api(source_server, "GET", path).json() | ignored_fields
            )
        with pombo.Client() as client:
            assert client.event_types.get("a.b").example == {"n": 1}
            main_endpoint = next(client.for_workspace("shop").webhooks.list(reference="main"))
            client.for_workspace("shop").webhooks.test(main_endpoint.id)
        [request] = receiver.requests
        assert Webhook(SECRET).verify(request.body, request.headers)["type"] == "webhook.test"


def read_from_mock_svix(responses_by_path):
    def handle_request(request):
        response = responses_by_path[request.url.path.removeprefix("/api/v1")]
        return response.pop(0) if isinstance(response, list) else httpx.Response(200, json=response)

    reader = SvixReader("https://svix.test", "token", sleep=float)
    reader.http = httpx.Client(base_url=reader.http.base_url, transport=httpx.MockTransport(handle_request))
    return reader.read_contents(max)


def test_import_warns_about_values_hidden_by_svix_and_unsupported_features():
    svix_endpoint = {
        "id": "ep_1",
        "url": "https://me:p%40ss@a.example/in",
        "filterTypes": ["c.d", "a.b"],
        "rateLimit": 5000,
    }
    contents = read_from_mock_svix(
        {
            "/event-type": [httpx.Response(429), httpx.Response(200, json={"data": [], "done": True})],
            "/app": {"data": [{"id": "app_1", "name": "A", "throttleRate": 3}, {"id": "app_2", "name": "Gone"}]},
            "/app/app_1/endpoint": {"data": [svix_endpoint], "done": True},
            "/app/app_2/endpoint": [httpx.Response(404)],
            "/app/app_1/endpoint/ep_1/secret": {"key": "whpk_" + "A" * 44},
            "/app/app_1/endpoint/ep_1/headers": {"headers": {"x-team": "7"}, "sensitive": ["x-api-key"]},
        }
    )
    [(_, [imported_endpoint])] = contents.workspaces.values()
    assert [remark.code for remark in contents.remarks] == ["unsupported_field", "lowered"]
    assert {name: value for name, value in imported_endpoint.fields.items() if value} == {
        "reference": "ep_1",
        "url": "https://a.example/in",
        "auth": {"type": "basic", "username": "me", "password": "p@ss"},
        "event_types": ["a.b", "c.d"],
        "rate_limit": 1000,
        "headers": {"x-team": "7", "x-api-key": "********"},
        "enabled": True,
        "signing": "ed25519",
    }


def test_non_svix_server_is_reported():
    with pytest.raises(CommandError, match="not that of a Svix server"):
        read_from_mock_svix({"/event-type": [httpx.Response(200, text="<html>")]})


def test_keyrings_already_in_target_store_are_not_migrated(cli, admin_client):
    assert "Every keyring is in secrets-manager" in cli("keyrings", "move").stdout


def test_empty_file_is_reported_as_empty(cli, admin_client):
    assert "is empty" in cli("import", "-", input="\n").stderr


@pytest.mark.parametrize(("key_store", "calls_per_keyring"), [("secrets-manager", 1), ("sealed", 2)])
def test_long_keyring_migration_respects_rate_limit(cli, admin_client, monkeypatch, key_store, calls_per_keyring):
    """Deleting each migrated secret takes two jobs."""
    now, remaining_steps = [0.0], iter(range(99, -1, -1))
    throttle = Throttle(45, lambda: now[0], lambda seconds: now.append(now.pop() + seconds))
    monkeypatch.setattr(Throttle, "for_url", lambda *_: throttle)
    monkeypatch.setattr(
        type(admin_client.keyrings),
        "move",
        lambda *_, **__: KeyringMove(key_store, 40, [], next(remaining_steps) > 0, "next"),
    )
    assert cli.run_json("keyrings", "move")["moved"] == 4000
    assert 39 < 99 * 40 * calls_per_keyring / now[0] < 45.1


def test_duplicate_endpoint_is_not_added_regardless_of_key_order():
    pull_endpoint, http_endpoint = {"type": "pull"}, build_endpoint(reference="1")
    lines = [
        {"workspace": "a", "endpoints": [pull_endpoint, pull_endpoint, http_endpoint]},
        {"workspace": "b", "endpoints": [http_endpoint]},
        {"workspace": "a", "endpoints": [dict(reversed(http_endpoint.items())), build_endpoint(reference="2")]},
    ]
    workspaces = parse_json_lines(to_json_lines(*lines).encode()).workspaces
    assert [[entry.fields for entry in endpoints] for _, endpoints in workspaces.values()] == [
        [pull_endpoint, pull_endpoint, http_endpoint, build_endpoint(reference="2")],
        [http_endpoint],
    ]


def test_read_ahead_preserves_order_and_is_bounded():
    numbers = iter(range(1000))
    results = prefetch_results(str, numbers)
    assert [next(results) for _ in range(3)] == ["0", "1", "2"]
    assert next(numbers) < 100
    assert list(results)[-1] == "999"
