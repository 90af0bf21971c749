"""Counts the AWS calls of warm functions. Each call is billed, and adds to the function's billed duration."""

from collections import Counter

import pytest


@pytest.fixture
def count_calls(deployment):
    """Counts the functions' requests by operation, including the SDK's retries."""
    operations = []
    deployment.function_session.events.register(
        "before-send", lambda event_name, **_: operations.append(event_name.rpartition(".")[2])
    )
    deployment.restart()

    def count_calls_during(action, *arguments, **options):
        operations.clear()
        action(*arguments, **options)
        return Counter(operations)

    return count_calls_during


def warm_up(deployment, receiver, endpoint_count=1):
    for _ in range(endpoint_count):
        deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    refresh_key_cache(deployment)


def refresh_key_cache(deployment):
    """Reloads the operator key, whose three-second cache could otherwise expire during a slow test."""
    deployment.advance_clock(4)
    deployment.admin.get("/me").expect_success()


def publish_batch(deployment, count, **options):
    events = [{"workspace": "acme", "type": "email.sent", "data": {}}] * count
    deployment.admin.post("/events/batch", {"events": events}, **options).expect_success()


@pytest.mark.parametrize("endpoint_count", [1, 3])
def test_publish_makes_three_calls_however_many_endpoints(deployment, count_calls, receiver, endpoint_count):
    warm_up(deployment, receiver, endpoint_count)
    assert count_calls(deployment.publish_event) == {"Query": 1, "BatchWriteItem": 1, "SendMessageBatch": 1}


def test_idempotency_key_costs_a_publish_one_more_write(deployment, count_calls, receiver):
    warm_up(deployment, receiver)
    assert count_calls(deployment.publish_event, key="once") == {
        "Query": 1,
        "PutItem": 1,
        "BatchWriteItem": 1,
        "SendMessageBatch": 1,
    }


def test_batch_of_100_events_makes_six_calls_and_one_more_with_a_key(deployment, count_calls, receiver):
    warm_up(deployment, receiver)
    expected_calls = {"Query": 1, "BatchWriteItem": 4, "SendMessageBatch": 1}
    assert count_calls(publish_batch, deployment, 100) == expected_calls
    refresh_key_cache(deployment)
    assert count_calls(publish_batch, deployment, 100, key="once") == expected_calls | {"PutItem": 1}


@pytest.mark.parametrize(("endpoint_count", "write_count"), [(1, 1), (3, 2)])
def test_dispatcher_reads_ten_events_at_once_and_records_25_attempts_a_call(
    deployment, count_calls, receiver, endpoint_count, write_count
):
    warm_up(deployment, receiver, endpoint_count)
    for _ in range(10):
        deployment.publish_event()
    assert count_calls(deployment.process_batch, "first", deployment.receive_batch("first")) == {
        "BatchGetItem": 1,
        "BatchWriteItem": write_count,
    }
    assert len(receiver.requests) == 11 * endpoint_count


def test_healthy_endpoint_is_written_once_an_hour(deployment, count_calls, receiver):
    warm_up(deployment, receiver)
    update_counts = []
    for seconds in (3600, 600, 600):
        deployment.advance_clock(seconds)
        deployment.publish_event()
        update_counts.append(
            count_calls(deployment.process_batch, "first", deployment.receive_batch("first"))["UpdateItem"]
        )
    assert update_counts == [1, 0, 0]


def test_statistics_of_many_attempts_take_one_message(deployment, count_calls, receiver, monkeypatch):
    warm_up(deployment, receiver)
    publish_batch(deployment, 30)
    deployment.process_batch("bulk", deployment.receive_batch("bulk"))
    records = deployment.take_stream_records("attempts")
    for sampled_suffix, expected in (("none is sampled", {}), ("", {"SendMessageBatch": 1})):
        monkeypatch.setattr("pombo_core.history.rollups.SAMPLED_SUFFIX", sampled_suffix)
        assert count_calls(deployment.functions["tally"], {"Records": records}, None) == expected
