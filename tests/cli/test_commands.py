"""Tests the CLI commands that wrap API routes, against `pombo dev`."""

import socket
import subprocess
import sys
from functools import partial

import pytest

import pombo
from tests.support.listening import wait_for_request
from tests.support.polling import wait_until


def test_help_imports_no_slow_modules():
    program = (
        "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules)); "
        "runpy.run_module('pombo_cli', run_name='__main__')"
    )
    output = subprocess.check_output([sys.executable, "-c", program, "--help"], text=True)
    assert "Usage:" in output
    assert not set(output.split()) & {"httpx", "boto3", "rich", "pydantic", "cryptography", "asyncio"}


def test_shell_completes_commands(monkeypatch):
    completion_environment = {"_POMBO_COMPLETE": "complete_bash", "COMP_WORDS": "pombo webhooks ro", "COMP_CWORD": "2"}
    program = "from pombo_cli.main import app; app(prog_name='pombo')"
    assert subprocess.check_output([sys.executable, "-c", program], env=completion_environment).split() == [
        b"rotate-secret"
    ]


def test_endpoint_is_created_changed_rotated_and_deleted(cli, admin_client, receiver, tmp_path):
    (tmp_path / "token").write_text("\ufefft0ken\r\n", encoding="utf-8")
    endpoint = cli.run_json(
        *("webhooks", "create", receiver.url, "-e", "email.sent, email.bounced", "-e", "domain.*"),
        *("--auth-bearer", f"@{tmp_path}/token", "-H", "X-Team: a: b", "--rate-limit", "5"),
        *("--filter", '{"data": {"n": [1]}}', "--description", "Orders"),
    )
    endpoint_id = endpoint["id"]
    assert sorted(endpoint["event_types"]) == ["domain.*", "email.bounced", "email.sent"]
    assert (endpoint["rate_limit"], endpoint["filter"]) == (5, {"data": {"n": [1]}})

    assert "delivered" in cli("webhooks", "test", endpoint_id).stdout
    request = wait_for_request(receiver)
    assert pombo.verify(request.body, request.headers, endpoint["signing_secret"])["type"] == "webhook.test"
    assert (request.headers["authorization"], request.headers["x-team"]) == ("Bearer t0ken", "a: b")

    updated_endpoint = cli.run_json(
        "webhooks", "update", endpoint_id, "--clear", "filter", "--clear", "rate-limit", "-e", "*"
    )
    assert (updated_endpoint["filter"], updated_endpoint["rate_limit"], updated_endpoint["description"]) == (
        None,
        None,
        "Orders",
    )
    assert "disabled by user" in cli("webhooks", "disable", endpoint_id).stdout
    assert "active" in cli("webhooks", "enable", endpoint_id).stdout

    assert "whsec_" in cli("webhooks", "rotate-secret", endpoint_id, "--grace-hours", "0").stdout
    assert "whsec_" not in cli("webhooks", "get", endpoint_id).stdout
    assert "whpk_" in cli("webhooks", "rotate-secret", endpoint_id, "--signing", "ed25519").stdout
    assert "secret_rotated" in cli("activity", endpoint_id, "--since", "1h").stdout

    cli("webhooks", "delete", endpoint_id, input="n\n", exit_code=1)
    assert endpoint_id in cli("webhooks", "list").stdout
    cli("webhooks", "delete", endpoint_id, "--yes")
    assert cli.run_json("webhooks", "list") == []


def test_failed_delivery_is_found_read_and_replayed(cli, admin_client, receiver):
    endpoint_id = admin_client.webhooks.create(receiver.url).id
    receiver.set_responses((400, {}, b"No \x1b[31mway"), 400, 200)
    event_id = cli("publish", "email.sent", '{"price": 1.10}').stdout.strip()
    (attempt,) = wait_until(partial(cli.run_json, "deliveries", "list", endpoint_id, "--status", "FAILED"))
    assert attempt["id"] in cli("deliveries", "list").stdout

    detail = cli("deliveries", "get", endpoint_id, attempt["id"]).stdout
    assert '"price": 1.10' in detail
    assert r"No \x1b[31mway" in detail
    assert '{"price": 1.10}' in cli("events", "get", event_id, "--json").stdout
    assert event_id in cli("events", "list", "--since", "5m").stdout

    cli("deliveries", "replay", endpoint_id, attempt["id"], exit_code=1)
    cli("deliveries", "replay", endpoint_id, attempt["id"])
    result = cli("deliveries", "list", "--limit", "2")
    assert len(result.stdout.splitlines()) == 3
    assert "There are more" in result.stderr
    wait_until(lambda: cli.run_json("stats", endpoint_id, "--grain", "hour")["totals"]["attempts"] == 3)
    assert ["400", "2"] in [line.split() for line in cli("stats").stdout.splitlines()]


