import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError

from pombo_functions.dispatcher.main import Dispatcher


def publish_and_run(deployment, times=1):
    for _ in range(times):
        deployment.publish_event()
        deployment.run_pending()


def list_recipients(deployment):
    return sorted(address for message in deployment.list_sent_mail() for address in message.destinations["ToAddresses"])


@pytest.fixture
def captured_calls(deployment):
    """Captures the calls that publish to the alarm topic and to the event bus."""
    calls_by_service = {"sns": [], "events": []}
    for service, operation in (("sns", "sns.Publish"), ("events", "eventbridge.PutEvents")):
        deployment.function_session.events.register(
            f"provide-client-params.{operation}",
            lambda params, calls=calls_by_service[service], **_: calls.append(params),
        )
    return calls_by_service


def test_failure_count_disables_at_the_threshold_and_a_delivery_resets_it(make_deployment, make_receiver):
    deployment = make_deployment(disable_after=3)
    endpoint = deployment.create_endpoint(make_receiver(400, 400, 200, 404))
    counts = []
    for _ in range(6):
        publish_and_run(deployment)
        counts.append(
            (deployment.get_endpoint(endpoint)["consecutive_failures"], deployment.get_endpoint(endpoint)["enabled"])
        )
    assert counts == [(1, True), (2, True), (0, True), (1, True), (2, True), (3, False)]
    fetched_endpoint = deployment.get_endpoint(endpoint)
    assert (fetched_endpoint["disabled_by"], "HTTP 404" in fetched_endpoint["disabled_reason"]) == ("system", True)


def test_status_410_disables_immediately_and_emails_each_member_with_access(deployment, make_receiver, captured_calls):
    deployment.create_member("ana", owner=True)
    deployment.create_member("ben", scopes=["webhooks:read"])
    deployment.create_member("cai", scopes=[])
    receiver = make_receiver(410)
    endpoint = deployment.create_endpoint(receiver, description="<b>Orders</b>\r\nReason: none \uffff")
    publish_and_run(deployment, 2)

    assert (len(receiver.requests), list_recipients(deployment)) == (1, ["ana@example.com", "ben@example.com"])
    text = deployment.list_sent_mail()[0].body
    assert all(part in text for part in (endpoint["id"], "HTTP 410", "Nothing is queued"))
    assert "Description: <b>Orders</b> Reason: none\n" in text
    assert deployment.owner.list_all("/webhooks/activity")[0]["type"] == "auto_disabled"
    operational_events = {
        entry["DetailType"]: json.loads(entry["Detail"])
        for call in captured_calls["events"]
        for entry in call["Entries"]
    }
    assert {kind: (detail["workspace"], detail["endpoint_id"]) for kind, detail in operational_events.items()} == {
        "endpoint.disabled": ("acme", endpoint["id"]),
        "event.failed": ("acme", endpoint["id"]),
    }


def test_without_a_sender_the_notification_goes_to_the_operator(deployment, make_receiver, captured_calls):
    deployment.configure(mail_from=None, operations_bus="")
    deployment.create_member("ana")
    endpoint = deployment.create_endpoint(make_receiver(410))
    publish_and_run(deployment)
    assert [endpoint["id"] in call["Message"] for call in captured_calls["sns"]] == [True]
    assert (deployment.list_sent_mail(), captured_calls["events"]) == ([], [])


@pytest.mark.parametrize(
    ("code", "final_mail_count"),
    [("MessageRejected", 2), ("AccessDeniedException", 2), ("AccessDenied", 2), ("TooManyRequestsException", 3)],
)
def test_one_invalid_address_does_not_block_or_duplicate_other_emails(
    deployment, make_receiver, captured_calls, code, final_mail_count
):
    def reject_ben_once(params, **_):
        if params["Destination"]["ToAddresses"] == ["ben@example.com"] and not raised_codes:
            raised_codes.append(code)
            raise ClientError({"Error": {"Code": code}}, "SendEmail")

    raised_codes = []
    deployment.function_session.events.register("provide-client-params.sesv2.SendEmail", reject_ben_once)
    for name in ("ana", "ben", "cai"):
        deployment.create_member(name)
    deployment.create_endpoint(make_receiver(410))
    publish_and_run(deployment)
    assert list_recipients(deployment) == ["ana@example.com", "cai@example.com"]
    deployment.advance_and_run(300)
    assert (len(list_recipients(deployment)), len(captured_calls["sns"])) == (final_mail_count, 3 - final_mail_count)


