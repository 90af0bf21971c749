"""Tests adopting the resources that a destroyed stack retained, or a table restored from a backup."""

import subprocess
import sys
import tomllib

import pytest

from pombo_core.aws import schema
from tests.infra.deployed import STACK_NAME, run_bootstrapped_emulator, verify_request, wait_for_attempts
from tests.support.polling import wait_until

CONFIG = 'environment = "development"\n'


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    """Returns an output directory that the tests share, so that the CDK stages and zips the layer only once."""
    return tmp_path_factory.mktemp("deployment")


@pytest.fixture
def deployed_stack(output_directory):
    with run_bootstrapped_emulator(output_directory, config=CONFIG) as deployed_stack:
        yield deployed_stack


def run_adopt(deployed_stack, *options):
    command = [sys.executable, "-m", "pombo_cli", "adopt", *options]
    result = subprocess.run(command, env=deployed_stack.emulator.environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_existing_keys_data_and_signing_secret_work_after_destroy_and_adopt(deployed_stack, receiver):
    deployed_stack.deploy()
    with deployed_stack.create_client("acme") as client:
        client.workspaces.put("acme", name="Acme")
        client.members.put("acme", "ana", email="ana@example.com", scopes=["webhooks:read"])
        token = client.members.create_token("acme", "ana").token
        endpoint = client.webhooks.create(f"{receiver.url}/hook")
        earlier_event = client.events.publish("email.sent", {})
        wait_until(lambda: client.webhooks.stats().totals.attempts == 1, timeout=120)
    admin_key = deployed_stack.admin_key

    deployed_stack.run_cdk("destroy", "--force", app=deployed_stack.assembly)
    config_section = run_adopt(deployed_stack, "--stack", STACK_NAME)
    deployed_stack.config += config_section
    deployed_stack.deploy()

    assert list(tomllib.loads(config_section)["existing"]) == [*schema.TABLES, *schema.ROOT_SECRETS]
    assert deployed_stack.admin_key == admin_key
    with deployed_stack.create_client("acme") as client, deployed_stack.create_client(key=token) as member_client:
        later_event = client.events.publish("email.sent", {})
        assert [verify_request(entry, endpoint)["id"] for entry in receiver.wait_for_requests("/hook", 2)] == [
            earlier_event.id,
            later_event.id,
        ]
        assert [entry.event_id for entry in wait_for_attempts(member_client, endpoint, 2)] == [
            earlier_event.id,
            later_event.id,
        ]
        # The new stack reads the table's stream again from its start.
        assert wait_until(lambda: (count := client.webhooks.stats().totals.attempts) >= 2 and count, timeout=120) == 2
    assert deployed_stack.list_access_denials() == []


def test_restored_registry_recovers_deleted_endpoint_with_its_sealed_secret(deployed_stack, receiver):
    deployed_stack.config += 'key_store = "sealed"\n'
    deployed_stack.deploy()
    with deployed_stack.create_client("acme") as client:
        client.workspaces.put("acme", name="Acme")
        endpoint = client.webhooks.create(f"{receiver.url}/hook")
        dynamodb, registry = (
            deployed_stack.create_aws_client("dynamodb"),
            deployed_stack.environment_variables[schema.get_variable_name("registry", "table")],
        )
        # ministack ignores this property in the template, where test_storage.py checks it. For the next five
        # minutes, the latest restorable time is the time of this call.
        dynamodb.update_continuous_backups(
            TableName=registry, PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True}
        )
        dynamodb.restore_table_to_point_in_time(
            SourceTableName=registry, TargetTableName="restored", UseLatestRestorableTime=True
        )
        wait_until(
            lambda: dynamodb.describe_table(TableName="restored")["Table"]["TableStatus"] == "ACTIVE", timeout=120
        )
        client.webhooks.delete(endpoint.id)

        deployed_stack.config += run_adopt(deployed_stack, "--registry", "restored")
        deployed_stack.deploy()

        event = client.events.publish("email.sent", {})
        assert verify_request(*receiver.wait_for_requests("/hook", 1), endpoint)["id"] == event.id
        # Erasure is triggered by the table's stream, which a restored table lacks until it is adopted.
        client.workspaces.delete("acme")
        wait_until(lambda: endpoint.id not in repr(deployed_stack.scan_table("registry")), timeout=120)
    assert deployed_stack.list_access_denials() == []
