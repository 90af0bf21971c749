"""Tests the client against the real API over a transport that drops the first response to every request."""

import httpx
import pytest

import pombo


@pytest.fixture
def client(deployment):
    seen_requests = set()

    def drop_first_response(request):
        response = deployment.admin.request(
            request.method, request.url.raw_path.decode(), request.content, headers=dict(request.headers)
        )
        if request not in seen_requests:
            seen_requests.add(request)
            raise httpx.ReadTimeout("timed out")
        return httpx.Response(response.status, content=response.text)

    return pombo.Client(
        "https://pombo.test",
        deployment.admin_key,
        "acme",
        transport=httpx.MockTransport(drop_first_response),
        sleep=lambda _: None,
    )


def test_events_are_published_once(client):
    single_event = client.events.publish("email.sent", {})
    batch = client.events.publish_batch([pombo.NewEvent("email.sent", {})] * 2)
    assert sorted(event.id for event in client.events.list()) == sorted(
        [single_event.id, *(entry.id for entry in batch.data)]
    )


def test_endpoint_is_created_once_and_the_error_names_it(client, receiver):
    with pytest.raises(pombo.SecretAlreadyShownError, match="response was lost") as exc_info:
        client.webhooks.create(receiver.url)
    (webhook,) = client.webhooks.list()
    assert webhook.id in str(exc_info.value)


def test_test_send_replay_and_recovery_run_once_and_delete_succeeds(client, deployment, receiver):
    endpoint_id = deployment.owner.post("/webhooks", {"url": receiver.url}).expect_success()["id"]
    client.deliveries.replay(endpoint_id, client.webhooks.test(endpoint_id).id)
    assert len(receiver.requests) == 2
    recovery = client.recoveries.start(endpoint_id, since="2027-03-01")
    assert [entry.id for entry in client.recoveries.list(endpoint_id)] == [recovery.id]
    assert client.webhooks.delete(endpoint_id).deleted
    assert list(client.webhooks.list()) == []
