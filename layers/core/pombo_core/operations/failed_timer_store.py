"""Redrives the Step Functions executions of timers that failed to queue their message."""

from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from pombo_core.aws.calls import map_in_parallel
from pombo_core.model.ids import Clock

if TYPE_CHECKING:
    from mypy_boto3_stepfunctions import SFNClient

EXECUTION_PAGE_SIZE = 1000
REDRIVE_WINDOW = timedelta(days=14)
"""Step Functions lists a failed execution for 90 days, but redrives it only for this long."""


class FailedTimerStore:
    def __init__(self, client: SFNClient, state_machine_arn: str, clock: Clock) -> None:
        self._client = client
        self._state_machine_arn = state_machine_arn
        self._clock = clock

    def redrive_page(self) -> int:
        """Redrives up to `EXECUTION_PAGE_SIZE` of the latest failed executions, and returns their count."""
        response = self._client.list_executions(
            stateMachineArn=self._state_machine_arn, statusFilter="FAILED", maxResults=EXECUTION_PAGE_SIZE
        )
        cutoff = self._clock() - REDRIVE_WINDOW
        execution_arns = [
            execution["executionArn"] for execution in response["executions"] if execution["stopDate"] > cutoff
        ]
        return sum(map_in_parallel(self._redrive_execution, execution_arns))

    def _redrive_execution(self, execution_arn: str) -> bool:
        # ListExecutions is eventually consistent, and can return an execution that was already redriven.
        with suppress(self._client.exceptions.ExecutionNotRedrivable):
            self._client.redrive_execution(executionArn=execution_arn)
            return True
        return False
