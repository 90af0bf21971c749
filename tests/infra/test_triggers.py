"""Tests the event source mappings and schedules that invoke the functions."""

import json

import pytest

from pombo_core.aws import schema
from tests.infra.templates import to_text


@pytest.mark.parametrize("name", schema.QUEUES)
def test_queue_triggers_its_function_without_losing_messages(full_synthesis, name):
    function = schema.QUEUES[name].function
    queues = full_synthesis.get_resources("SQS::Queue")
    queue, dead_letter_queue = queues[f"Queues{name.title()}"], queues[f"Queues{name.title()}Dead"]
    mapping = full_synthesis.get_resources("Lambda::EventSourceMapping")[
        f"Functions{function.title()}Function{name.title()}"
    ]
    batching_window = mapping.get("MaximumBatchingWindowInSeconds")

    assert queue["VisibilityTimeout"] >= 6 * full_synthesis.get_function(function)["Timeout"] + (batching_window or 0)
    assert queue["MessageRetentionPeriod"] == dead_letter_queue["MessageRetentionPeriod"] == 14 * 86400
    assert queue["RedrivePolicy"]["maxReceiveCount"] >= 5
    assert to_text(queue["RedrivePolicy"]["deadLetterTargetArn"]) == f"Queues{name.title()}Dead"
    assert to_text(mapping["EventSourceArn"]) == f"Queues{name.title()}"
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert mapping["ScalingConfig"] == {"MaximumConcurrency": 7}
    assert batching_window == (20 if name == "batched" else None)
    polling_actions = {"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"}
    assert full_synthesis.get_allowed_actions(function)[f"Queues{name.title()}"] >= polling_actions


@pytest.mark.parametrize(
    ("table", "function", "key", "prefix"),
    [("Registry", "Worker", "pk", "chore#"), ("Attempts", "Tally", "sk", "dlv_")],
)
def test_stream_delivers_new_rows_from_its_start(default_synthesis, table, function, key, prefix):
    mapping = default_synthesis.get_resources("Lambda::EventSourceMapping")[f"Functions{function}Function{table}"]
    (stream_filter,) = mapping["FilterCriteria"]["Filters"]
    allowed_actions = default_synthesis.get_allowed_actions(function)

    assert json.loads(stream_filter["Pattern"]) == {
        "eventName": ["INSERT"],
        "dynamodb": {"Keys": {key: {"S": [{"prefix": prefix}]}}},
    }
    assert mapping["StartingPosition"] == "TRIM_HORIZON"
    assert not mapping.keys() & {
        "BisectBatchOnFunctionError",
        "FunctionResponseTypes",
        "MaximumRetryAttempts",
    }
    assert to_text(mapping["DestinationConfig"]["OnFailure"]["Destination"]) == "QueuesStreamFailures"
    assert "sqs:SendMessage" in allowed_actions["QueuesStreamFailures"]
    assert allowed_actions["*"] == {"dynamodb:ListStreams"}
    assert allowed_actions[f"Storage{table}"] >= {
        "dynamodb:DescribeStream",
        "dynamodb:GetRecords",
        "dynamodb:GetShardIterator",
    }


def test_self_queueing_functions_are_exempt_from_recursion_detection(full_synthesis):
    recursive_functions = {
        name for name in schema.TIMEOUT_SECONDS if full_synthesis.get_function(name).get("RecursiveLoop")
    }

    assert recursive_functions == {"dispatcher", "worker"}
    assert {full_synthesis.get_function(name)["RecursiveLoop"] for name in recursive_functions} == {"Allow"}


def test_schedule_invokes_worker_which_may_redrive_all_dead_letters(full_synthesis):
    rule, allowed_actions = (
        full_synthesis.get_resources("Events::Rule")["FunctionsRedrive"],
        full_synthesis.get_allowed_actions("worker"),
    )
    (target,) = rule["Targets"]

    assert rule["ScheduleExpression"] == "rate(5 minutes)"
    assert (to_text(target["Arn"]), json.loads(target["Input"])) == (
        "FunctionsWorkerFunctionAliaslive",
        schema.REDRIVE_EVENT,
    )
    for name in schema.QUEUES:
        assert "sqs:SendMessage" in allowed_actions[f"Queues{name.title()}"]
        assert "sqs:DeleteMessage" in allowed_actions[f"Queues{name.title()}Dead"]
    [executions_arn] = [
        resource for resource, actions in allowed_actions.items() if "states:RedriveExecution" in actions
    ]
    assert "execution:WaitsMachine" in executions_arn
