import json

from pombo_local.emulator import EmulatorSession
from tests.support.polling import wait_until


def test_rejected_event_is_listed_with_reason_and_published_by_redrive(cli, admin_client, dev_server):
    event = {"workspace": "late", "type": "email.sent", "data": {"text": "x" * 500}}
    sqs = EmulatorSession(dev_server["aws_endpoint_url"]).client("sqs")
    sqs.send_message(QueueUrl=dev_server["ingest_queue_url"], MessageBody=json.dumps(event))
    (message,) = wait_until(lambda: cli.run_json("dead-letters", "list", "--queue", "ingest")["data"])
    assert json.loads(message["body"]) == event
    output = cli("dead-letters", "list", "--queue", "ingest").stdout
    assert "no such workspace" in output
    assert "x" * 500 not in output

    admin_client.workspaces.put("late")
    assert cli("dead-letters", "redrive", "--queue", "ingest").stdout == "Dead letters redriven: 1.\n"
    wait_until(lambda: list(admin_client.for_workspace("late").events.list()))


def test_dead_letter_is_discarded_only_after_confirmation(cli, admin_client, dev_server):
    sqs = EmulatorSession(dev_server["aws_endpoint_url"]).client("sqs")
    sqs.send_message(QueueUrl=dev_server["ingest_queue_url"], MessageBody="nonsense")
    (message,) = wait_until(lambda: admin_client.dead_letters.list(queue="ingest").data)
    cli("dead-letters", "discard", message.id, input="n\n", exit_code=1)
    assert cli("dead-letters", "discard", message.id, "--queue", "ingest", "-y").stdout == f"Discarded {message.id}\n"
    assert admin_client.dead_letters.list(queue="ingest").data == []


def test_long_redrive_continues_with_timestamp_from_first_response(cli, make_receiver, monkeypatch):
    def build_redrive_response(moved_count, has_more):
        body = {"object": "redrive", "moved": moved_count, "has_more": has_more, "before": "2027-01-02T00:00:00Z"}
        return 200, {}, json.dumps(body).encode()

    api_server = make_receiver(build_redrive_response(5, True), build_redrive_response(2, False))
    monkeypatch.setenv("POMBO_URL", api_server.url)
    monkeypatch.setenv("POMBO_KEY", "key")
    assert cli.run_json("dead-letters", "redrive")["moved"] == 7
    assert [request.json for request in api_server.requests] == [{}, {"before": "2027-01-02T00:00:00Z"}]
    assert len({request.headers["idempotency-key"] for request in api_server.requests}) == 2
