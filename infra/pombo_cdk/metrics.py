"""Custom metrics, derived by metric filters. Filters are free, whereas embedded metrics would add log lines."""

from collections.abc import Sequence

from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk.aws_logs import FilterPattern, JsonPattern

from pombo_cdk.functions import Functions
from pombo_core.events.cancellation import CANCELLED_ERROR
from pombo_core.model.settings import Settings

ATTEMPT_LOGGING_FUNCTIONS = ("dispatcher", "api")
"""The functions that log attempts. The API does so for pull endpoints."""


def create_outcome_metrics(settings: Settings, functions: Functions) -> dict[str, cloudwatch.Metric]:
    def create_count_metric(name: str, function_names: Sequence[str], *conditions: JsonPattern) -> cloudwatch.Metric:
        for function_name in function_names:
            functions.by_name[function_name].log_group.add_metric_filter(
                name,
                filter_pattern=FilterPattern.all(*conditions, FilterPattern.exists("$.environment")),
                metric_namespace="Pombo",
                metric_name=name,
                # Each metric is billed by the month, so there is no dimension for the workspace.
                dimensions={"environment": "$.environment"},
                unit=cloudwatch.Unit.COUNT,
            )
        return cloudwatch.Metric(
            namespace="Pombo", metric_name=name, dimensions_map={"environment": settings.environment}, statistic="Sum"
        )

    is_attempt = _build_equals_pattern("message", "attempt")
    not_cancelled = FilterPattern.string_value("$.error", "!=", CANCELLED_ERROR)
    metrics = [
        create_count_metric(
            "Delivered", ATTEMPT_LOGGING_FUNCTIONS, is_attempt, _build_equals_pattern("status", "delivered")
        ),
        create_count_metric(
            "Failed", ATTEMPT_LOGGING_FUNCTIONS, is_attempt, _build_equals_pattern("status", "failed"), not_cancelled
        ),
        create_count_metric(
            "FailedForGood", ATTEMPT_LOGGING_FUNCTIONS, is_attempt, FilterPattern.boolean_value("$.for_good", True)
        ),
    ]
    if settings.ingest.enabled:
        metrics.append(create_count_metric("Refused", ["ingest"], _build_equals_pattern("message", "refused")))
    return {metric.metric_name: metric for metric in metrics}


def _build_equals_pattern(field_name: str, value: str) -> JsonPattern:
    return FilterPattern.string_value(f"$.{field_name}", "=", value)
