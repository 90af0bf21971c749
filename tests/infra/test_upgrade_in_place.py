"""Deploys each earlier release, leaves work pending in it, and upgrades the stack to this checkout."""

import math
import os
import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import pytest

from pombo_core.aws import schema
from tests.infra.deployed import (
    STACK_NAME,
    DeployedStack,
    run_bootstrapped_emulator,
    run_receiver,
    verify_request,
    wait_for_attempts,
)
from tests.infra.templates import ROOT
from tests.support.polling import wait_until


@dataclass(frozen=True)
class Release:
    commit: str
    app: str
    has_publish_function: bool
    patches: tuple[tuple[str, str, str], ...] = ()
    """Patches as (path, old text, new text) that let the release run on this interpreter. No stored format changes."""


RELEASES = {
    "0.1.0": Release(
        "1a0b0a4", "PYTHONPATH=layers/core:functions:cli python -m tests.stack.emulated", has_publish_function=False
    ),
    "0.2.0": Release(
        "728dbe0",
        "PYTHONPATH=sdk/python:layers/core:functions:infra:cli python -m tests.infra.emulated",
        has_publish_function=True,
        patches=(
            # Some builds of Python 3.15 lack socket.TCP_NOTSENT_LOWAT.
            ("layers/core/pombo_core/destinations/http/stream.py", "socket.TCP_NOTSENT_LOWAT", "socket.TCP_NODELAY"),
        ),
    ),
}
CONFIG = """
environment = "development"
retry_schedule = [0.5]
[ingest]
queue = true
"""
PERSISTENT_RESOURCE_TYPES = (
    "DynamoDB::Table",
    "SQS::Queue",
    "SecretsManager::Secret",
    "StepFunctions::StateMachine",
    "Logs::LogGroup",
    "SNS::Topic",
    "ApiGatewayV2::Api",
    "ApiGatewayV2::Stage",
    "Lambda::Function",
    "Lambda::EventSourceMapping",
)


