import io
import json

from pombo_core.telemetry import logger


def test_each_attempt_of_a_batch_is_one_line_of_json(deployment, make_receiver, monkeypatch):
    endpoints = [deployment.create_endpoint(make_receiver(status)) for status in (200, 503, 404)]
    event_id = deployment.publish_event()
    monkeypatch.setattr(logger.registered_handler, "stream", log := io.StringIO())
    deployment.run_pending()

    lines = {line["endpoint_id"]: line for line in map(json.loads, log.getvalue().splitlines())}
    delivered_line, failed_line, permanent_failure_line = (lines[endpoint["id"]] for endpoint in endpoints)
    common_fields = {
        "level": "INFO",
        "message": "attempt",
        "service": "pombo",
        "workspace": "acme",
        "event_id": event_id,
    }
    common_fields["environment"] = deployment.settings.environment
    assert (
        delivered_line.items() >= (common_fields | {"status": "delivered", "response_code": 200, "attempt": 1}).items()
    )
    assert (
        failed_line.items() >= (common_fields | {"status": "failed", "response_code": 503, "error": "HTTP 503"}).items()
    )
    assert failed_line.keys() - delivered_line.keys() == {"error", "next_attempt_at"}
    assert permanent_failure_line.items() >= (common_fields | {"status": "failed", "for_good": True}).items()
    assert "for_good" not in delivered_line
    assert delivered_line["timestamp"].endswith("+0000")


def test_cancelled_event_is_not_logged_as_failed_permanently(deployment, receiver, monkeypatch):
    deployment.create_endpoint(receiver)
    deployment.admin.post("/cancellations", {"event_ids": [deployment.publish_event()]}).expect_success()
    monkeypatch.setattr(logger.registered_handler, "stream", log := io.StringIO())
    deployment.run_pending()

    [line] = map(json.loads, log.getvalue().splitlines())
    assert (line["error"], line.get("for_good")) == ("event_cancelled", None)
