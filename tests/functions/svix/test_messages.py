"""Messages, their attempts, and resending."""

from datetime import UTC, datetime, timedelta

from tests.support.svix import get_validation_error

MESSAGE = {"eventType": "user.created", "payload": {"a": 1}}


def test_payload_is_sent_byte_for_byte_under_the_message_id(deployment, svix, receiver):
    svix.create_endpoint(receiver)
    sent_response = svix.post("~/msg", b'{"eventType":"a.b","eventId":"one","payload":{"id": 1.10, " k ":"\\u00e9"}}')
    deployment.run_pending()
    raw_message_id = svix.create_message(
        transformationsParams={"rawPayload": "[1, 2]", "headers": {"Content-Type": "application/json"}}
    )
    deployment.run_pending()
    assert sent_response.status == 202
    assert [(request.headers["svix-id"], request.body) for request in receiver.requests] == [
        (sent_response.json["id"], b'{"id": 1.10, " k ":"\\u00e9"}'),
        (raw_message_id, b"[1, 2]"),
    ]
    assert svix.get("~/msg/one").expect_success() == sent_response.json
    assert svix.get(f"~/msg/{raw_message_id}").expect_success()["payload"] == {"data": [1, 2]}
    assert svix.get("~/msg/one", with_content="false").expect_success()["payload"] == {}
    assert deployment.owner.list_all("/events", reference="one")[0]["id"] == sent_response.json["id"]
    assert svix.post("~/msg", MESSAGE | {"eventId": "one"}).json["code"] == "conflict"
    assert get_validation_error(svix.post("~/msg", MESSAGE | {"payload": [1]})) == ("body.payload", "invalid_value")
    assert svix.post("~/msg", MESSAGE | {"payload": {"a": "a" * 300_000}}).json["code"] == "payload_too_large"


def test_repeated_key_gets_the_first_message_whatever_its_body(deployment, svix, receiver):
    svix.create_endpoint(receiver)
    first = svix.post("~/msg", MESSAGE | {"eventId": "one", "channels": ["b", "a"]}, key="k").expect_success()
    deployment.run_pending()
    for body in (MESSAGE | {"eventId": "one", "channels": ["b", "a"]}, MESSAGE | {"payload": {"a": 2}}):
        assert svix.post("~/msg", body, key="k").expect_success() == first
    deployment.advance_and_run(120)
    assert [request.json for request in receiver.requests] == [{"a": 1}]


def test_message_can_create_its_application(svix):
    assert svix.post("/app/beta/msg", MESSAGE).json["detail"] == "There is no such application."
    mismatched_message = MESSAGE | {"application": {"name": "Beta", "uid": "other"}}
    assert get_validation_error(svix.post("/app/beta/msg", mismatched_message)) == (
        "body.application.uid",
        "application_uid_mismatch",
    )
    for name in ("Beta", "Ignored"):
        svix.post("/app/beta/msg", MESSAGE | {"application": {"name": name, "uid": "beta"}}).expect_success()
    assert (svix.get("/app/beta").expect_success()["name"], len(svix.list_ids("/app/beta/msg"))) == ("Beta", 2)


def test_message_waits_for_deliver_at(deployment, svix, receiver):
    svix.create_endpoint(receiver)
    svix.create_message(deliverAt=(datetime.now(UTC) + timedelta(minutes=10)).isoformat())
    deployment.advance_and_run(500)
    assert receiver.requests == []
    deployment.advance_and_run(170)
    assert len(receiver.requests) == 1


