"""Tests that nothing invokes $LATEST, whose code and layer are temporarily mismatched during an upgrade."""

import json
import re

from tests.infra.templates import get_resources_by_type, to_text


def test_every_function_has_an_alias_of_a_published_version(full_synthesis):
    aliases = full_synthesis.get_resources("Lambda::Alias").values()
    versions = get_resources_by_type(full_synthesis.template, "Lambda::Version")

    assert {to_text(alias["FunctionName"]) for alias in aliases} == set(
        full_synthesis.get_resources("Lambda::Function")
    )
    for alias in aliases:
        version, _ = alias["FunctionVersion"]["Fn::GetAtt"]
        assert versions[version]["FunctionName"] == alias["FunctionName"]


def test_only_versions_aliases_and_alarms_reference_unqualified_function(full_synthesis):
    functions = get_resources_by_type(full_synthesis.template, "Lambda::Function")
    referencing_types = {
        resource["Type"].removeprefix("AWS::")
        for resource in full_synthesis.template["Resources"].values()
        if any(f'"{function}"' in json.dumps(resource.get("Properties")) for function in functions)
    }

    assert referencing_types == {"Lambda::Version", "Lambda::Alias", "CloudWatch::Alarm", "CloudWatch::Dashboard"}


def test_api_invokes_the_dispatchers_alias(default_synthesis):
    alias = default_synthesis.get_function("api")["Environment"]["Variables"]["POMBO_DISPATCHER_FUNCTION"]

    assert alias == "pombo-production-dispatcher:live"
    assert default_synthesis.get_allowed_actions("api")[
        f"arn:<Partition>:lambda:<Region>:<AccountId>:function:{alias}"
    ] == {"lambda:InvokeFunction"}


def test_producer_aliases_are_updated_after_consumer_aliases(full_synthesis):
    for name, resource in full_synthesis.template["Resources"].items():
        if resource["Type"] == "AWS::Lambda::Alias" and re.match("Functions(Api|Publish|Ingest)", name):
            dependencies = {dependency[:-8] for dependency in resource["DependsOn"]}
            assert dependencies >= {"FunctionsDispatcherFunctionAliaslive", "FunctionsWorkerFunctionAliaslive"}


def test_http_api_invoke_permission_is_created_before_integration_targets_alias(full_synthesis):
    permissions = set(get_resources_by_type(full_synthesis.template, "Lambda::Permission"))
    for name in get_resources_by_type(full_synthesis.template, "ApiGatewayV2::Integration"):
        assert permissions & set(full_synthesis.template["Resources"][name]["DependsOn"])
