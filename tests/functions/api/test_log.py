"""Reading attempts and events."""

import json
from datetime import UTC, datetime, timedelta
from random import Random

from pombo_core.model.attempt import Attempt, Task
from pombo_core.model.ids import generate_id

URL = "https://hooks.example.com/"


def seed_attempt_log(deployment, count, hours):
    """Creates two endpoints with attempts from the last few hours.

    Returns the attempts in the API's format, newest first.
    """
    endpoint_ids, rng, container = (
        [deployment.create_endpoint(URL)["id"] for _ in range(2)],
        Random(7),
        deployment.containers["dispatcher"],
    )
    workspace_uid, attempts = container.workspace_store.find("acme").uid, []
    for _ in range(count):
        attempted_at = datetime.now(UTC) - timedelta(hours=hours * rng.random())
        task = Task.for_first_attempt(
            workspace_uid,
            rng.choice(endpoint_ids),
            generate_id("evt", attempted_at),
            rng.choice(["email.sent", "email.opened"]),
        )
        code = rng.choice([200, 200, 204, 500, None])
        attempts.append(
            Attempt(task, "delivered" if code in (200, 204) else "failed", attempted_at, 5, rng.randint(5, 900), code)
        )
    container.attempt_store.save(attempts)
    deployment.run_pending()
    return sorted(attempts, key=lambda attempt: attempt.task.due_at, reverse=True)


def test_every_filter_pages_fully_and_newest_first(deployment):
    attempts, rng = seed_attempt_log(deployment, 60, 3), Random(1)
    for _ in range(12):
        since, until = sorted(attempt.task.due_at for attempt in rng.sample(attempts, 2))
        status, endpoint_id = rng.choice(["", "failed", "delivered"]), rng.choice(["", attempts[0].task.endpoint_id])
        query = {
            "since": since,
            "until": until,
            "status": status,
            "endpoint_ids": endpoint_id,
            "limit": rng.randint(4, 9),
        }
        pages = [deployment.owner.get("/webhooks/deliveries", **query).expect_success()]
        while pages[-1]["has_more"]:
            pages.append(
                deployment.owner.get("/webhooks/deliveries", **query, cursor=pages[-1]["next_cursor"]).expect_success()
            )

        assert {len(page["data"]) for page in pages[:-1]} <= {query["limit"]}
        assert (pages[-1]["next_cursor"], bool(pages[-1]["data"]) or len(pages) == 1) == (None, True)
        assert [row["id"] for page in pages for row in page["data"]] == [
            logged_attempt.id
            for logged_attempt in attempts
            if since <= logged_attempt.task.due_at < until
            and status in ("", logged_attempt.status)
            and endpoint_id in ("", logged_attempt.task.endpoint_id)
        ]


def test_equivalent_timestamp_formats_give_the_same_result(deployment):
    time_formats = [
        *("2027-03-01T00:00:00Z", "2027-03-01t00:00:00z", " 2027-03-01 00:00 ", "2027-03-01", "20270301"),
        *("2027-03-01T03:00:00+03:00", "2027-03-01T03:00:00.000 03:00", "2027-02-28T21:00-0300"),
        *("2027-03-01 00:00:00 UTC", "1803859200", "1803859200000"),
    ]
    assert {deployment.owner.get("/webhooks/stats", since=text).expect_success()["since"] for text in time_formats} == {
        "2027-03-01T00:00:00Z"
    }
    for ambiguous_time in ("01/03/2027", "yesterday", "2027-03-01+01:00", "20270301+01:00", "2027-02-30"):
        assert deployment.owner.get("/webhooks/deliveries", since=ambiguous_time).error["param"] == "since"
    assert (
        deployment.owner.get(
            "/webhooks/deliveries", since="0001-01-01", until="9999-12-31T23:59:59-10:00"
        ).expect_success()["data"]
        == []
    )


def test_invalid_query_returns_a_422_that_names_the_parameter(deployment):
    for name, value in [("limit", 0), ("limit", 101), ("limit", "ten"), ("status", "pending"), ("colour", "red")]:
        response = deployment.owner.get("/webhooks/deliveries", **{name: value})
        assert (response.status, response.error["param"]) == (422, name)
    assert deployment.owner.get("/events", since="2027-03-02", until="2027-03-01").status == 422


