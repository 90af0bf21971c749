"""The `worker` function's handler. It enqueues the outbox's jobs and runs the jobs from the job queue.

On a schedule, it redrives dead letters and checks for failing endpoints and expiring certificates.
"""

from contextlib import ExitStack
from functools import partial
from typing import Any, assert_never

import msgspec

from pombo_core.aws import jobs
from pombo_core.aws.rows import RowKey
from pombo_core.aws.schema import REDRIVE_EVENT
from pombo_core.history.rollup_store import LogId
from pombo_core.telemetry import log_internal_error
from pombo_functions.container import Container
from pombo_functions.handler_support import Handler, Payload, create_lambda_handler, report_batch_failures
lazy from pombo_functions.ingest.sources import list_unpublished_entries

_JOB_DECODER = msgspec.json.Decoder(jobs.Job)


def create_handler(container: Container) -> Handler:
    def handle_event(event: Payload, context: Any) -> Payload:
        if event == REDRIVE_EVENT:
            # The callbacks run in reverse order after the redrive, even if an earlier step raised.
            with ExitStack() as exit_stack:
                exit_stack.callback(container.certificate_checker.run)
                exit_stack.callback(container.health_checker.run)
                exit_stack.callback(container.health_backfill.run)
                exit_stack.callback(container.timer_service.fire_missed_timers)
                container.redrive_service.run(container.clock())
            return {}
        # Outbox rows are forwarded to the job queue, which retries each job separately. The stream would retry the
        # whole batch in order, and drop it after a day.
        if rows := [record["dynamodb"]["NewImage"] for record in event["Records"] if "dynamodb" in record]:
            container.outbox_store.forward_jobs(RowKey.from_row("registry", row) for row in rows)
            return report_batch_failures([])
        failed_message_ids = []
        for record in event["Records"]:
            try:
                _run_job(container, _JOB_DECODER.decode(record["body"]))
            except Exception as error:
                log_internal_error("could not finish a job", error, message_id=record["messageId"])
                failed_message_ids.append(record["messageId"])
        return report_batch_failures(failed_message_ids)

    return handle_event


def _run_job(container: Container, job: jobs.Job) -> None:
    match job:
        case jobs.NotifyDisabled():
            container.notification_service.notify_disabled(job)
        case jobs.NotifyFailing():
            container.notification_service.notify_failing(job)
        case jobs.NotifyExpiring():
            container.notification_service.notify_expiring(job)
        case jobs.PublishOperationalEvent():
            container.operational_event_publisher.publish(job)
        case jobs.DeleteUnusedKeyrings():
            container.endpoint_committer.delete_unused_keyrings(job)
        case jobs.EraseEndpoint():
            container.erasure_service.erase_endpoint(job)
        case jobs.EraseWorkspace():
            container.erasure_service.erase_workspace(job)
        case jobs.RunRecoveryStep():
            container.recovery_runner.run_step(job)
        case jobs.TrackRetries():
            container.retry_tracker.track_retries(job)
        case jobs.FireTimers():
            container.timer_service.fire_timers(job)
        case jobs.DrainBacklog():
            container.timer_service.drain_backlog(job)
        case jobs.MonitorInbox():
            container.inbox_monitor.check_inbox(job)
        case jobs.MonitorOrderingGroup():
            container.ordering_service.check_group(job)
        case jobs.EraseResponses():
            container.event_eraser.erase_responses(job)
        case jobs.EraseEventDeadLetters():
            container.dead_letter_eraser.erase_event(job, partial(list_unpublished_entries, container.settings.ingest))
        case jobs.RotateRootKey():
            container.root_key_service.rotate(job)
        case jobs.ResealKeyrings():
            container.root_key_service.reseal_keyrings(job)
        case jobs.EraseWorkspaceDeadLetters():
            container.dead_letter_eraser.erase_workspace(job)
        case jobs.ContinueRedrive():
            container.redrive_service.run(job.before)
        case jobs.CountAttempts():
            container.rollup_service.add_rollups(LogId(job.workspace_uid, job.endpoint_id))
        case jobs.RecountAttempts():
            container.rollup_service.rebuild_rollups(LogId(job.workspace_uid, job.endpoint_id), job.positions)
        case _:
            assert_never(job)


handler = create_lambda_handler(create_handler, "sqs")
