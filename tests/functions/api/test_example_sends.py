"""Test sends of a type's example."""

import pytest
from standardwebhooks import Webhook

from pombo.catalogue.email import EMAIL_CATALOGUE


def test_example_ignores_the_subscription_and_is_marked_even_when_replayed(make_deployment, receiver):
    deployment = make_deployment(brand="Acme")
    endpoint = deployment.create_endpoint(
        receiver, event_types=["domain.*"], filter={"data": {"a": [1]}}, channels=["eu"]
    )
    path = f"/webhooks/{endpoint['id']}"
    test_send = deployment.owner.post(f"{path}/test", {"event_type": " Email.Bounced "}).expect_success()
    deployment.owner.post(f"{path}/deliveries/{test_send['id']}/replay").expect_success()

    assert len(receiver.requests) == 2
    for request in receiver.requests:
        event = Webhook(endpoint["signing_secret"]).verify(request.body, request.headers)
        assert (event["type"], event["data"]) == ("email.bounced", EMAIL_CATALOGUE.find("email.bounced").example)
        assert request.headers["x-acme-test"] == "true"
    assert deployment.owner.get(f"{path}/deliveries/{test_send['id']}").expect_success()["payload"] == event
    assert deployment.owner.list_all(f"{path}/activity")[1]["detail"]["event_type"] == "email.bounced"


def test_example_is_not_a_published_event_and_is_not_recovered(deployment, make_receiver):
    receiver = make_receiver(500, 200)
    path = f"/webhooks/{deployment.create_endpoint(receiver)['id']}"
    deployment.admin.put("/event-types/invoice.paid", {"example": False}).expect_success()
    deployment.owner.post(f"{path}/test", {"event_type": "invoice.paid"}).expect_success()
    deployment.owner.post(f"{path}/recover").expect_success()
    deployment.advance_and_run(60)
    assert ([request.json["data"] for request in receiver.requests], deployment.owner.list_all("/events")) == (
        [False],
        [],
    )


def test_published_event_is_not_marked(deployment, receiver):
    deployment.create_endpoint(receiver)
    deployment.publish_event()
    deployment.run_pending()
    assert "x-pombo-test" not in receiver.requests[0].headers


@pytest.mark.parametrize(("event_type", "code"), [("email.snet", "unknown_event_type"), ("bare", "no_example")])
def test_type_without_an_example_is_rejected(deployment, receiver, event_type, code):
    deployment.admin.put("/event-types/bare").expect_success()
    error = deployment.owner.post(
        f"/webhooks/{deployment.create_endpoint(receiver)['id']}/test", {"event_type": event_type}
    ).error
    assert (error["code"], error["param"], receiver.requests) == (code, "event_type", [])
