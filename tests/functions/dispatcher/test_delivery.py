"""The main delivery path: publishing, signing, sending and logging."""

from datetime import datetime

import pytest
from standardwebhooks import Webhook

from tests.support.deployment import DELIVERY_QUEUES


def test_published_event_arrives_signed_and_is_logged(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver)
    event_id = deployment.publish_event({"subject": "hello"})
    deployment.run_pending()

    [request] = receiver.requests
    body = Webhook(endpoint["signing_secret"]).verify(request.body, request.headers)
    assert (body["id"], body["type"], body["data"]) == (event_id, "email.sent", {"subject": "hello"})
    [attempt] = deployment.list_attempts(endpoint)
    assert attempt["id"] == request.headers["x-pombo-delivery-id"]
    assert (attempt["status"], attempt["response_code"], attempt["error"]) == ("delivered", 200, None)
    assert (attempt["attempt"], attempt["max_attempts"], attempt["next_attempt_at"]) == (1, 5, None)
    assert deployment.get_endpoint(endpoint)["last_delivery_at"]


def test_default_schedule_runs_through_sqs_and_the_state_machine(deployment, make_receiver):
    receiver = make_receiver(500)
    endpoint = deployment.create_endpoint(receiver)
    event_id = deployment.publish_event()
    deployment.run_pending()

    for number, (delay_seconds, execution_count) in enumerate([(60, 0), (300, 0), (1500, 1), (7200, 2)], start=1):
        last_attempt = deployment.list_attempts(endpoint)[-1]
        planned_delay = datetime.fromisoformat(last_attempt["next_attempt_at"]) - datetime.fromisoformat(
            last_attempt["sent_at"]
        )
        assert (
            delay_seconds
            <= planned_delay.total_seconds() - last_attempt["duration_ms"] / 1000
            <= delay_seconds * 1.1 + 0.001
        )
        assert len(deployment.list_executions()) == execution_count
        deployment.advance_and_run(delay_seconds - 20)
        assert len(receiver.requests) == number
        deployment.advance_and_run(planned_delay.total_seconds() - delay_seconds + 23)
        assert len(receiver.requests) == number + 1

    log = deployment.list_attempts(endpoint)
    assert [attempt["attempt"] for attempt in log] == [1, 2, 3, 4, 5]
    assert log[-1]["next_attempt_at"] is None
    assert {request.body for request in receiver.requests} == {receiver.requests[0].body}
    assert {request.headers["webhook-id"] for request in receiver.requests} == {event_id}
    assert len({request.headers["webhook-signature"] for request in receiver.requests}) == 5
    assert deployment.get_endpoint(endpoint)["consecutive_failures"] == 1
    assert [deployment.count_messages(queue_name) for queue_name in DELIVERY_QUEUES] == [0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "data",
    [
        b'{"z":9007199254740993,"a":1.10,"c":1e400}',
        '{"t":"ação 😀 <b>\u2028"}'.encode(),
        '{"nul":"\\u0000","last":"\uffff"}'.encode(),
        b'{ "spaced" :\r\n\t[1 , 2] }',
    ],
)
def test_data_keeps_its_bytes_on_first_attempt_retry_replay_and_in_the_log(deployment, make_receiver, data):
    receiver = make_receiver(503, 200)
    endpoint = deployment.create_endpoint(receiver)
    event_id = deployment.publish_event(data)
    deployment.run_pending()
    deployment.advance_and_run(70)
    path = f"/webhooks/{endpoint['id']}/deliveries/{deployment.list_attempts(endpoint)[0]['id']}"
    deployment.owner.post(f"{path}/replay").expect_success()

    assert [request.body.endswith(b'"data":' + data + b"}") for request in receiver.requests] == [True] * 3
    Webhook(endpoint["signing_secret"]).verify(receiver.requests[-1].body, receiver.requests[-1].headers)
    assert receiver.requests[0].body.decode() in deployment.owner.get(path).text
    assert data.decode() in deployment.owner.get(f"/events/{event_id}").text
