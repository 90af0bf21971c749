"""Under any worker fault, a redrive loses no message and an erasure leaves no dead letter."""

from pombo_core.aws import schema
from tests.reliability.fault_injection import empty_scenario, get_attempt_chains
from tests.support.sources import build_event, disable_long_polling, list_published_events, move_to_dead_letter_queue


def test_dead_letters_and_skipped_jobs_are_redriven_and_processed_once(make_simulation, inject_faults):
    simulation = disable_long_polling(make_simulation(ingest={"queue": True}))
    simulation.create_endpoint("one")
    deleted_endpoint = simulation.create_endpoint("deleted", event_types=["domain.*"])
    simulation.run_until_idle()
    waiting_event_id = simulation.publish_event()
    simulation.send_message(build_event(type="domain.deleted"))
    simulation.owner.delete(f"/webhooks/{deleted_endpoint['id']}").expect_success()
    simulation.get_stream_batches("registry").clear()
    for queue in ("first", "ingest"):
        move_to_dead_letter_queue(simulation, queue)

    def scenario():
        simulation.run_scheduled_worker()
        simulation.advance_and_run(schema.REDRIVE_INTERVAL_SECONDS)
        if (
            simulation.count_messages("first", "dlq")
            or simulation.count_messages("ingest", "dlq")
            or "chore#" in str(simulation.scan_rows("registry"))
        ):
            simulation.run_scheduled_worker()

    def check(_):
        assert (len(list_published_events(simulation.owner)), simulation.list_message_bodies("ingest", "dlq")) == (
            2,
            [],
        )
        assert get_attempt_chains(simulation)["one", waiting_event_id] == [200]

    inject_faults(simulation, scenario, check, functions=["worker"])


def test_workspace_deletion_erases_all_its_dead_letters_and_no_others(make_simulation, inject_faults):
    simulation = disable_long_polling(make_simulation(ingest={"queue": True}))
    simulation.create_workspace("globex")
    for name in ("acme", "globex"):
        simulation.send_message(build_event(workspace=name, type="unknown.type"))
    simulation.run_until_idle()
    simulation.admin.delete("/workspaces/acme").expect_success()

    def check(_):
        [remaining_body] = simulation.list_message_bodies("ingest", "dlq")
        assert "globex" in remaining_body

    inject_faults(simulation, empty_scenario, check, functions=["worker"])
