"""Runs recoveries. A *recovery* sends an endpoint every event in a time range that was not delivered to it.

`recovery_service` starts one, `steps` runs it as a chain of jobs, and `retry_tracking` counts the results of retries.
"""
