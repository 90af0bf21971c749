"""Under any fault, an event type's record, its schema and the revisions change atomically."""

from tests.reliability.fault_injection import retry_request


def test_new_schema_is_stored_atomically_and_enforced(make_simulation, inject_faults):
    simulation = make_simulation()
    simulation.admin.put("/event-types/invoice.paid", {"schema": {"type": "string"}}).expect_success()
    simulation.publish_event("warm", type="invoice.paid")
    simulation.run_until_idle()
    definition = {"label": "Paid", "schema": {"type": "integer"}, "example": 1}

    def get_publish_status(data):
        return simulation.admin.post("/events", {"workspace": "acme", "type": "invoice.paid", "data": data}).status

    def check(response):
        assert response.items() >= definition.items()
        assert simulation.admin.list_all("/event-types", limit=100)[-1] == response
        assert (get_publish_status(1), get_publish_status("text")) == (202, 422)

    def scenario():
        return retry_request(
            simulation, lambda: simulation.admin.put("/event-types/invoice.paid", definition)
        ).expect_success()

    inject_faults(simulation, scenario, check, functions=["api"])
