"""Pull endpoints: pending messages, redelivery and the attempt log."""

import json
from collections import Counter

import pytest

from tests.reliability.fault_injection import empty_scenario, retry_request
from tests.reliability.faults import FAULTS, Stall
from tests.reliability.test_ordering import get_future_timestamp, publish_ordered_event

FAULTS_WITH_STALL = [*FAULTS, Stall]


class PullConsumer:
    def __init__(self, simulation, **fields):
        self.simulation = simulation
        self.endpoint = simulation.owner.post("/webhooks", {"type": "pull", **fields}).expect_success()
        self.path = f"/webhooks/{self.endpoint['id']}"
        simulation.run_until_idle()

    def fetch_messages(self, **query):
        return retry_request(
            self.simulation, lambda: self.simulation.owner.get(f"{self.path}/messages", **query)
        ).expect_success()["data"]

    def list_pending_event_ids(self):
        return [message["event_id"] for message in self.fetch_messages()]

    def acknowledge(self, messages):
        body = {"ids": [message["id"] for message in messages]}
        return retry_request(
            self.simulation, lambda: self.simulation.owner.post(f"{self.path}/messages/ack", body)
        ).expect_success()["acknowledged"]

    def consume(self, poll_count=3, interval_seconds=300):
        """Polls periodically, acknowledges every message, and returns the received event ids."""
        received_event_ids = []
        for _ in range(poll_count):
            self.simulation.run_for(interval_seconds)
            self.acknowledge(messages := self.fetch_messages())
            received_event_ids += [message["event_id"] for message in messages]
        return received_event_ids

    def update_endpoint(self, **fields):
        self.simulation.owner.patch(self.path, fields).expect_success()

    def list_outcomes(self):
        return sorted(
            (attempt["event_id"], attempt["error"] or attempt["status"])
            for attempt in self.simulation.list_attempts(self.endpoint)
        )

    def is_inbox_empty(self):
        return not [row for row in self.simulation.scan_rows("attempts") if "inbox" in row["pk"]["S"]]


def test_messages_are_returned_oldest_first_and_redelivered_until_acknowledged(simulation):
    consumer = PullConsumer(simulation)
    event_ids = [simulation.publish_event(n) for n in range(5)]
    simulation.run_pending()
    first_page = consumer.fetch_messages(limit=2)
    assert ([message["event_id"] for message in first_page], consumer.list_outcomes()) == (event_ids[:2], [])
    assert simulation.owner.get(f"/events/{event_ids[0]}").expect_success()["endpoints"][0]["outcome"] == "waiting"
    assert [
        message["event_id"] for message in simulation.owner.list_all(f"{consumer.path}/messages", limit=2)
    ] == event_ids

    assert consumer.acknowledge(first_page[1:] * 2) == [first_page[1]["id"]]
    assert consumer.acknowledge(first_page[1:]) == []
    for days in (10, 10, 9):
        simulation.advance_and_run(days * 86400)
    refetched_messages = consumer.fetch_messages()
    assert [message["event_id"] for message in refetched_messages] == [event_ids[0], *event_ids[2:]]
    assert refetched_messages[0]["id"] == first_page[0]["id"]
    assert (
        int(refetched_messages[0]["headers"]["webhook-timestamp"]) - int(first_page[0]["headers"]["webhook-timestamp"])
        >= 29 * 86400
    )
    consumer.acknowledge(refetched_messages)
    simulation.run_until_idle()
    assert consumer.list_outcomes() == [(event_id, "delivered") for event_id in event_ids]
    assert consumer.is_inbox_empty()


@pytest.mark.parametrize(
    ("stop_fields", "resume_fields"), [({"paused": True}, {"paused": False}), ({"enabled": False}, {"enabled": True})]
)
def test_pausing_or_disabling_withholds_pending_messages_and_loses_none(simulation, stop_fields, resume_fields):
    consumer = PullConsumer(simulation)
    fetched_event_id = simulation.publish_event()
    waiting_event_id = simulation.publish_event()
    simulation.run_pending()
    messages = consumer.fetch_messages(limit=1)
    consumer.update_endpoint(**stop_fields)
    test_event_id = simulation.owner.post(f"{consumer.path}/test").expect_success()["event_id"]
    assert consumer.acknowledge(messages)
    assert consumer.consume(2, 1000) == [test_event_id]
    consumer.update_endpoint(**resume_fields)
    assert consumer.consume() == [waiting_event_id]
    assert consumer.list_outcomes() == [
        (event_id, "delivered") for event_id in (fetched_event_id, waiting_event_id, test_event_id)
    ]


