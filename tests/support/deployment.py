"""Runs the real Lambda handlers on moto, with a fake clock and explicit invocations."""

import base64
import io
import json
import socket
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

from botocore.awsrequest import AWSResponse
from moto.core.config import default_user_config

from pombo_core.aws import schema
from pombo_core.destinations.http.connector import connect_to_any_address
from pombo_core.destinations.http.resolver import Resolver
from pombo_core.destinations.http.transport import GuardedTransport, create_ssl_context
from pombo_core.settings_file import parse_settings
from pombo_functions.api.main import Api
from pombo_functions.container import Container
from pombo_functions.dispatcher.main import Dispatcher
from pombo_functions.ingest import main as ingest
from pombo_functions.tally import main as tally
from pombo_functions.worker import main as worker
from pombo_local.provision import provision_resources
from tests.support import strict_aws
from tests.support.mocked_aws import get_moto_backend
from tests.support.moto_transport import MotoSession

DEFAULT_CONFIG = {"environment": "development", "allow_networks": ["127.0.0.0/8"], "mail_from": "hooks@example.com"}
DELIVERY_QUEUES = [name for name, queue in schema.QUEUES.items() if queue.function == "dispatcher"]
VISIBILITY_SECONDS = 270
READ_WRITE_SCOPES = ["webhooks:read", "webhooks:write"]


@dataclass
class Response:
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        return self.json["error"]

    def expect_success(self):
        """Asserts that the status is 2xx, and returns the parsed body."""
        assert self.status < 300, self.text
        return self.json


