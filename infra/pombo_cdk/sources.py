"""The AWS sources of the ingest queue: an EventBridge rule, and an SNS topic for SES."""

from typing import cast

from aws_cdk import aws_events as events
from aws_cdk import aws_sns as sns
from aws_cdk.aws_events_targets import SqsQueue
from aws_cdk.aws_sns_subscriptions import SqsSubscription
from constructs import Construct

from pombo_cdk.queues import Queues
from pombo_cdk.topics import create_topic
from pombo_core.model.settings import Ingest


class IngestSources(Construct):
    def __init__(self, scope: Construct, id: str, ingest_settings: Ingest, queues: Queues) -> None:
        super().__init__(scope, id)
        queue, dead_letter_queue = queues.source["ingest"], queues.dead_letter["ingest"]
        if ingest_settings.event_bus:
            rule = events.Rule(
                self,
                "Rule",
                event_pattern=events.EventPattern(source=list(ingest_settings.event_sources)),
                targets=[SqsQueue(queue, dead_letter_queue=dead_letter_queue)],
            )
            # Given an ARN, the L2 construct keeps only the bus name, which would lose another account's id.
            cast(events.CfnRule, rule.node.default_child).event_bus_name = ingest_settings.event_bus
        self.ses_topic: sns.Topic | None = None
        if ingest_settings.ses:
            self.ses_topic = create_topic(self, "Ses", "ses")
            self.ses_topic.add_subscription(
                SqsSubscription(queue, raw_message_delivery=True, dead_letter_queue=dead_letter_queue)
            )
