"""Under any fault, references stay unique, and every failing endpoint and operator visit is reported."""

import pytest

from tests.reliability.fault_injection import empty_scenario, get_attempt_chains, retry_request
from tests.reliability.test_faults_races import build_race_faults
from tests.support.deployment import ApiClient

EVENT = {"workspace": "acme", "type": "email.sent", "data": {}, "reference": "order 1", "channels": ["eu"]}


def list_endpoint_ids(simulation, health):
    return [endpoint["id"] for endpoint in simulation.admin.list_all("/endpoints", health=health)]


def assert_delivered_once(simulation):
    [event] = simulation.owner.list_all("/events")
    assert simulation.owner.list_all("/events", reference="order 1") == [event]
    assert get_attempt_chains(simulation) == {("one", event["id"]): [200]}


@pytest.mark.parametrize("idempotency_key", ["key-1", None])
def test_event_with_a_reference_is_delivered_once_with_or_without_an_idempotency_key(
    simulation, inject_faults, idempotency_key
):
    simulation.create_endpoint("one", channels=["eu"])

    def check(response):
        assert response.status in ((202,) if idempotency_key else (202, 409))
        assert_delivered_once(simulation)

    inject_faults(
        simulation,
        lambda: retry_request(simulation, lambda: simulation.admin.post("/events", EVENT, key=idempotency_key)),
        check,
        functions=["api"],
    )


@pytest.mark.parametrize("resource_type", ["event", "endpoint"])
def test_only_one_of_two_concurrent_requests_acquires_a_reference(simulation, inject_faults, resource_type):
    simulation.create_endpoint("one")
    simulation.run_until_idle()
    statuses = []

    def claim_reference():
        endpoint = {"url": "https://two.example/", "reference": "order 1"}
        response = (
            simulation.admin.post("/events", EVENT)
            if resource_type == "event"
            else simulation.owner.post("/webhooks", endpoint)
        )
        statuses.append(response.status)

    def check(_):
        if not simulation.injected_fault:
            claim_reference()
        assert sorted(statuses) == [202 if resource_type == "event" else 201, 409]
        statuses.clear()
        if resource_type == "event":
            assert_delivered_once(simulation)
        else:
            assert len(simulation.owner.list_all("/webhooks", reference="order 1")) == 1

    inject_faults(simulation, claim_reference, check, functions=["api"], faults=build_race_faults(claim_reference))


def test_failing_endpoint_is_added_to_the_health_index(simulation, inject_faults):
    endpoint = simulation.create_endpoint("one", 404)
    simulation.publish_event()

    def check(_):
        assert list_endpoint_ids(simulation, "failing") == [endpoint["id"]]

    inject_faults(simulation, empty_scenario, check, functions=["dispatcher"])


def test_failure_concurrent_with_health_index_cleanup_stays_in_the_index(simulation, inject_faults):
    endpoint = simulation.create_endpoint("one", 404, 200, 404)
    for _ in range(2):
        simulation.publish_event()
        simulation.run_until_idle()
    simulation.publish_event()

    def check(_):
        assert list_endpoint_ids(simulation, "failing") == [endpoint["id"]]

    inject_faults(
        simulation,
        empty_scenario,
        check,
        functions=["dispatcher"],
        faults=build_race_faults(simulation.run_scheduled_worker),
    )


def test_endpoint_that_fails_for_a_day_causes_one_warning(simulation, inject_faults):
    simulation.create_member("ana")
    simulation.create_endpoint("one", 404)
    simulation.publish_event()
    simulation.run_until_idle()
    simulation.advance_clock(25 * 3600)

    def check(_):
        simulation.run_scheduled_worker()
        simulation.run_until_idle()
        assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")] == ["warned", "created"]
        # SES has no idempotency key: an email is resent if SES's response, or the record of sending, is lost.
        may_send_twice = simulation.injected_fault and simulation.injected_fault[0].operation in (
            "SendEmail",
            "PutItem",
        )
        assert len(simulation.list_sent_mail()) >= 1 if may_send_twice else len(simulation.list_sent_mail()) == 1

    inject_faults(simulation, simulation.run_scheduled_worker, check, functions=["worker"])


def test_operator_token_access_to_a_workspace_is_audited_once(simulation, inject_faults):
    token_client = ApiClient(
        simulation, simulation.admin.post("/operator-tokens").expect_success()["token"], **{"x-workspace": "acme"}
    )

    def check(_):
        assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")] == ["visited"]

    inject_faults(
        simulation,
        lambda: retry_request(simulation, lambda: token_client.get("/webhooks")).expect_success(),
        check,
        functions=["api"],
    )