class ApiClient:
    """An API client for one credential. A path without a known prefix, such as /health, is relative to /v1."""

    def __init__(self, deployment, credential, **headers):
        self.deployment = deployment
        self.credential = credential
        self.headers = ({"authorization": f"Bearer {credential}"} if credential else {}) | headers

    def request(self, method, path, body=None, *, headers=None, key=None, context=None, **query):
        """Sends a request. `key` is the idempotency key, and `context` extends API Gateway's `requestContext`."""
        url = urlsplit(path)
        has_prefix = url.path.startswith(("/openemail", "/health", "/docs", "/openapi", "/console", "/v1", "/api/"))
        raw_path = url.path if has_prefix else "/v1" + url.path
        query = dict(parse_qsl(url.query, keep_blank_values=True)) | {name: str(value) for name, value in query.items()}
        encoded_body = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        request_headers = self.headers | (headers or {}) | ({"idempotency-key": key} if key else {})
        event = {
            "version": "2.0",
            "rawPath": raw_path,
            "rawQueryString": urlencode(query),
            "queryStringParameters": query,
            "headers": {name.lower(): value for name, value in request_headers.items()},
            "requestContext": {
                "http": {"method": method, "path": raw_path},
                "requestId": uuid.uuid4().hex,
                "stage": "$default",
                **(context or {}),
            },
            "body": base64.b64encode(encoded_body).decode(),
            "isBase64Encoded": True,
        }
        response = self.deployment.functions["api"](event, None)
        strict_aws.check_lambda_response(response)
        return Response(response["statusCode"], response["headers"], response["body"])

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.request("PUT", path, body, **options)

    def patch(self, path, body=None, **options):
        return self.request("PATCH", path, body, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def list_all(self, path, **query):
        """Returns the items of all pages of a list."""
        page = self.get(path, **query).expect_success()
        return page["data"] + (
            self.list_all(path, **query | {"cursor": page["next_cursor"]}) if page["has_more"] else []
        )


class MockDeployment:
    """A deployment on moto.

    `admin` and `owner` (a key of the workspace `acme`) are API clients. `run_pending` and `advance_and_run` run the
    asynchronous work. Only the host names in `dns` resolve, and only loopback addresses are reachable.
    """

    def __init__(self, session, time_traveller, **config):
        self.session = session
        self._time_traveller = time_traveller
        self.environment = provision_resources(session, visibility_seconds=VISIBILITY_SECONDS)
        self.environment[schema.get_variable_name("console", "url")] = "https://hooks.example.com"
        self.dns = {}
        self.connection_attempts = []
        self.functions = {}
        self.containers = {}
        self.sqs = session.client("sqs")
        self.dynamodb = session.client("dynamodb")
        self.secrets_manager = session.client("secretsmanager")
        self.step_functions = session.client("stepfunctions")
        self.function_session = MotoSession()
        """Used only by the functions, so that its hooks see their calls and not the test's."""
        strict_aws.enforce_rules(self.function_session)
        strict_aws.require_consistent_reads(self.function_session)
        self.stale_secrets = strict_aws.StaleSecrets(self.function_session)
        self.function_session.events.register("before-send.lambda.Invoke", self._invoke_dispatcher)
        self._streams = {
            name: _StreamReader(session, f"pombo-{name}") for name, stream in schema.TABLES.items() if stream
        }
        self._completed_executions = set()
        session.client("sesv2").create_email_identity(EmailIdentity="hooks@example.com")
        self.configure(**config)

        admin_key_secret_id = self.get_resource("admin_key", "secret")
        self.admin_key = self.secrets_manager.get_secret_value(SecretId=admin_key_secret_id)["SecretString"]
        self.admin = ApiClient(self, self.admin_key)
        self.owner = self.create_workspace("acme")

    def configure(self, **config):
        """Redeploys with `config`, new processes and the same data. A setting of None removes a default."""
        self.settings = parse_settings(
            {key: value for key, value in (DEFAULT_CONFIG | config).items() if value is not None}
        )
        self.restart()

    def restart(self):
        self.close()
        resolver = Resolver(self._resolve_host)
        self.containers = {
            name: Container(self.settings, self.environment, self.function_session, resolver=resolver)
            for name in schema.TIMEOUT_SECONDS
        }
        tls_context = _get_tls_context(self.settings.extra_ca)
        transport = GuardedTransport(self.settings.allow_networks, tls_context, resolver, self._connect)
        self.functions = {
            "api": Api(self.containers["api"]),
            "dispatcher": Dispatcher(self.containers["dispatcher"], transport),
            "worker": worker.create_handler(self.containers["worker"]),
            "tally": tally.create_handler(self.containers["tally"]),
            "ingest": ingest.create_handler(self.containers["ingest"]),
        }

    def recreate_clients(self):
        """Recreates the clients, because a client copies its session's hooks only when it is created."""
        self.restart()

    def close(self):
        if self.functions:
            self.functions["dispatcher"].sender.close()

    def get_resource(self, name, kind):
        """Returns the name, URL or ARN of a resource, from the functions' environment variables."""
        return self.environment[schema.get_variable_name(name, kind)]

    # User actions

    def create_workspace(self, name, scopes=READ_WRITE_SCOPES):
        self.admin.put(f"/workspaces/{name}", {"name": name.title()}).expect_success()
        api_key = self.admin.post(f"/workspaces/{name}/keys", {"name": "key", "scopes": scopes}).expect_success()
        return ApiClient(self, api_key["key"])

    def create_member(self, name, *, owner=False, scopes=READ_WRITE_SCOPES, workspace="acme"):
        path = f"/workspaces/{workspace}/members/{name}"
        self.admin.put(path, {"email": f"{name}@example.com", "owner": owner, "scopes": scopes}).expect_success()
        return ApiClient(self, self.admin.post(f"{path}/tokens").expect_success()["token"])

    def create_endpoint(self, receiver, **fields):
        return self.owner.post("/webhooks", {"url": getattr(receiver, "url", receiver), **fields}).expect_success()

    def publish_event(self, data=None, type="email.sent", workspace="acme", **options):
        """Publishes an event and returns its id. `data` may be encoded JSON."""
        encoded_data = data if isinstance(data, bytes) else json.dumps({} if data is None else data).encode()
        body = f'{{"workspace":"{workspace}","type":"{type}","data":'.encode() + encoded_data + b"}"
        return self.admin.post("/events", body, **options).expect_success()["id"]

    def send_message(self, message, queue="ingest", kind="queue", **options):
        """Sends a message, given as text or as JSON values. `kind` is "queue", or "dlq" for the dead-letter queue."""
        body = message if isinstance(message, str) else json.dumps(message)
        self.sqs.send_message(QueueUrl=self.get_resource(queue, kind), MessageBody=body, **options)

    def list_attempts(self, endpoint):
        """Returns the endpoint's attempts, oldest first."""
        return self.owner.list_all(f"/webhooks/{endpoint['id']}/deliveries", limit=100)[::-1]

    def get_endpoint(self, endpoint):
        return self.owner.get(f"/webhooks/{endpoint['id']}").expect_success()

    # AWS behaviour

    def receive_batch(self, queue):
        """Receives one batch of records in the format that Lambda passes to a handler."""
        if not self.get_queue(queue).messages:
            return []
        url = self.get_resource(queue, "queue")
        messages = self.sqs.receive_message(
            QueueUrl=url,
            MaxNumberOfMessages=schema.QUEUES[queue].batch_size,
            AttributeNames=["All"],
            MessageAttributeNames=["All"],
        ).get("Messages", [])
        return [
            {
                "messageId": message["MessageId"],
                "receiptHandle": message["ReceiptHandle"],
                "body": message["Body"],
                "attributes": message["Attributes"],
                "messageAttributes": {
                    name: {"dataType": value["DataType"], "stringValue": value.get("StringValue")}
                    for name, value in message.get("MessageAttributes", {}).items()
                },
                "eventSource": "aws:sqs",
                "eventSourceARN": f"arn:aws:sqs:us-east-1:123456789012:{url.rpartition('/')[2]}",
            }
            for message in messages
        ]

    def process_batch(self, queue, records):
        """Invokes the queue's function, deletes the acknowledged records, and returns the ids of the failed ones."""
        response = self.functions[schema.QUEUES[queue].function]({"Records": records}, None)
        failed_ids = [entry["itemIdentifier"] for entry in response["batchItemFailures"]]
        assert set(failed_ids) <= {record["messageId"] for record in records}
        for record in records:
            if record["messageId"] not in failed_ids:
                self.sqs.delete_message(
                    QueueUrl=self.get_resource(queue, "queue"), ReceiptHandle=record["receiptHandle"]
                )
        return failed_ids

    def run_pending(self):
        """Runs all work that is due at the current time."""
        while self.run_streams() | self._run_timers() | self._run_queues():
            pass

    def advance_and_run(self, seconds):
        """Advances the clock in a single step, and runs the work that is then due."""
        self.advance_clock(seconds)
        self.run_pending()

    def advance_clock(self, seconds):
        self._time_traveller.shift(timedelta(seconds=seconds))

    def _run_queues(self):
        has_run = False
        for name, queue in schema.QUEUES.items():
            if queue.function in self.functions and (records := self.receive_batch(name)):
                self.process_batch(name, records)
                has_run = True
        return has_run

    def run_streams(self):
        has_run = False
        for table, stream in self._streams.items():
            stream_spec = schema.TABLES[table]
            if records := stream.get_pending_batch(stream_spec):
                self.functions[stream_spec.function]({"Records": records}, None)
                stream.acknowledge_batch()
                has_run = True
        return has_run

    def take_stream_records(self, table):
        """Consumes and returns the pending stream records, so that the table's function never receives them."""
        records = self._streams[table].get_pending_batch(schema.TABLES[table])
        self._streams[table].acknowledge_batch()
        return records

    def run_scheduled_worker(self):
        """Invokes the worker, as the EventBridge schedule does every five minutes."""
        self.functions["worker"](schema.REDRIVE_EVENT, None)

    def list_executions(self):
        """Returns the inputs of the started timer executions, by execution name."""
        state_machine_arn = self.get_resource("wait", "machine")
        executions = self.step_functions.list_executions(stateMachineArn=state_machine_arn)["executions"]
        return {
            execution["name"]: json.loads(
                self.step_functions.describe_execution(executionArn=execution["executionArn"])["input"]
            )
            for execution in executions
        }

    def _run_timers(self):
        """Runs each due execution through the deployed definition.

        Executions stay pending until then, because moto's Wait state ignores the fake clock.
        """
        due_executions = {
            name: execution_input
            for name, execution_input in self.list_executions().items()
            if name not in self._completed_executions
            and datetime.fromisoformat(execution_input["until"]) <= datetime.now(UTC)
        }
        for name, execution_input in due_executions.items():
            self._completed_executions.add(name)
            _execute_state_machine(self, execution_input)
        return bool(due_executions)

    def _invoke_dispatcher(self, request, **_):
        payload = json.dumps(self.functions["dispatcher"](json.loads(request.body), None)).encode()
        return AWSResponse(request.url, 200, {"content-length": str(len(payload))}, io.BytesIO(payload))

    def _resolve_host(self, host):
        addresses = self.dns.get(host)
        if addresses is None:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return addresses() if callable(addresses) else addresses

    async def _connect(self, addresses, port):
        self.connection_attempts.append(addresses)
        if loopback_addresses := [address for address in addresses if address.startswith("127.")]:
            return await connect_to_any_address(loopback_addresses, port)
        raise OSError(101, "unreachable")

    # Stored state

    def scan_rows(self, *tables):
        paginator = self.dynamodb.get_paginator("scan")
        return [
            row
            for table in tables or schema.TABLES
            for page in paginator.paginate(TableName=self.get_resource(table, "table"))
            for row in page["Items"]
        ]

    def list_keyrings(self):
        """Returns the names of the endpoints' keyrings in both key stores."""
        secrets = self.secrets_manager.get_paginator("list_secrets").paginate().build_full_result()["SecretList"]
        prefix = self.get_resource("keyring", "prefix")
        secret_names = [
            secret["Name"] for secret in secrets if secret["Name"].startswith(prefix) and "DeletedDate" not in secret
        ]
        return secret_names + [
            row["sk"]["S"] for row in self.scan_rows("registry") if row["sk"]["S"].startswith("keyring#")
        ]

    def get_queue(self, name, kind="queue"):
        return get_moto_backend("sqs").queues[self.get_resource(name, kind).rpartition("/")[2]]

    def count_messages(self, queue, kind="queue"):
        """Returns the queue's message count, including delayed and in-flight messages."""
        response = self.sqs.get_queue_attributes(QueueUrl=self.get_resource(queue, kind), AttributeNames=["All"])
        return sum(
            int(count) for name, count in response["Attributes"].items() if name.startswith("ApproximateNumberOf")
        )

    def list_sent_mail(self):
        from moto.ses.models import ses_backends

        return list(ses_backends["123456789012"]["us-east-1"].sent_messages)


class _StreamReader:
    def __init__(self, session, table):
        self._client = session.client("dynamodbstreams")
        arn = session.client("dynamodb").describe_table(TableName=table)["Table"]["LatestStreamArn"]
        [shard] = self._client.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]
        self._iterator = self._client.get_shard_iterator(
            StreamArn=arn, ShardId=shard["ShardId"], ShardIteratorType="TRIM_HORIZON"
        )["ShardIterator"]
        self._batch = []

    def get_pending_batch(self, stream_spec):
        """Returns the next batch, or the previous batch if it was not acknowledged."""
        while not self._batch:
            response = self._client.get_records(ShardIterator=self._iterator)
            self._iterator = response["NextShardIterator"]
            if not response["Records"]:
                break
            self._batch = [
                to_lambda_record(record)
                for record in response["Records"]
                if record["eventName"] == "INSERT"
                and record["dynamodb"]["Keys"][stream_spec.key]["S"].startswith(stream_spec.prefix)
            ]
        return self._batch

    def acknowledge_batch(self):
        self._batch = []


