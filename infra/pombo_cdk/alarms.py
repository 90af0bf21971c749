"""The alarms. docs/runbook.md has an entry for each kind."""

from aws_cdk import Duration
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk.aws_cloudwatch_actions import SnsAction
from aws_cdk.aws_logs import FilterPattern, IFilterPattern
from constructs import Construct

from pombo_cdk.functions import Functions
from pombo_cdk.http_apis import HttpApis
from pombo_cdk.resources import Resources
from pombo_core.aws import schema

LOW_LATENCY_QUEUES = ("first", "ingest")
"""The other queues contain messages that are delayed intentionally, by up to 15 minutes."""


def build_iterator_age_metrics(functions: Functions) -> dict[str, cloudwatch.Metric]:
    consumer_names = [stream.function for stream in schema.TABLES.values() if stream]
    return {name: functions.by_name[name].metric("IteratorAge", statistic="Maximum") for name in consumer_names}


class Alarms(Construct):
    def __init__(self, scope: Construct, id: str, resources: Resources, functions: Functions, apis: HttpApis) -> None:
        super().__init__(scope, id)
        self._deployment_name = resources.deployment_name
        self._alarm_action = SnsAction(resources.alarm_topic)
        self.all: list[cloudwatch.Alarm] = []
        queues = resources.queues

        for name, dead_letter_queue in queues.dead_letter.items():
            queue_depth = dead_letter_queue.metric_approximate_number_of_messages_visible()
            self._add_alarm("dead-letters", name, queue_depth, 1, f"The {name} queue has dead letters.")
        for name, queue in queues.source.items():
            max_age_minutes = 10 if name in LOW_LATENCY_QUEUES else 30
            message_age = queue.metric_approximate_age_of_oldest_message()
            self._add_alarm(
                "queue-age", name, message_age, max_age_minutes * 60, f"A message has waited {max_age_minutes} minutes."
            )
        for name, function in functions.by_name.items():
            self._add_alarm("errors", name, function.metric_errors(), 1, f"The {name} function failed.")
            self._add_alarm("throttles", name, function.metric_throttles(), 1, f"Lambda throttled the {name} function.")
        # The dispatcher catches internal errors, such as an unreadable keyring, so Lambda's Errors metric omits them.
        internal_errors = self._create_log_metric(
            functions, "dispatcher", "Faults", FilterPattern.string_value("$.level", "=", "ERROR")
        )
        self._add_alarm("faults", "dispatcher", internal_errors, 3, "Internal errors are delaying deliveries.")
        redrive_pattern = FilterPattern.string_value(f"$.{schema.REDRIVE_LOG_FIELD}", "=", "*")
        redrives = self._create_log_metric(functions, "worker", "Redrives", redrive_pattern)
        self._add_alarm("redriven", "work", redrives, 1, "The worker redrove failed work, or failed to redrive it.")
        for name, api in apis.by_name.items():
            server_errors = api.metric_server_error(statistic="Sum")
            self._add_alarm("5xx", name, server_errors, 5, "Five requests in five minutes returned 5xx.")
        for name, iterator_age in build_iterator_age_metrics(functions).items():
            self._add_alarm("stream-age", name, iterator_age, 15 * 60_000, f"{name} is 15 minutes behind its stream.")
        skipped_records = queues.stream_failures.metric_number_of_messages_sent()
        self._add_alarm("skipped", "stream-records", skipped_records, 1, "Records of a table's stream were discarded.")
        failed_timers = resources.timer_state_machine.metric_failed()
        self._add_alarm("failed", "waits", failed_timers, 1, "A retry could not be queued when its timer fired.")

    def _create_log_metric(
        self, functions: Functions, function_name: str, name: str, pattern: IFilterPattern
    ) -> cloudwatch.Metric:
        metric_filter = functions.by_name[function_name].log_group.add_metric_filter(
            name, filter_pattern=pattern, metric_namespace="Pombo", metric_name=f"{name}-{self._deployment_name}"
        )
        return metric_filter.metric(statistic="Sum")

    def _add_alarm(self, kind: str, subject: str, metric: cloudwatch.Metric, threshold: int, description: str) -> None:
        alarm = metric.with_(period=Duration.minutes(5)).create_alarm(
            self,
            f"{kind}-{subject}",
            alarm_name=f"{self._deployment_name}-{kind}-{subject}",
            alarm_description=f"{description} See `{kind}` in Pombo's docs/runbook.md.",
            threshold=threshold,
            evaluation_periods=1,
            treat_missing_data=cloudwatch.TreatMissingData.NOT_BREACHING,
        )
        alarm.add_alarm_action(self._alarm_action)
        self.all.append(alarm)
