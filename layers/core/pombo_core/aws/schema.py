"""Tables, queues, secrets and the state machine, declared once for the stack, the tests and `pombo dev`."""

from dataclasses import dataclass
from typing import Any, Literal

from pombo_core.aws import legacy

PARTITION_KEY, SORT_KEY, TTL_ATTRIBUTE = "pk", "sk", "ttl"

OUTBOX_PREFIX = "chore#"
ATTEMPT_PREFIX = "dlv_"


@dataclass(frozen=True)
class Stream:
    """The new rows of a table whose `key` begins with `prefix` go to `function`, as NEW_IMAGE records."""

    function: str
    key: str
    prefix: str
    batch_size: int
    window_seconds: int


@dataclass(frozen=True)
class Queue:
    """A standard queue, with a dead-letter queue of its own. Its function reports partial batch failures."""

    function: str
    batch_size: int
    window_seconds: int = 0
    """How long Lambda may wait for a batch to fill. Any window can take 20 seconds on a quiet queue."""


# The `tally` function triggers the computation of statistics (see `history/rollups.py`).
# The long window reduces invocations at low traffic. The small batch keeps a busy endpoint's rollups current.
ATTEMPTS_STREAM = Stream("tally", SORT_KEY, ATTEMPT_PREFIX, batch_size=500, window_seconds=300)

# No table has an index: each is keyed by two strings, and every read is consistent. `registry` stores workspaces,
# endpoints, keys, recoveries and the outbox; `events`, events and idempotency records; `attempts`, the attempt log and
# waiting tasks.
TABLES: dict[str, Stream | None] = {
    "registry": Stream("worker", PARTITION_KEY, OUTBOX_PREFIX, batch_size=100, window_seconds=0),
    "events": None,
    "attempts": ATTEMPTS_STREAM,
}

DeliveryQueueName = Literal["first", "bulk", "retry", "slow", "batched"]
QUEUES = {
    "first": Queue("dispatcher", batch_size=10),
    "bulk": Queue("dispatcher", batch_size=3),
    "retry": Queue("dispatcher", batch_size=10),
    "slow": Queue("dispatcher", batch_size=10),
    "batched": Queue("dispatcher", batch_size=10, window_seconds=20),
    "chores": Queue("worker", batch_size=1),
    "ingest": Queue("ingest", batch_size=10),
}
"""`delivery/queues.py` describes the first five. `chores` carries jobs. `ingest` exists only if a source is set."""
MAX_RECEIVES = 8
"""SQS moves a message to the dead-letter queue after it has been received this many times."""

REDRIVE_INTERVAL_SECONDS, REDRIVE_EVENT = 300, {"schedule": "redrive"}
"""The interval and payload of the worker's scheduled invocation, which redrives failed work."""
ORIGIN_ATTRIBUTE = "pombo.origin"
REDRIVE_LOG_FIELD = "redrive_source"
"""An alarm counts the log lines with this field, since a redrive can empty a queue between two metric samples."""

TIMEOUT_SECONDS = {"api": 29, "dispatcher": 45, "worker": 120, "tally": 60, "ingest": 30, "publish": 29}

ROOT_SECRETS = ("admin_key", "token_key", "sealing_key")
"""Each is 48 random letters and digits, generated at deployment."""


def get_handler_path(function: str) -> str:
    return f"pombo_functions.{function}.main.handler"


def get_variable_name(name: str, kind: str) -> str:
    """Returns the environment variable through which a function finds a resource, such as POMBO_EVENTS_TABLE.

    | name                    | kind     | value                                                 |
    | ----------------------- | -------- | ----------------------------------------------------- |
    | each of TABLES          | table    | its name                                              |
    | each of QUEUES          | queue    | its URL                                               |
    | each of QUEUES          | dlq      | the URL of its dead-letter queue                      |
    | each of ROOT_SECRETS    | secret   | its ARN                                               |
    | keyring                 | prefix   | the name prefix of endpoints' secrets                 |
    | wait                    | machine  | the state machine's ARN                               |
    | dispatcher              | function | its name, with the alias to invoke                    |
    | dispatcher              | role     | its role's ARN, if it may assume customers' roles     |
    | alarm                   | topic    | its ARN                                               |
    | console                 | url      | the HTTP API for browsers, with no trailing slash     |
    | encryption              | key      | the ARN of the operator's KMS key, if there is one    |
    | settings                | file     | the path of the Settings, as msgspec writes them      |
    """
    return f"POMBO_{name}_{kind}".upper()


def build_timer_state_machine(jobs_queue_url: str, retry_queue_url: str, partition: str = "aws") -> dict[str, Any]:
    """Builds the state machine that delays a job for longer than SQS can, and then queues it."""

    def build_send_state(parameters: dict[str, str]) -> dict[str, Any]:
        # After about four hours the execution fails, which raises an alarm. The worker then redrives it.
        retry_policy = {"IntervalSeconds": 2, "BackoffRate": 2, "MaxDelaySeconds": 900, "MaxAttempts": 24}
        return {
            "Type": "Task",
            "Resource": f"arn:{partition}:states:::sqs:sendMessage",
            "Parameters": parameters,
            "Retry": [{"ErrorEquals": ["States.ALL"], **retry_policy}],
            "End": True,
        }

    job_choice = {"Variable": "$.job", "IsPresent": True, "Next": "QueueJob"}
    return {
        "StartAt": "Wait",
        "States": {
            "Wait": {"Type": "Wait", "TimestampPath": "$.until", "Next": "Which"},
            "Which": {"Type": "Choice", "Choices": [job_choice], "Default": "Enqueue"},
            "QueueJob": build_send_state(
                {"QueueUrl": jobs_queue_url, "MessageBody.$": "$.job", "MessageGroupId": "waits"}
            ),
            "Enqueue": build_send_state(legacy.build_timer_send_parameters(retry_queue_url)),
        },
    }
