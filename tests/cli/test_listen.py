"""Tests `pombo listen` in a subprocess."""

import json
import re
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook

import pombo
from pombo.testing import sign
from pombo_local.background import POMBO_EXECUTABLE

SECRET = "whsec_" + "A" * 32
BODY = '{"n": 1.10, "t": "\x9b2J"}'


@contextmanager
def run_listener(*options):
    pipe_options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([POMBO_EXECUTABLE, "listen", *options], **pipe_options) as process:
        try:
            startup_line = next(line for line in process.stderr if line.startswith(("Listening", "Error")))
            yield process, re.search(r"http://127\.0\.0\.1:\d+/|wh_\w+", startup_line)[0]
        finally:
            process.terminate()


def post_signed_event(url, secret=SECRET):
    now = datetime.now(UTC)
    headers = {
        "webhook-id": "evt_1",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign("evt_1", now, BODY),
    }
    return httpx.post(url, content=BODY, headers=headers).status_code


def test_listen_verifies_simulates_failures_and_forwards_only_valid_requests(receiver):
    receiver.set_responses(202)
    options = ("--secret", SECRET, "--fail-first", "1", "--fail", "429", "--count", "3")
    with run_listener(*options, "--forward", receiver.url) as (process, url):
        assert [post_signed_event(url, "whsec_" + "B" * 32), post_signed_event(url), post_signed_event(url)] == [
            401,
            429,
            202,
        ]
        output, _ = process.communicate(timeout=30)
    assert process.returncode == 0
    assert "401 rejected No signature matches" in output
    assert '"n": 1.10' in output
    assert "\x9b" not in output
    (forwarded_request,) = receiver.requests
    assert pombo.verify(forwarded_request.body, forwarded_request.headers, SECRET)["n"] == 1.1


def test_listen_registers_endpoint_and_deletes_it_on_exit(admin_client):
    with run_listener("--register", "--event", "email.opened", "--json") as (process, url):
        assert [(entry.url, entry.event_types) for entry in admin_client.webhooks.list()] == [(url, ["email.opened"])]
        event = admin_client.events.publish("email.opened", {})
        output_record = json.loads(process.stdout.readline())
    assert (output_record["verified"], output_record["headers"]["webhook-id"]) == (True, event.id)
    assert process.returncode == 0
    assert list(admin_client.webhooks.list()) == []


def test_listen_pulls_forwards_signed_and_acknowledges_only_accepted_messages(admin_client, receiver):
    receiver.set_responses(500, 204)
    with run_listener("--pull", "--secret", SECRET, "--forward", receiver.url, "--json") as (process, endpoint_id):
        event = admin_client.events.publish("email.sent", BODY.encode())
        assert [json.loads(process.stdout.readline())["status"] for _ in range(2)] == [500, 204]
        assert [(entry.event_id, entry.status) for entry in admin_client.deliveries.list(endpoint_id)] == [
            (event.id, "delivered")
        ]
    assert [pombo.verify(entry.body, entry.headers, SECRET)["id"] for entry in receiver.requests] == [event.id] * 2
    assert list(admin_client.webhooks.list()) == []


def test_text_secret_is_also_passed_to_new_pull_endpoint(admin_client, cli, monkeypatch):
    original_create, supplied_secrets = type(admin_client.webhooks).create, []

    def create_with_text_secret(webhooks, signing_secret, **fields):
        supplied_secrets.append(signing_secret)
        endpoint = original_create(webhooks, **fields)
        admin_client.events.publish("email.sent", {})
        return endpoint

    monkeypatch.setattr(type(admin_client.webhooks), "create", create_with_text_secret)
    cli("listen", "--pull", "--secret", "an old secret, with a comma", "--count", "1")
    assert supplied_secrets == ["an old secret, with a comma"]


def test_listen_registers_pull_endpoint_if_its_port_is_rejected(admin_client, cli, monkeypatch):
    original_create = type(admin_client.webhooks).create

    def create_rejecting_local_url(webhooks, url=None, **fields):
        endpoint = original_create(webhooks, url and url.replace("http:", "ftp:"), **fields)
        admin_client.events.publish("email.sent", {})
        return endpoint

    monkeypatch.setattr(type(admin_client.webhooks), "create", create_rejecting_local_url)
    output_record = cli.run_json("listen", "--register", "--count", "1")
    assert (output_record["verified"], output_record["path"][:4]) == (True, "msg_")


def test_listen_reads_existing_pull_endpoint_and_leaves_remaining_messages_queued(admin_client, cli):
    webhook = cli.run_json("webhooks", "create", "--type", "Pull")
    first_id, second_id = (admin_client.webhooks.test(webhook["id"]).event_id for _ in range(2))
    output = cli("listen", "--endpoint", webhook["id"], "--secret", webhook["signing_secret"], "--count", "1").stdout
    assert first_id in output
    [remaining_message] = cli.run_json("messages", "list", webhook["id"])
    assert remaining_message["event_id"] == second_id
    assert "Acknowledged 1 of 1" in cli("messages", "ack", webhook["id"], remaining_message["id"]).stdout
    assert "pull" in cli("webhooks", "list").stdout
    assert "endpoint types: http, pull" in cli("webhooks", "trust-policy", exit_code=1).stderr


def test_malformed_secret_or_busy_port_is_rejected_at_startup(cli, receiver):
    assert "whsec_" in cli("listen", "--secret", "hunter2", exit_code=2).stderr
    assert "Cannot listen" in cli("listen", "--port", receiver.server_port, exit_code=1).stderr


def test_listen_prints_body_without_envelope_signed_with_text_secret():
    secret = "an old secret, with a comma"
    with run_listener("--secret", secret, "--count", "1") as (process, url):
        body, headers = sign("[1.10]", secret)
        assert httpx.post(url, content=body, headers=headers).status_code == 200
        output, _ = process.communicate(timeout=30)
    assert "verified" in output
    assert "1.10" in output
