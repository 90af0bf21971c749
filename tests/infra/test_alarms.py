"""Tests the CloudWatch alarms and the dashboard."""

import json
import re

from pombo_cli import monthly_bill
from tests.infra.templates import ROOT, to_text


def iter_metric_filters(synthesis):
    """Yields the metric, log group, pattern and dimensions of each metric filter."""
    for metric_filter in synthesis.get_resources("Logs::MetricFilter").values():
        [metric] = metric_filter["MetricTransformations"]
        yield (
            metric["MetricName"],
            to_text(metric_filter["LogGroupName"]),
            metric_filter["FilterPattern"],
            metric.get("Dimensions"),
        )


def test_cloudwatch_can_publish_every_alarm_to_the_operator(full_synthesis):
    (email_subscription,) = [
        subscription
        for subscription in full_synthesis.get_resources("SNS::Subscription").values()
        if subscription["Protocol"] == "email"
    ]

    for alarm in full_synthesis.get_resources("CloudWatch::Alarm").values():
        assert list(map(to_text, alarm["AlarmActions"])) == ["AlarmTopic"]
    assert full_synthesis.get_allowed_services("AlarmTopic") == {
        "cloudwatch.amazonaws.com": {"StringEquals": {"aws:SourceAccount": {"Ref": "AWS::AccountId"}}}
    }
    assert "KmsMasterKeyId" not in full_synthesis.get_resources("SNS::Topic")["AlarmTopic"]
    assert (to_text(email_subscription["TopicArn"]), email_subscription["Endpoint"]) == (
        "AlarmTopic",
        "oncall@example.com",
    )


def test_every_queue_function_api_and_timer_is_monitored(full_synthesis):
    monitored_metrics = {
        (to_text(alarm["Dimensions"][0]["Value"]), alarm["MetricName"])
        for alarm in full_synthesis.get_resources("CloudWatch::Alarm").values()
        if "Dimensions" in alarm
    }
    queues = {
        name: queue
        for name, queue in full_synthesis.get_resources("SQS::Queue").items()
        if name != "QueuesStreamFailures"
    }
    queue_metrics = {True: "ApproximateAgeOfOldestMessage", False: "ApproximateNumberOfMessagesVisible"}

    assert monitored_metrics == {
        *((name, queue_metrics["RedrivePolicy" in queue]) for name, queue in queues.items()),
        ("QueuesStreamFailures", "NumberOfMessagesSent"),
        *(
            (name, metric)
            for name in full_synthesis.get_resources("Lambda::Function")
            for metric in ("Errors", "Throttles")
        ),
        *((name, "5xx") for name in full_synthesis.get_resources("ApiGatewayV2::Api")),
        ("FunctionsWorkerFunction", "IteratorAge"),
        ("FunctionsTallyFunction", "IteratorAge"),
        ("WaitsMachine", "ExecutionsFailed"),
    }


def test_caught_dispatcher_errors_and_requeued_work_trigger_alarms(full_synthesis):
    alarm_metrics = {alarm["MetricName"] for alarm in full_synthesis.get_resources("CloudWatch::Alarm").values()}
    assert {
        (log_group, pattern)
        for name, log_group, pattern, _ in iter_metric_filters(full_synthesis)
        if name in alarm_metrics
    } == {
        ("FunctionsDispatcherLogs", '{ $.level = "ERROR" }'),
        ("FunctionsWorkerLogs", '{ $.redrive_source = "*" }'),
    }


def test_outcomes_are_counted_from_log_lines_by_environment(full_synthesis):
    """tests/functions/test_log_lines.py and the ingest tests assert that the log lines contain these fields."""
    conditions_by_metric = {
        "Delivered": '($.status = "delivered")',
        "Failed": '($.status = "failed") && ($.error != "event_cancelled")',
        "FailedForGood": "($.for_good IS TRUE)",
    }
    any_environment, dimensions = '($.environment = "*")', [{"Key": "environment", "Value": "$.environment"}]
    expected = [
        (name, log_group, f'{{ ($.message = "attempt") && {condition} && {any_environment} }}', dimensions)
        for name, condition in conditions_by_metric.items()
        for log_group in ("FunctionsApiLogs", "FunctionsDispatcherLogs")
    ]
    expected.append(
        ("Refused", "FunctionsIngestLogs", f'{{ ($.message = "refused") && {any_environment} }}', dimensions)
    )
    assert (
        sorted(metric_filter for metric_filter in iter_metric_filters(full_synthesis) if metric_filter[-1]) == expected
    )


def test_runbook_has_an_entry_for_each_alarm(full_synthesis):
    entries = re.findall(r"^## `(.+)`$", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE)
    alarms = full_synthesis.get_resources("CloudWatch::Alarm").values()

    assert {re.search(r"`(.+)`", alarm["AlarmDescription"])[1] for alarm in alarms} == set(entries)


def test_dashboard_shows_custom_function_metrics(full_synthesis):
    (dashboard,) = full_synthesis.get_resources("CloudWatch::Dashboard").values()
    widgets = json.loads(to_text(dashboard["DashboardBody"]))["widgets"]
    graphed_metrics = [metric[:4] for widget in widgets for metric in widget["properties"].get("metrics", [])]

    for name in ("Delivered", "Failed", "FailedForGood", "Refused"):
        assert ["Pombo", name, "environment", "production"] in graphed_metrics


def test_estimate_counts_the_default_alarms_and_queues(default_synthesis):
    assert len(default_synthesis.get_resources("CloudWatch::Alarm")) == monthly_bill.ALARM_COUNT
    mappings = default_synthesis.get_resources("Lambda::EventSourceMapping").values()
    assert sum("ScalingConfig" in mapping for mapping in mappings) == monthly_bill.QUEUE_COUNT
