"""Templates, from publishing to a real receiver."""

import json

import pytest
from standardwebhooks import Webhook

from pombo.resources import MASK
from pombo_core.delivery.dispatch import rendering

TEMPLATE = {"text": "{{ type }} for {{ data.name }}", "amount": "{{ data.amount }}"}
DATA = b'{"name":"Ana \\"A\\"","amount":10.50}'
BODY = b'{"text":"email.sent for Ana \\"A\\"","amount":10.50}'


def get_attempt_detail(deployment, endpoint, index=-1):
    return deployment.owner.get(
        f"/webhooks/{endpoint['id']}/deliveries/{deployment.list_attempts(endpoint)[index]['id']}"
    )


def list_stored_bodies(deployment):
    return [row for row in deployment.scan_rows("attempts") if row["sk"]["S"].startswith("body#")]


def test_rendered_body_is_signed_and_logged_until_the_data_is_erased(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, template=TEMPLATE)
    event_id = deployment.publish_event(DATA)
    deployment.run_pending()
    [request] = receiver.requests
    assert request.body == BODY
    Webhook(endpoint["signing_secret"]).verify(request.body, request.headers)

    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"template": "slack"}).expect_success()
    assert BODY.decode() in get_attempt_detail(deployment, endpoint).text

    deployment.admin.delete(f"/events/{event_id}/data", headers={"x-workspace": "acme"}).expect_success()
    assert get_attempt_detail(deployment, endpoint).expect_success()["payload"] is None
    deployment.run_pending()
    assert list_stored_bodies(deployment) == []


def test_each_retry_is_logged_with_the_template_of_its_time(deployment, make_receiver):
    receiver = make_receiver(500, 500, 500, 200)
    endpoint = deployment.create_endpoint(receiver, template={"v": 1})
    deployment.publish_event()
    deployment.run_pending()
    for template, seconds in (({"v": 1}, 70), ({"v": 2}, 340), (None, 1700)):
        deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"template": template}).expect_success()
        deployment.advance_and_run(seconds)
    assert [request.json.get("v") for request in receiver.requests] == [1, 1, 2, None]
    assert [get_attempt_detail(deployment, endpoint, n).expect_success()["payload"] for n in range(4)] == [
        sent_request.json for sent_request in receiver.requests
    ]
    assert len(list_stored_bodies(deployment)) == 2

    deployment.owner.delete(f"/webhooks/{endpoint['id']}").expect_success()
    deployment.run_pending()
    assert list_stored_bodies(deployment) == []


def test_render_failure_is_a_failed_attempt_that_succeeds_after_the_template_is_fixed(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, template={"share": "{{ 100 | divided_by: data.n }}"})
    deployment.publish_event({"n": 0})
    deployment.run_pending()
    failed_attempt = get_attempt_detail(deployment, endpoint).expect_success()
    assert (failed_attempt["status"], failed_attempt["sent"], failed_attempt["payload"]) == ("failed", False, None)
    assert failed_attempt["error"] == "template: it divides by zero, at share"
    assert deployment.get_endpoint(endpoint)["failing_since"]

    deployment.owner.patch(f"/webhooks/{endpoint['id']}", {"template": {"n": "{{ data.n }}"}}).expect_success()
    deployment.advance_and_run(70)
    assert [request.json for request in receiver.requests] == [{"n": 0}]


def test_paused_endpoint_consumes_no_attempt_on_its_template(deployment, receiver):
    endpoint = deployment.create_endpoint(receiver, template=["{{ 1 | divided_by: data.n }}"], paused=True)
    deployment.publish_event({"n": 0})
    deployment.run_pending()
    assert deployment.list_attempts(endpoint) == []
    deployment.owner.patch(
        f"/webhooks/{endpoint['id']}", {"template": ["{{ data.n }}"], "paused": False}
    ).expect_success()
    deployment.advance_and_run(60)
    assert [request.json for request in receiver.requests] == [[0]]


