"""Defines the faults of an AWS call, and a simulation that records the functions' calls and injects those faults."""

import time
from functools import partial
from typing import NamedTuple

from botocore.awsrequest import AWSResponse
from botocore.exceptions import BotoCoreError, ClientError, ReadTimeoutError

from pombo_core.model.errors import UnavailableError
from pombo_functions.handler_support import report_batch_failures
from tests.reliability.roles import build_role_check
from tests.reliability.simulation import Simulation
from tests.support.strict_aws import build_error_response

STALL_SECONDS = 3


class ProcessCrashError(BaseException):
    """Simulates a process crash. `except Exception` does not catch it."""


class AwsCall(NamedTuple):
    function: str
    operation: str
    entry_count: int
    """The number of entries, if the call is a batch call, or else 0."""

    @property
    def is_read(self):
        return self.operation.startswith(("Get", "BatchGet", "Query", "Scan"))


class Fault:
    """Base class of faults. botocore's hooks call its methods at each stage of one AWS call."""

    @staticmethod
    def applies_to(call):
        return True

    def __init__(self, invocation):
        self.invocation = invocation

    def prepare(self, operation, params):
        """Runs before the parameters are serialized, and may modify `params`."""

    def before(self):
        """Runs before the call, and may return a response that replaces AWS's."""

    def after_send(self):
        """Runs after AWS has executed the call and before botocore gets the response, also on each retry."""

    def after(self, response):
        """Runs after the response is parsed, and may modify `response`."""


class CrashBeforeCall(Fault):
    def before(self):
        self.invocation.crash()


class CrashAfterCall(Fault):
    def after(self, response):
        self.invocation.crash()


class Throttling(Fault):
    """The call is throttled until botocore's retries are exhausted."""

    def before(self):
        return build_error_response("ThrottlingException")


class TransactionConflict(Fault):
    """The call conflicts with a concurrent transaction."""

    @staticmethod
    def applies_to(call):
        return call.operation in ("TransactWriteItems", "PutItem", "UpdateItem", "DeleteItem")

    def prepare(self, operation, params):
        self._cancellation_reasons = [{"Code": "TransactionConflict"} for _ in params.get("TransactItems", ())]

    def before(self):
        if self._cancellation_reasons:
            return build_error_response("TransactionCanceledException", CancellationReasons=self._cancellation_reasons)
        return build_error_response("TransactionConflictException")


class SingleTimeout(Fault):
    """The call succeeds, its response is lost, and botocore retries it."""

    remaining_timeouts = 1

    @staticmethod
    def applies_to(call):
        return not call.is_read

    def after_send(self):
        if self.remaining_timeouts:
            self.remaining_timeouts -= 1
            raise ReadTimeoutError(endpoint_url="AWS")


class PersistentTimeout(SingleTimeout):
    """The call succeeds, but it and all its retries time out, so the function sees a failure."""

    remaining_timeouts = 100


class PartialBatchFailure(Fault):
    """A batch call returns 200, and reports every second entry as unprocessed."""

    @staticmethod
    def applies_to(call):
        # DynamoDB raises a throttling error if it can process no entry of a batch.
        return call.entry_count > (1 if call.operation.startswith("Batch") else 0)

    def prepare(self, operation, params):
        self._fails_all_entries = False
        if "Entries" in params:
            failed_entries = params["Entries"][::2]
            processed_entries = params["Entries"][1::2]
            params["Entries"] = processed_entries or failed_entries
            self._fails_all_entries = not processed_entries
            self._failure_fields = {
                "Failed": [
                    {"Id": failed_entry.get("Id"), "SenderFault": False, "Code": "InternalError"}
                    for failed_entry in failed_entries
                ],
                "FailedEntryCount": len(failed_entries),
                "Entries": [{"ErrorCode": "InternalFailure"} for _ in failed_entries],
            }
            return
        request_items = params["RequestItems"]
        partitions = ({}, {})
        for index, (table, entry) in enumerate(_list_batch_entries(params)):
            if operation == "BatchGetItem":
                partitions[index % 2].setdefault(table, request_items[table] | {"Keys": []})["Keys"].append(entry)
            else:
                partitions[index % 2].setdefault(table, []).append(entry)
        params["RequestItems"] = partitions[1]
        self._failure_fields = {"UnprocessedKeys" if operation == "BatchGetItem" else "UnprocessedItems": partitions[0]}

    def before(self):
        return (AWSResponse("", 200, {}, None), {}) if self._fails_all_entries else None

    def after(self, response):
        response.update(self._failure_fields)


