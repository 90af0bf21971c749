from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from benchmarks.soak.audit import audit_deliveries
from benchmarks.soak.receivers import ReceivedRequest
from benchmarks.soak.run import SoakPlan, run_soak_test
from pombo.resources import Delivery

NOW = datetime(2030, 1, 1, tzinfo=UTC)
EXPECTED_DELIVERIES = {("evt", "wh")}


def build_attempt(attempt_number, status, next_attempt_at=None):
    return Delivery(
        f"dlv{attempt_number}",
        "wh",
        "evt",
        "a.b",
        "publish",
        status,
        True,
        None,
        None,
        1,
        attempt_number,
        3,
        None,
        NOW,
        NOW,
        next_attempt_at,
        next_attempt_at is not None,
    )


def build_request(received_at, endpoint_id="wh"):
    return ReceivedRequest("evt", endpoint_id, "dlv1", received_at, connection_id=1)


@pytest.mark.parametrize(
    ("attempts", "requests", "expected_lost"),
    [
        ([], [], 1),
        ([], [build_request(0)], 1),
        ([build_attempt(1, "delivered")], [], 1),
        ([build_attempt(1, "failed", NOW)], [build_request(0)], 1),
        ([build_attempt(1, "delivered")], [build_request(0)], 0),
        ([build_attempt(2, "failed"), build_attempt(1, "failed", NOW)], [], 0),
    ],
)
def test_audit_counts_delivery_without_valid_final_outcome_as_lost(attempts, requests, expected_lost):
    assert audit_deliveries(EXPECTED_DELIVERIES, attempts, requests, [], 3).lost_count == expected_lost


@pytest.mark.parametrize(
    "attempts",
    [
        [build_attempt(1, "failed"), replace(build_attempt(1, "failed"), id="other")],
        [build_attempt(1, "delivered"), build_attempt(2, "failed")],
    ],
)
def test_audit_detects_forked_retry_chain(attempts):
    assert audit_deliveries(EXPECTED_DELIVERIES, attempts, [], [], 3).forked_chain_count == 1


@pytest.mark.parametrize(("kill_times", "expected_unexplained"), [([], 1), ([90], 1), ([102], 0), ([104], 1)])
def test_audit_attributes_duplicate_only_to_kill_soon_after_request(kill_times, expected_unexplained):
    result = audit_deliveries(
        EXPECTED_DELIVERIES, [build_attempt(1, "delivered")], [build_request(100), build_request(110)], kill_times, 3
    )
    assert (result.duplicate_count, result.unexplained_duplicate_count) == (1, expected_unexplained)


def test_audit_detects_connection_shared_by_two_endpoints():
    assert (
        audit_deliveries(
            EXPECTED_DELIVERIES, [], [build_request(0), build_request(1, "other")], [], 3
        ).shared_connection_count
        == 1
    )


def test_small_soak_run_loses_no_events():
    result = run_soak_test(
        SoakPlan(event_count=60, workspace_count=5, probe_count=4, timeout_seconds=0.5, kill_interval_seconds=1), print
    )
    assert result.audit.delivered_count >= 60
    assert result.audit.failed_count > 0
    assert (result.audit.lost_count, result.audit.forked_chain_count, result.dead_letter_count) == (0, 0, 0)
    assert result.audit.shared_connection_count == 0
