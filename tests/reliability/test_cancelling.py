"""Cancelling events, and erasing one event's data."""

import base64
import json
import time
import zlib
from datetime import UTC, datetime

import pytest

from pombo_core.destinations.http import tokens
from tests.reliability.fault_injection import empty_scenario, get_attempt_chains, retry_request
from tests.reliability.test_faults_races import build_race_faults
from tests.reliability.test_waiting import advance_stepwise
from tests.support.sources import disable_long_polling, move_to_dead_letter_queue

PRIVATE_DATA = "private-person@example.com"


def get_current_timestamp():
    return datetime.now(UTC).isoformat()


def get_outcome(simulation, event_id):
    return simulation.owner.get(f"/events/{event_id}").expect_success()["endpoints"][0]["outcome"]


def test_no_retry_backlog_recovery_or_replay_sends_a_cancelled_event_until_the_cancellation_is_deleted(simulation):
    endpoint = simulation.create_endpoint("one", 503, rate_limit=0.01)
    path = f"/webhooks/{endpoint['id']}"
    since = get_current_timestamp()
    cancelled_event_ids = [simulation.publish_event(n) for n in range(6)]
    unaffected_event_id = simulation.publish_event(type="email.opened")
    simulation.run_pending()
    simulation.external.statuses["one"] = [200]
    criteria = {"since": since, "types": ["Email.Sent"], "workspaces": ["acme"]}
    dry_run_result = simulation.admin.post("/cancellations", criteria | {"dry_run": True}).expect_success()
    assert (dry_run_result["count"], dry_run_result["count_complete"], simulation.admin.list_all("/cancellations")) == (
        6,
        True,
        [],
    )

    cancellation = simulation.admin.post("/cancellations", criteria).expect_success()
    assert (
        simulation.admin.list_all("/cancellations")
        == [cancellation]
        == [simulation.admin.get(f"/cancellations/{cancellation['id']}").expect_success()]
    )
    assert {get_outcome(simulation, event_id) for event_id in cancelled_event_ids} == {"cancelled"}
    replay_response = simulation.owner.post(f"{path}/deliveries/{simulation.list_attempts(endpoint)[0]['id']}/replay")
    assert (replay_response.status, replay_response.error["code"]) == (409, "event_cancelled")
    simulation.owner.post(f"{path}/recover").expect_success()
    simulation.run_until_idle()
    assert [request.event_id for request in simulation.external.requests] == [
        cancelled_event_ids[0],
        unaffected_event_id,
    ]
    assert (simulation.get_endpoint(endpoint)["consecutive_failures"], simulation.list_operational_events()) == (0, [])

    simulation.admin.delete(f"/cancellations/{cancellation['id']}").expect_success()
    simulation.advance_and_run(3)
    assert {get_outcome(simulation, event_id) for event_id in cancelled_event_ids} == {"cancelled"}
    simulation.owner.post(f"{path}/recover").expect_success()
    simulation.run_until_idle()
    assert sorted(request.event_id for request in simulation.external.requests[2:]) == cancelled_event_ids


def test_warm_dispatcher_applies_a_cancellation_within_five_seconds(simulation):
    simulation.create_endpoint("one", rate_limit=2)
    since = get_current_timestamp()
    for n in range(40):
        simulation.publish_event(n)
    advance_stepwise(simulation, 3)
    simulation.admin.post("/cancellations", {"since": since}).expect_success()
    cancelled_at = time.time()
    simulation.run_until_idle()
    assert max(request.received_at for request in simulation.external.requests) < cancelled_at + 5


