"""Polling for results that a server or another process produces asynchronously."""

import time

POLL_INTERVAL_SECONDS = 0.1


def wait_until(condition, timeout=30):
    """Calls `condition` until it returns a truthy value, and returns that value. Fails after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() >= deadline:
            raise AssertionError(f"Condition not met within {timeout:g} s; last value: {value!r}.")
        time.sleep(POLL_INTERVAL_SECONDS)
    return value
