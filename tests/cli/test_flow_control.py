"""Tests the commands that pause, resume, cancel, erase and skip deliveries."""

import time

import pytest

from tests.support.polling import wait_until


def get_outcome(admin_client, event_id):
    return admin_client.events.get(event_id).endpoints[0].outcome


def test_paused_events_are_counted_cancelled_or_erased_and_rest_are_delivered_on_resume(cli, admin_client, receiver):
    endpoint_id = admin_client.webhooks.create(receiver.url).id
    cli("webhooks", "pause", endpoint_id)
    assert "paused" in cli("webhooks", "list").stdout
    cancelled_id, erased_id, delivered_id = (
        admin_client.events.publish(f"email.{type_suffix}", {}).id for type_suffix in ("bounced", "opened", "sent")
    )

    cancel_arguments = ["cancellations", "create", "--since", "1h", "--type", "email.bounced"]
    assert "1 event in 1 workspace." in cli(*cancel_arguments, "--dry-run").stdout
    cancellation = cli.run_json(*cancel_arguments, "--yes")
    assert cancellation["workspaces"] == [admin_client.workspace]
    assert cancellation["id"] in cli("cancellations", "list").stdout
    cli("events", "erase", erased_id, "--yes")
    assert "erased" in cli("events", "get", erased_id).stdout
    time.sleep(2)

    cli("webhooks", "resume", endpoint_id)
    wait_until(lambda: len(list(admin_client.deliveries.list(endpoint_id))) == 3)
    assert [request.json["id"] for request in receiver.requests] == [delivered_id]
    assert get_outcome(admin_client, cancelled_id) == "cancelled"
    cli("cancellations", "delete", cancellation["id"], "--yes")


def test_blocking_event_is_listed_and_skipped(cli, admin_client, make_receiver):
    endpoint_id = cli.run_json("webhooks", "create", make_receiver(503, 200).url, "--ordered")["id"]
    first_id, second_id = (
        cli.run_json("publish", "email.sent", "{}", "--ordering-key", "order-7")["id"] for _ in range(2)
    )
    wait_until(lambda: [entry for entry in admin_client.webhooks.blocking(endpoint_id) if entry.attempt == 2])
    assert "order-7" in cli("webhooks", "blocking", endpoint_id).stdout
    cli("webhooks", "skip", endpoint_id, first_id, "--yes")
    wait_until(lambda: get_outcome(admin_client, second_id) == "delivered")


def test_enable_offers_recovery_and_delivers_missed_events(cli, admin_client, receiver):
    endpoint_id = admin_client.webhooks.create(receiver.url, enabled=False).id
    event_id = admin_client.events.publish("email.sent", {}).id
    cli("webhooks", "enable", endpoint_id, "--recover")
    wait_until(lambda: get_outcome(admin_client, event_id) == "delivered")
    assert f"pombo recover {endpoint_id}" in cli("webhooks", "enable", endpoint_id).stderr


@pytest.mark.parametrize(
    ("option", "exit_code", "expected_error"),
    [
        ("--in", 1, "workspaces: must have at least one entry"),
        ("--type", 1, "types: must have at least one entry"),
        ("--workspace", 2, "empty"),
    ],
)
def test_blank_option_does_not_widen_a_cancellation(cli, admin_client, monkeypatch, option, exit_code, expected_error):
    monkeypatch.delenv("POMBO_WORKSPACE")
    result = cli("cancellations", "create", "--since", "1h", option, "", "--dry-run", exit_code=exit_code)
    assert expected_error in result.stderr