def test_stalled_dispatcher_sends_nothing_five_seconds_after_a_cancellation(simulation, inject_faults):
    simulation.create_endpoint("one", rate_limit=2)
    simulation.run_until_idle()
    event_id = simulation.publish_event()
    cancellation_times = []

    def cancel_and_stall():
        simulation.admin.post("/cancellations", {"event_ids": [event_id]}).expect_success()
        cancellation_times.append(time.time())
        simulation.advance_clock(6)

    def check(_):
        assert get_attempt_chains(simulation)["one", event_id] in ([200], ["event_cancelled"])
        assert not simulation.injected_fault or all(
            request.received_at < cancellation_times[-1] + 5 for request in simulation.external.requests
        )

    inject_faults(
        simulation, empty_scenario, check, functions=["dispatcher"], faults=build_race_faults(cancel_and_stall)
    )


def test_event_that_is_cancelled_while_its_access_token_is_fetched_is_not_sent(simulation, monkeypatch):
    auth = {"type": "oauth2", "token_url": "https://tokens.example/", "client_id": "id", "client_secret": "a secret"}
    simulation.create_endpoint("one", auth=auth)
    event_id = simulation.publish_event()

    async def fetch_token_slowly(*_):
        simulation.admin.post("/cancellations", {"event_ids": [event_id]}).expect_success()
        simulation.advance_clock(6)
        return tokens._AccessToken("a token", 0)

    monkeypatch.setattr(tokens.AccessTokenCache, "_get_token", fetch_token_slowly)
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): ["event_cancelled"]}
    assert not simulation.external.requests


@pytest.mark.parametrize(
    ("body", "param"),
    [
        ({}, "event_ids"),
        ({"event_ids": []}, "event_ids"),
        ({"event_ids": ["evt_1"]}, "event_ids"),
        ({"until": "2027-01-01"}, "since"),
        ({"since": "2099-01-01"}, "since"),
        ({"since": "2027-01-01", "types": ["email.snet"]}, "types"),
        ({"since": "2027-01-01", "workspaces": ["acne"]}, "workspaces"),
    ],
)
def test_cancellation_with_invalid_criteria_is_rejected(simulation, body, param):
    assert simulation.admin.post("/cancellations", body).error["param"] == param


def test_dry_run_finds_ids_in_any_workspace(simulation):
    simulation.create_workspace("other")
    event_ids = [simulation.publish_event(), simulation.publish_event(workspace="other").upper(), "evt_" + "7" * 29]
    dry_run_result = simulation.admin.post("/cancellations", {"event_ids": event_ids, "dry_run": True}).expect_success()
    assert (dry_run_result["count"], dry_run_result["workspace_count"]) == (2, 2)


def test_dry_run_counts_scheduled_events_by_their_publish_time(make_deployment):
    deployment = make_deployment(events="any")

    def publish_event(event_type, **fields):
        deployment.admin.post(
            "/events", {"workspace": "acme", "type": event_type, "data": {}, **fields}
        ).expect_success()

    def count_matches(**criteria):
        body = {"since": since, "dry_run": True, **criteria}
        return deployment.admin.post("/cancellations", body).expect_success()["count"]

    one_minute_later, one_day_later = (int(time.time()) + seconds for seconds in (60, 86400))
    publish_event("invoice.paid", deliver_at=one_minute_later)
    deployment.advance_clock(1)
    since = get_current_timestamp()
    for event_type in ("invoice.paid", "INVOICE.Paid", "invoice.sent", "user.created"):
        publish_event(event_type)
    publish_event("invoice.paid", deliver_at=one_day_later)
    deployment.advance_clock(120)
    assert (count_matches(), count_matches(types=["invoice.*"]), count_matches(types=["Invoice.paid"])) == (5, 4, 3)
    assert count_matches(since="2020-01-01", until="2020-01-02") == 0


def test_cancelling_survives_faults(simulation, inject_faults):
    simulation.create_endpoint("one", paused=True)
    event_id = simulation.publish_event()
    simulation.run_until_idle()

    def check(cancellation):
        simulation.advance_and_run(3)
        assert (simulation.admin.list_all("/cancellations"), get_outcome(simulation, event_id)) == (
            [cancellation],
            "cancelled",
        )

    def scenario():
        return retry_request(
            simulation, lambda: simulation.admin.post("/cancellations", {"event_ids": [event_id]}, key="key-1")
        ).expect_success()

    inject_faults(simulation, scenario, check, functions=["api"])