@pytest.mark.parametrize("fields", [{"ordered": True}, {"paused": True, "template": "slack"}])
def test_disabling_also_keeps_the_messages_that_have_not_reached_the_inbox(simulation, fields):
    consumer = PullConsumer(simulation, **fields)
    event_ids = [simulation.publish_event(n) for n in range(3)]
    simulation.run_pending()
    consumer.update_endpoint(enabled=False, paused=False)
    assert (consumer.consume(2, 1000), consumer.list_outcomes()) == ([], [])
    consumer.update_endpoint(enabled=True)
    assert consumer.consume() == event_ids


def test_cancelled_erased_and_filtered_events_are_withdrawn_and_logged(simulation):
    consumer = PullConsumer(simulation)
    cancelled_event_id, erased_event_id, filtered_event_id, unaffected_event_id = (
        simulation.publish_event(n) for n in range(4)
    )
    simulation.run_pending()
    assert len(consumer.fetch_messages()) == 4
    api_process = simulation.warm_processes.pop("api")
    simulation.admin.post("/cancellations", {"event_ids": [cancelled_event_id]}).expect_success()
    simulation.admin.delete(f"/events/{erased_event_id}/data", headers={"x-workspace": "acme"}).expect_success()
    consumer.update_endpoint(filter={"data": [{"anything-but": 2}]})
    simulation.warm_processes["api"] = api_process
    simulation.advance_clock(3)
    assert consumer.consume(interval_seconds=0) == [unaffected_event_id]
    simulation.run_until_idle()
    expected_outcomes = ["event_cancelled", "event_cancelled", "event_filtered", "delivered"]
    assert consumer.list_outcomes() == list(
        zip(
            [cancelled_event_id, erased_event_id, filtered_event_id, unaffected_event_id],
            expected_outcomes,
            strict=True,
        )
    )


def test_ordered_endpoint_returns_one_event_per_key_and_an_owner_can_skip_it(simulation):
    consumer = PullConsumer(simulation, ordered=True)
    first_event_id, second_event_id, third_event_id, other_event_id = (
        publish_ordered_event(simulation, key) for key in "aaab"
    )
    simulation.run_for(3600)
    assert consumer.list_pending_event_ids() == [first_event_id, other_event_id]
    consumer.acknowledge(consumer.fetch_messages(limit=1))
    simulation.run_pending()
    assert consumer.list_pending_event_ids() == [second_event_id, other_event_id]
    simulation.owner.post(f"{consumer.path}/blocking/{second_event_id}/skip").expect_success()
    assert consumer.consume() == [third_event_id, other_event_id]
    assert Counter(status for _, status in consumer.list_outcomes()) == {"delivered": 3, "event_skipped": 1}


def test_recovery_duplicates_no_pending_message_and_completes_when_the_consumer_resumes(simulation):
    consumer = PullConsumer(simulation)
    waiting_event_id = simulation.publish_event()
    simulation.run_pending()
    consumer.update_endpoint(enabled=False)
    missed_event_id = simulation.publish_event()
    consumer.update_endpoint(enabled=True)
    simulation.owner.post(f"{consumer.path}/recover").expect_success()
    simulation.run_for(4 * 3600)
    assert consumer.consume() == [waiting_event_id, missed_event_id]
    simulation.run_until_idle()
    [recovery] = simulation.owner.list_all(f"{consumer.path}/recoveries")
    assert (recovery["status"], recovery["delivered"]) == ("completed", 2)
    assert consumer.list_outcomes() == [(waiting_event_id, "delivered"), (missed_event_id, "delivered")]


def test_inbox_monitoring_resumes_after_its_job_was_lost(make_simulation):
    simulation = make_simulation(retention_days=2)
    consumer = PullConsumer(simulation)
    first_event_id = simulation.publish_event()
    simulation.run_pending()
    simulation.get_queue("chores")._messages.clear()
    simulation.advance_and_run(86401)
    second_event_id = simulation.publish_event()
    simulation.run_pending()
    simulation.advance_clock(2 * 86400)
    simulation.run_until_idle()
    assert consumer.list_outcomes() == [(first_event_id, "event_expired"), (second_event_id, "event_expired")]


def test_page_of_large_events_fits_the_lambda_response_limit(simulation):
    consumer = PullConsumer(simulation)
    event_ids = [simulation.publish_event('"' * 120_000) for _ in range(8)]
    simulation.run_pending()
    assert 0 < len(consumer.fetch_messages(limit=100)) < 8
    assert [
        message["event_id"] for message in simulation.owner.list_all(f"{consumer.path}/messages", limit=100)
    ] == event_ids