class PartialBatchCrash(PartialBatchFailure):
    @staticmethod
    def applies_to(call):
        return call.entry_count > 1

    def after(self, response):
        self.invocation.crash()


class DuplicateInvocation(Fault):
    """Another process receives the same request or messages, and completes before this call is made."""

    def before(self):
        self.invocation.run_duplicate()


class Stall(Fault):
    """The call is delayed by `STALL_SECONDS`, during which other processes run the work that becomes due."""

    def before(self):
        self.invocation.stall()


FAULTS = [
    CrashBeforeCall,
    CrashAfterCall,
    Throttling,
    TransactionConflict,
    SingleTimeout,
    PersistentTimeout,
    PartialBatchFailure,
    PartialBatchCrash,
    DuplicateInvocation,
]


def _list_batch_entries(params):
    if "RequestItems" not in params:
        return params.get("Entries", [])
    tables = params["RequestItems"].items()
    return [
        (table, entry)
        for table, table_request in tables
        for entry in (table_request if isinstance(table_request, list) else table_request["Keys"])
    ]


class _Invocation:
    def __init__(self, function, run_duplicate, stall):
        self.function = function
        self.run_duplicate = run_duplicate
        self.stall = stall
        self.has_crashed = False

    def crash(self):
        self.has_crashed = True
        raise ProcessCrashError


class FaultySimulation(Simulation):
    def _configure_session(self):
        super()._configure_session()
        self._invocations = []
        self.injected_fault = None
        self.is_stalling = False
        self._check_role = build_role_check(self)
        self.intercept_calls(())
        hooks = self.function_session.events
        hooks.register("provide-client-params", self._prepare_call)
        hooks.register("before-call", lambda context, **_: context["fault"].before())
        hooks.register_last("before-send", lambda request, **_: request.context["fault"].after_send())
        hooks.register("after-call", lambda context, parsed, **_: context["fault"].after(parsed))

    def intercept_calls(self, functions, select_fault=lambda index, call: None):
        """Records the AWS calls of `functions` in `calls`. `select_fault` returns each call's fault class, or None."""
        self._intercepted_functions = functions
        self._select_fault = select_fault
        self.calls = []

    def inject_fault_once(self, function, fault, predicate):
        """Injects `fault` into the first AWS call of `function` that matches `predicate`."""
        pending_faults = [fault]
        self.intercept_calls(
            [function], lambda _, call: pending_faults.pop() if pending_faults and predicate(call) else None
        )

    def run_for(self, seconds):
        """Advances the clock by `seconds`, and runs each message or timer when it becomes due."""
        end_time = time.time() + seconds
        self.run_pending()
        while (due_time := self.get_next_due_time()) is not None and max(due_time, time.time()) < end_time:
            self.advance_and_run(max(due_time - time.time(), 0) + 0.002)
        self.advance_clock(max(end_time - time.time(), 0))

    def _stall(self, function):
        # A stream delivers a batch to one process at a time.
        paused_functions = self.paused_functions
        self.paused_functions = self.paused_functions | {function}
        self.is_stalling = True
        self.run_for(STALL_SECONDS)
        self.paused_functions = paused_functions
        self.is_stalling = False

    def _prepare_call(self, params, model, context, **_):
        invocation, fault = self._invocations[-1], None
        if invocation.has_crashed:
            raise ProcessCrashError
        self._check_role(invocation.function, model, params)
        if invocation.function in self._intercepted_functions:
            self.calls.append(AwsCall(invocation.function, model.name, len(_list_batch_entries(params))))
            fault = self._select_fault(len(self.calls) - 1, self.calls[-1])
        context["fault"] = (fault or Fault)(invocation)
        context["use_http"] = fault is not None
        context["fault"].prepare(model.name, params)

    def invoke(self, name, event, context):
        """Invokes the function, and responds as AWS does if it crashes or raises an unhandled AWS error."""
        run_duplicate = partial(self.invoke, name, event, context)
        stall = partial(self._stall, name)
        self._invocations.append(_Invocation(name, run_duplicate, stall))
        try:
            return super().invoke(name, event, context)
        except ProcessCrashError, ClientError, BotoCoreError, UnavailableError:
            if name == "api":
                return {"statusCode": 502, "headers": {}, "body": "{}"}
            if name == "publish":
                return {"errorType": "Unhandled"}
            return report_batch_failures(record.get("messageId") for record in event.get("Records", ()))
        finally:
            self._invocations.pop()
