"""Tests the static egress and ingest source options."""

import json

from pombo_core.aws import schema
from tests.infra.templates import to_text


def test_static_egress_routes_only_dispatcher_through_addresses_in_output(default_synthesis, full_synthesis):
    gateways = full_synthesis.get_resources("EC2::NatGateway").values()
    subnets = full_synthesis.get_function("dispatcher")["VpcConfig"]["SubnetIds"]
    (endpoint,) = full_synthesis.get_resources("EC2::VPCEndpoint").values()

    assert full_synthesis.get_outputs()["EgressAddresses"] == ",".join(
        to_text(gateway["AllocationId"]) for gateway in gateways
    )
    assert ["Private" in to_text(subnet) for subnet in subnets] == [True, True]
    assert to_text(endpoint["ServiceName"]).endswith(".dynamodb")
    assert [name for name in schema.TIMEOUT_SECONDS if "VpcConfig" in full_synthesis.get_function(name)] == [
        "dispatcher"
    ]
    assert "ec2:CreateNetworkInterface" in full_synthesis.get_allowed_actions("dispatcher")["*"]
    assert "AWS::EC2" not in json.dumps(default_synthesis.template)


def test_ingest_resources_exist_only_if_source_is_configured(default_synthesis, alternative_synthesis):
    assert "ingest" not in json.dumps(default_synthesis.template).lower()
    assert alternative_synthesis.get_outputs()["IngestQueueUrl"] == "QueuesIngest"
    assert alternative_synthesis.get_allowed_services("QueuesIngest") == {}


def test_bus_sends_full_events_from_configured_sources_to_ingest_queue(full_synthesis):
    rule = full_synthesis.get_resources("Events::Rule")["SourcesRule"]
    (target,) = rule["Targets"]

    assert (rule["EventBusName"], rule["EventPattern"]) == ("product", {"source": ["com.example.mail"]})
    assert set(target) == {"Id", "Arn", "DeadLetterConfig"}
    assert to_text(target["Arn"]) == "QueuesIngest"
    for queue in ("QueuesIngest", "QueuesIngestDead"):
        condition = full_synthesis.get_allowed_services(queue)["events.amazonaws.com"]
        assert to_text(condition["ArnEquals"]["aws:SourceArn"]) == "SourcesRule"


def test_ses_events_from_same_account_reach_ingest_queue_unwrapped(full_synthesis):
    (subscription,) = [
        candidate
        for candidate in full_synthesis.get_resources("SNS::Subscription").values()
        if candidate["Protocol"] == "sqs"
    ]

    assert full_synthesis.get_allowed_services("SourcesSes") == {
        "ses.amazonaws.com": {"StringEquals": {"aws:SourceAccount": {"Ref": "AWS::AccountId"}}}
    }
    assert (to_text(subscription["TopicArn"]), to_text(subscription["Endpoint"])) == ("SourcesSes", "QueuesIngest")
    assert subscription["RawMessageDelivery"] is True
    assert "sns.amazonaws.com" in full_synthesis.get_allowed_services("QueuesIngest")