def test_recover_polls_job_until_missed_event_is_delivered(cli, admin_client, receiver):
    endpoint_id = admin_client.webhooks.create(receiver.url).id
    admin_client.webhooks.update(endpoint_id, enabled=False)
    event = admin_client.events.publish("email.sent", {})
    admin_client.webhooks.update(endpoint_id, enabled=True)

    recovery = cli.run_json("recover", endpoint_id, "--since", "1h")
    assert (recovery["status"], recovery["queued"], recovery["delivered"]) == ("completed", 1, 1)
    assert pombo.parse(wait_for_request(receiver).body)["id"] == event.id
    assert recovery["id"] in cli("recoveries", "list", endpoint_id).stdout
    assert "100%" in cli("recoveries", "get", endpoint_id, recovery["id"]).stdout
    assert [endpoint_id, "delivered"] in [line.split() for line in cli("events", "get", event.id).stdout.splitlines()]


def test_recover_needs_no_range_and_fails_while_an_event_awaits_a_retry(cli, admin_client, receiver):
    endpoint_id = admin_client.webhooks.create(receiver.url).id
    admin_client.webhooks.update(endpoint_id, enabled=False)
    admin_client.events.publish("email.sent", {})
    admin_client.webhooks.update(endpoint_id, enabled=True)
    receiver.set_responses(503)
    assert "1 queued, 0 delivered, 1 retrying, 0 failed" in cli("recover", endpoint_id, exit_code=1).stdout


def test_recovery_can_be_stopped(cli, admin_client, receiver):
    endpoint_id = admin_client.webhooks.create(receiver.url, rate_limit=0.1).id
    admin_client.webhooks.update(endpoint_id, enabled=False)
    admin_client.events.publish_batch([pombo.NewEvent("email.sent", n) for n in range(3)])
    admin_client.webhooks.update(endpoint_id, enabled=True)
    recovery = cli.run_json("recover", endpoint_id, "--no-wait")
    assert cli.run_json("recoveries", "stop", endpoint_id, recovery["id"])["status"] == "stopped"
    cli("recoveries", "get", endpoint_id, recovery["id"], "--wait", exit_code=1)


def test_attempt_shows_request_url_and_redirect_location(cli, admin_client, receiver):
    endpoint_id = admin_client.webhooks.create(receiver.url).id
    receiver.set_responses((302, {"Location": "https://acme.example/moved"}, b""))
    attempt_id = admin_client.webhooks.test(endpoint_id).id
    admin_client.webhooks.update(endpoint_id, url=f"{receiver.url}/new")
    lines = [line.split() for line in cli("deliveries", "get", endpoint_id, attempt_id).stdout.splitlines()]
    assert ["url", receiver.url] in lines
    assert ["redirects", "to", "https://acme.example/moved"] in lines


def test_unsent_attempt_is_not_shown_as_receiver_failure(cli, admin_client, receiver):
    endpoint_id = admin_client.webhooks.create(receiver.url, rate_limit=0.5).id
    admin_client.events.publish_batch([pombo.NewEvent("email.sent", n) for n in range(30)])
    admin_client.webhooks.update(endpoint_id, enabled=False)
    wait_until(lambda: "not sent" in cli("deliveries", "list").stdout)


def test_operator_sets_up_a_workspace_with_a_member_and_a_key(cli, admin_client, monkeypatch):
    cli("workspaces", "put", "globex", "--name", "Globex")
    assert "Globex" in cli("workspaces", "list", "--limit", "0").stdout
    assert "0 owners" in cli("console", "-w", "globex", exit_code=2).stderr
    cli(
        "-w",
        "globex",
        "members",
        "put",
        "m1",
        "--email",
        "m1@a.example",
        "--owner",
        "--scope",
        "webhooks:read",
    )
    assert "m1@a.example" in cli("members", "list", "-w", "globex").stdout
    assert cli.run_json("members", "get", "m1", "-w", "globex")["owner"] is True
    assert "/console/#token=" in cli("console", "-w", "globex").stdout
    token = cli.run_json("members", "token", "m1", "-w", "globex", "--ttl-seconds", "60")["token"]
    key = cli.run_json("keys", "create", "ci", "--scope", "webhooks:read", "-w", "globex")

    with monkeypatch.context() as customer_patch:
        customer_patch.delenv("POMBO_WORKSPACE")
        for credential in (token, key["key"]):
            customer_patch.setenv("POMBO_KEY", credential)
            assert "globex" in cli("whoami").stdout
            assert "email.bounced" in cli("catalogue").stdout
            cli("workspaces", "list", exit_code=3)

    cli("keys", "delete", key["id"], "-w", "globex", "-y")
    cli("members", "delete", "m1", "-w", "globex", "-y")
    assert cli.run_json("keys", "list", "-w", "globex") == cli.run_json("members", "list", "-w", "globex") == []
    cli("workspaces", "delete", "globex", input="y\n")
    cli("workspaces", "get", "globex", exit_code=4)


