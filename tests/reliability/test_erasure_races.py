"""An erasure cancels its event, so nothing is sent later than five seconds after the erasure's response."""

import json
import time

import pytest

from pombo_core.destinations.http import tokens
from tests.reliability.fault_injection import empty_scenario, get_attempt_chains
from tests.reliability.faults import Fault
from tests.reliability.test_cancelling import erase_event
from tests.reliability.test_faults_races import build_race_faults
from tests.reliability.test_pulling import PullConsumer

OAUTH2_AUTH = {"type": "oauth2", "token_url": "https://tokens.example/", "client_id": "id", "client_secret": "a secret"}


@pytest.mark.parametrize("attempt_kind", ["first", "retry"])
def test_stalled_dispatcher_sends_nothing_five_seconds_after_an_erasure(simulation, inject_faults, attempt_kind):
    """A first attempt's message carries the data. A retry reads it from the event's row."""
    simulation.create_endpoint("one", *([503, 200] if attempt_kind == "retry" else [200]), rate_limit=2)
    simulation.run_until_idle()
    event_id = simulation.publish_event()
    erasure_times = []
    if attempt_kind == "retry":
        simulation.run_pending()

    def erase_and_stall():
        erase_event(simulation, event_id).expect_success()
        erasure_times.append(time.time())
        simulation.advance_clock(6)

    def check(_):
        assert get_attempt_chains(simulation)["one", event_id][-1] in (200, "event_cancelled")
        assert not simulation.injected_fault or all(
            request.received_at < erasure_times[-1] + 5 for request in simulation.external.requests
        )

    inject_faults(
        simulation, empty_scenario, check, functions=["dispatcher"], faults=build_race_faults(erase_and_stall)
    )


def test_event_that_is_erased_while_its_access_token_is_fetched_is_not_sent(simulation, monkeypatch):
    simulation.create_endpoint("one", auth=OAUTH2_AUTH)
    event_id = simulation.publish_event()

    async def fetch_token_slowly(*_):
        erase_event(simulation, event_id).expect_success()
        simulation.advance_clock(6)
        return tokens._AccessToken("a token", 0)

    monkeypatch.setattr(tokens.AccessTokenCache, "_get_token", fetch_token_slowly)
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): ["event_cancelled"]}
    assert not simulation.external.requests


def test_erasure_that_commits_late_does_not_hide_a_newer_erasure(simulation):
    simulation.create_endpoint("one")
    first_event_id = simulation.publish_event()
    concurrent_event_ids = []

    class ConcurrentErasure(Fault):
        def before(self):
            simulation.advance_clock(20)
            concurrent_event_ids.append(simulation.publish_event())
            erase_event(simulation, concurrent_event_ids[0]).expect_success()

    simulation.inject_fault_once("api", ConcurrentErasure, lambda call: call.operation == "TransactWriteItems")
    erase_event(simulation, first_event_id).expect_success()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {
        ("one", event_id): ["event_cancelled"] for event_id in (first_event_id, *concurrent_event_ids)
    }


@pytest.mark.parametrize(("erasure_count", "read_count"), [(0, 1), (1, 3)])
def test_stalled_dispatcher_reloads_its_events_in_one_call_and_only_after_an_erasure(
    simulation, erasure_count, read_count
):
    simulation.create_endpoint("one")
    events = [{"workspace": "acme", "type": "email.sent", "data": n} for n in range(10)]
    published_events = simulation.admin.post("/events/batch", {"events": events}).expect_success()["data"]
    for event in published_events[:erasure_count]:
        erase_event(simulation, event["id"]).expect_success()

    class Delay(Fault):
        def before(self):
            simulation.advance_clock(6)

    simulation.inject_fault_once("dispatcher", Delay, lambda call: call.operation == "GetSecretValue")
    simulation.run_pending()
    assert len(simulation.external.requests) == 10 - erasure_count
    assert sum(call.operation == "BatchGetItem" for call in simulation.calls) == read_count


def test_event_erased_during_a_fetch_is_not_returned_without_its_data(simulation):
    consumer = PullConsumer(simulation)
    events = [{"workspace": "acme", "type": "email.sent", "data": n} for n in range(2)]
    first_event, _ = simulation.admin.post("/events/batch", {"events": events}).expect_success()["data"]
    simulation.run_pending()
    simulation.admin.post("/cancellations", {"since": "2020-01-01", "types": ["email.bounced"]}).expect_success()

    class ConcurrentErasure(Fault):
        def before(self):
            erase_event(simulation, first_event["id"]).expect_success()
            simulation.advance_clock(3)

    def is_cancellation_query(call):
        """A fetch queries cancellations after it has read its inbox and events, while it filters the first event."""
        operation_history = " ".join(earlier_call.operation for earlier_call in simulation.calls)
        return call.operation == "Query" and "Query BatchGetItem" in operation_history

    simulation.inject_fault_once("api", ConcurrentErasure, is_cancellation_query)
    assert [json.loads(message["body"])["data"] for message in consumer.fetch_messages()] == [1]