def test_foreign_or_invalid_cursor_is_rejected(deployment):
    other_client = deployment.create_workspace("other")
    for _ in range(2):
        deployment.publish_event()
    cursor, rng = deployment.owner.get("/events", limit=1).expect_success()["next_cursor"], Random(3)
    assert len(deployment.owner.get("/events", cursor=cursor).expect_success()["data"]) == 1
    assert (
        other_client.get("/events", cursor=cursor).status,
        deployment.owner.get("/webhooks", cursor=cursor).status,
    ) == (
        422,
        422,
    )
    for _ in range(40):
        index = rng.randrange(len(cursor))
        corrupt_cursor = cursor[:index] + rng.choice(["", "~", "\0", "é", "x" * 3000]) + cursor[index + 1 :]
        assert deployment.owner.get("/events", cursor=corrupt_cursor).error["code"] == "invalid_cursor"


def test_page_is_truncated_to_the_lambda_response_limit(deployment):
    event_ids = [
        deployment.publish_event(json.dumps(["é"] * 50_000, ensure_ascii=False, separators=",:").encode())
        for _ in range(14)
    ]
    first_response = deployment.owner.get("/events")
    assert (first_response.json["has_more"], len(json.dumps(first_response.text)) < 6_000_000) == (True, True)
    assert [event["id"] for event in deployment.owner.list_all("/events")] == event_ids[::-1]


def test_detail_has_payload_response_and_timeline(deployment, make_receiver):
    endpoint = deployment.create_endpoint(make_receiver((500, {}, b"<script>\xff" + b"x" * 9000), 200))
    deployment.publish_event({"n": 1})
    deployment.run_pending()
    deployment.publish_event({"n": 2})
    deployment.advance_and_run(70)
    detail = deployment.owner.get(
        f"/webhooks/{endpoint['id']}/deliveries/{deployment.list_attempts(endpoint)[0]['id']}"
    ).expect_success()
    assert (detail["payload"]["data"], detail["response_body"][:10], len(detail["response_body"])) == (
        {"n": 1},
        "<script>\ufffdx",
        2048,
    )
    assert [(attempt["attempt"], attempt["status"]) for attempt in detail["attempts"]] == [
        (1, "failed"),
        (2, "delivered"),
    ]


def test_log_is_filtered_by_event_across_endpoints(deployment, make_receiver):
    flaky_endpoint, _ = deployment.create_endpoint(make_receiver(500, 200)), deployment.create_endpoint(make_receiver())
    event_id = deployment.publish_event()
    deployment.run_pending()
    deployment.publish_event()
    deployment.advance_and_run(70)
    expected = [row for row in deployment.owner.list_all("/webhooks/deliveries") if row["event_id"] == event_id]
    assert (len(expected), deployment.owner.list_all("/webhooks/deliveries", event_id=event_id, limit=2)) == (
        3,
        expected,
    )
    failed_attempts = deployment.owner.list_all(
        f"/webhooks/{flaky_endpoint['id']}/deliveries", event_id=f" {event_id.upper()} ", status="failed"
    )
    assert [row["response_code"] for row in failed_attempts] == [500]
    assert deployment.owner.get("/webhooks/deliveries", event_id="evt_1").error["param"] == "event_id"


def test_nothing_outlives_retention_though_ttl_has_not_run(deployment, receiver):
    endpoint, event_id = deployment.create_endpoint(receiver), deployment.publish_event()
    deployment.run_pending()
    path = f"/webhooks/{endpoint['id']}/deliveries/{deployment.list_attempts(endpoint)[0]['id']}"
    deployment.advance_clock(29 * 86400)
    replay_path = (
        f"/webhooks/{endpoint['id']}/deliveries/{deployment.owner.post(f'{path}/replay').expect_success()['id']}"
    )
    deployment.advance_clock(2 * 86400)

    responses = [deployment.owner.get(expired_path) for expired_path in (path, replay_path, f"/events/{event_id}")]
    responses += [deployment.owner.post(f"{expired_path}/replay") for expired_path in (path, replay_path)]
    assert [response.status for response in responses] == [404] * 5
    assert (deployment.owner.list_all("/events"), len(deployment.list_attempts(endpoint))) == ([], 1)
    assert all("ttl" in row for row in deployment.scan_rows("events", "attempts"))
