"""Under any fault in a change of secrets, the endpoint keeps a working key and no keyring is orphaned."""

from tests.reliability.fault_injection import PASSWORD, find_signing_secrets, retry_request, send_test_event

CUSTOM_SECRET = "whsec_" + "A" * 43 + "="


def list_activity_types(simulation):
    return [entry["type"] for entry in simulation.owner.list_all("/webhooks/activity")][::-1]


def prepare_create_scenario(simulation):
    body = {"url": "https://new.example/hook", "signing_secret": CUSTOM_SECRET, "headers": {"X-Key": PASSWORD}}

    def check(response):
        [endpoint] = simulation.owner.list_all("/webhooks")
        assert response.status == 201 or (response.status == 410 and endpoint["id"] in response.error["message"])
        assert list_activity_types(simulation) == ["created"]
        assert find_signing_secrets(send_test_event(simulation, endpoint), [CUSTOM_SECRET])

    return lambda: retry_request(simulation, lambda: simulation.owner.post("/webhooks", body, key="key-1")), check


def test_create_makes_one_endpoint_with_one_keyring(simulation_per_key_store, inject_faults):
    inject_faults(
        simulation_per_key_store, *prepare_create_scenario(simulation_per_key_store), functions=["api", "worker"]
    )


def prepare_rotation_scenario(simulation):
    endpoint = simulation.create_endpoint("one")
    simulation.run_until_idle()
    path = f"/webhooks/{endpoint['id']}/rotate-secret"
    old_secret = endpoint["signing_secret"]

    def check(response):
        assert response.status in (200, 410)
        assert list_activity_types(simulation) == ["created", "secret_rotated"]
        # A second rotation would have dropped the secret that the receiver still uses.
        request = send_test_event(simulation, endpoint)
        assert find_signing_secrets(request, [old_secret])
        assert len(request.headers["webhook-signature"].split()) == 2
        assert response.status == 410 or find_signing_secrets(request, [response.json["signing_secret"]])

    return lambda: retry_request(simulation, lambda: simulation.owner.post(path, key="key-1")), check


def test_rotation_happens_once_and_keeps_the_previous_secret_valid(simulation_per_key_store, inject_faults):
    inject_faults(
        simulation_per_key_store, *prepare_rotation_scenario(simulation_per_key_store), functions=["api", "worker"]
    )


def test_edit_of_auth_keeps_the_signing_secret(simulation_per_key_store, inject_faults):
    simulation = simulation_per_key_store
    endpoint = simulation.create_endpoint("one", auth={"type": "bearer", "token": "old-token"})
    simulation.run_until_idle()
    path = f"/webhooks/{endpoint['id']}"
    change = {"auth": {"type": "bearer", "token": PASSWORD}}

    def check(_):
        assert list_activity_types(simulation) == ["created", "updated"]
        request = send_test_event(simulation, endpoint)
        assert request.headers["authorization"] == f"Bearer {PASSWORD}"
        assert find_signing_secrets(request, [endpoint["signing_secret"]])

    inject_faults(
        simulation,
        lambda: retry_request(simulation, lambda: simulation.owner.patch(path, change)).expect_success(),
        check,
        functions=["api"],
    )


def test_new_root_key_is_applied_to_every_sealed_keyring(make_simulation, inject_faults):
    simulation = make_simulation(key_store="sealed")
    endpoint = simulation.create_endpoint("one")
    simulation.run_until_idle()

    def check(rotation):
        [keyring_row] = [row for row in simulation.scan_rows("registry") if row["sk"]["S"].startswith("keyring#")]
        assert rotation["id"] in keyring_row["d"]["S"]
        assert find_signing_secrets(send_test_event(simulation, endpoint), [endpoint["signing_secret"]])

    def scenario():
        return retry_request(
            simulation, lambda: simulation.admin.post("/root-key/rotate", key="key-1")
        ).expect_success()

    inject_faults(simulation, scenario, check, functions=["worker"])
