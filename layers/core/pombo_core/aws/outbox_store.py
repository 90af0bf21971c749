"""Moves jobs from the outbox to their queue.

The *outbox* is the rows of the `registry` table that hold jobs. A transaction writes one together with the change that
needs the job, so that a crash cannot commit the change and lose the job. The table's stream then triggers forwarding.
"""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.database import Database
from pombo_core.aws.jobs import OUTBOX_RANGES, JobQueue, ScheduledJob
from pombo_core.aws.rows import KeyRange, Row, RowKey, build_delete, decode_value
from pombo_core.model.ids import get_id_lower_bound

OUTBOX_PAGE_SIZE = 100


class OutboxStore:
    def __init__(self, database: Database, job_queue: JobQueue) -> None:
        self._database, self._job_queue = database, job_queue

    def forward_jobs(self, keys: Iterable[RowKey]) -> None:
        """Queues the jobs at `keys`. A missing row was already forwarded, since a stream can repeat records."""
        self._move_to_queue(list(self._database.get_many(keys).values()))

    def forward_stale_jobs(self, cutoff: datetime) -> int:
        """Queues the jobs from before `cutoff` that the stream missed, and returns their count.

        It reads up to `OUTBOX_PAGE_SIZE` rows from each partition.
        """

        def read_stale_rows(key_range: KeyRange) -> list[Row]:
            return list(
                islice(
                    self._database.query_rows(
                        key_range, high=get_id_lower_bound("job", cutoff), page_size=OUTBOX_PAGE_SIZE
                    ),
                    OUTBOX_PAGE_SIZE,
                )
            )

        rows = [row for page in map_in_parallel(read_stale_rows, OUTBOX_RANGES) for row in page]
        self._move_to_queue(rows)
        return len(rows)

    def _move_to_queue(self, rows: list[Row]) -> None:
        self._job_queue.send_many(decode_value(row, ScheduledJob) for row in rows)
        self._database.write_many(build_delete(RowKey.from_row("registry", row)) for row in rows)