def test_attempts_and_progress_are_listed_and_filtered(deployment, svix, make_receiver):
    flaky_path = svix.create_endpoint(make_receiver((503, {}, b"busy"), 200), uid="flaky")
    svix.create_endpoint(make_receiver(), uid="steady")
    svix.create_endpoint(make_receiver(), eventTypes=["other"])
    message_id = svix.create_message({"a": 1}, channels=["c"])
    deployment.run_pending()
    flaky_status, steady_status = svix.list_all(f"~/msg/{message_id}/endpoint", limit=1)
    assert (flaky_status["uid"], flaky_status["statusText"], bool(flaky_status["nextAttempt"])) == (
        "flaky",
        "fail",
        True,
    )
    assert (steady_status["uid"], steady_status["status"], steady_status["nextAttempt"]) == ("steady", 0, None)
    assert [svix.list_ids(f"{flaky_path}/msg", status=status) for status in (0, 3)] == [[], [message_id]]

    deployment.advance_and_run(10)
    list_path = "~/attempt/endpoint/flaky"
    second_attempt, first_attempt = svix.list_all(list_path, limit=1)
    assert [
        (attempt["status"], attempt["responseStatusCode"], attempt["response"], attempt["msgId"])
        for attempt in (first_attempt, second_attempt)
    ] == [
        (2, 503, "busy", message_id),
        (0, 200, "ok", message_id),
    ]
    assert svix.get(list_path, iterator=f"-{first_attempt['id']}").expect_success()["data"] == [second_attempt]
    assert svix.get(f"~/msg/{message_id}/attempt/{first_attempt['id']}").expect_success() == first_attempt
    assert svix.list_all(f"~/attempt/msg/{message_id}", endpoint_id="flaky", limit=1) == [second_attempt, first_attempt]
    assert len(svix.list_ids(f"~/attempt/msg/{message_id}")) == 3
    for path in (list_path, f"~/attempt/msg/{message_id}"):
        assert (
            svix.list_ids(path, status=2)
            == svix.list_ids(path, status_code_class=500, channel="c")
            == [first_attempt["id"]]
        )
        assert svix.list_ids(path, channel="d") == svix.list_ids(path, event_types="other") == []
    assert svix.list_all(list_path, with_msg="true")[0]["msg"]["payload"] == {"a": 1}
    assert svix.get(f"{flaky_path}/stats").expect_success() == {
        "success": 1,
        "fail": 1,
        "pending": 0,
        "sending": 0,
        "canceled": 0,
    }


def test_failed_messages_are_paged_in_both_directions_whichever_attempt_failed(deployment, svix, make_receiver):
    deployment.configure(profile="svix", retry_schedule=[])
    resent_id = svix.create_message()
    endpoint_path, message_ids = svix.create_endpoint(make_receiver(500, 200, 500, 500, 200, 200, 500)), []
    for _ in range(5):
        message_ids.append(svix.create_message())
        deployment.run_pending()
    for message_id in (message_ids[2], resent_id):
        svix.post(f"~/msg/{message_id}{endpoint_path[1:]}/resend")
        deployment.run_pending()

    path = f"{endpoint_path}/msg"
    assert (
        svix.list_ids(path, status=2, limit=1)
        == svix.list_ids(path, status=2)
        == [message_ids[3], message_ids[0], resent_id]
    )
    assert [item["id"] for item in svix.get(path, status=2, iterator=f"-{resent_id}").expect_success()["data"]] == [
        message_ids[3],
        message_ids[0],
    ]
    assert [
        item["id"] for item in svix.get(path, status=2, iterator=f"-{message_ids[0]}").expect_success()["data"]
    ] == [message_ids[3]]
    assert svix.list_ids(path, status=0) == [message_ids[4], message_ids[2], message_ids[1]]


def test_expunging_erases_one_response_or_the_payload(deployment, svix, make_receiver):
    endpoint_path = svix.create_endpoint(make_receiver((500, {}, b"private one"), (200, {}, b"private two")))
    message_id = svix.create_message({"a": 1})
    deployment.run_pending()
    deployment.advance_and_run(10)
    list_path = f"~/attempt/msg/{message_id}"
    for remaining_words, attempt in zip(([b"one"], []), svix.list_ids(list_path), strict=True):
        assert svix.delete(f"~/msg/{message_id}/attempt/{attempt}/content").status == 204
        assert [
            word for word in (b"one", b"two") if f"private {word.decode()}" in str(deployment.scan_rows())
        ] == remaining_words
    assert [attempt["response"] for attempt in svix.list_all(list_path)] == ["EXPUNGED"] * 2

    assert svix.delete(f"~/msg/{message_id}/content").status == 204
    assert svix.get(f"~/msg/{message_id}").expect_success()["payload"] == {"expired": True}
    response = svix.post(f"~/msg/{message_id}{endpoint_path[1:]}/resend")
    assert (response.status, response.json["code"]) == (400, "missing_payload")