def test_operator_keys_are_separate_from_workspace_keys(cli, admin_client):
    key = cli.run_json("keys", "create", "app", "--operator", "--scope", "events:publish")
    assert key["id"] in cli("keys", "list", "--operator").stdout
    assert cli.run_json("keys", "list") == []
    cli("keys", "delete", key["id"], "--operator", "--yes")
    assert key["id"] not in cli("keys", "list", "--operator").stdout


def test_root_key_is_rotated(cli, admin_client):
    assert cli.run_json("root-key", "rotate")["object"] == "root_key_rotation"


def test_admin_key_without_workspace_gets_hint_to_specify_one(cli, admin_client, monkeypatch):
    monkeypatch.delenv("POMBO_WORKSPACE")
    for command_group in ("webhooks", "members", "keys"):
        assert "--workspace" in cli(command_group, "list", exit_code=2).stderr


def test_unauthorized_credential_is_not_first_asked_for_workspace(cli, admin_client, monkeypatch):
    customer_key = admin_client.workspace_keys.create(
        admin_client.workspace, scopes=["webhooks:read", "webhooks:write"]
    ).key
    publisher_key = admin_client.operator_keys.create(scopes=["events:publish"]).key
    monkeypatch.delenv("POMBO_WORKSPACE")

    monkeypatch.setenv("POMBO_KEY", customer_key)
    for command in (["email.sent", "{}"], ["-"]):
        stderr = cli("publish", *command, input='{"type": "email.sent", "data": 1}', exit_code=3).stderr
        assert "operator key with the scope events:publish" in stderr
    for key in (customer_key, publisher_key):
        monkeypatch.setenv("POMBO_KEY", key)
        for command in (["members", "list"], ["keys", "list"], ["console"]):
            assert "operator key with the scope admin" in cli(*command, exit_code=3).stderr
    assert "--workspace" in cli("publish", "email.sent", "{}", exit_code=2).stderr


def test_admin_reads_the_catalogue_without_naming_a_workspace(cli, admin_client, monkeypatch):
    monkeypatch.delenv("POMBO_WORKSPACE")
    assert "email.bounced" in cli("catalogue").stdout


@pytest.mark.parametrize("command", [["update", "--description", "Mine"], ["rotate-secret"], ["delete", "--yes"]])
def test_update_with_stale_version_is_rejected(cli, admin_client, receiver, command):
    original_endpoint = admin_client.webhooks.create(receiver.url)
    updated_endpoint = admin_client.webhooks.update(original_endpoint.id, description="Theirs")
    assert (
        "version_conflict"
        in cli(
            "webhooks", *command, original_endpoint.id, "--if-version", original_endpoint.version, exit_code=1
        ).stderr
    )
    cli("webhooks", *command, original_endpoint.id, "--if-version", updated_endpoint.version)


def test_daily_statistics_start_at_midnight_in_time_zone(cli, admin_client):
    assert cli.run_json("stats", "--time-zone", "Asia/Kolkata")["buckets"][-1]["bucket"].endswith("T18:30:00Z")
    assert "not sent" in cli("stats").stdout


def test_client_error_names_cause_and_field(cli, admin_client, receiver):
    result = cli("webhooks", "create", receiver.url, "-e", "email.misspelt", exit_code=1)
    assert "email.misspelt" in result.stderr
    assert "field event_types" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "No setting to change"),
        (["--filter", "[1]"], "JSON object"),
        (["--filter", "@absent.json"], "absent.json"),
        (["-H", "no colon"], "Name: value"),
        (["-H", "A: 1", "-H", "A: 2"], "once"),
        (["--auth-basic", "user"], "USER:PASSWORD"),
        (["--auth-basic", "u:p", "--auth-bearer", "t"], "only one"),
        (["--description", "x", "--clear", "description"], "Cannot both set and --clear"),
        (["--rate-limit", "nan"], "not JSON"),
        (["--description", "\udcff"], "not JSON"),
    ],
)
def test_invalid_option_exits_with_2_and_prints_reason(cli, admin_client, arguments, expected_message):
    assert expected_message in cli("webhooks", "update", "wh_1", *arguments, exit_code=2).stderr


def test_unreachable_deployment_exits_with_5(cli, monkeypatch):
    monkeypatch.setattr("pombo._retries.INITIAL_BACKOFF_SECONDS", 0)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        monkeypatch.setenv("POMBO_URL", f"http://127.0.0.1:{non_listening_socket.getsockname()[1]}")
        monkeypatch.setenv("POMBO_KEY", "key")
        assert "No response from" in cli("whoami", exit_code=5).stderr
