"""Stubs of SQS, Step Functions, EventBridge and Secrets Manager, limited to the operations that the handlers use.

Each public method implements the AWS operation of the same name.
"""

import hashlib
import math
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.stub.tables import Json


class QueuedMessage(NamedTuple):
    body: str
    has_group_id: bool


def count_sqs_units(messages: Sequence[QueuedMessage], *, with_bodies: bool = True) -> Counter[str]:
    """Returns the billed units of one SQS call for `messages`."""
    request_count = math.ceil(sum(len(message.body) for message in messages) / 65536) if with_bodies else 1
    is_fair_queue = any(message.has_group_id for message in messages)
    return Counter({"queue requests": request_count, "fair queue requests": request_count * is_fair_queue})


class SqsStub:
    def __init__(self, units: Counter[str]) -> None:
        self._units = units
        self.sent_messages: list[tuple[str, QueuedMessage, int]] = []
        """Tuples of queue URL, message and delay in seconds."""
        self._visible_messages = defaultdict[str, list[Json]](list)
        self._in_flight_messages: dict[str, Json] = {}

    def send_message_batch(self, request: Json) -> Json:
        entries = request["Entries"]
        messages = [QueuedMessage(entry["MessageBody"], "MessageGroupId" in entry) for entry in entries]
        self.sent_messages += [
            (request["QueueUrl"], message, entry["DelaySeconds"])
            for message, entry in zip(messages, entries, strict=True)
        ]
        self._units.update(count_sqs_units(messages))
        digests = {entry["Id"]: hashlib.md5(entry["MessageBody"].encode()).hexdigest() for entry in entries}
        return {
            "Successful": [
                {"Id": entry_id, "MessageId": md5, "MD5OfMessageBody": md5} for entry_id, md5 in digests.items()
            ]
        }

    def send_message(self, request: Json) -> Json:
        """Makes the message available to `receive_message`. Only dead letters are sent with this operation."""
        message_id = str(uuid.uuid4())
        digest = hashlib.md5(request["MessageBody"].encode()).hexdigest()
        message = {
            "MessageId": message_id,
            "ReceiptHandle": message_id,
            "Body": request["MessageBody"],
            "MD5OfBody": digest,
        }
        message["Attributes"] = {"SentTimestamp": str(int(time.time() * 1000))}
        self._visible_messages[request["QueueUrl"]].append(message)
        return {"MessageId": message_id, "MD5OfMessageBody": digest}

    def receive_message(self, request: Json) -> Json:
        visible_messages = self._visible_messages[request["QueueUrl"]]
        limit = request["MaxNumberOfMessages"]
        messages, visible_messages[:] = visible_messages[:limit], visible_messages[limit:]
        self._in_flight_messages |= {message["ReceiptHandle"]: message for message in messages}
        return {"Messages": messages}

    def change_message_visibility_batch(self, request: Json) -> Json:
        self._visible_messages[request["QueueUrl"]] += (
            self._in_flight_messages.pop(entry["ReceiptHandle"]) for entry in request["Entries"]
        )
        return {}

    def delete_message(self, request: Json) -> Json:
        del self._in_flight_messages[request["ReceiptHandle"]]
        return {}

    def get_queue_attributes(self, request: Json) -> Json:
        counts = dict.fromkeys(request["AttributeNames"], "0")
        return {
            "Attributes": counts
            | {"ApproximateNumberOfMessages": str(len(self._visible_messages[request["QueueUrl"]]))}
        }


class StepFunctionsStub:
    TRANSITIONS_PER_EXECUTION = 5
    """A timer's execution is billed for its start, three states and its end."""

    def __init__(self, units: Counter[str]) -> None:
        self._units = units
        self._execution_keys: set[tuple[str, str]] = set()
        self.execution_inputs: list[str] = []

    def start_execution(self, request: Json) -> Json:
        if (execution_key := (request["stateMachineArn"], request["name"])) not in self._execution_keys:
            self._execution_keys.add(execution_key)
            self._units["state transitions"] += self.TRANSITIONS_PER_EXECUTION
            self.execution_inputs.append(request["input"])
        return {"executionArn": ":".join(execution_key), "startDate": 0}


class EventBridgeStub:
    def __init__(self, units: Counter[str]) -> None:
        self._units = units

    def put_events(self, request: Json) -> Json:
        self._units["bus events"] += len(request["Entries"])
        return {"FailedEntryCount": 0, "Entries": [{"EventId": "0"} for _ in request["Entries"]]}


class SecretsManagerStub:
    def __init__(self, units: Counter[str]) -> None:
        self._units = units
        self._values: dict[str, str] = {}

    def create_secret(self, request: Json) -> Json:
        self._units["secret calls"] += 1
        self._values[request["Name"]] = request["SecretString"]
        return {"ARN": request["Name"]}

    def get_secret_value(self, request: Json) -> Json:
        self._units["secret calls"] += 1
        return {"SecretString": self._values[request["SecretId"]], "VersionId": "0" * 32}

    def delete_secret(self, request: Json) -> Json:
        self._units["secret calls"] += 1
        self._values.pop(request["SecretId"], None)
        return {}