def test_resend_is_queued_once_and_keeps_the_message_id(deployment, svix, receiver):
    message_id = svix.create_message({"a": 1})
    svix.create_endpoint(receiver, uid="later")
    for _ in range(2):
        response = svix.post(f"~/msg/{message_id}/endpoint/later/resend", key="k")
        assert (response.status, response.json, receiver.requests) == (202, {}, [])
    deployment.run_pending()
    deployment.advance_and_run(120)
    assert [(request.headers["svix-id"], request.json) for request in receiver.requests] == [(message_id, {"a": 1})]
    assert [attempt["triggerType"] for attempt in svix.list_all(f"~/attempt/msg/{message_id}")] == [1]


def test_recovery_sends_failed_messages_and_none_older_than_the_endpoint(deployment, svix, make_receiver):
    deployment.configure(profile="svix", retry_schedule=[])
    svix.create_message()
    receiver = make_receiver(500, 200)
    endpoint_path = svix.create_endpoint(receiver)
    failed_id = svix.create_message()
    deployment.run_pending()
    assert svix.list_ids(f"{endpoint_path}/msg", status=2) == [failed_id]
    responses = [svix.post(f"{endpoint_path}/recover", {"since": "2020-01-01T00:00:00Z"}, key="k") for _ in range(2)]
    assert (responses[1].status, responses[1].json) == (202, responses[0].json)
    deployment.run_pending()
    deployment.advance_and_run(5)
    assert [request.headers["svix-id"] for request in receiver.requests] == [failed_id, failed_id]


def test_expunged_example_cannot_be_replayed(deployment, svix, receiver):
    path = svix.create_endpoint(receiver)
    message_id = svix.post(f"{path}/send-example", {"eventType": "svix.ping"}).expect_success()["id"]
    deployment.run_pending()
    assert svix.delete(f"~/msg/{message_id}/content").status == 204
    [attempt] = svix.list_all(f"~/attempt/msg/{message_id}")
    replay_response = deployment.owner.post(f"/webhooks/{attempt['endpointId']}/deliveries/{attempt['id']}/replay")
    assert (replay_response.status, replay_response.error["code"]) == (409, "event_cancelled")


def test_example_comes_from_the_latest_schema_and_goes_to_one_endpoint(deployment, svix, receiver, make_receiver):
    schemas = {"2": {"examples": [{"v": 2}]}, "10": {"examples": [{"v": 10}, {"v": "other"}]}}
    svix.post("/event-type", {"name": "a.b", "description": "", "schemas": schemas}).expect_success()
    svix.post("/event-type", {"name": "bare", "description": ""}).expect_success()
    path, other_receiver = svix.create_endpoint(receiver) + "/send-example", make_receiver()
    svix.create_endpoint(other_receiver)
    for body, payload in [
        ({"eventType": "a.b"}, {"v": 10}),
        ({"eventType": "a.b", "exampleIndex": 1}, {"v": "other"}),
        ({"eventType": "bare", "payload": {"own": 1}}, {"own": 1}),
        ({"eventType": "svix.ping"}, {"success": True}),
    ]:
        message_id = svix.post(path, body).expect_success()["id"]
        deployment.run_pending()
        assert (receiver.requests[-1].headers["svix-id"], receiver.requests[-1].json) == (message_id, payload)
        assert svix.get(f"~/msg/{message_id}").expect_success()["payload"] == payload
        assert [attempt["response"] for attempt in svix.list_all(f"~/attempt/msg/{message_id}")] == ["ok"]
    assert [svix.post(path, {"eventType": name}).status for name in ("bare", "unknown")] == [400, 404]
    assert other_receiver.requests == []
