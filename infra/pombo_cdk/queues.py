"""The queues, each with its dead-letter queue."""

from aws_cdk import Duration
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from pombo_cdk.nag import suppress_nag_rule
from pombo_cdk.storage import RETAIN_POLICY
from pombo_core.aws import schema
from pombo_core.model.settings import Settings


def _get_visibility_timeout(queue: schema.Queue) -> Duration:
    """Follow Lambda's recommendation: allow for the batching window, and for retries while throttled."""
    return Duration.seconds(6 * schema.TIMEOUT_SECONDS[queue.function] + queue.window_seconds)


class Queues(Construct):
    def __init__(self, scope: Construct, id: str, settings: Settings) -> None:
        super().__init__(scope, id)
        names = [name for name in schema.QUEUES if name != "ingest" or settings.ingest.enabled]
        self.dead_letter = {name: self._create_queue(f"{name.title()}Dead") for name in names}
        self.source = {
            name: self._create_queue(
                name.title(),
                _get_visibility_timeout(schema.QUEUES[name]),
                sqs.DeadLetterQueue(queue=self.dead_letter[name], max_receive_count=schema.MAX_RECEIVES),
            )
            for name in names
        }
        self.stream_failures = self._create_queue("StreamFailures")
        suppress_nag_rule(self.stream_failures, "SQS3", "This is the dead-letter queue of the tables' streams.")

    def _create_queue(
        self, id: str, visibility_timeout: Duration | None = None, dead_letter_queue: sqs.DeadLetterQueue | None = None
    ) -> sqs.Queue:
        return sqs.Queue(
            self,
            id,
            visibility_timeout=visibility_timeout,
            dead_letter_queue=dead_letter_queue,
            retention_period=Duration.days(14),
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
            removal_policy=RETAIN_POLICY,
        )
