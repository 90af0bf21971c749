"""Tests references, channels and the operator commands against `pombo dev`."""

from datetime import datetime

import pombo


def test_references_channels_and_metadata_round_trip(cli, admin_client, receiver, tmp_path):
    label_options = ("--reference", "ep 1", "--channel", "eu, north america", "--metadata", "plan=a=b")
    endpoint = cli.run_json("webhooks", "create", receiver.url, *label_options, "--disabled")
    assert (endpoint["channels"], endpoint["metadata"]) == (["eu", "north america"], {"plan": "a=b"})
    assert cli.run_json("webhooks", "list", "--reference", "ep 1", "--disabled")[0]["id"] == endpoint["id"]
    updated_endpoint = cli.run_json("webhooks", "update", endpoint["id"], "--clear", "channels", "--reference", "ep 2")
    assert (updated_endpoint["channels"], updated_endpoint["reference"]) == ([], "ep 2")
    assert "NAME=VALUE" in cli("webhooks", "update", endpoint["id"], "--metadata", "plan", exit_code=2).stderr

    cli("publish", "email.sent", "{}", "--reference", "a", "--channel", "eu")
    (tmp_path / "lines").write_text('{"type": "email.bounced", "data": {}, "reference": "b", "channels": ["us"]}')
    cli("publish", tmp_path / "lines")
    assert [event["channels"] for event in cli.run_json("events", "list", "--reference", "a")] == [["eu"]]
    assert [event["reference"] for event in cli.run_json("events", "list", "--type", "email.bounced")] == ["b"]
    assert cli.run_json("deliveries", "list", "--type", "email.*") == []

    cli("workspaces", "put", admin_client.workspace, "--metadata", "tier=gold")
    assert [workspace["metadata"] for workspace in cli.run_json("workspaces", "list", admin_client.workspace[1:])] == [
        {"tier": "gold"}
    ]
    assert cli.run_json("workspaces", "put", admin_client.workspace, "--clear-metadata")["metadata"] == {}


def test_time_options_accept_relative_durations(cli, admin_client):
    for relative_time in ("2h", " +120 M"):
        event = cli.run_json(
            "events", "get", cli.run_json("publish", "email.sent", "{}", "--deliver-at", relative_time)["id"]
        )
        delay = datetime.fromisoformat(event["deliver_at"]) - datetime.fromisoformat(event["timestamp"])
        assert round(delay.total_seconds() / 3600) == 2
    assert cli.run_json("cancellations", "create", "--since", "1h", "--until", "+1h", "--dry-run")["count"] == 2


def test_operator_can_list_failing_endpoints_and_open_operator_page(cli, admin_client, make_receiver, monkeypatch):
    failing_endpoint = admin_client.webhooks.create(make_receiver(503).url)
    admin_client.webhooks.test(failing_endpoint.id)
    monkeypatch.setenv("POMBO_KEY", key := admin_client.operator_keys.create(scopes=["support"]).key)
    monkeypatch.delenv("POMBO_WORKSPACE")
    [line] = [
        line
        for line in cli("webhooks", "list", "--all", "--failing").stdout.splitlines()
        if failing_endpoint.id in line
    ]
    assert admin_client.workspace in line
    assert "--failing" in cli("webhooks", "list", "--all", exit_code=2).stderr

    console_url = cli("console", "--operator").stdout.strip()
    assert key not in console_url
    with pombo.Client(key=console_url.partition("#token=")[2]) as token_client:
        assert token_client.me().scopes == ["support"]
