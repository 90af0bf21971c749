"""Converts metered usage into the units that AWS bills."""

import math
from collections.abc import Mapping, Sequence

from benchmarks.meter import Invocation
from pombo_core.model.settings import Settings
from pombo_core.operations import prices as list_prices

FULL_CPU_MB = 1769
"""The memory size at which Lambda allocates one full vCPU."""
AWS_CALL_SECONDS = 0.008
RECEIVER_SECONDS = 0.2
ACCESS_LOG_BYTES = 200
LOG_LINE_OVERHEAD_BYTES = 26
"""The bytes that CloudWatch adds to the billed size of each log line."""
_DEFAULT_SETTINGS = Settings()


def compute_billed_seconds(invocation: Invocation, receiver_seconds: float = RECEIVER_SECONDS) -> float:
    """Estimates the billed duration on Lambda, assuming that CPU time never overlaps with I/O."""
    cpu_seconds = invocation.cpu_seconds * max(
        FULL_CPU_MB / _DEFAULT_SETTINGS.get_memory_mb(invocation.function_name), 1
    )
    aws_call_seconds = max(invocation.sequential_call_count * AWS_CALL_SECONDS, invocation.query_seconds)
    receiver_wait_seconds = receiver_seconds if invocation.function_name == "dispatcher" else 0
    return math.ceil((cpu_seconds + aws_call_seconds + receiver_wait_seconds) * 1000) / 1000


def compute_bill(
    invocations: Sequence[Invocation], units: Mapping[str, float], receiver_seconds: float = RECEIVER_SECONDS
) -> dict[str, float]:
    return list_prices.compute_bill(compute_billed_units(invocations, units, receiver_seconds))


def compute_billed_units(
    invocations: Sequence[Invocation], units: Mapping[str, float], receiver_seconds: float = RECEIVER_SECONDS
) -> dict[str, float]:
    """Returns `units`, which the stub counted, plus the HTTP API, Lambda and log usage of `invocations`."""
    request_count = sum(invocation.function_name == "api" for invocation in invocations)
    log_bytes = sum(invocation.log_bytes + invocation.log_lines * LOG_LINE_OVERHEAD_BYTES for invocation in invocations)
    return {
        **units,
        "HTTP requests": request_count,
        "invocations": len(invocations),
        "GB-seconds": sum(
            compute_billed_seconds(invocation, receiver_seconds)
            * _DEFAULT_SETTINGS.get_memory_mb(invocation.function_name)
            / 1024
            for invocation in invocations
        ),
        "log bytes": log_bytes + request_count * (ACCESS_LOG_BYTES + LOG_LINE_OVERHEAD_BYTES),
    }