def to_lambda_record(record):
    """Converts a stream record's time from moto's naive UTC datetime to the Unix seconds that Lambda uses."""
    created_at = record["dynamodb"]["ApproximateCreationDateTime"]
    created_at = created_at.replace(tzinfo=created_at.tzinfo or UTC)
    return record | {"dynamodb": record["dynamodb"] | {"ApproximateCreationDateTime": int(created_at.timestamp())}}


_TLS_CONTEXTS = {}


def _get_tls_context(extra_ca):
    if extra_ca not in _TLS_CONTEXTS:
        _TLS_CONTEXTS[extra_ca] = create_ssl_context(extra_ca)
    return _TLS_CONTEXTS[extra_ca]


def _execute_state_machine(deployment, execution_input):
    """Runs the deployed state machine definition to completion on moto's interpreter."""
    options = default_user_config["stepfunctions"]
    deployed_machine = deployment.step_functions.describe_state_machine(
        stateMachineArn=deployment.get_resource("wait", "machine")
    )
    options["execute_state_machine"] = True
    try:
        machine = deployment.step_functions.create_state_machine(
            name=uuid.uuid4().hex, definition=deployed_machine["definition"], roleArn=deployed_machine["roleArn"]
        )
        execution = deployment.step_functions.start_execution(
            stateMachineArn=machine["stateMachineArn"], input=json.dumps(execution_input)
        )
        for _ in range(2000):
            status = deployment.step_functions.describe_execution(executionArn=execution["executionArn"])["status"]
            if status != "RUNNING":
                break
            time.sleep(0.01)
        assert status == "SUCCEEDED"
    finally:
        options["execute_state_machine"] = False
