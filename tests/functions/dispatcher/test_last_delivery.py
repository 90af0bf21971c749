"""A healthy endpoint's row is rarely written, so its latest delivery is read from the attempt log."""

from datetime import datetime, timedelta

from pombo_core.delivery.dispatch.sending import Sender
from pombo_core.health.health_store import HealthStore


def publish_and_run(deployment):
    deployment.publish_event()
    deployment.run_pending()


def test_last_delivery_is_reported_with_minute_precision(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    publish_and_run(deployment)
    deployment.advance_clock(600)
    publish_and_run(deployment)
    deployment.advance_clock(600)

    last_logged_at = max(
        datetime.fromisoformat(attempt["created_at"]) for attempt in deployment.list_attempts(endpoint)
    )
    for fetched_endpoint in (deployment.get_endpoint(endpoint), *deployment.owner.list_all("/webhooks")):
        assert abs(datetime.fromisoformat(fetched_endpoint["last_delivery_at"]) - last_logged_at) < timedelta(minutes=1)


def test_duplicate_failure_after_a_delivery_is_not_counted(make_deployment, make_receiver, monkeypatch):
    deployment = make_deployment(disable_after=1)
    endpoint = deployment.create_endpoint(make_receiver(200, 400, 200))
    publish_and_run(deployment)
    deployment.advance_clock(120)
    deployment.publish_event()
    failing_records = deployment.receive_batch("first")
    with monkeypatch.context() as patch:
        patch.setattr(HealthStore, "save", lambda *_: 1 / 0)
        assert deployment.process_batch("first", failing_records)
    deployment.advance_clock(120)
    publish_and_run(deployment)

    assert not deployment.process_batch("first", failing_records)
    fetched_endpoint = deployment.get_endpoint(endpoint)
    assert (
        fetched_endpoint["enabled"],
        fetched_endpoint["consecutive_failures"],
        fetched_endpoint["last_delivery_status"],
    ) == (True, 0, "delivered")


def test_failure_followed_by_a_delivery_on_another_dispatcher_causes_no_warning(deployment, make_receiver, monkeypatch):
    deployment.create_member("ana")
    endpoint = deployment.create_endpoint(make_receiver(200, 400, 200))
    publish_and_run(deployment)
    deployment.publish_event()
    failing_records, send = deployment.receive_batch("first"), Sender.send

    def send_after_the_failure(*arguments):
        """This dispatcher has already read the endpoint as healthy."""
        monkeypatch.setattr(Sender, "send", send)
        deployment.process_batch("first", failing_records)
        deployment.advance_clock(1)
        return send(*arguments)

    monkeypatch.setattr(Sender, "send", send_after_the_failure)
    publish_and_run(deployment)
    deployment.advance_clock(25 * 3600)
    deployment.run_scheduled_worker()
    deployment.run_pending()

    fetched_endpoint = deployment.get_endpoint(endpoint)
    assert deployment.list_sent_mail() == []
    assert (fetched_endpoint["failing_since"], fetched_endpoint["last_delivery_status"]) == (None, "delivered")
