"""Routes boto3 calls to moto in-process. The endpoint URL is a loopback address, and no connection is opened."""

import json
import os
import re
import threading
from contextlib import contextmanager
from functools import cache, lru_cache

import pytest
from moto.backends import get_backend
from moto.core.botocore_stubber import BotocoreStubber
from moto.core.exceptions import HTTPException
from moto.core.request import normalize_request
from moto.dynamodb.comparisons import get_filter_expression
from moto.dynamodb.exceptions import TransactionCanceledException
from moto.dynamodb.models import DynamoDBBackend
from moto.dynamodb.models.table import Table

from tests.support import strict_aws
from tests.support.moto_optimizations import install_optimizations
from tests.support.moto_transport import REGION, MotoSession, dispatch_unsigned_request

ACCOUNT_ID = "123456789012"
_HOST_PREFIXES = {"sesv2": "email", "stepfunctions": "states", "dynamodbstreams": "streams.dynamodb"}
_SERVICES_BY_SIGNING_NAME = {"ses": "sesv2", "states": "stepfunctions"}


def get_moto_backend(service):
    """Returns the moto backend that holds a service's state."""
    return get_backend(service)[ACCOUNT_ID]["aws" if service == "sts" else REGION]


@contextmanager
def open_moto_session():
    lock, committed_tokens = threading.RLock(), set()

    def process_request(stubber, request):
        credential_scope = re.search(r"/([a-z0-9-]+)/aws4_request", str(request.headers.get("Authorization")))
        signing_name = credential_scope and credential_scope[1]
        if signing_name == "lambda":
            return None  # MockDeployment routes it to the dispatcher
        target = str(request.headers.get("X-Amz-Target"))
        service = (
            "dynamodbstreams"
            if "DynamoDBStreams" in target
            else _SERVICES_BY_SIGNING_NAME.get(signing_name, signing_name)
        )
        token = json.loads(request.body).get("ClientRequestToken") if "TransactWriteItems" in target else None
        # moto's DynamoDB is not thread-safe.
        with lock:
            # On AWS, a transaction that botocore retries is idempotent. moto would apply it again.
            if token in committed_tokens:
                return 200, {}, "{}"
            response = _dispatch_request(service, request) if signing_name else dispatch_unsigned_request(request)
            if token and response[0] == 200:
                committed_tokens.add(token)
            return response

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BotocoreStubber, "process_request", process_request)
        patch.setattr(
            DynamoDBBackend, "transact_write_items", _with_condition_precheck(DynamoDBBackend.transact_write_items)
        )
        patch.setattr(Table, "__deepcopy__", lambda table, memo: table, raising=False)
        install_optimizations(patch)
        session = MotoSession()
        strict_aws.enforce_rules(session)
        # Tests register hooks on `MockDeployment.function_session` only, so they can share these clients.
        session.client = lru_cache(session.client)
        yield session


def _dispatch_request(service, request):
    # moto identifies a service by its standard host name.
    url = request.url.replace(
        os.environ["AWS_ENDPOINT_URL"], f"https://{_HOST_PREFIXES.get(service, service)}.{REGION}.amazonaws.com"
    )
    moto_request = normalize_request(type(request)(request.method, url, request.headers, request.body, False))
    handler = next(handler for route, handler in _get_routes(service) if route.match(url.partition("?")[0]))
    try:
        return handler(moto_request, moto_request.raw_url, moto_request.headers)
    except HTTPException as error:
        return error.code, error.get_headers(), error.get_body()


@cache
def _get_routes(service):
    return [(re.compile(route), handler) for route, handler in get_moto_backend(service).urls.items()]


def _with_condition_precheck(transact):
    """Evaluates a transaction's conditions first, so that moto never has to roll back.

    moto rolls back by replacing the table with a copy, which is slow, leaves the reverted writes in the stream, and
    disconnects the stream's readers.
    """

    def get_cancellation_reason(dynamodb, write):
        [body] = write.values()
        key = body.get("Key") or {
            name: body["Item"][name] for name in dynamodb.get_table(body["TableName"]).attribute_keys
        }
        condition_keys = ("ConditionExpression", "ExpressionAttributeNames", "ExpressionAttributeValues")
        row = dynamodb.get_item(body["TableName"], key)
        if get_filter_expression(*map(body.get, condition_keys)).expr(row):
            return None, None, None
        returns_old_item = row and body.get("ReturnValuesOnConditionCheckFailure") == "ALL_OLD"
        return (
            "ConditionalCheckFailed",
            "The conditional request failed",
            row.to_json()["Attributes"] if returns_old_item else None,
        )

    def check_and_transact(dynamodb, writes):
        reasons = [get_cancellation_reason(dynamodb, write) for write in writes]
        if any(code for code, _, _ in reasons):
            raise TransactionCanceledException(reasons)
        transact(dynamodb, writes)

    return check_and_transact
