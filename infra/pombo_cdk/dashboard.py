"""One CloudWatch dashboard: outcomes first, then the queues, then the functions and the API."""

from collections.abc import Callable, Mapping

from aws_cdk import Aws
from aws_cdk import aws_cloudwatch as cloudwatch
from constructs import Construct

from pombo_cdk.alarms import Alarms, build_iterator_age_metrics
from pombo_cdk.functions import Functions
from pombo_cdk.http_apis import HttpApis
from pombo_cdk.metrics import create_outcome_metrics
from pombo_cdk.resources import Resources
from pombo_core.model.settings import Settings


class Dashboard(Construct):
    def __init__(
        self,
        scope: Construct,
        id: str,
        settings: Settings,
        resources: Resources,
        functions: Functions,
        apis: HttpApis,
        alarms: Alarms,
    ) -> None:
        super().__init__(scope, id)
        source_queues = resources.queues.source
        dead_letter_queues = resources.queues.dead_letter
        state_machine = resources.timer_state_machine
        timer_metrics = {"started": state_machine.metric_started(), "failed": state_machine.metric_failed()}
        graphs = {
            "Outcomes": create_outcome_metrics(settings, functions),
            "Timers": timer_metrics,
            "Stream lag (ms)": build_iterator_age_metrics(functions),
            "Queue depth": _build_metrics(
                source_queues, lambda queue: queue.metric_approximate_number_of_messages_visible()
            ),
            "Oldest message (s)": _build_metrics(
                source_queues, lambda queue: queue.metric_approximate_age_of_oldest_message()
            ),
            "Dead letters": _build_metrics(
                dead_letter_queues, lambda queue: queue.metric_approximate_number_of_messages_visible()
            ),
            "Function errors": _build_metrics(functions.by_name, lambda function: function.metric_errors()),
            "Function throttles": _build_metrics(functions.by_name, lambda function: function.metric_throttles()),
            "Function duration, p99 (ms)": _build_metrics(
                functions.by_name, lambda function: function.metric_duration(statistic="p99")
            ),
            "Requests": _build_metrics(apis.by_name, lambda api: api.metric_count()),
            "5xx responses": _build_metrics(apis.by_name, lambda api: api.metric_server_error(statistic="Sum")),
            "Latency, p99 (ms)": _build_metrics(apis.by_name, lambda api: api.metric_latency(statistic="p99")),
        }
        cloudwatch.Dashboard(
            self,
            "Resource",
            # Dashboard names are global within an account, so include the region.
            dashboard_name=f"{resources.deployment_name}-{Aws.REGION}",
            widgets=[
                [cloudwatch.AlarmStatusWidget(title="Alarms", alarms=alarms.all, width=24, height=4)],
                [_build_graph_widget(title, metrics) for title, metrics in graphs.items()],
            ],
        )


def _build_metrics[T](
    resources: Mapping[str, T], get_metric: Callable[[T], cloudwatch.Metric]
) -> dict[str, cloudwatch.Metric]:
    return {name: get_metric(resource) for name, resource in resources.items()}


def _build_graph_widget(title: str, metrics: Mapping[str, cloudwatch.Metric]) -> cloudwatch.GraphWidget:
    return cloudwatch.GraphWidget(
        title=title, width=8, left=[metric.with_(label=label) for label, metric in metrics.items()]
    )
