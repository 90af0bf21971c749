"""AWS errors that the services document and that no emulator produces."""

import pytest

from tests.reliability.fault_injection import get_attempt_chains
from tests.reliability.faults import Fault
from tests.support.mocked_aws import get_moto_backend
from tests.support.strict_aws import build_error_response


def fail_operation(simulation, function, operation, code, **fields):
    """Fails `operation` in `function` with the error `code`, until `simulation.intercept_calls` is called again."""

    class ErrorResponse(Fault):
        def before(self):
            return build_error_response(code, **fields)

    simulation.intercept_calls([function], lambda _, call: ErrorResponse if call.operation == operation else None)


def disable_endpoint(simulation):
    simulation.create_member("ana")
    simulation.create_endpoint("gone", 410)
    simulation.publish_event()
    simulation.run_until_idle()


@pytest.mark.parametrize("code", ["MessageRejected", "MailFromDomainNotVerifiedException", "AccountSuspendedException"])
def test_notification_that_ses_rejects_permanently_is_published_to_the_alarm_topic(simulation, code):
    fail_operation(simulation, "worker", "SendEmail", code)
    disable_endpoint(simulation)
    [(_, alarm_message, *_)] = (
        get_moto_backend("sns").topics[simulation.get_resource("alarm", "topic")].sent_notifications
    )
    assert "SES refused this notice for ana@example.com" in alarm_message
    assert simulation.list_message_bodies("chores", "dlq") == []


def test_notification_is_dead_lettered_while_ses_is_paused_and_sent_after_a_redrive(simulation):
    fail_operation(simulation, "worker", "SendEmail", "SendingPausedException")
    disable_endpoint(simulation)
    [dead_letter] = simulation.list_message_bodies("chores", "dlq")
    simulation.intercept_calls(())
    simulation.send_message(dead_letter, "chores")
    simulation.run_pending()
    assert len(simulation.list_sent_mail()) == 1


def test_timer_execution_that_already_finished_counts_as_started(make_simulation):
    simulation = make_simulation(retry_schedule=[1500])
    simulation.create_endpoint("flaky", 503, 200)
    event_id = simulation.publish_event()
    [message_body] = simulation.list_message_bodies("first")
    simulation.run_pending()
    fail_operation(simulation, "dispatcher", "StartExecution", "ExecutionAlreadyExists")
    simulation.send_message(message_body, "first")
    assert simulation.process_batch("first", simulation.receive_batch("first")) == []
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("flaky", event_id): [503, 200]}


@pytest.mark.parametrize("reason", ["ThrottlingError", "ProvisionedThroughputExceeded", "TransactionConflict"])
def test_repeatedly_cancelled_transaction_returns_503_and_changes_nothing(simulation, reason):
    reasons = [{"Code": "None"}, {"Code": reason}]
    fail_operation(simulation, "api", "TransactWriteItems", "TransactionCanceledException", CancellationReasons=reasons)
    assert simulation.owner.post("/webhooks", {"url": "https://one.example/"}).status == 503
    simulation.run_until_idle()
    assert (simulation.owner.list_all("/webhooks"), simulation.list_keyrings()) == ([], [])


def test_keyring_pending_deletion_is_retried_like_a_missing_keyring(simulation):
    simulation.create_endpoint("one")
    event_id = simulation.publish_event()
    fail_operation(simulation, "dispatcher", "GetSecretValue", "InvalidRequestException")
    simulation.run_pending()
    simulation.intercept_calls(())
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): [200]}


def test_maximum_batch_size_with_maximum_endpoint_count_is_within_aws_limits(make_simulation):
    simulation = make_simulation(max_endpoints=100, key_store="sealed")
    for n in range(100):
        simulation.create_endpoint(f"receiver{n}")
    events = [{"workspace": "acme", "type": "email.sent", "data": n} for n in range(100)]
    response = simulation.admin.post(
        "/events/batch", {"events": events}, key="key for 10,000 attempts"
    ).expect_success()
    assert all(entry["id"] for entry in response["data"])
    assert sum(message.count('"wh_') for message in simulation.list_message_bodies("bulk")) == 10_000