def test_batch_that_exceeds_the_threshold_makes_one_change_and_one_notification(make_deployment, make_receiver):
    deployment = make_deployment(disable_after=2)
    deployment.create_member("ana")
    endpoint = deployment.create_endpoint(make_receiver(400))
    for _ in range(5):
        deployment.publish_event()
    deployment.run_pending()
    assert (
        len(deployment.list_attempts(endpoint)),
        deployment.get_endpoint(endpoint)["enabled"],
        len(deployment.list_sent_mail()),
    ) == (5, False, 1)


@pytest.mark.parametrize("threshold", [1, 4])
def test_dispatchers_that_reach_the_threshold_together_disable_once(make_deployment, make_receiver, threshold):
    deployment, barrier = make_deployment(disable_after=threshold), threading.Barrier(4, timeout=20)
    deployment.create_member("ana")
    deployment.create_endpoint(make_receiver(lambda _: (barrier.wait(), 400)[1]))
    batches = [(deployment.publish_event(), deployment.receive_batch("first"))[1] for _ in range(4)]
    dispatchers = [Dispatcher(deployment.containers["dispatcher"]) for _ in batches]
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(lambda dispatcher, batch: dispatcher({"Records": batch}, None), dispatchers, batches))
    for dispatcher in dispatchers:
        dispatcher.sender.close()
    deployment.run_pending()
    activity_types = [entry["type"] for entry in deployment.owner.list_all("/webhooks/activity")]
    assert (activity_types, len(deployment.list_sent_mail())) == (["auto_disabled", "created"], 1)


def test_delivery_clears_the_failures_that_ended_before_it_in_the_same_batch(make_deployment, make_receiver):
    def respond_slowly(_):
        time.sleep(1)
        return 200

    deployment = make_deployment(disable_after=3)
    endpoint = deployment.create_endpoint(make_receiver(404, 404, 404, respond_slowly))
    for _ in range(4):
        deployment.publish_event()
    deployment.run_pending()
    assert (
        deployment.get_endpoint(endpoint)["enabled"],
        deployment.get_endpoint(endpoint)["consecutive_failures"],
    ) == (True, 0)


def test_more_final_failures_than_fit_in_a_transaction_are_all_counted(deployment, make_receiver):
    endpoint = deployment.create_endpoint(make_receiver(404))
    deployment.admin.post(
        "/events/batch", {"events": [{"workspace": "acme", "type": "email.sent", "data": 1}] * 60}
    ).expect_success()
    assert deployment.process_batch("bulk", deployment.receive_batch("bulk") + deployment.receive_batch("bulk")) == []
    assert (len(deployment.list_attempts(endpoint)), deployment.get_endpoint(endpoint)["consecutive_failures"]) == (
        60,
        60,
    )


def test_enabling_resets_the_count_so_one_more_failure_does_not_disable(make_deployment, make_receiver):
    deployment = make_deployment(disable_after=2)
    endpoint = deployment.create_endpoint(make_receiver(400))
    publish_and_run(deployment, 2)
    enabled_endpoint = deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"enabled": True}).expect_success()
    assert [enabled_endpoint[name] for name in ("consecutive_failures", "disabled_by", "disabled_reason")] == [
        0,
        None,
        None,
    ]
    publish_and_run(deployment)
    assert (
        deployment.get_endpoint(endpoint)["enabled"],
        deployment.get_endpoint(endpoint)["consecutive_failures"],
    ) == (True, 1)


def test_status_410_from_a_url_that_was_just_replaced_does_not_disable(deployment, make_receiver, receiver):
    def change_url(_):
        deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"url": receiver.url}).expect_success()
        return 410

    endpoint = deployment.create_endpoint(make_receiver(change_url))
    publish_and_run(deployment)
    assert (deployment.get_endpoint(endpoint)["enabled"], len(deployment.list_attempts(endpoint))) == (True, 1)


def test_pending_work_of_a_disabled_endpoint_ends_in_a_failed_row(deployment, make_receiver):
    receiver = make_receiver(500)
    endpoint = deployment.create_endpoint(receiver)
    publish_and_run(deployment)
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"enabled": False}).expect_success()
    deployment.advance_and_run(70)
    last_attempt = deployment.list_attempts(endpoint)[-1]
    assert (last_attempt["status"], last_attempt["error"], last_attempt["next_attempt_at"]) == (
        "failed",
        "endpoint_disabled",
        None,
    )
    assert (len(receiver.requests), deployment.get_endpoint(endpoint)["consecutive_failures"]) == (1, 0)
