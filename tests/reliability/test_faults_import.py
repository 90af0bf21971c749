"""Under any fault, an import or a keyring migration duplicates, loses and orphans nothing."""

import pytest

from tests.reliability.fault_injection import PASSWORD, find_signing_secrets, retry_request, send_test_event

SECRET = "whsec_" + "A" * 43 + "="


def test_import_creates_each_endpoint_once(simulation, inject_faults):
    endpoint = {"url": "https://new.example/hook", "signing_secret": SECRET, "headers": {"X-Key": PASSWORD}}
    lines = [{"workspace": "acme", "endpoints": [endpoint]}, {"workspace": "new"}]

    def check(_):
        [imported_endpoint] = simulation.owner.list_all("/webhooks")
        assert [workspace["id"] for workspace in simulation.admin.list_all("/workspaces")] == ["new", "acme"]
        assert find_signing_secrets(send_test_event(simulation, imported_endpoint), [SECRET])

    def scenario():
        return retry_request(simulation, lambda: simulation.admin.post("/imports", {"lines": lines})).expect_success()

    inject_faults(simulation, scenario, check, functions=["api"])


@pytest.mark.parametrize(("old_store", "new_store"), [("secrets-manager", "sealed"), ("sealed", "secrets-manager")])
def test_keyring_is_readable_at_every_step_of_a_migration(make_simulation, inject_faults, old_store, new_store):
    simulation = make_simulation(key_store=old_store)
    endpoint = simulation.create_endpoint("one", headers={"X-Key": PASSWORD})
    simulation.run_until_idle()
    simulation.configure(key_store=new_store)

    def move_keyrings():
        response = simulation.admin.post("/keyrings/move")
        [endpoint_document] = [
            row["d"]["S"] for row in simulation.scan_rows("registry") if row["sk"]["S"].startswith("endpoint#wh_")
        ]
        assert any("ring_" + name.rpartition("ring_")[2] in endpoint_document for name in simulation.list_keyrings())
        return response

    def check(_):
        assert [name.startswith("keyring#") for name in simulation.list_keyrings()] == [new_store == "sealed"]
        request = send_test_event(simulation, endpoint)
        assert (bool(find_signing_secrets(request, [endpoint["signing_secret"]])), request.headers["x-key"]) == (
            True,
            PASSWORD,
        )

    inject_faults(
        simulation,
        lambda: retry_request(simulation, move_keyrings).expect_success(),
        check,
        functions=["api", "worker"],
    )
