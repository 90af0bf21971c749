"""Runs a scenario once to record its AWS calls, and then once for each fault at each call."""

from collections import Counter, defaultdict
from urllib.parse import urlsplit

from standardwebhooks import Webhook, WebhookVerificationError

from pombo_core.aws import schema
from tests.reliability.faults import FAULTS, DuplicateInvocation, Stall

PASSWORD = "hunter2-hunter2"
"""The value of `auth` and `headers`. Like a signing secret, it must never appear outside the key store."""


class InvariantViolationError(AssertionError):
    """A scenario that passes without faults violates an invariant after an injected fault."""


def inject_faults(simulation, scenario, check, *, functions, faults=FAULTS):
    """Runs the scenario with each fault, and returns the number of AWS calls and the number of faults injected.

    After each run, once the simulation is idle, `check` receives the scenario's return value.
    """
    simulation.paused_functions = {"tally"} - set(functions)
    restore_snapshot = simulation.take_snapshot()

    def run_scenario(target_index=None, fault=None):
        restore_snapshot()
        simulation.intercept_calls(functions, lambda index, _: fault if index == target_index else None)
        result = scenario()
        simulation.run_until_idle()
        calls = simulation.calls
        simulation.intercept_calls(())
        simulation.injected_fault = fault and (calls[target_index], fault)
        assert_invariants(simulation)
        check(result)
        assert_no_secret_leaked(simulation)
        return calls

    baseline_calls = run_scenario()
    assert {call.function for call in baseline_calls} == set(functions)
    cases = [(index, fault) for index, call in enumerate(baseline_calls) for fault in faults if fault.applies_to(call)]
    for index, fault in cases:
        case_label = f"{fault.__name__} at call {index + 1} of {len(baseline_calls)}, {baseline_calls[index]}"
        try:
            calls = run_scenario(index, fault)
        except AssertionError as error:
            raise InvariantViolationError(f"{case_label}: {error}") from error
        assert calls[: index + 1] == baseline_calls[: index + 1], (
            f"The scenario made different AWS calls before {case_label}"
        )
    return len(baseline_calls), len(cases)


def empty_scenario():
    """A scenario that does nothing, for tests whose work is already queued."""


def retry_request(simulation, send_request):
    """Retries the request, as a client does, while the response is retryable."""
    for delay_seconds in (1, 2, 20, None):
        response = send_request()
        assert response.status != 500, response.text
        if response.status < 500 and "idempotency_in_progress" not in response.text:
            return response
        assert delay_seconds, response.text
        simulation.advance_and_run(delay_seconds)
    return None


def assert_invariants(simulation):
    """Asserts the invariants that must hold after any scenario."""
    dead_letters = {name: simulation.list_message_bodies(name, "dlq") for name in schema.QUEUES if name != "ingest"}
    assert not any(dead_letters.values()), f"dead letters: {dead_letters}"
    registry_rows = simulation.scan_rows("registry")
    assert not [row for row in registry_rows if row["pk"]["S"].startswith(schema.OUTBOX_PREFIX)], (
        "a job is still in the outbox"
    )

    endpoint_documents = [row["d"]["S"] for row in registry_rows if row["sk"]["S"].startswith("endpoint#wh_")]
    keyring_ids = ["ring_" + name.rpartition("ring_")[2] for name in simulation.list_keyrings()]
    assert all(any(keyring_id in document for keyring_id in keyring_ids) for document in endpoint_documents), (
        "an endpoint has no keyring"
    )
    assert len(keyring_ids) == len(endpoint_documents), "a keyring is orphaned"

    call, fault = simulation.injected_fault or (None, None)
    requests = simulation.external.requests
    if fault is not DuplicateInvocation:
        assert not any(request.was_recorded for request in requests), "a recorded attempt was sent again"
    if fault is Stall or not (call and call.function == "dispatcher"):
        assert max(Counter(request.attempt_id for request in requests).values(), default=1) == 1, (
            "an attempt was sent twice"
        )


def assert_no_secret_leaked(simulation):
    captured_output = " ".join(simulation.external.captured_output)
    assert not any(marker in captured_output for marker in ("whsec_", "whsk_", PASSWORD)), (
        "a secret appeared in a log or in an AWS call"
    )


def get_attempt_chains(simulation, owner=None):
    """Returns each logged attempt's status code, or else its error, by receiver and event.

    Asserts that the receivers got exactly the attempts that the log records as sent.
    """
    owner = owner or simulation.owner
    receiver_names = {
        endpoint["id"]: urlsplit(endpoint["url"]).hostname.removesuffix(".example")
        for endpoint in owner.list_all("/webhooks")
    }
    attempts = owner.list_all("/webhooks/deliveries", limit=100)[::-1]
    sent_attempt_ids = {
        request.attempt_id
        for request in simulation.external.requests
        if request.headers["x-pombo-webhook-id"] in receiver_names
    }
    assert {attempt["id"] for attempt in attempts if attempt["response_code"]} <= sent_attempt_ids, (
        "the log has an attempt that was never sent"
    )
    assert sent_attempt_ids <= {attempt["id"] for attempt in attempts}, "an attempt was sent but is not in the log"
    attempt_chains = defaultdict(list)
    for attempt in attempts:
        attempt_chains[receiver_names[attempt["endpoint_id"]], attempt["event_id"]].append(
            attempt["response_code"] or attempt["error"]
        )
    return dict(attempt_chains)


def find_signing_secrets(request, secrets):
    """Returns the secrets with which the Standard Webhooks library verifies the request."""

    def is_signed_with(secret):
        try:
            Webhook(secret).verify(request.body, request.headers)
        except WebhookVerificationError:
            return False
        return True

    return [secret for secret in secrets if is_signed_with(secret)]


def send_test_event(simulation, endpoint):
    """Sends a test event, and returns the request that the receiver got."""
    assert simulation.owner.post(f"/webhooks/{endpoint['id']}/test").expect_success()["delivery"]["response_code"]
    return simulation.external.requests[-1]
