"""Names in the stack that deployments, dashboards and users' CDK apps depend on."""

import pombo_cdk
from tests.support.pinned_names import assert_names_are_pinned, list_signatures


def test_alarms_metrics_and_outputs_keep_their_names(full_synthesis):
    filters = full_synthesis.get_resources("Logs::MetricFilter").values()
    assert_names_are_pinned(
        "stack",
        [
            *(f"alarm {alarm['AlarmName']}" for alarm in full_synthesis.get_resources("CloudWatch::Alarm").values()),
            *(f"metric {metric_filter['MetricTransformations'][0]['MetricName']}" for metric_filter in filters),
            *(f"output {name}" for name in full_synthesis.get_outputs()),
        ],
    )


def test_construct_keeps_its_signatures():
    exports = {f"pombo_cdk.{name}": getattr(pombo_cdk, name) for name in pombo_cdk.__all__}
    assert_names_are_pinned("cdk_exports", [line for item in exports.items() for line in list_signatures(*item)])
