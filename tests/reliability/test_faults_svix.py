"""Under any fault, a retried request to the Svix-compatible API succeeds and takes effect once."""

import pytest

from tests.reliability.fault_injection import retry_request
from tests.support.svix import SvixClient


@pytest.fixture
def simulation(make_simulation):
    return make_simulation(svix_api=True, events="any")


def test_application_is_created_once(simulation, inject_faults):
    svix = SvixClient(simulation.admin)

    def check(response):
        assert (response.status, svix.list_ids("/app")) == (201, ["acme", response.json["id"]])

    inject_faults(
        simulation,
        lambda: retry_request(simulation, lambda: svix.post("/app", {"name": "B"}, key="key-1")),
        check,
        functions=["api"],
    )


def test_endpoint_is_created_once_and_reading_its_secret_is_audited(simulation, inject_faults):
    svix = SvixClient(simulation.admin)
    body = {"url": "https://new.example/hook", "uid": "one"}

    def scenario():
        endpoint = retry_request(simulation, lambda: svix.post("~/endpoint", body, key="key-1")).expect_success()
        return endpoint, retry_request(simulation, lambda: svix.get("~/endpoint/one/secret")).expect_success()

    def check(responses):
        endpoint, secret = responses
        assert svix.list_ids("~/endpoint") == [endpoint["id"]]
        assert simulation.owner.list_all("/webhooks/activity")[0]["type"] == "secret_read"
        assert svix.get("~/endpoint/one/secret").expect_success() == secret

    inject_faults(simulation, scenario, check, functions=["api"])


def test_accepted_resend_is_delivered(simulation, inject_faults):
    svix = SvixClient(simulation.admin)
    message_id = svix.create_message()
    endpoint = simulation.create_endpoint("one")
    simulation.run_until_idle()
    path = f"~/msg/{message_id}/endpoint/{endpoint['id']}/resend"

    def check(_):
        assert [
            (attempt["status"], attempt["triggerType"]) for attempt in svix.list_all(f"~/attempt/msg/{message_id}")
        ] == [(0, 1)]

    inject_faults(
        simulation,
        lambda: retry_request(simulation, lambda: svix.post(path, key="key-1")).expect_success(),
        check,
        functions=["api"],
    )


def test_expunging_erases_the_response_and_preserves_the_attempt(simulation, inject_faults):
    svix = SvixClient(simulation.admin)
    simulation.create_endpoint("one", 301)
    message_id = svix.create_message()
    simulation.run_until_idle()
    [attempt] = svix.list_all(f"~/attempt/msg/{message_id}")
    path = f"~/msg/{message_id}/attempt/{attempt['id']}"

    def check(_):
        assert svix.get(path).expect_success() == attempt | {"response": "EXPUNGED"}
        assert "Moved." not in str(simulation.scan_rows("attempts"))

    inject_faults(
        simulation, lambda: retry_request(simulation, lambda: svix.delete(f"{path}/content")), check, functions=["api"]
    )
