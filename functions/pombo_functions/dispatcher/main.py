"""The dispatcher's handler. It receives an SQS batch from a delivery queue, or a direct invocation from the API."""

from typing import Any

import httpx
import msgspec

from pombo_core.aws.dispatcher_function import CHECK_ROLE_KEY
from pombo_core.aws.schema import ORIGIN_ATTRIBUTE
from pombo_core.model.attempt import Task, TaskMessage
from pombo_core.telemetry import log_internal_error
from pombo_functions.container import Container
from pombo_functions.handler_support import Payload, create_lambda_handler, report_batch_failures


class Dispatcher:
    def __init__(self, container: Container, transport: httpx.AsyncBaseTransport | None = None) -> None:
        self._container = container
        self._dispatch_pipeline = container.dispatch_pipeline
        self.sender = container.create_sender(transport)
        self._slow_queue_arn_suffixes = tuple(
            ":" + container.get_resource(queue_name, "queue").rpartition("/")[2] for queue_name in ("slow", "batched")
        )

    def __call__(self, event: Payload, context: Any) -> Payload | bool:
        if CHECK_ROLE_KEY in event:
            return self._container.create_role_assumer().is_unguarded(*event[CHECK_ROLE_KEY])
        if "Records" not in event:
            self._dispatch_pipeline.run_immediately(self.sender, msgspec.convert(event, TaskMessage))
            return {}

        return self._process_batch(event["Records"])

    def _process_batch(self, records: list[Payload]) -> Payload:
        messages: dict[str, TaskMessage] = {}
        unreadable_message_ids: list[str] = []
        redelivered_tasks: list[Task] = []
        for record in records:
            try:
                message = messages[record["messageId"]] = msgspec.json.decode(record["body"], type=TaskMessage)
            except msgspec.MsgspecError as error:
                log_internal_error("unreadable message", error, message_id=record["messageId"])
                unreadable_message_ids.append(record["messageId"])
            else:
                redelivered_tasks += message.tasks if _is_redelivered(record) else []
        from_slow_queue = any(record["eventSourceARN"].endswith(self._slow_queue_arn_suffixes) for record in records)
        unfinished_task_ids = self._dispatch_pipeline.run(
            self.sender, messages.values(), from_slow_queue=from_slow_queue, redelivered_tasks=redelivered_tasks
        )
        failed_message_ids = [
            message_id
            for message_id, message in messages.items()
            if any(task.id in unfinished_task_ids for task in message.tasks)
        ]
        return report_batch_failures(unreadable_message_ids + failed_message_ids)


def _is_redelivered(record: Payload) -> bool:
    """True if the message was received before, or has `ORIGIN_ATTRIBUTE`, which a dead-letter redrive sets."""
    return int(record["attributes"]["ApproximateReceiveCount"]) > 1 or ORIGIN_ATTRIBUTE in record["messageAttributes"]


handler = create_lambda_handler(Dispatcher, "secretsmanager")
