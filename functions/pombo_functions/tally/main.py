"""The `tally` function's handler. It reads the attempts table's stream and enqueues rollup jobs."""

from datetime import UTC, datetime
from typing import Any

from pombo_core.aws.rows import RowKey
from pombo_core.history.rollup_store import LogId
from pombo_core.history.rollups import NewLogRow, build_rollup_jobs
from pombo_functions.container import Container
from pombo_functions.handler_support import Handler, Payload, create_lambda_handler


def create_handler(container: Container) -> Handler:
    def handle_stream_batch(event: Payload, context: Any) -> None:
        container.job_queue.send_many(
            build_rollup_jobs(_parse_stream_record(record["dynamodb"]) for record in event["Records"])
        )

    return handle_stream_batch


def _parse_stream_record(stream_record: Payload) -> NewLogRow:
    key = RowKey.from_row("attempts", stream_record["NewImage"])
    workspace_uid, endpoint_id, _ = key.pk.split("#")
    return NewLogRow(
        LogId(workspace_uid, endpoint_id),
        key.sk,
        datetime.fromtimestamp(stream_record["ApproximateCreationDateTime"], UTC),
    )


handler = create_lambda_handler(create_handler, "sqs")
