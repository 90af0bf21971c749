"""Under any fault, templates, tokens and certificates lose no event, and every expiry is notified."""

import json

import httpx
import trustme

from tests.reliability.fault_injection import (
    PASSWORD,
    empty_scenario,
    get_attempt_chains,
    retry_request,
    send_test_event,
)
from tests.support.certificates import issue_client_certificate

CERTIFICATE_AUTHORITY = trustme.CA()


def test_templated_event_is_delivered_and_logged_as_it_was_sent(simulation, inject_faults):
    endpoint = simulation.create_endpoint("one", 503, 200, template={"n": "{{ data.n }}"})
    event_id = simulation.publish_event({"n": 1})

    def check(_):
        assert get_attempt_chains(simulation) == {("one", event_id): [503, 200]}
        for request in simulation.list_requests("one"):
            attempt = simulation.owner.get(
                f"/webhooks/{endpoint['id']}/deliveries/{request.attempt_id}"
            ).expect_success()
            assert attempt["payload"] == json.loads(request.body) == {"n": 1}

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def test_failing_template_records_each_attempt_once(make_simulation, inject_faults):
    simulation = make_simulation(retry_schedule=[60])
    simulation.create_endpoint("one", template="{{ 1 | divided_by: data.n }}")
    event_id = simulation.publish_event({"n": 0})

    def check(_):
        assert get_attempt_chains(simulation) == {("one", event_id): ["template: it divides by zero"] * 2}

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def test_event_is_delivered_with_an_access_token_that_is_never_logged(simulation, inject_faults, monkeypatch):
    handle_request = simulation._handle_request

    async def handle_with_token_server(http_request):
        if http_request.url.host != "tokens.example":
            return await handle_request(http_request)
        return httpx.Response(200, stream=httpx.ByteStream(json.dumps({"access_token": f"{PASSWORD}-t"}).encode()))

    monkeypatch.setattr(simulation, "_handle_request", handle_with_token_server)
    auth = {"type": "oauth2", "token_url": "https://tokens.example/", "client_id": "id", "client_secret": PASSWORD}
    simulation.create_endpoint("one", auth=auth)
    event_id = simulation.publish_event()

    def check(_):
        assert get_attempt_chains(simulation) == {("one", event_id): [200]}
        assert {request.headers["authorization"] for request in simulation.list_requests("one")} == {
            f"Bearer {PASSWORD}-t"
        }

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def test_renewed_certificate_replaces_the_expiry_records_and_its_key_is_never_logged(simulation, inject_faults):
    endpoint = simulation.create_endpoint(
        "one", client_certificate=issue_client_certificate(CERTIFICATE_AUTHORITY, expires_in_days=40)
    )
    simulation.run_until_idle()
    change = {"client_certificate": issue_client_certificate(CERTIFICATE_AUTHORITY, expires_in_days=400)}

    def check(response):
        expiry_records = [
            row["d"]["S"] for row in simulation.scan_rows("registry") if row["pk"]["S"] == "certificates#expiring"
        ]
        assert [json.loads(record)["expires_at"] for record in expiry_records] == [
            response["client_certificate"]["expires_at"]
        ] * 2
        assert response["client_certificate"]["expires_at"].startswith("2028")
        assert send_test_event(simulation, endpoint).receiver == "one"
        assert "PRIVATE KEY" not in " ".join(simulation.external.captured_output)

    def scenario():
        return retry_request(
            simulation, lambda: simulation.owner.patch(f"/webhooks/{endpoint['id']}", change)
        ).expect_success()

    inject_faults(simulation, scenario, check, functions=["api"])


def test_expiring_certificate_causes_one_warning(simulation, inject_faults):
    simulation.create_member("ana")
    simulation.create_endpoint(
        "one", client_certificate=issue_client_certificate(CERTIFICATE_AUTHORITY, expires_in_days=20)
    )
    simulation.run_until_idle()

    def check(_):
        simulation.run_scheduled_worker()
        simulation.run_until_idle()
        assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")] == [
            "certificate_expiring",
            "created",
        ]
        # SES has no idempotency key, so an email can be sent twice.
        may_send_twice = simulation.injected_fault and simulation.injected_fault[0].operation in (
            "SendEmail",
            "PutItem",
        )
        assert len(simulation.list_sent_mail()) >= 1 if may_send_twice else len(simulation.list_sent_mail()) == 1

    inject_faults(simulation, simulation.run_scheduled_worker, check, functions=["worker"])
