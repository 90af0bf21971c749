"""Estimates a month's AWS bill from per-operation usage. The benchmarks' `estimate_error` checks these figures.

The model assumes that each event is published individually with an idempotency key, and has its own dispatcher
invocation. Batches and backlogs cost less. Only retries to endpoints that time out share invocations.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from pombo_core.aws import schema
from pombo_core.delivery.queues import IDLE_TIMEOUT, MAX_INLINE_BYTES, MAX_TASKS_PER_MESSAGE
from pombo_core.model.endpoint import HEALTHY_WRITE_INTERVAL
from pombo_core.model.settings import Settings
from pombo_core.operations import prices

MONTH_SECONDS = 30 * 86_400
DISPATCHER_LIFETIME_SECONDS = 2 * 3600
"""The assumed lifetime of a dispatcher instance, and therefore of its keyring cache."""
# The resource counts of a deployment with the default settings.
ALARM_COUNT = 29
QUEUE_COUNT = 6
METRIC_COUNT = 3
POLLS_PER_MINUTE = 15
POLLER_COUNT = 5
"""The number of batches that Lambda initially reads from a queue concurrently."""
_SCHEDULE_USD = 0.05
"""The monthly cost of the worker's scheduled redrive, which runs every five minutes."""

_DEFAULT_SETTINGS = Settings()
_API_GB, _PUBLISH_GB, _DISPATCHER_GB = (
    _DEFAULT_SETTINGS.get_memory_mb(name) / 1024 for name in ("api", "publish", "dispatcher")
)
_COMPRESSION_RATIO = 0.65

_PUBLISH_UNITS = {"invocations": 1, "write units": 1, "read units": 2, "byte-months": 450, "log bytes": 220}
"""Usage per published event, excluding the event's data."""
_HTTP_PUBLISH_UNITS = {"HTTP requests": 1, "GB-seconds": 0.055 * _API_GB, "read units": 1, "log bytes": 250}
_IAM_PUBLISH_UNITS = {"GB-seconds": 0.068 * _PUBLISH_GB}
_MESSAGE_UNITS = {"invocations": 1, "GB-seconds": 0.03 * _DISPATCHER_GB, "queue requests": 3, "read units": 1}
"""Usage per message in a delivery queue and the dispatcher, excluding the time spent waiting for receivers."""
_ATTEMPT_UNITS = {
    "GB-seconds": 0.02 * _DISPATCHER_GB,
    "write units": 1,
    "read units": 3,
    "byte-months": 550,
    "log bytes": 415,
    "bytes out": 1735,
}
_PERMANENT_FAILURE_UNITS = {
    "invocations": 1.9,
    "GB-seconds": 0.15,
    "write units": 23.3,
    "read units": 8,
    "queue requests": 1.3,
    "byte-months": 5200,
    "log bytes": 300,
    "bus events": 1,
}
"""Additional usage of a permanently failed delivery, beyond its attempts and their messages."""
_STREAM_WINDOWS_PER_MONTH = 4 * MONTH_SECONDS / schema.ATTEMPTS_STREAM.window_seconds
"""Assumes four shards, each read once per batching window."""
_TIMER_PERIODS_PER_MONTH = MONTH_SECONDS / 600
_TIMERS_PER_FAILURE = 2
_TRANSITIONS_PER_TIMER = 5


class MonthlyUsage(NamedTuple):
    event_count: int
    endpoint_count: int
    fan_out: float = 1
    """The number of endpoints that receive each event."""
    payload_bytes: int = 1024
    receiver_seconds: float = 0.2
    failure_rate: float = 0
    """The fraction of deliveries that time out on every attempt."""
    by_iam: bool = False
    key_store: str = "secrets-manager"


def estimate_line_items(usage: MonthlyUsage) -> dict[str, float]:
    """Return the monthly cost in USD, by line item."""
    root_secrets_usd = len(schema.ROOT_SECRETS) * prices.USD_PER_SECRET_MONTH
    return prices.compute_bill(estimate_units(usage)) | {
        "endpoints' secrets": prices.get_key_store_monthly_cost(usage.key_store, usage.endpoint_count),
        "root secrets": root_secrets_usd,
        "monitoring": prices.USD_PER_DASHBOARD_MONTH
        + ALARM_COUNT * prices.USD_PER_ALARM_MONTH
        + (METRIC_COUNT * prices.USD_PER_METRIC_MONTH if usage.event_count else 0),
        "idle polling": QUEUE_COUNT * POLLS_PER_MINUTE * MONTH_SECONDS / 60 * prices.USD_PER_EMPTY_POLL + _SCHEDULE_USD,
    }