def test_pull_message_and_its_log_have_the_rendered_body(deployment):
    endpoint = deployment.owner.post("/webhooks", {"type": "pull", "template": TEMPLATE}).expect_success()
    deployment.publish_event(DATA)
    deployment.run_pending()
    path = f"/webhooks/{endpoint['id']}/messages"
    [message] = deployment.owner.get(path).expect_success()["data"]
    assert message["body"].encode() == BODY
    Webhook(endpoint["signing_secret"]).verify(message["body"], message["headers"])
    deployment.owner.post(f"{path}/ack", {"ids": [message["id"]]}).expect_success()
    assert BODY.decode() in get_attempt_detail(deployment, endpoint).text


def test_workspace_over_its_render_budget_moves_to_the_slow_queue_and_loses_nothing(
    deployment, make_receiver, monkeypatch
):
    monkeypatch.setattr(rendering, "WORKSPACE_CPU_BUDGET_SECONDS", 1e-12)
    expensive_receiver, other_receiver = make_receiver(), make_receiver()
    deployment.create_endpoint(expensive_receiver, template=["{% for n in (1..5000) %}{{ n }}{% endfor %}"])
    deployment.create_workspace("other").post(
        "/webhooks", {"url": other_receiver.url, "template": "slack"}
    ).expect_success()
    for workspace in ("acme", "acme", "acme", "other"):
        deployment.publish_event(workspace=workspace)
    deployment.process_batch("first", deployment.receive_batch("first"))
    assert (len(expensive_receiver.requests), len(other_receiver.requests)) == (1, 1)
    assert deployment.count_messages("slow")
    deployment.advance_and_run(1)
    assert len(expensive_receiver.requests) == 3


def test_reader_sees_only_a_presets_name_and_the_mask_keeps_a_template(deployment, receiver):
    custom_endpoint, preset_endpoint = (
        deployment.create_endpoint(receiver, template=TEMPLATE),
        deployment.create_endpoint(receiver, template=" Slack"),
    )
    reader_client = deployment.create_member("ana", scopes=["webhooks:read"])
    assert [
        reader_client.get(f"/webhooks/{endpoint['id']}").expect_success()["template"]
        for endpoint in (custom_endpoint, preset_endpoint)
    ] == [MASK, "slack"]
    assert (
        deployment.owner.patch(f"/webhooks/{custom_endpoint['id']}", {"template": MASK}).expect_success()["template"]
        == TEMPLATE
    )
    response = deployment.owner.patch(f"/webhooks/{custom_endpoint['id']}", {"template": {"a": "{% if %}"}})
    assert (response.status, response.error["code"], response.error["param"]) == (422, "invalid_template", "template")


@pytest.mark.parametrize(("name", "matches"), [('Ana "A"', True), ("Bo", False)])
def test_preview_shows_the_body_and_whether_the_filter_matches(deployment, name, matches):
    request_body = {
        "template": TEMPLATE,
        "filter": {"data": {"name": [name]}},
        "event_id": deployment.publish_event(DATA),
    }
    response = deployment.owner.post("/webhooks/preview", request_body)
    assert response.expect_success() == {"object": "webhook_preview", "body": json.loads(BODY), "matches": matches}
    assert BODY.decode() in response.text


def test_preview_accepts_an_example_and_reports_errors(deployment):
    def post_preview(**body):
        return deployment.owner.post("/webhooks/preview", body)

    deployment.admin.put("/event-types/invoice.paid", {"example": {"n": 0}}).expect_success()
    assert post_preview(event_type="invoice.paid").expect_success()["body"]["data"] == {"n": 0}
    assert post_preview(event_type="webhook.test", template="{{ type }}").expect_success()["body"] == "webhook.test"
    error_response = post_preview(event_type="invoice.paid", template=["{{ 1 | modulo: data.n }}"])
    assert (error_response.status, error_response.error["code"]) == (422, "template_failed")
    assert post_preview(template="slack").status == 422
    deployment.create_workspace("other")
    assert post_preview(event_id=deployment.publish_event(workspace="other")).status == 404
    event_id = deployment.publish_event()
    deployment.admin.delete(f"/events/{event_id}/data", headers={"x-workspace": "acme"}).expect_success()
    assert post_preview(event_id=event_id).error["code"] == "event_erased"
