import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from pombo_core.aws import schema
from pombo_local.functions import MAX_PAYLOAD_BYTES, FunctionError, FunctionPool, PayloadTooLargeError


@pytest.fixture
def pool(fork_server):
    return FunctionPool(fork_server, "dispatcher", 2, {"GREETING": "olá"})


def invoke_function(pool, **event):
    return json.loads(pool.invoke(json.dumps(event).encode()))


def test_handler_receives_environment_and_remaining_time(pool):
    response = invoke_function(pool)
    assert response["greeting"] == "olá"
    assert 0 < response["remaining"] <= schema.TIMEOUT_SECONDS["dispatcher"] * 1000


def test_sequential_invocations_reuse_warm_process(pool):
    assert invoke_function(pool)["pid"] == invoke_function(pool)["pid"]


def test_concurrent_invocations_use_separate_processes_up_to_pool_size(pool, tmp_path):
    with ThreadPoolExecutor(6) as executor:
        pids = set(executor.map(lambda _: invoke_function(pool, meet=str(tmp_path))["pid"], range(6)))
    assert len(pids) == 2
    assert pids == pool.pids


def test_handler_output_is_forwarded(pool, output_lines):
    invoke_function(pool, print="ação")
    assert ("dispatcher", "ação") in iter(lambda: output_lines.get(timeout=30), None)


def test_handler_that_raises_keeps_its_process(pool):
    pid = invoke_function(pool)["pid"]
    with pytest.raises(FunctionError, match="boom") as exc_info:
        invoke_function(pool, **{"raise": "boom"})
    assert exc_info.value.error_type == "ValueError"
    assert invoke_function(pool)["pid"] == pid


def test_process_exit_fails_invocation_and_process_is_replaced(pool):
    with pytest.raises(FunctionError, match="exited during an invocation"):
        invoke_function(pool, exit=True)
    assert {invoke_function(pool)["pid"]} == pool.pids


def test_idle_process_exit_fails_no_invocation(pool):
    pid = invoke_function(pool)["pid"]
    os.kill(pid, signal.SIGKILL)
    while psutil.pid_exists(pid):
        time.sleep(0.01)
    assert invoke_function(pool)["pid"] != pid


def test_invocation_exceeding_timeout_is_terminated(pool, monkeypatch):
    process = psutil.Process(invoke_function(pool)["pid"])
    monkeypatch.setitem(schema.TIMEOUT_SECONDS, "dispatcher", 0.1)
    with pytest.raises(FunctionError, match="timed out"):
        invoke_function(pool, sleep=600)
    process.wait(30)
    assert not pool.pids


def test_lambda_payload_limit_applies_to_request_and_response(pool):
    assert invoke_function(pool, padding=MAX_PAYLOAD_BYTES - 200)
    with pytest.raises(FunctionError, match="6 MB"):
        invoke_function(pool, padding=MAX_PAYLOAD_BYTES)
    with pytest.raises(PayloadTooLargeError):
        invoke_function(pool, ignored="x" * MAX_PAYLOAD_BYTES)
