"""Tests the `Pombo` construct in an operator's CDK app that sets none of Pombo's feature flags."""

import json
from collections import Counter
from contextlib import contextmanager

import pytest
from aws_cdk import App, Stack
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_kms as kms
from aws_cdk.assertions import Template

from pombo_cdk import Pombo, SettingsError
from pombo_cdk.assets import Assets
from pombo_core.aws import schema
from tests.infra.syntheses import Synthesis
from tests.infra.templates import get_resources_by_type, get_role_actions, read_template, run_app, to_list, to_text

CONFIG = """
[ingest]
event_bus = "default"
event_sources = ["com.example.mail"]
[ingest.ses]
"""
NAME_PROPERTIES = ("FunctionName", "AlarmName", "DashboardName", "LayerName", "Name")


@pytest.fixture(scope="module")
def product_synthesis(tmp_path_factory):
    directory = tmp_path_factory.mktemp("foreign")
    return Synthesis.from_result(
        directory, run_app(directory, CONFIG, ("-m", "tests.infra.foreign_app"), use_feature_flags=False), "product"
    )


def get_hooks_resources(product_synthesis, resource_type):
    """Returns the resources of the `Pombo` construct that sets every argument."""
    resources = {
        name: properties
        for name, properties in product_synthesis.get_resources(resource_type).items()
        if name.startswith("Hooks")
    }
    assert resources
    return resources


def test_two_constructs_in_one_stack_pass_linters(product_synthesis):
    assert product_synthesis.get_nag_findings() == []
    assert product_synthesis.get_lint_findings() == []


def test_two_constructs_share_no_names(product_synthesis):
    resource_types = (
        "Lambda::Function",
        "Lambda::LayerVersion",
        "CloudWatch::Alarm",
        "CloudWatch::Dashboard",
        "ApiGatewayV2::Api",
    )
    names = [
        (resource_type, to_text(resource[key]))
        for resource_type in resource_types
        for resource in product_synthesis.get_resources(resource_type).values()
        for key in resource.keys() & NAME_PROPERTIES
    ]
    metrics = [
        resource["MetricTransformations"][0]
        for resource in product_synthesis.get_resources("Logs::MetricFilter").values()
    ]
    # The other metrics are distinguished by their environment dimension.
    names += [metric["MetricName"] for metric in metrics if "Dimensions" not in metric]
    prefixes = {
        resource["Environment"]["Variables"]["POMBO_KEYRING_PREFIX"]
        for resource in product_synthesis.get_resources("Lambda::Function").values()
    }

    assert set(Counter(names).values()) == {1}
    assert prefixes == {"pombo-production/endpoints/", "pombo-staging/endpoints/"}


def test_outputs_begin_with_their_constructs_id(product_synthesis):
    assert {"HooksApiUrl", "HooksPublishPolicyArn", "StagingHooksApiUrl"} <= set(product_synthesis.get_outputs())


def test_publisher_may_invoke_the_publish_alias_and_nothing_else(product_synthesis):
    assert get_role_actions(product_synthesis.template, "Publisher") == {
        product_synthesis.get_outputs()["HooksPublishFunctionArn"]: {"lambda:InvokeFunction"}
    }


def test_every_function_runs_in_the_private_subnets(product_synthesis):
    for name, function in get_hooks_resources(product_synthesis, "Lambda::Function").items():
        assert ["PrivateSubnet" in json.dumps(subnet) for subnet in function["VpcConfig"]["SubnetIds"]] == [True, True]
        assert (
            "ec2:CreateNetworkInterface" in get_role_actions(product_synthesis.template, to_text(function["Role"]))["*"]
        ), name


@pytest.mark.parametrize(
    "resource_type", ["DynamoDB::Table", "SQS::Queue", "SNS::Topic", "SecretsManager::Secret", "Logs::LogGroup"]
)
def test_all_data_resources_are_encrypted_with_key(product_synthesis, resource_type):
    variables = get_hooks_resources(product_synthesis, "Lambda::Function")["HooksFunctionsApiFunction"]["Environment"][
        "Variables"
    ]
    for name, resource in get_hooks_resources(product_synthesis, resource_type).items():
        assert json.dumps(variables["POMBO_ENCRYPTION_KEY"]) in json.dumps(resource), name
        assert "SqsManagedSseEnabled" not in resource


def test_every_role_may_use_key_only_via_aws_services(product_synthesis):
    for role in get_hooks_resources(product_synthesis, "IAM::Role"):
        statements = product_synthesis.get_resources("IAM::Policy")[f"{role}DefaultPolicy"]["PolicyDocument"][
            "Statement"
        ]
        (key_statement,) = [statement for statement in statements if "kms:" in json.dumps(statement["Action"])]
        actions = ("Decrypt", "DescribeKey", "Encrypt", "GenerateDataKey", "ReEncryptFrom", "ReEncryptTo")
        assert key_statement["Action"] == [f"kms:{action}" for action in actions]
        assert set(map(to_text, key_statement["Condition"]["StringEquals"]["kms:ViaService"])) == {
            f"{service}.<Region>.amazonaws.com" for service in ("dynamodb", "logs", "secretsmanager", "sns", "sqs")
        }