def test_messages_can_be_fetched_and_acknowledged_only_through_their_own_endpoint(simulation):
    consumer = PullConsumer(simulation)
    other_consumer = PullConsumer(simulation)
    http_endpoint = simulation.create_endpoint("healthy")
    event_id = simulation.publish_event()
    simulation.run_pending()
    assert other_consumer.acknowledge(consumer.fetch_messages()) == []
    assert consumer.list_pending_event_ids() == other_consumer.list_pending_event_ids() == [event_id]
    assert simulation.create_workspace("other").get(f"{consumer.path}/messages").status == 404
    assert simulation.owner.get(f"/webhooks/{http_endpoint['id']}/messages").error["code"] == "not_a_pull_endpoint"
    assert (
        "not a message's id"
        in simulation.owner.post(f"{consumer.path}/messages/ack", {"ids": [event_id]}).error["message"]
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "https://a.example"},
        {"rate_limit": 1},
        {"headers": {"X-A": "b"}},
        {"auth": {"type": "bearer", "token": "t"}},
        {"type": "http"},
    ],
    ids=json.dumps,
)
def test_setting_without_effect_on_a_pull_endpoint_is_rejected(simulation, fields):
    response = simulation.owner.patch(PullConsumer(simulation).path, fields)
    assert (response.status, [response.error["param"]]) == (422, list(fields))
    assert simulation.owner.post("/webhooks", {"type": " Pull", **fields}).status == 422


def test_event_reaches_the_inbox_once_under_faults(simulation, inject_faults):
    consumer = PullConsumer(simulation)
    event_ids = [simulation.publish_event(n) for n in range(2)]

    def check(received_event_ids):
        assert received_event_ids == event_ids
        assert consumer.list_outcomes() == [(event_id, "delivered") for event_id in event_ids]
        assert consumer.is_inbox_empty()

    inject_faults(simulation, consumer.consume, check, functions=["dispatcher", "worker"], faults=FAULTS_WITH_STALL)


@pytest.mark.parametrize("delay_seconds", [0, 60])
def test_acknowledgement_is_logged_once_and_advances_the_ordering_group_under_faults(
    simulation, inject_faults, delay_seconds
):
    consumer = PullConsumer(simulation, ordered=True)
    first_event_id = publish_ordered_event(simulation, "a")
    second_event_id = publish_ordered_event(simulation, "a")
    simulation.run_for(delay_seconds or 1)
    fetched_messages = consumer.fetch_messages()

    def scenario():
        consumer.acknowledge(fetched_messages)
        simulation.run_for(1200)
        calls = simulation.calls
        select_fault = simulation._select_fault
        simulation.intercept_calls(())
        received_event_ids = consumer.consume(1, 0)
        simulation.calls = calls
        simulation._select_fault = select_fault
        return received_event_ids

    def check(received_event_ids):
        assert received_event_ids == [second_event_id]
        assert consumer.list_outcomes() == [(first_event_id, "delivered"), (second_event_id, "delivered")]
        assert simulation.owner.get("/webhooks/stats").expect_success()["totals"]["attempts"] == 2
        assert consumer.is_inbox_empty()

    inject_faults(simulation, scenario, check, functions=["api"], faults=FAULTS_WITH_STALL)


def test_cancelled_event_is_withdrawn_and_logged_under_faults(simulation, inject_faults):
    consumer = PullConsumer(simulation)
    event_id = simulation.publish_event()
    simulation.run_pending()
    simulation.admin.post("/cancellations", {"event_ids": [event_id]}).expect_success()

    def check(fetched_messages):
        assert (fetched_messages, consumer.list_outcomes()) == ([], [(event_id, "event_cancelled")])
        assert consumer.is_inbox_empty()

    inject_faults(simulation, consumer.fetch_messages, check, functions=["api", "dispatcher"])


def test_event_that_expires_unread_is_logged_under_faults(make_simulation, inject_faults):
    simulation = make_simulation(retention_days=1)
    consumer = PullConsumer(simulation)
    event_id = simulation.publish_event()
    simulation.run_pending()
    simulation.advance_clock(86400)

    def check(_):
        assert consumer.list_outcomes() == [(event_id, "event_expired")]
        assert consumer.is_inbox_empty()

    inject_faults(simulation, empty_scenario, check, functions=["worker"])


@pytest.mark.parametrize("ordered", [False, True])
def test_scheduled_event_waits_for_a_disabled_endpoint_to_be_enabled(simulation, ordered):
    consumer = PullConsumer(simulation, enabled=False, ordered=ordered)
    publish_ordered_event(simulation)
    event_id = publish_ordered_event(simulation, deliver_at=get_future_timestamp(600))
    assert consumer.consume() == []
    consumer.update_endpoint(enabled=True)
    assert consumer.consume() == [event_id]
    assert consumer.list_outcomes() == [(event_id, "delivered")]
