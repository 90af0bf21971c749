"""Reduces the CPU time of a boto3 call to moto.

Serialization, hooks, retries and parsing still run in botocore, and moto's handlers still validate each request.
Request signing, endpoint rules and moto's HTTP routing are skipped for the services in `_HANDLERS`.
"""

import json
from copy import copy
from functools import cache

import boto3
import botocore.handlers
import botocore.session
from botocore.awsrequest import AWSPreparedRequest
from botocore.loaders import create_loader
from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import normalize_request
from moto.core.utils import get_service_model
from moto.dynamodb.models.utilities import dynamo_json_dump
from moto.dynamodb.responses import DynamoHandler
from moto.dynamodbstreams.responses import DynamoDBStreamsHandler
from moto.events.responses import EventsHandler
from moto.secretsmanager.responses import SecretsManagerResponse
from moto.sqs.responses import SQSResponse
from moto.stepfunctions.responses import StepFunctionResponse

REGION = "us-east-1"
_HANDLERS = {
    "dynamodb": DynamoHandler,
    "dynamodbstreams": DynamoDBStreamsHandler,
    "events": EventsHandler,
    "secretsmanager": SecretsManagerResponse,
    "sqs": SQSResponse,
    "stepfunctions": StepFunctionResponse,
}
_SERVICES_BY_TARGET_PREFIX = {get_service_model(name).metadata["targetPrefix"]: name for name in _HANDLERS}
_USED_SERVICE_IDS = {
    *("dynamodb", "dynamodb-streams", "eventbridge", "kms", "lambda"),
    *("secrets-manager", "sesv2", "sfn", "sns", "sqs", "sts"),
}
LOADER = create_loader()


class MotoSession(boto3.Session):
    """A boto3 session with its own hooks. Its clients send unsigned requests unless they are given credentials."""

    def __init__(self):
        session = botocore.session.Session(include_builtin_handlers=False)
        # botocore copies every hook for each client, and most built-in hooks belong to other services.
        for event, hook, *priority in botocore.handlers.BUILTIN_HANDLERS:
            if "." not in event or event.split(".")[1] in {"*", *_USED_SERVICE_IDS}:
                events = session.get_component("event_emitter")
                register = {
                    botocore.handlers.REGISTER_FIRST: events.register_first,
                    botocore.handlers.REGISTER_LAST: events.register_last,
                }.get(*priority or [None], events.register)
                register(event, hook)
        super().__init__(botocore_session=session, region_name=REGION)
        session.register_component("data_loader", LOADER)

    def client(self, service_name, **options):
        client = super().client(service_name, **options)
        if service_name in _HANDLERS and "aws_access_key_id" not in options:
            client._ruleset_resolver = None
            client._request_signer.sign = lambda *_, **__: None
            client._user_agent_creator.to_string = lambda: "botocore"
        return client


def dispatch_unsigned_request(request):
    """Returns moto's (status, headers, body) for a request from a `MotoSession`."""
    target = request.headers["X-Amz-Target"]
    template, parse_body = _create_handler(target.decode(), request.headers["Content-Type"])
    handler = copy(template)
    handler.response_headers = {}
    handler.body = request.body.decode()
    handler.params = parse_body(request.body)
    return handler.call_action()


@cache
def _create_handler(target, content_type):
    """Returns a moto handler that is set up for the operation in `target`, and a parser of its request bodies."""
    prefix, _, operation = target.partition(".")
    service = _SERVICES_BY_TARGET_PREFIX[prefix]
    headers = {"X-Amz-Target": target, "Content-Type": content_type}
    url = f"https://{service}.{REGION}.amazonaws.com/"
    handler = _HANDLERS[service]()
    handler.setup_class(normalize_request(AWSPreparedRequest("POST", url, headers, b"{}", False)))
    handler._get_action = lambda: operation
    model = get_service_model(service).operation_model(operation)
    parser = PROTOCOL_PARSERS["json"](model, map_type=handler.PROTOCOL_PARSER_MAP_TYPE)
    has_items = service == "dynamodb" and operation.endswith(("Item", "Items", "Query", "Scan"))

    def parse_body(body):
        # Items need no conversion, except for the binary types B and BS.
        if has_items and b'{"B' not in body:
            return json.loads(body)
        return parser.parse({"method": "POST", "values": {}, "headers": headers, "body": body, "url_path": "/"})

    if has_items:
        serialize_error = handler.serialized

        def serialize_result(action):
            if isinstance(action.result, Exception):
                return serialize_error(action)
            return 200, {}, dynamo_json_dump(action.result or {})

        handler.serialized = serialize_result
    return handler, parse_body
