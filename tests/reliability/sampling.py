"""Captures a sample: a deployment's stored state, and the behaviour of the version that stored it.

`python -m tests.reliability.sampling` adds a sample to `samples/`.
"""

import base64
import io
import json
import logging
import time
from contextlib import redirect_stdout
from datetime import UTC, datetime
from pathlib import Path

import tests.conftest  # noqa: F401  (keeps boto3 away from any real account)
from pombo_core.aws import schema
from tests.reliability.fault_injection import assert_invariants, assert_no_secret_leaked, find_signing_secrets
from tests.reliability.faults import FaultySimulation
from tests.reliability.sample_scenario import CONFIG, SampleScenario
from tests.reliability.simulation import open_simulation
from tests.reliability.stored_types import list_populated_fields, record_written_structs
from tests.support.deployment import ApiClient
from tests.support.mocked_aws import get_moto_backend, open_moto_session
from tests.support.sources import disable_long_polling

SAMPLES_DIRECTORY = Path(__file__).parent / "samples"
QUEUES = [(name, kind) for name in schema.QUEUES for kind in ("queue", "dlq")]


def capture_sample(simulation):
    """Runs `SampleScenario`, and returns the stored state as a sample.

    The released samples fix the keys: `questions` holds the recorded API requests, `receivers.answers` the receivers'
    statuses, and `waits` the timer executions.
    """
    with record_written_structs() as written_structs:
        scenario = SampleScenario(disable_long_polling(simulation))
    sample = {
        "config": CONFIG,
        "at": datetime.now(UTC).isoformat(),
        "owner": simulation.owner.credential,
        "receivers": {"answers": scenario.statuses, "secrets": scenario.secrets},
        "rows": {
            table: [_convert_binary_values(row, _encode_base64) for row in _list_sorted_rows(simulation, table)]
            for table in schema.TABLES
        },
        "secrets": {
            name: _serialize_secret_versions(secret)
            for name, secret in get_moto_backend("secretsmanager").secrets.items()
        },
        "messages": {
            f"{name} {kind}": list(map(_serialize_message, simulation.get_queue(name, kind)._messages))
            for name, kind in QUEUES
        },
        "waits": simulation.list_executions(),
        "questions": scenario.recorded_requests,
    }
    return sample | {"fields": sorted(list_populated_fields(sample, written_structs))}


def load_sample(simulation, sample):
    disable_long_polling(simulation).advance_clock(datetime.fromisoformat(sample["at"]).timestamp() - time.time())
    simulation.owner = ApiClient(simulation, sample["owner"])
    simulation.external.statuses = sample["receivers"]["answers"]
    for table, rows in sample["rows"].items():
        name = simulation.get_resource(table, "table")
        get_moto_backend("dynamodb").tables[name].items.clear()
        for row in rows:
            simulation.dynamodb.put_item(TableName=name, Item=_convert_binary_values(row, base64.b64decode))
    # These attempts are already included in rollups.
    simulation.get_stream_batches("attempts").clear()
    for name, versions in sample["secrets"].items():
        if name not in get_moto_backend("secretsmanager").secrets:
            simulation.secrets_manager.create_secret(Name=name)
        for version, value in versions.items():
            simulation.secrets_manager.put_secret_value(SecretId=name, ClientRequestToken=version, SecretString=value)
    for queue_label, messages in sample["messages"].items():
        for message in messages:
            simulation.send_message(message["body"], *queue_label.split(), MessageAttributes=message["attributes"])
            queued_message = simulation.get_queue(*queue_label.split())._messages[-1]
            queued_message.id = message["id"]
            queued_message.sent_timestamp = message["sent"]
            queued_message.delayed_until = message["due"]
    for name, execution_input in sample["waits"].items():
        state_machine_arn = simulation.get_resource("wait", "machine")
        simulation.step_functions.start_execution(
            stateMachineArn=state_machine_arn, name=name, input=json.dumps(execution_input)
        )
    simulation.restart()