def test_key_policy_allows_service_principals_that_write_directly(product_synthesis):
    (key,) = get_resources_by_type(read_template(product_synthesis.directory, "shared"), "KMS::Key").values()
    principals = [to_list(entry["Principal"].get("Service", [])) for entry in key["KeyPolicy"]["Statement"]]

    assert {to_text(service).partition(".")[0] for entry in principals for service in entry} == {
        *("logs", "cloudwatch", "events", "ses", "sns")
    }


def test_every_role_has_permissions_boundary(product_synthesis):
    for role in get_hooks_resources(product_synthesis, "IAM::Role").values():
        assert to_text(role["PermissionsBoundary"]).endswith(":policy/boundary")


def test_tags_apply_to_resources_and_to_secrets_created_at_runtime(product_synthesis):
    for resource_type in ("DynamoDB::Table", "SQS::Queue", "Lambda::Function", "IAM::Role", "SecretsManager::Secret"):
        for resource in get_hooks_resources(product_synthesis, resource_type).values():
            assert resource["Tags"] == [{"Key": "team", "Value": "mail"}]
    assert "secretsmanager:TagResource" in set().union(
        *get_role_actions(product_synthesis.template, "HooksFunctionsApiRole").values()
    )


def test_arguments_of_one_construct_do_not_affect_the_other(product_synthesis):
    staging_json = json.dumps(
        [resource for name, resource in product_synthesis.template["Resources"].items() if name.startswith("Staging")]
    )
    assert [
        marker
        for marker in ("VpcConfig", "kms:", "KmsKeyId", "PermissionsBoundary", '"team"')
        if marker in staging_json
    ] == []


@pytest.fixture
def make_stub_pombo(tmp_path):
    """Returns a factory for a `Pombo` construct whose assets each contain one small file."""

    class StubPombo(Pombo):
        @contextmanager
        def _build_assets(self):
            yield assets

    def create_pombo(stack, id="Hooks", layer="", **arguments):
        nonlocal assets
        assets = Assets(tmp_path / "code", tmp_path / f"layer{layer}")
        for directory in (assets.code, assets.layer):
            directory.mkdir(exist_ok=True)
            (directory / "content").write_text(directory.name)
        return StubPombo(stack, id, **arguments)

    assets = None
    return create_pombo


def test_changed_layer_publishes_new_versions_and_an_unchanged_one_does_not(make_stub_pombo):
    def list_versions(layer):
        make_stub_pombo(stack := Stack(App()), layer=layer)
        return set(Template.from_stack(stack).find_resources("AWS::Lambda::Version"))

    first_versions = list_versions("1")
    assert len(first_versions) == len(schema.TIMEOUT_SECONDS) - len(["ingest"])
    assert list_versions("1") == first_versions
    assert not list_versions("2") & first_versions


def test_bus_specified_by_arn_is_not_confused_with_local_bus_of_same_name(make_stub_pombo):
    bus_arn = "arn:aws:events:us-east-1:999999999999:event-bus/default"
    make_stub_pombo(
        stack := Stack(App()), settings={"ingest": {"event_bus": bus_arn, "event_sources": ["com.example"]}}
    )

    Template.from_stack(stack).has_resource_properties("AWS::Events::Rule", {"EventBusName": bus_arn})


def test_second_construct_with_same_environment_is_rejected(make_stub_pombo):
    make_stub_pombo(stack := Stack(App()), "One")
    with pytest.raises(SettingsError, match=r"One and .*Two both have the environment `production`"):
        make_stub_pombo(stack, "Two")


@pytest.mark.parametrize(
    ("build_arguments", "message"),
    [
        (
            lambda stack: {"vpc": ec2.Vpc(stack, "Vpc"), "settings": {"static_egress": True}},
            "Omit `static_egress`",
        ),
        (lambda stack: {"vpc_subnets": ec2.SubnetSelection(one_per_az=True)}, "need `vpc`"),
        (lambda stack: {"encryption_key": kms.Alias.from_alias_name(stack, "Key", "alias/mine")}, "through an alias"),
        (lambda stack: {"settings": {"enviroment": "staging"}}, "did you mean `environment`"),
    ],
)
def test_invalid_arguments_are_rejected(make_stub_pombo, build_arguments, message):
    stack = Stack(App())
    with pytest.raises(SettingsError, match=message):
        make_stub_pombo(stack, **build_arguments(stack))
