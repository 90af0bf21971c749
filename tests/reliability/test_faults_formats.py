"""Under any fault in a format's first publish, a later deployment still sends the event in that format."""

from tests.reliability.fault_injection import retry_request
from tests.support.sources import build_event

CUSTOM_FORMAT = {"envelope": False, "headers": {"Acme-Topic": "{event_type}"}}


def test_accepted_event_has_its_format_stored(make_simulation, inject_faults):
    simulation = make_simulation()
    simulation.create_endpoint("healthy")

    def scenario():
        simulation.configure(format=CUSTOM_FORMAT)
        retry_request(
            simulation, lambda: simulation.admin.post("/events", build_event([1]), key="first")
        ).expect_success()
        simulation.configure()

    def check(_):
        assert {(request.body, request.headers["acme-topic"]) for request in simulation.list_requests("healthy")} == {
            (b"[1]", "email.sent")
        }

    inject_faults(simulation, scenario, check, functions=["api", "dispatcher"])
