"""Test sends and replays."""

from standardwebhooks import Webhook

from tests.support.deployment import DELIVERY_QUEUES


def test_test_send_returns_its_result_and_is_not_a_published_event(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, event_types=["domain.*"])
    response = deployment.owner.post(f"/webhooks/{endpoint['id']}/test").expect_success()

    [request] = receiver.requests
    assert Webhook(endpoint["signing_secret"]).verify(request.body, request.headers)["type"] == "webhook.test"
    assert [response["delivery"][name] for name in ("status", "response_code", "error")] == ["delivered", 200, None]
    assert (
        [attempt["id"] for attempt in deployment.list_attempts(endpoint)],
        deployment.owner.list_all("/events"),
    ) == ([response["id"]], [])


def test_failed_test_or_replay_is_not_retried_and_cannot_disable(make_deployment, make_receiver):
    deployment = make_deployment(disable_after=1)
    endpoint = deployment.create_endpoint(make_receiver(410, 500))
    path = f"/webhooks/{endpoint['id']}"
    test_send = deployment.owner.post(f"{path}/test").expect_success()
    replay = deployment.owner.post(f"{path}/deliveries/{test_send['id']}/replay").expect_success()

    assert [
        (result["delivery"]["response_code"], result["delivery"]["max_attempts"]) for result in (test_send, replay)
    ] == [
        (410, 1),
        (500, 1),
    ]
    assert (
        deployment.get_endpoint(endpoint)["enabled"],
        deployment.get_endpoint(endpoint)["consecutive_failures"],
    ) == (True, 0)
    assert sum(map(deployment.count_messages, DELIVERY_QUEUES)) == 0


def test_delivered_test_send_resets_the_failure_count(deployment, make_receiver):
    endpoint = deployment.create_endpoint(make_receiver(400, 200))
    deployment.publish_event()
    deployment.run_pending()
    deployment.owner.post(f"/webhooks/{endpoint['id']}/test").expect_success()
    assert deployment.get_endpoint(endpoint)["consecutive_failures"] == 0


def test_replay_keeps_the_event_and_gets_a_new_idempotency_key_each_time(deployment, receiver):
    endpoint, event_id = deployment.create_endpoint(receiver), deployment.publish_event()
    deployment.run_pending()
    first_attempt_id = deployment.list_attempts(endpoint)[0]["id"]
    path = f"/webhooks/{endpoint['id']}/deliveries/{first_attempt_id}"
    replays = [deployment.owner.post(f"{path}/replay").expect_success() for _ in range(2)]

    assert {(replay["replay_of"], replay["event_id"]) for replay in replays} == {(first_attempt_id, event_id)}
    assert {request.headers["x-pombo-event-id"] for request in receiver.requests} == {event_id}
    assert len({request.headers["x-idempotency-key"] for request in receiver.requests}) == 3
    assert [attempt["trigger"] for attempt in deployment.owner.get(path).expect_success()["attempts"]] == [
        "publish",
        "replay",
        "replay",
    ]


def test_replay_is_rejected_only_when_disabled_or_unsubscribed(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    path = f"/webhooks/{endpoint['id']}"
    attempt_path = f"{path}/deliveries/{deployment.list_attempts(endpoint)[0]['id']}"
    assert deployment.owner.get(attempt_path).expect_success()["replay_refusal"] is None
    for change, code in [
        ({"enabled": False}, "endpoint_disabled"),
        ({"enabled": True, "event_types": ["domain.*"]}, "event_not_subscribed"),
    ]:
        deployment.owner.patch(path, change).expect_success()
        response = deployment.owner.post(f"{attempt_path}/replay")
        assert (response.status, response.error["code"]) == (409, code)
        assert deployment.owner.get(attempt_path).expect_success()["replay_refusal"]["code"] == code
        assert deployment.owner.post(f"{path}/test").expect_success()["delivery"]["status"] == "delivered"


def test_repeated_request_sends_once(deployment, make_receiver):
    def repeat_concurrently(_):
        concurrent_error_codes.append(deployment.owner.post(path, key="k").error["code"])
        return 200

    concurrent_error_codes, receiver = [], make_receiver(repeat_concurrently)
    path = f"/webhooks/{deployment.create_endpoint(receiver)['id']}/test"
    assert (
        deployment.owner.post(path, key="k").expect_success() == deployment.owner.post(path, key="k").expect_success()
    )
    assert (concurrent_error_codes, len(receiver.requests)) == (["idempotency_in_progress"], 1)


def test_audit_log_names_the_event_and_the_result(deployment, make_receiver):
    path = f"/webhooks/{deployment.create_endpoint(make_receiver(500, 200))['id']}"
    test_send = deployment.owner.post(f"{path}/test").expect_success()
    replay = deployment.owner.post(f"{path}/deliveries/{test_send['id']}/replay").expect_success()

    event = {"event_id": test_send["event_id"], "event_type": "webhook.test"}
    for list_path in (f"{path}/activity", "/webhooks/activity"):
        assert [entry["detail"] for entry in deployment.owner.list_all(list_path)[:2]] == [
            event
            | {"delivery_id": replay["id"], "replay_of": test_send["id"], "status": "delivered", "response_code": 200},
            event | {"delivery_id": test_send["id"], "status": "failed", "response_code": 500},
        ]
