"""Erases the data of a deleted workspace, or of one event, from the dead-letter queues."""

import random
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from pombo.json_depth import check_depth
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.jobs import (
    IN_FLIGHT_TIMEOUT_SECONDS,
    EraseEventDeadLetters,
    EraseWorkspaceDeadLetters,
    Job,
    JobQueue,
    NotifyDisabled,
    PublishOperationalEvent,
)
from pombo_core.model.attempt import TaskMessage
from pombo_core.model.event import hash_event_data
from pombo_core.model.settings import Ingest
from pombo_core.operations.dead_letter_store import DeadLetterStore, QueueMessage
from pombo_core.operations.dead_letters import JOB_TIME_BUDGET, is_delivery_queue, strip_event_data
from pombo_core.operations.ingest_owner import find_workspace_ids
from pombo_core.publishing.publisher import Submission
from pombo_core.workspaces.workspace_store import WorkspaceStore

RETRY_DELAY_RANGE_SECONDS = 60, 600
"""The range is wide, so that two erasures whose scans hid messages from each other are unlikely to overlap again."""


class DeadLetterEraser:
    def __init__(
        self,
        dead_letter_store: DeadLetterStore,
        workspace_store: WorkspaceStore,
        job_queue: JobQueue,
        ingest_settings: Ingest,
    ) -> None:
        self._dead_letter_store = dead_letter_store
        self._workspace_store = workspace_store
        self._job_queue = job_queue
        self._ingest_settings = ingest_settings

    def erase_workspace(self, job: EraseWorkspaceDeadLetters) -> None:
        is_id_reused = self._workspace_store.find(job.workspace_id) is not None

        def belongs_to_workspace(queue_name: str, message: QueueMessage) -> bool:
            if queue_name != "ingest":
                return job.workspace_uid in _find_workspace_uids_with_data(queue_name, message.body)
            if is_id_reused and message.first_sent_at > job.deleted_at:
                return False
            return find_workspace_ids(message.body, self._ingest_settings.ses) == {job.workspace_id}

        self._erase_matching(job, belongs_to_workspace, redrive_deliveries=False)

    def erase_event(
        self, job: EraseEventDeadLetters, list_unpublished: Callable[[QueueMessage], Sequence[object]]
    ) -> None:
        """Redrives a delivery message without its data. Deletes an ingest message if it holds no other event."""

        def is_erased_event(entry: object) -> bool:
            if not isinstance(entry, Submission):
                return False
            return entry.workspace_id == job.workspace_id and hash_event_data(entry.data) == job.digest

        def contains_event(queue_name: str, message: QueueMessage) -> bool:
            if queue_name != "ingest":
                return is_delivery_queue(queue_name) and job.event_id in message.body
            entries = list_unpublished(message)
            return bool(entries) and all(map(is_erased_event, entries))

        self._erase_matching(job, contains_event, redrive_deliveries=True)

    def _erase_matching(
        self,
        job: EraseWorkspaceDeadLetters | EraseEventDeadLetters,
        should_erase: Callable[[str, QueueMessage], bool],
        *,
        redrive_deliveries: bool,
    ) -> None:
        def erase_from_queue(queue_name: str) -> bool:
            """Returns True if the scan received every message. Those that another reader holds are invisible."""
            if not self._dead_letter_store.count_messages(queue_name):
                return True
            with self._dead_letter_store.open_scan(queue_name, JOB_TIME_BUDGET) as scan:
                for messages in scan:
                    matches = [message for message in messages if should_erase(queue_name, message)]
                    if redrive_deliveries and is_delivery_queue(queue_name):
                        map_in_parallel(
                            lambda message: self._dead_letter_store.redrive_message(
                                queue_name, strip_event_data(queue_name, message)
                            ),
                            matches,
                        )
                    map_in_parallel(scan.delete, matches)
                return scan.reached_end and self._dead_letter_store.count_messages(queue_name) <= scan.skipped_count

        if not all(map_in_parallel(erase_from_queue, self._dead_letter_store.queue_names)):
            self._job_queue.send(job, random.uniform(*RETRY_DELAY_RANGE_SECONDS))
        elif not job.is_last_pass:
            self._job_queue.send(replace(job, is_last_pass=True), IN_FLIGHT_TIMEOUT_SECONDS)


def _find_workspace_uids_with_data(queue_name: str, body: str) -> set[str]:
    """Returns the uids of the workspaces whose customer data is in `body`.

    Only two job types hold customer data. The other jobs must be kept, because some of them finish the erasure.
    """
    try:
        if is_delivery_queue(queue_name):
            return {task.workspace_uid for task in msgspec.json.decode(check_depth(body), type=TaskMessage).tasks}
        job = msgspec.json.decode(check_depth(body), type=Job)
    except msgspec.DecodeError:
        return set()
    return {job.workspace_uid} if isinstance(job, PublishOperationalEvent | NotifyDisabled) else set()
