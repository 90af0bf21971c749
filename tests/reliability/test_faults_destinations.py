"""Under any fault, an event reaches the customer's AWS account and its attempt is logged."""

import pytest

from tests.reliability.fault_injection import retry_request
from tests.reliability.faults import FAULTS, DuplicateInvocation, PartialBatchFailure
from tests.support.customer_account import ALL_DESTINATION_TYPES, CustomerAccount


@pytest.mark.parametrize("create_destination", [CustomerAccount.create_queue, CustomerAccount.create_bus])
def test_event_reaches_the_customers_account(make_simulation, inject_faults, create_destination):
    simulation = make_simulation(destinations=ALL_DESTINATION_TYPES)
    account = CustomerAccount(simulation)
    endpoint = simulation.owner.post("/webhooks", create_destination(account)).expect_success()
    simulation.run_until_idle()
    event_id = simulation.publish_event()

    def check(_):
        received_event_ids = [headers["webhook-id"] for headers, _ in account.list_deliveries()]
        *failed_attempts, last_attempt = simulation.list_attempts(endpoint)
        assert (set(received_event_ids), last_attempt["status"]) == ({event_id}, "delivered")
        assert all(attempt["status"] == "failed" for attempt in failed_attempts)
        fault = simulation.injected_fault and simulation.injected_fault[1]
        assert len(received_event_ids) <= (1 if fault in (None, PartialBatchFailure) else 2)
        assert len(failed_attempts) <= (0 if fault in (None, DuplicateInvocation) else 1)

    inject_faults(simulation, account.get_messages().clear, check, functions=["dispatcher"], faults=FAULTS)


def test_role_that_does_not_require_the_external_id_is_never_saved(make_simulation, inject_faults):
    simulation = make_simulation(destinations=ALL_DESTINATION_TYPES)
    account = CustomerAccount(simulation)
    fields = account.create_queue()
    account.is_trusted = lambda external_id: external_id is None

    def check(response):
        assert (response.error["code"], simulation.owner.list_all("/webhooks")) == ("role_unguarded", [])

    inject_faults(
        simulation,
        lambda: retry_request(simulation, lambda: simulation.owner.post("/webhooks", fields)),
        check,
        functions=["api", "dispatcher"],
    )