def record_behaviour(simulation, sample):
    """Returns the API's responses, and the effects of running the deployment's pending work.

    The released samples fix the keys: `answers` holds the responses, `mailed` the recipients of each email, and
    `announced` the operational event types.
    """
    simulation.external.requests.clear()
    responses = [_replay_request(simulation, **recorded_request) for recorded_request in sample["questions"]]
    mail_count = len(simulation.list_sent_mail())
    operational_event_count = len(simulation.list_operational_events())
    deliveries = []
    while (due_time := simulation.get_next_due_time()) is not None:
        simulation.advance_and_run(max(due_time - time.time(), 0) + 0.002)
        deliveries += (
            _summarize_delivery(request, sample) for request in simulation.external.requests[len(deliveries) :]
        )
    assert_invariants(simulation)
    assert_no_secret_leaked(simulation)
    paths = [f"/webhooks/{endpoint['id']}/recoveries" for endpoint in simulation.owner.list_all("/webhooks")]
    return {
        "answers": responses,
        "deliveries": sorted(deliveries, key=str),
        "mailed": [mail.destinations["ToAddresses"] for mail in simulation.list_sent_mail()[mail_count:]],
        "announced": sorted(simulation.list_operational_events()[operational_event_count:]),
        "recoveries": [
            [recovery["status"], recovery["delivered"]]
            for path in paths
            for recovery in simulation.owner.list_all(path)
        ],
    }


def _replay_request(simulation, credential, method, path, body, key):
    response = ApiClient(simulation, credential).request(method, path, body, key=key)
    return {
        "status": response.status,
        "body": {"code": response.error["code"]} if response.status > 299 else response.json,
    }


def _summarize_delivery(request, sample):
    secrets = filter(None, sample["receivers"]["secrets"][request.receiver])
    # An event that was still on the ingest queue has no id or timestamp yet.
    was_published = request.event_id in json.dumps(sample["rows"]["events"])
    return {
        "receiver": request.receiver,
        "body": request.body.decode() if was_published else json.loads(request.body)["data"],
        "headers": {name: request.headers.get(name) for name in ("authorization", "x-key")},
        "signatures": [token.partition(",")[0] for token in request.headers["webhook-signature"].split()],
        "signers": find_signing_secrets(request, secrets),
    }


def _list_sorted_rows(simulation, table):
    return sorted(simulation.scan_rows(table), key=lambda row: (row["pk"]["S"], row["sk"]["S"]))


def _convert_binary_values(row, convert):
    """Returns `row` with `convert` applied to its binary values."""
    return {name: {"B": convert(value["B"])} if "B" in value else value for name, value in row.items()}


def _encode_base64(binary):
    return base64.b64encode(binary).decode()


def _serialize_secret_versions(secret):
    return {version: version_data["secret_string"] for version, version_data in secret.versions.items()}


def _serialize_message(message):
    return {
        "id": message.id,
        "sent": message.sent_timestamp,
        "due": message.delayed_until,
        "body": message.body,
        "attributes": message.message_attributes,
    }


def _format_json(value, depth=0):
    """Formats JSON with one line for each row, message or response."""
    if not value or depth == 3 or not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, list):
        return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
    return (
        "{\n" + ",\n".join(f"{json.dumps(key)}: {_format_json(part, depth + 1)}" for key, part in value.items()) + "\n}"
    )


if __name__ == "__main__":
    logging.disable()
    with (
        redirect_stdout(io.StringIO()),
        open_moto_session() as session,
        open_simulation(session, FaultySimulation, **CONFIG) as new_simulation,
    ):
        new_sample = capture_sample(new_simulation)
        new_sample["behaviour"] = record_behaviour(new_simulation, json.loads(json.dumps(new_sample)))
    sample_path = SAMPLES_DIRECTORY / f"{len(list(SAMPLES_DIRECTORY.glob('*.json'))) + 1:03}.json"
    sample_path.write_text(_format_json(new_sample) + "\n")
    print(f"Wrote {sample_path}")
