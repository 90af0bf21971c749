"""Under any fault, a deletion eventually erases all of its target's data and no other data."""

import pytest

from tests.reliability.fault_injection import retry_request

FUNCTIONS_BY_KEY_STORE = [("secrets-manager", ["api", "worker"]), ("sealed", ["api"])]
"""The worker's erasure does not depend on the key store, so faults are injected into it only once."""


def create_endpoint_with_history(simulation):
    endpoint = simulation.create_endpoint("deleted", 503, 200, rate_limit=100)
    simulation.publish_event(key="key-1")
    simulation.run_until_idle()
    return endpoint


def build_delete_scenario(simulation, client, path):
    def scenario():
        assert retry_request(simulation, lambda: client.delete(path)).status in (200, 404)

    return scenario


@pytest.mark.parametrize(("key_store", "functions"), FUNCTIONS_BY_KEY_STORE)
def test_deleted_endpoint_leaves_only_its_audit_log_entries(make_simulation, inject_faults, key_store, functions):
    simulation = make_simulation(key_store=key_store)
    endpoint = create_endpoint_with_history(simulation)

    def check(_):
        assert simulation.scan_rows("attempts") == simulation.list_keyrings() == []
        remaining_rows = [row for row in simulation.scan_rows("registry") if endpoint["id"] in str(row)]
        assert all(row["pk"]["S"].endswith("#activity") for row in remaining_rows)
        assert [row["endpoints"] for row in simulation.scan_rows("registry") if "endpoints" in row] == [{"N": "0"}]
        assert [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")] == ["removed", "created"]

    inject_faults(
        simulation,
        build_delete_scenario(simulation, simulation.owner, f"/webhooks/{endpoint['id']}"),
        check,
        functions=functions,
    )


def prepare_workspace_deletion(simulation):
    simulation.create_workspace("other")
    simulation.publish_event(workspace="other")
    initial_rows = simulation.scan_rows()
    simulation.create_member("ana")
    create_endpoint_with_history(simulation)
    [workspace_uid] = [row["uid"]["S"] for row in initial_rows if row["pk"]["S"] == "workspace#acme"]
    unrelated_rows = sorted(str(row) for row in initial_rows if workspace_uid not in str(row))

    def check(_):
        assert sorted(map(str, simulation.scan_rows())) == unrelated_rows
        assert simulation.list_keyrings() == []

    return build_delete_scenario(simulation, simulation.admin, "/workspaces/acme"), check


@pytest.mark.parametrize(("key_store", "functions"), FUNCTIONS_BY_KEY_STORE)
def test_deleted_workspace_leaves_no_data(make_simulation, inject_faults, key_store, functions):
    simulation = make_simulation(key_store=key_store)
    inject_faults(simulation, *prepare_workspace_deletion(simulation), functions=functions)
