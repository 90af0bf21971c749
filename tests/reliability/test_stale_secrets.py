"""Secrets Manager is eventually consistent: a new secret or version can be briefly invisible."""

from tests.reliability.fault_injection import find_signing_secrets, get_attempt_chains, send_test_event


def test_keyring_that_has_not_propagated_consumes_no_attempt(simulation):
    simulation.stale_secrets.lag_seconds = 5
    simulation.create_endpoint("one")
    event_id = simulation.publish_event()
    simulation.run_pending()
    assert simulation.list_requests("one") == []
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): [200]}
    assert simulation.owner.list_all("/webhooks/deliveries")[0]["attempt"] == 1


def test_leaked_secret_does_not_sign_while_its_successor_propagates(simulation):
    endpoint = simulation.create_endpoint("one")
    send_test_event(simulation, endpoint)
    simulation.run_until_idle()
    simulation.stale_secrets.lag_seconds = 5
    rotation = simulation.owner.post(
        f"/webhooks/{endpoint['id']}/rotate-secret", {"previous_secret_grace_hours": 0}
    ).expect_success()
    simulation.publish_event()
    for _ in range(10):
        simulation.advance_and_run(1)
    _, request = simulation.list_requests("one")
    assert find_signing_secrets(request, [endpoint["signing_secret"], rotation["signing_secret"]]) == [
        rotation["signing_secret"]
    ]


def test_test_send_and_rotation_immediately_after_create_wait_for_the_keyring(simulation):
    simulation.stale_secrets.lag_seconds = 1
    endpoint = simulation.create_endpoint("one")
    rotation = simulation.owner.post(f"/webhooks/{endpoint['id']}/rotate-secret").expect_success()
    secrets = [endpoint["signing_secret"], rotation["signing_secret"]]
    assert find_signing_secrets(send_test_event(simulation, endpoint), secrets) == secrets


def test_missing_keyring_ends_in_a_logged_failure_that_can_be_recovered(simulation):
    simulation.stale_secrets.lag_seconds = 3 * 3600
    endpoint = simulation.create_endpoint("one")
    event_id = simulation.publish_event()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): ["signing_key_unreadable"]}
    assert simulation.get_endpoint(endpoint)["consecutive_failures"] == 0

    simulation.stale_secrets.lag_seconds = 0
    simulation.owner.post(f"/webhooks/{endpoint['id']}/recover", {"since": "2027-03-01"}).expect_success()
    simulation.run_until_idle()
    assert get_attempt_chains(simulation) == {("one", event_id): ["signing_key_unreadable", 200]}


def test_root_key_that_propagates_late_is_still_applied_to_every_keyring(make_simulation):
    simulation = make_simulation(key_store="sealed")
    endpoint = simulation.create_endpoint("one")
    simulation.stale_secrets.lag_seconds = 5
    version = simulation.admin.post("/root-key/rotate").expect_success()["id"]
    simulation.run_pending()
    assert version not in str(simulation.scan_rows("registry"))
    simulation.run_until_idle()
    assert version in str(simulation.scan_rows("registry"))
    assert find_signing_secrets(send_test_event(simulation, endpoint), [endpoint["signing_secret"]])
