"""The log shows each attempt as it happened, regardless of later changes."""

from collections import Counter

import pytest


def get_attempt_detail(client, attempt):
    return client.get(f"/webhooks/{attempt['endpoint_id']}/deliveries/{attempt['id']}").expect_success()


def update_endpoint(deployment, endpoint, **fields):
    deployment.owner.patch(f"/webhooks/{endpoint['id']}", fields).expect_success()


def test_attempt_shows_the_url_that_was_called(deployment, receiver):
    urls = [f"{receiver.url}/{n}?" + "x" * 1900 for n in (1, 2, 1, 3)]
    endpoint = deployment.create_endpoint(urls[0])
    for url in urls:
        update_endpoint(deployment, endpoint, url=url)
        deployment.publish_event()
        deployment.run_pending()
    log = deployment.list_attempts(endpoint)
    assert [attempt["url"] for attempt in log] == urls
    assert get_attempt_detail(deployment.owner, log[1])["url"] == urls[1]
    assert "xxx" not in deployment.create_member("reader").get("/webhooks/deliveries").text


def test_event_is_sent_and_shown_as_it_was_published_after_the_profile_changes(deployment, make_receiver):
    receiver = make_receiver(500, 200)
    endpoint = deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    deployment.configure(profile="openemail")
    deployment.advance_and_run(70)
    assert receiver.requests[0].body == receiver.requests[1].body
    assert [
        get_attempt_detail(deployment.owner, attempt)["payload"] for attempt in deployment.list_attempts(endpoint)
    ] == [receiver.requests[0].json] * 2


@pytest.mark.parametrize("response_body", [b"x" * 5000, b"\x00" * 400, b'"' * 400, "é".encode() * 200], ids=range(4))
def test_delivered_row_fits_one_write_unit(make_deployment, make_receiver, response_body):
    deployment = make_deployment(events="any")
    endpoint = deployment.create_endpoint(make_receiver(500, (200, {}, response_body)))
    deployment.publish_event(type="t" * 128)
    deployment.run_pending()
    deployment.advance_and_run(67)
    [row] = [row for row in deployment.scan_rows("attempts") if row["pk"]["S"][-2] == "d"]
    assert sum(len(f"{name}{text}".encode()) for name, value in row.items() for text in value.values()) <= 1024
    assert get_attempt_detail(deployment.owner, deployment.list_attempts(endpoint)[-1])["response_truncated"]


def test_only_a_truncated_response_is_marked_and_only_writers_see_the_redirect_location(deployment, make_receiver):
    endpoint = deployment.create_endpoint(
        make_receiver((400, {}, b"x" * 2049), (302, {"Location": "/login?a=b"}, b"x" * 2048))
    )
    for _ in range(2):
        deployment.publish_event()
        deployment.run_pending()
    details = [get_attempt_detail(deployment.owner, attempt) for attempt in deployment.list_attempts(endpoint)]
    assert [
        (logged_attempt["response_truncated"], logged_attempt["redirect_location"]) for logged_attempt in details
    ] == [(True, None), (False, "/login?a=b")]
    assert get_attempt_detail(deployment.create_member("reader"), details[1])["redirect_location"] is None


def test_retry_is_pending_only_until_it_is_made(deployment, make_receiver):
    endpoint = deployment.create_endpoint(make_receiver(500, 500, 200))
    deployment.publish_event()
    for delay_seconds, expected_flags in [(0, [True]), (70, [False, True]), (340, [False, False, False])]:
        deployment.advance_and_run(delay_seconds)
        assert [attempt["retry_pending"] for attempt in deployment.list_attempts(endpoint)] == expected_flags


def test_log_filters_and_statistics_use_the_send_time_of_backlog_tasks(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, rate_limit=0.05)
    for n in range(9):
        deployment.publish_event(n)
    deployment.run_pending()
    for _ in range(9):
        deployment.advance_and_run(20)
    deployment.advance_and_run(600)
    log = deployment.list_attempts(endpoint)
    assert [attempt["created_at"] for attempt in log[1:]] == [attempt["sent_at"] for attempt in log[1:]]
    assert deployment.owner.list_all("/webhooks/deliveries", since=log[5]["created_at"], limit=2) == log[5:][::-1]
    buckets = deployment.owner.get("/webhooks/stats", grain="minute").expect_success()["buckets"]
    bucket_counts = {bucket["bucket"][:16]: bucket["delivered"] for bucket in buckets if bucket["delivered"]}
    assert bucket_counts == Counter(attempt["created_at"][:16] for attempt in log)
    assert len(bucket_counts) >= 3
    assert get_attempt_detail(deployment.owner, log[-1])["response_body"] == "ok"


