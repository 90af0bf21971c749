"""Runs the examples in docs/clients.md and docs/publishing.md in order against `pombo dev`."""

import json
from contextlib import closing

import boto3
import pytest

import pombo
from pombo_local.background import run_dev_in_background
from tests.support.listening import wait_for_request
from tests.support.manual import read_code_blocks


@pytest.fixture(scope="module")
def shared_dev_server(tmp_path_factory):
    with run_dev_in_background(tmp_path_factory.mktemp("dev")) as shared_dev_server:
        yield shared_dev_server


@pytest.fixture
def dev_server(shared_dev_server, monkeypatch):
    monkeypatch.setenv("POMBO_URL", shared_dev_server["url"])
    monkeypatch.setenv("POMBO_KEY", shared_dev_server["admin_key"])
    monkeypatch.setenv("POMBO_PUBLISH_FUNCTION", shared_dev_server["publish_function"])
    monkeypatch.setenv("AWS_ENDPOINT_URL_LAMBDA", shared_dev_server["lambda_endpoint_url"])
    return shared_dev_server


def test_clients_examples_run(dev_server, receiver):
    namespace = {}
    first_block, *other_blocks = (
        block.replace("https://acme.example/webhooks", receiver.url)
        for block in read_code_blocks("clients.md", "python", section="Python")
    )
    exec(first_block, namespace)
    with namespace["admin"]:
        delivery = wait_for_request(receiver)
        for block in other_blocks:
            exec(block, namespace)

    assert namespace["handle"](delivery.body, delivery.headers) == 204
    assert namespace["handle"](delivery.body + b" ", delivery.headers) == 401


def test_examples_of_publishing_by_iam_run(dev_server):
    namespace = {}
    _grant, program = read_code_blocks("publishing.md", "python", section="Publishing by IAM")
    payload, documented_response = read_code_blocks("publishing.md", "json", section="Publishing by IAM")
    with pombo.Client(workspace="acme") as client, closing(boto3.Session().client("lambda")) as lambda_client:
        client.workspaces.put("acme")
        exec(program, namespace)
        with namespace["publisher"] as publisher:
            batch = publisher.publish_batch([pombo.NewEvent("email.sent", 1, "acme"), pombo.NewEvent("a.b", 2, "acme")])
        response = json.load(
            lambda_client.invoke(FunctionName=dev_server["publish_function"], Payload=payload)["Payload"]
        )

        assert pombo.parse(client.events.get(namespace["event"].id).data) == {"message_id": "m_1"}
        assert [bool(entry.id) for entry in batch.data] == [True, False]
        assert bytes(client.events.get(response["body"]["id"]).data) == b'{"price": 1.10}'
        assert response["body"].keys() == json.loads(documented_response)["body"].keys()