def erase_event(simulation, event_id):
    return simulation.admin.delete(f"/events/{event_id}/data", headers={"X-Workspace": "acme"})


def list_stored_data(simulation):
    compressed_values = [row["z"]["B"] for row in simulation.scan_rows("events") if "z" in row]
    return [
        json.loads(zlib.decompress(value if isinstance(value, bytes) else base64.b64decode(value)))
        for value in compressed_values
    ]


def test_no_retry_is_shown_as_pending_while_its_event_is_cancelled_or_erased(simulation):
    endpoint = simulation.create_endpoint("one", 503)
    cancelled_event_id, erased_event_id, unaffected_event_id = (simulation.publish_event(n) for n in range(3))
    simulation.run_pending()

    def get_pending_event_ids():
        simulation.advance_and_run(3)
        return {attempt["event_id"] for attempt in simulation.list_attempts(endpoint) if attempt["retry_pending"]}

    cancellation = simulation.admin.post("/cancellations", {"event_ids": [cancelled_event_id]}).expect_success()
    erase_event(simulation, erased_event_id).expect_success()
    assert get_pending_event_ids() == {unaffected_event_id}
    simulation.admin.delete(f"/cancellations/{cancellation['id']}").expect_success()
    assert get_pending_event_ids() == {cancelled_event_id, unaffected_event_id}


def test_erased_event_is_not_sent_from_a_queued_message_or_stored_again_by_a_repeated_publish(simulation):
    simulation.create_endpoint("one")
    event_id = simulation.publish_event(PRIVATE_DATA, key="key-1")
    unaffected_event_id = simulation.publish_event("unaffected")
    assert erase_event(simulation, event_id).expect_success() == erase_event(simulation, event_id).expect_success()
    assert simulation.publish_event(PRIVATE_DATA, key="key-1") == event_id
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {
        ("one", event_id): ["event_cancelled"],
        ("one", unaffected_event_id): [200],
    }
    fetched_event = simulation.owner.get(f"/events/{event_id}").expect_success()
    assert (fetched_event["data"], fetched_event["erased"], get_outcome(simulation, event_id)) == (
        None,
        True,
        "cancelled",
    )
    assert PRIVATE_DATA not in list_stored_data(simulation)
    assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")] == ["event_erased", "created"]


def test_erasure_removes_the_event_from_dead_letters_and_preserves_other_events(make_simulation):
    simulation = disable_long_polling(make_simulation(ingest={"queue": True}))
    simulation.create_endpoint("one")
    simulation.run_until_idle()
    events = [{"workspace": "acme", "type": "email.sent", "data": data} for data in (PRIVATE_DATA, "unaffected")]
    erased_event_id, unaffected_event_id = (
        entry["id"] for entry in simulation.admin.post("/events/batch", {"events": events}).expect_success()["data"]
    )
    move_to_dead_letter_queue(simulation, "bulk")
    for event in events:
        simulation.send_message(event, "ingest", "dlq")
    erase_event(simulation, erased_event_id).expect_success()
    simulation.run_until_idle()
    assert (simulation.list_message_bodies("bulk", "dlq"), simulation.list_message_bodies("ingest", "dlq")) == (
        [],
        [json.dumps(events[1])],
    )
    assert get_attempt_chains(simulation) == {
        ("one", erased_event_id): ["event_cancelled"],
        ("one", unaffected_event_id): [200],
    }


def test_erasing_survives_faults(simulation, inject_faults):
    disable_long_polling(simulation).create_endpoint("one", 400)
    event_id = simulation.publish_event(PRIVATE_DATA)
    simulation.run_until_idle()

    def check(_):
        assert (list_stored_data(simulation), get_attempt_chains(simulation)) == ([None], {("one", event_id): [400]})

    inject_faults(
        simulation,
        lambda: retry_request(simulation, lambda: erase_event(simulation, event_id)).expect_success(),
        check,
        functions=["api", "worker"],
    )