def estimate_units(usage: MonthlyUsage) -> dict[str, float]:
    """Return the monthly usage that depends on the event count, by billing unit."""
    totals = defaultdict[str, float](float)

    def add_units(multiplier: float, unit_amounts: Mapping[str, float]) -> None:
        for unit, amount in unit_amounts.items():
            totals[unit] += multiplier * amount

    event_count, compressed_bytes = usage.event_count, usage.payload_bytes * _COMPRESSION_RATIO
    delivery_count = event_count * usage.fan_out
    failure_count = delivery_count * usage.failure_rate
    retry_count = failure_count * len(_DEFAULT_SETTINGS.retry_schedule)
    message_count = event_count * math.ceil(usage.fan_out / MAX_TASKS_PER_MESSAGE)
    batch_count = retry_count / estimate_retries_per_batch(retry_count / MONTH_SECONDS)
    timeout_count = batch_count + min(failure_count, message_count)
    wait_seconds = (
        timeout_count * _DEFAULT_SETTINGS.timeout_seconds
        + (message_count + batch_count - timeout_count) * usage.receiver_seconds
    )

    add_units(event_count, _PUBLISH_UNITS)
    add_units(event_count, _IAM_PUBLISH_UNITS if usage.by_iam else _HTTP_PUBLISH_UNITS)
    add_units(event_count, {"write units": math.ceil((compressed_bytes + 250) / 1024), "byte-months": compressed_bytes})
    add_units(message_count + batch_count, _MESSAGE_UNITS)
    add_units(retry_count - batch_count, {"queue requests": 2})
    add_units(
        delivery_count + retry_count, _ATTEMPT_UNITS | {"bytes out": _ATTEMPT_UNITS["bytes out"] + usage.payload_bytes}
    )
    add_units(
        retry_count + (message_count if compressed_bytes > MAX_INLINE_BYTES else 0),
        {"read units": math.ceil(compressed_bytes / 4096)},
    )
    add_units(wait_seconds, {"GB-seconds": _DISPATCHER_GB})
    add_units(failure_count, _PERMANENT_FAILURE_UNITS)
    ungrouped_requests = _MESSAGE_UNITS["queue requests"] * message_count * _estimate_ungrouped_fraction(usage)
    totals["fair queue requests"] = totals["queue requests"] - ungrouped_requests

    add_units(_estimate_occupied_slots(delivery_count + retry_count, _STREAM_WINDOWS_PER_MONTH), {"invocations": 1})
    add_units(
        _estimate_occupied_slots(failure_count * _TIMERS_PER_FAILURE, _TIMER_PERIODS_PER_MONTH),
        {"state transitions": _TRANSITIONS_PER_TIMER},
    )
    health_periods = MONTH_SECONDS / HEALTHY_WRITE_INTERVAL.total_seconds()
    add_units(
        _estimate_occupied_slots(delivery_count - failure_count, usage.endpoint_count * health_periods),
        {"write units": 1},
    )
    dispatcher_count = max(wait_seconds, MONTH_SECONDS) / DISPATCHER_LIFETIME_SECONDS
    keyring_reads = _estimate_occupied_slots(delivery_count + retry_count, usage.endpoint_count * dispatcher_count)
    add_units(keyring_reads, {"read units" if usage.key_store == "sealed" else "secret calls": 1})
    return totals


def _estimate_ungrouped_fraction(usage: MonthlyUsage) -> float:
    """Return the fraction of events sent without a message group, given equal workspaces and Poisson arrivals."""
    workspace_count = max(usage.endpoint_count / max(usage.fan_out, 1), 1)
    return math.exp(-usage.event_count / workspace_count * IDLE_TIMEOUT.total_seconds() / MONTH_SECONDS)


def estimate_retries_per_batch(retries_per_second: float) -> float:
    """Return the mean batch size of the `batched` queue, where each poller fills its own batch per window."""
    queue = schema.QUEUES["batched"]
    retries_per_window = retries_per_second * queue.window_seconds
    return (
        min(retries_per_window / _estimate_occupied_slots(retries_per_window, POLLER_COUNT), queue.batch_size)
        if retries_per_window
        else 1
    )


def _estimate_occupied_slots(item_count: float, slot_count: float) -> float:
    """Return the expected number of non-empty slots when `item_count` items are assigned to slots at random."""
    return -slot_count * math.expm1(-item_count / slot_count) if slot_count else 0