def test_expired_attempts_show_in_the_log_the_statistics_and_the_health(make_deployment, receiver):
    deployment = make_deployment(retention_days=1, disable_after=2)
    endpoint = deployment.create_endpoint(receiver, rate_limit=0.01)
    for n in range(5):
        deployment.publish_event(n)
    deployment.run_pending()
    deployment.advance_and_run(86400 + 3600)
    log = deployment.list_attempts(endpoint)
    assert [(attempt["error"], attempt["sent"], attempt["url"]) for attempt in log] == [
        ("event_expired", False, None)
    ] * 4
    detail = get_attempt_detail(deployment.owner, log[0])
    assert (detail["payload"], detail["replay_refusal"]["code"]) == (None, "event_expired")
    deployment.advance_and_run(1)
    totals = deployment.owner.get("/webhooks/stats").expect_success()["totals"]
    assert (totals["not_sent"], totals["failed"]) == (4, 0)
    health = deployment.get_endpoint(endpoint)
    assert (health["consecutive_failures"], health["last_delivery_status"], health["enabled"]) == (4, "failed", True)


def test_new_filter_excludes_pending_events_but_not_replays(deployment, make_receiver):
    receiver = make_receiver(500, 500, 200)
    endpoint = deployment.create_endpoint(receiver)
    for data in ("wanted", "unwanted"):
        deployment.publish_event(data)
    deployment.run_pending()
    update_endpoint(deployment, endpoint, filter={"data": ["wanted"]})
    deployment.advance_and_run(70)
    assert [request.json["data"] for request in receiver.requests[2:]] == ["wanted"]
    [filtered_attempt] = [attempt for attempt in deployment.list_attempts(endpoint) if not attempt["sent"]]
    assert filtered_attempt["error"] == "event_filtered"
    assert deployment.owner.post(
        f"/webhooks/{endpoint['id']}/deliveries/{filtered_attempt['id']}/replay"
    ).expect_success()["delivery"]["sent"]


def test_event_shows_its_historical_outcome_at_each_endpoint(deployment, make_receiver):
    endpoints = {
        "delivered": deployment.create_endpoint(make_receiver()),
        "retrying": deployment.create_endpoint(make_receiver(500)),
        "failed": deployment.create_endpoint(make_receiver(400)),
        "waiting": deployment.create_endpoint(make_receiver(), rate_limit=0.01),
        "disabled": deployment.create_endpoint(make_receiver()),
        "not_subscribed": deployment.create_endpoint(make_receiver(), event_types=["email.opened"]),
        "filtered": deployment.create_endpoint(make_receiver(), filter={"data": ["other"]}),
    }
    update_endpoint(deployment, endpoints["disabled"], enabled=False)
    deployment.publish_event()
    deployment.run_pending()
    event_id = deployment.publish_event()
    deployment.run_pending()
    for name in ("disabled", "not_subscribed", "filtered"):
        update_endpoint(deployment, endpoints[name], enabled=True, event_types=[], filter=None)
    deployment.create_endpoint(make_receiver())
    outcomes = {
        entry["outcome"]: entry["endpoint_id"]
        for entry in deployment.owner.get(f"/events/{event_id}").expect_success()["endpoints"]
    }
    assert outcomes == {name: endpoint["id"] for name, endpoint in endpoints.items()}


def test_erasing_an_event_erases_the_responses_and_keeps_the_attempts(deployment, make_receiver):
    endpoint = deployment.create_endpoint(make_receiver((500, {}, b"no MARKER"), (200, {}, b"got MARKER")))
    event_id = deployment.publish_event("MARKER")
    deployment.run_pending()
    deployment.advance_and_run(67)
    log = deployment.list_attempts(endpoint)
    deployment.admin.delete(f"/events/{event_id}/data", headers={"X-Workspace": "acme"}).expect_success()
    assert "MARKER" not in repr([get_attempt_detail(deployment.owner, attempt) for attempt in log])
    deployment.run_pending()
    assert "MARKER" not in repr(deployment.scan_rows())
    assert deployment.list_attempts(endpoint) == log