def extract_release(release, directory):
    if subprocess.run(["git", "cat-file", "-e", release.commit], cwd=ROOT, capture_output=True).returncode != 0:
        fail_or_skip = pytest.fail if os.environ.get("CI") else pytest.skip
        fail_or_skip(f"Commit {release.commit} is missing. In a shallow clone, run `git fetch --unshallow`.")
    archive = subprocess.run(["git", "archive", release.commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x"], cwd=directory, input=archive.stdout, check=True)
    for path, old_text, new_text in release.patches:
        (directory / path).write_text((directory / path).read_text().replace(old_text, new_text))
    return directory


def get_persistent_resource_ids(deployed_stack):
    pages = (
        deployed_stack.create_aws_client("cloudformation")
        .get_paginator("list_stack_resources")
        .paginate(StackName=STACK_NAME)
    )
    return {
        resource["LogicalResourceId"]: resource["PhysicalResourceId"]
        for resource in pages.search("StackResourceSummaries")
        if resource["ResourceType"].removeprefix("AWS::") in PERSISTENT_RESOURCE_TYPES
    }


def set_retry_polling(deployed_stack, enabled):
    mapping_id = next(
        physical_id
        for logical_id, physical_id in get_persistent_resource_ids(deployed_stack).items()
        if "FunctionRetry" in logical_id
    )
    deployed_stack.create_aws_client("lambda").update_event_source_mapping(UUID=mapping_id, Enabled=enabled)


def count_queued_retries(deployed_stack):
    queue_url = deployed_stack.environment_variables[schema.get_variable_name("retry", "queue")]
    response = deployed_stack.create_aws_client("sqs").get_queue_attributes(
        QueueUrl=queue_url, AttributeNames=["ApproximateNumberOfMessages"]
    )
    return int(response["Attributes"]["ApproximateNumberOfMessages"])


def list_running_timers(deployed_stack):
    state_machine_arn = deployed_stack.environment_variables[schema.get_variable_name("wait", "machine")]
    response = deployed_stack.create_aws_client("stepfunctions").list_executions(
        stateMachineArn=state_machine_arn, statusFilter="RUNNING"
    )
    return [execution["name"] for execution in response["executions"]]


def capture_state(deployed_stack):
    function = deployed_stack.create_aws_client("lambda").get_function_configuration(
        FunctionName=f"{STACK_NAME}-dispatcher"
    )
    return SimpleNamespace(
        code_hash=function["CodeSha256"],
        runtime=function["Runtime"],
        resources=get_persistent_resource_ids(deployed_stack),
        outputs=deployed_stack.outputs,
        admin_key=deployed_stack.admin_key,
        queued_retry_count=count_queued_retries(deployed_stack),
        waits=list_running_timers(deployed_stack),
    )


def upgrade_with_pending_work(deployed_stack, receiver, current_assembly):
    """Deploys the old release, leaves a retry in its queue and another in its state machine, and upgrades it."""
    old_assembly = deployed_stack.synthesize()
    start_time = time.monotonic()
    deployed_stack.deploy(old_assembly)
    # The delay must exceed the duration of a second deployment, so it is derived from the first one.
    retry_delay_seconds = math.ceil(2 * (time.monotonic() - start_time)) + 20

    with deployed_stack.create_client("acme") as client:
        client.workspaces.put("acme", name="Acme")
        client.members.put("acme", "ana", email="ana@example.com", scopes=["webhooks:read"])
        credentials = (
            client.members.create_token("acme", "ana").token,
            client.workspace_keys.create("acme", name="ci", scopes=["webhooks:read"]).key,
        )
        endpoints = {path: client.webhooks.create(receiver.url + path) for path in ("/sound", "/queued", "/waiting")}
        receiver.statuses["/queued"] = [503]
        receiver.statuses["/waiting"] = [429]
        receiver.retry_after["/waiting"] = retry_delay_seconds
        set_retry_polling(deployed_stack, enabled=False)
        event = client.events.publish("email.sent", {"n": 1})
        first_attempt_ids = {path: wait_for_attempts(client, endpoint, 1)[0].id for path, endpoint in endpoints.items()}
    wait_until(lambda: count_queued_retries(deployed_stack) == 1, timeout=120)
    wait_until(lambda: list_running_timers(deployed_stack), timeout=120)
    before = capture_state(deployed_stack)

    deployed_stack.deploy(current_assembly)

    after = capture_state(deployed_stack)
    set_retry_polling(deployed_stack, enabled=True)
    return SimpleNamespace(
        deployment=deployed_stack,
        receiver=receiver,
        long_wait=retry_delay_seconds,
        credentials=credentials,
        endpoints=endpoints,
        event=event,
        first_attempt_ids=first_attempt_ids,
        before=before,
        after=after,
    )


@pytest.fixture(scope="module")
def get_upgrade(tmp_path_factory):
    """Caches upgrades and keeps their stacks running, so one release's timer elapses while the next is deployed."""
    current_assembly = None

    @cache
    def get_upgrade(version):
        nonlocal current_assembly
        release = RELEASES[version]
        project_directory = extract_release(release, tmp_path_factory.mktemp("release"))
        output_directory = tmp_path_factory.mktemp("deployment")
        deployed_stack = exit_stack.enter_context(
            run_bootstrapped_emulator(
                output_directory, config=CONFIG, project_directory=project_directory, app_command=release.app
            )
        )
        if current_assembly is None:
            current_assembly = DeployedStack(
                deployed_stack.emulator, tmp_path_factory.mktemp("current"), CONFIG
            ).synthesize()
        return upgrade_with_pending_work(deployed_stack, exit_stack.enter_context(run_receiver()), current_assembly)

    with ExitStack() as exit_stack:
        yield get_upgrade


@pytest.mark.parametrize("version", RELEASES)
def test_upgrade_replaces_no_resource_and_keeps_credentials_and_pending_work(get_upgrade, version):
    upgrade = get_upgrade(version)
    before, after = upgrade.before, upgrade.after

    assert ("PublishFunctionArn" in before.outputs) == RELEASES[version].has_publish_function
    assert "PublishFunctionArn" in after.outputs
    assert (before.runtime, after.runtime) == ("python3.13", "python3.15")
    assert after.code_hash != before.code_hash
    assert before.resources.items() <= after.resources.items()
    assert RELEASES[version].has_publish_function or before.resources.keys() < after.resources.keys()
    assert before.outputs.items() <= after.outputs.items()
    assert after.admin_key == before.admin_key
    assert (after.queued_retry_count, after.waits) == (1, before.waits)
    for credential in upgrade.credentials:
        with upgrade.deployment.create_client(key=credential) as reader:
            assert {entry.id for entry in reader.webhooks.list()} == {entry.id for entry in upgrade.endpoints.values()}


@pytest.mark.parametrize("version", RELEASES)
def test_data_queued_retry_and_running_timer_survive_upgrade(get_upgrade, version):
    upgrade = get_upgrade(version)
    receiver, endpoints, event = upgrade.receiver, upgrade.endpoints, upgrade.event

    wait_until(lambda: len(receiver.requests["/waiting"]) == 2, timeout=upgrade.long_wait + 120)

    with upgrade.deployment.create_client("acme") as client:
        for path in ("/queued", "/waiting"):
            first_request, retry_request = receiver.wait_for_requests(path, 2)
            assert retry_request.body == first_request.body
            assert verify_request(retry_request, endpoints[path])["id"] == event.id
            attempts = wait_for_attempts(client, endpoints[path], 2)
            assert attempts[0].id == upgrade.first_attempt_ids[path]
            assert [entry.status for entry in attempts] == ["failed", "delivered"]
        later_event = client.events.publish("email.sent", {"n": 2})
        received_ids = [
            verify_request(request, endpoints["/sound"])["id"] for request in receiver.wait_for_requests("/sound", 2)
        ]
        assert received_ids == [event.id, later_event.id]
        assert wait_until(lambda: (count := client.webhooks.stats().totals.attempts) >= 8 and count, timeout=120) == 8
    assert upgrade.deployment.list_access_denials() == []
