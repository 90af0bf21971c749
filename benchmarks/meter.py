"""Measures the CPU time, AWS calls and log output of each invocation."""

import math
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from tempfile import TemporaryFile
from typing import Any

import boto3

from pombo_core.aws.calls import MAX_PARALLEL

PARTITION_READ_UNITS_PER_SECOND = 3000
"""The maximum read throughput of one DynamoDB partition."""


@dataclass
class Invocation:
    function_name: str
    cpu_seconds: float = 0
    """The CPU time of all threads."""
    seconds: float = 0
    log_bytes: int = 0
    log_lines: int = 0
    aws_calls: list[tuple[str, bool]] = field(default_factory=list)
    """One entry per HTTP request to AWS, including retries: the operation, and True if another thread sent it."""
    read_units_by_partition: Counter[str] = field(default_factory=Counter)
    """The read units that the invocation's queries consumed, by partition key."""

    @property
    def query_seconds(self) -> float:
        """The minimum duration of the queries: the busiest partition's read units at its maximum throughput."""
        return max(self.read_units_by_partition.values(), default=0) / PARTITION_READ_UNITS_PER_SECOND

    @property
    def sequential_call_count(self) -> int:
        """The number of sequential round trips to AWS. Up to `MAX_PARALLEL` concurrent calls count as one."""
        call_groups = [
            [is_concurrent for _, is_concurrent in group] for _, group in groupby(self.aws_calls, itemgetter(0))
        ]
        return sum(math.ceil(len(group) / MAX_PARALLEL) if any(group) else len(group) for group in call_groups)


class Meter:
    def __init__(self, session: boto3.Session) -> None:
        self.invocations: list[Invocation] = []
        self._current_invocation = Invocation("")
        self._thread = threading.current_thread()
        session.events.register("before-send", self._record_call)
        session.events.register("before-parameter-build.dynamodb.Query", self._store_partition_key)
        session.events.register("after-call.dynamodb.Query", self._count_read_units)

    @contextmanager
    def measure_invocation(self, function_name: str) -> Iterator[Invocation]:
        self._current_invocation = invocation = Invocation(function_name)
        self._thread = threading.current_thread()
        with _capture_log_output(invocation):
            started_at, cpu_start = time.perf_counter(), time.process_time()
            yield invocation
            invocation.seconds = time.perf_counter() - started_at
            invocation.cpu_seconds = time.process_time() - cpu_start
        self._current_invocation = Invocation("")
        self.invocations.append(invocation)

    def _record_call(self, event_name: str, **_: Any) -> None:
        is_concurrent = threading.current_thread() is not self._thread
        self._current_invocation.aws_calls.append((event_name.rpartition(".")[2], is_concurrent))

    def _store_partition_key(self, params: dict[str, Any], context: dict[str, Any], **_: Any) -> None:
        context["partition"] = params["ExpressionAttributeValues"][":pk"]["S"]

    def _count_read_units(self, parsed: dict[str, Any], context: dict[str, Any], **_: Any) -> None:
        read_units = parsed.get("ConsumedCapacity", {}).get("CapacityUnits", 0)
        self._current_invocation.read_units_by_partition[context["partition"]] += read_units


@contextmanager
def _capture_log_output(invocation: Invocation) -> Iterator[None]:
    # Redirects the file descriptor, not `sys.stdout`, so that each line costs a system call as it does on Lambda.
    sys.stdout.flush()
    original_stdout = os.dup(1)
    with TemporaryFile() as log_file:
        os.dup2(log_file.fileno(), 1)
        try:
            yield
        finally:
            sys.stdout.flush()
            log_file.seek(0)
            output = log_file.read()
            invocation.log_bytes = len(output)
            invocation.log_lines = output.count(b"\n")
            os.dup2(original_stdout, 1)
            os.close(original_stdout)
