"""Compares the accepted events with the attempt log and with the requests that the receivers got."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.soak.receivers import ReceivedRequest
from pombo.resources import Delivery

DeliveryKey = tuple[str, str]
"""An event id and an endpoint id."""


@dataclass(frozen=True)
class AuditResult:
    expected_count: int
    delivered_count: int
    failed_count: int
    lost_count: int
    """Expected deliveries that were neither received and logged as delivered, nor logged as failed permanently."""
    forked_chain_count: int
    """Retry chains whose attempts are not numbered consecutively from 1, or that continue after a delivered attempt."""
    duplicate_count: int
    """Requests with the same attempt id as an earlier request."""
    unexplained_duplicate_count: int
    shared_connection_count: int
    """Connections that carried requests for more than one endpoint."""


def audit_deliveries(
    expected_deliveries: set[DeliveryKey],
    attempts: Iterable[Delivery],
    requests: Iterable[ReceivedRequest],
    kill_times: Sequence[float],
    kill_window_seconds: float,
) -> AuditResult:
    """Counts lost, forked and duplicated deliveries.

    A duplicate is explained if a dispatcher was killed within `kill_window_seconds` after the previous request of the
    same attempt.
    """
    chains: defaultdict[DeliveryKey, list[Delivery]] = defaultdict(list)
    # An attempt that two dispatchers sent can be listed twice. It counts as a duplicate, not as a forked chain.
    attempts_by_id = {
        attempt.id: attempt for attempt in sorted(attempts, key=lambda attempt: attempt.status == "delivered")
    }
    for attempt in sorted(attempts_by_id.values(), key=lambda attempt: attempt.attempt):
        chains[attempt.event_id, attempt.endpoint_id].append(attempt)
    times_by_attempt: defaultdict[str, list[float]] = defaultdict(list)
    endpoints_by_connection: defaultdict[int, set[str]] = defaultdict(set)
    for request in requests:
        endpoints_by_connection[request.connection_id].add(request.endpoint_id)
        times_by_attempt[request.attempt_id].append(request.received_at)

    last_attempts = [chains[key][-1] for key in expected_deliveries if key in chains]
    delivered_count = sum(
        last_attempt.status == "delivered" and last_attempt.id in times_by_attempt for last_attempt in last_attempts
    )
    failed_count = sum(
        last_attempt.status == "failed" and last_attempt.next_attempt_at is None for last_attempt in last_attempts
    )
    duplicate_times = [
        earlier_time for request_times in times_by_attempt.values() for earlier_time, _ in pairwise(request_times)
    ]
    return AuditResult(
        expected_count=len(expected_deliveries),
        delivered_count=delivered_count,
        failed_count=failed_count,
        lost_count=len(expected_deliveries) - delivered_count - failed_count,
        forked_chain_count=sum(map(_is_forked, chains.values())),
        duplicate_count=len(duplicate_times),
        unexplained_duplicate_count=sum(
            not _is_near_kill(kill_times, earlier_time, kill_window_seconds) for earlier_time in duplicate_times
        ),
        shared_connection_count=sum(len(endpoint_ids) > 1 for endpoint_ids in endpoints_by_connection.values()),
    )


def _is_forked(chain: list[Delivery]) -> bool:
    is_sequential = [attempt.attempt for attempt in chain] == list(range(1, len(chain) + 1))
    return not is_sequential or any(attempt.status == "delivered" for attempt in chain[:-1])


def _is_near_kill(kill_times: Sequence[float], received_at: float, kill_window_seconds: float) -> bool:
    # The receiver may read a request shortly after its sender was killed, so the window starts at -0.5 s.
    return any(-0.5 <= killed_at - received_at <= kill_window_seconds for killed_at in kill_times)
