"""Shared helpers for the statistics tests."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from statistics import median_low

import pytest

from pombo_core.history import rollups
from pombo_core.model.attempt import Attempt, Task
from pombo_core.model.ids import get_id_lower_bound
from pombo_functions.container import Container


def use_small_rollups(monkeypatch):
    """Lowers the rollup thresholds, so that a few dozen attempts fill every level and each triggers a rollup."""
    for name, value in {
        "MIN_ROLLUP_ATTEMPTS": 2,
        "MAX_ROLLUP_ATTEMPTS": 4,
        "MAX_ROLLUP_CHILDREN": 3,
        "SAMPLED_SUFFIX": "",
    }.items():
        monkeypatch.setattr(rollups, name, value)


def seed_attempts(deployment, endpoint, count, hours, rng):
    """Writes `count` random attempts from the last `hours` hours to the attempt log, and returns them."""
    container = Container(deployment.settings, deployment.environment, deployment.session)
    workspace_uid = container.workspace_store.find("acme").uid
    attempts = []
    for _ in range(count):
        attempted_at = datetime.now(UTC) - timedelta(hours=hours * rng.random())
        event_id = get_id_lower_bound("evt", attempted_at) + rng.randbytes(8).hex()
        task = Task.for_first_attempt(
            workspace_uid, endpoint["id"], event_id, rng.choice(["email.sent", "email.opened"])
        )
        status_code, was_sent = rng.choice([(200, 1), (200, 1), (204, 1), (500, 1), (None, 1), (None, None)])
        status = "delivered" if status_code in (200, 204) else "failed"
        attempts.append(Attempt(task, status, attempted_at, 5, was_sent and rng.randint(5, 900), status_code))
    container.attempt_store.add_to_log(attempts)
    return attempts


def get_outcome(attempt):
    return attempt.status if attempt.was_sent else "not_sent"


def assert_counts(stats, attempts):
    outcomes = Counter(map(get_outcome, attempts))
    sent_attempts = [attempt for attempt in attempts if attempt.was_sent]
    median = (
        pytest.approx(median_low(attempt.duration_ms for attempt in sent_attempts), rel=0.05, abs=1)
        if sent_attempts
        else None
    )
    assert stats["totals"] == {
        "attempts": len(attempts),
        **{name: outcomes[name] for name in ("delivered", "failed", "not_sent")},
        "median_duration_ms": median,
    }
    assert {entry["id"]: entry["count"] for entry in stats["events"]} == Counter(
        attempt.task.event_type for attempt in attempts
    )
    assert {entry["id"]: entry["count"] for entry in stats["codes"]} == Counter(
        str(attempt.status_code or "none") for attempt in sent_attempts
    )


def list_rollup_rows(deployment, level=""):
    return [row for row in deployment.scan_rows("attempts") if row["sk"]["S"].startswith(f"span{level}")]