def test_cancelling_ten_thousand_events_in_a_hundred_workspaces_does_not_affect_other_events(simulation):
    simulation.paused_functions = {"tally"}
    since = get_current_timestamp()
    unaffected_event_ids = []
    batches = []
    for name in (f"w{n}" for n in range(100)):
        simulation.admin.put(f"/workspaces/{name}").expect_success()
        simulation.admin.post(
            "/webhooks", {"url": "https://one.example/"}, headers={"X-Workspace": name}
        ).expect_success()
        events_to_cancel = [{"workspace": name, "type": "email.bounced", "data": 0}] * 50
        for _ in range(2):
            events = [*events_to_cancel[:25], events_to_cancel[0] | {"type": "email.sent"}, *events_to_cancel[25:]]
            unaffected_event_ids.append(
                simulation.admin.post("/events/batch", {"events": events}).expect_success()["data"][25]["id"]
            )
        # The batches are moved to a list, because moto's queue is slow when it holds many messages.
        while records := simulation.receive_batch("bulk"):
            batches.append(records)
            for record in records:
                simulation.sqs.delete_message(
                    QueueUrl=simulation.get_resource("bulk", "queue"), ReceiptHandle=record["receiptHandle"]
                )

    def dispatch(records):
        assert simulation.functions["dispatcher"]({"Records": records}, None) == {"batchItemFailures": []}

    dispatch(batches.pop())
    simulation.admin.post("/cancellations", {"since": since, "types": ["email.bounced"]}).expect_success()
    cancelled_at = time.time()
    for records in batches:
        dispatch(records)
        simulation.advance_clock(0.5)

    unaffected_requests = [
        request for request in simulation.external.requests if request.event_id in unaffected_event_ids
    ]
    assert sorted(request.event_id for request in unaffected_requests) == sorted(unaffected_event_ids)
    assert (
        max(request.received_at for request in simulation.external.requests if request not in unaffected_requests)
        < cancelled_at + 5
    )


@pytest.mark.parametrize("type_pattern", ["invoice.paid", "invoice.*"])
def test_type_can_be_cancelled_after_it_was_archived(simulation, type_pattern):
    simulation.admin.put("/event-types/invoice.paid", {}).expect_success()
    simulation.create_endpoint("one")
    since = get_current_timestamp()
    event_id = simulation.publish_event(type="invoice.paid")
    simulation.admin.delete("/event-types/invoice.paid").expect_success()
    simulation.admin.post("/cancellations", {"since": since, "types": [type_pattern]}).expect_success()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): ["event_cancelled"]}


def test_erasing_an_event_without_endpoints_is_in_the_audit_log(simulation):
    event_id = simulation.publish_event()
    simulation.admin.delete(f"/events/{event_id}/data", headers={"X-Workspace": "acme"}).expect_success()
    [entry] = simulation.owner.list_all("/webhooks/activity")
    assert (entry["type"], entry["endpoint_id"], entry["detail"]["event_id"]) == ("event_erased", None, event_id)


def test_cancellation_is_in_the_audit_log_of_every_workspace_that_it_names(simulation):
    other_workspace_ids = [simulation.admin.put(f"/workspaces/a{n}").expect_success()["id"] for n in range(101)]
    cancellation = simulation.admin.post(
        "/cancellations", {"since": "2027-01-01", "workspaces": [*other_workspace_ids, "acme"]}
    ).expect_success()
    simulation.admin.delete(f"/cancellations/{cancellation['id']}").expect_success()
    entries = simulation.owner.list_all("/webhooks/activity")
    assert [entry["type"] for entry in entries] == ["cancellation_deleted", "events_cancelled"]
    assert entries[1]["detail"] == {"since": cancellation["since"], "until": cancellation["until"]}
