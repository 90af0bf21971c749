"""Passes a client's calls to moto's handlers as Python values, because serialization dominates a scenario's CPU time.

The client's hooks up to `before-call` and from `after-call` still run.
"""

from functools import partial

import msgspec
from botocore import xform_name
from botocore.awsrequest import AWSResponse
from moto.dynamodb.responses import DynamoHandler
from moto.sqs.responses import SQSResponse

from tests.support.mocked_aws import ACCOUNT_ID, REGION

_HANDLERS = {"dynamodb": DynamoHandler, "sqs": SQSResponse}
_ENCODER = msgspec.json.Encoder(enc_hook=lambda value: value.to_json())
_SUCCESS = AWSResponse("", 200, {}, None)


def bypass_http(client):
    """Patches `client`. A call still uses HTTP if it fails, or if a hook sets `use_http` in its context."""
    if not (handler_class := _HANDLERS.get(client.meta.service_model.service_name)):
        return client
    handler = handler_class()
    handler.current_account = ACCOUNT_ID
    handler.region = REGION
    handler.uri_match = {}
    serialize_request = client._convert_to_request_dict
    send_request = client._make_request

    def defer_serialization(api_params, context, **options):
        serialize = partial(serialize_request, api_params, context=context, **options)
        return {"headers": {}, "context": context, "params": api_params, "serialize": serialize}

    def call_handler(model, request, context):
        if not context.get("use_http"):
            # The copy is needed because moto modifies and keeps its parameters.
            handler.params = handler.body = msgspec.to_builtins(request["params"], builtin_types=[bytes])
            try:
                result = getattr(handler, xform_name(model.name))().result
            except Exception:
                pass  # The call changed nothing. It fails again through HTTP, where botocore parses the error.
            else:
                return _SUCCESS, msgspec.json.decode(_ENCODER.encode(result or {}))
        serialized = request["serialize"]()
        serialized["headers"].update(request["headers"])
        return send_request(model, serialized, context)

    client._convert_to_request_dict = defer_serialization
    client._make_request = call_handler
    return client
