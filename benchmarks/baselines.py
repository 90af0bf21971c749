"""Conventional dispatchers to compare with Pombo's. Each loads the endpoints, signs, sends and records the attempt.

They cache secrets and reuse connections. Unlike Pombo, they do not guard addresses, check for an existing attempt
record, track endpoint health or write logs, so the comparison favours them.
"""

import asyncio
import base64
import hmac
import json
import ssl
import time
import uuid
from functools import cache
from typing import Any

import aiohttp
import boto3
import httpx

from pombo_functions.handler_support import Payload

Item = dict[str, Any]
TABLE = "baseline"
TIMEOUT_SECONDS = 5


def register_endpoints(workspace_id: str, urls: list[str]) -> list[Item]:
    """Stores one endpoint per URL in the baseline table, each with a signing secret, and returns the endpoints."""
    endpoints = [{"pk": workspace_id, "sk": f"wh_{uuid.uuid4().hex}", "url": url} for url in urls]
    for endpoint in endpoints:
        _get_secrets_client().create_secret(
            Name=endpoint["sk"], SecretString=base64.b64encode(uuid.uuid4().bytes * 2).decode()
        )
        _get_dynamodb_resource().Table(TABLE).put_item(Item={**endpoint, "enabled": True, "event_types": ["*"]})
    return endpoints


def build_message(endpoints: list[Item], event_type: str, data: bytes) -> str:
    event = {"id": f"evt_{uuid.uuid4().hex}", "type": event_type}
    body = json.dumps({**event, "timestamp": "2027-01-31T09:30:00.000000Z"})[:-1] + f',"data":{data.decode()}}}'
    keys = [{"pk": endpoint["pk"], "sk": endpoint["sk"]} for endpoint in endpoints]
    return json.dumps({**event, "body": body, "endpoints": keys})


class SequentialDispatcher:
    """Sends sequentially with a reused `httpx.Client`. Makes one read per event and one `put_item` per attempt."""

    def __init__(self, tls_context: ssl.SSLContext) -> None:
        limits = httpx.Limits(max_keepalive_connections=100, keepalive_expiry=30)
        self._http = httpx.Client(verify=tls_context, timeout=TIMEOUT_SECONDS, limits=limits, trust_env=False)
        self._table = _get_dynamodb_resource().Table(TABLE)

    def __call__(self, batch: Payload, context: Any) -> None:
        for record in batch["Records"]:
            for event, endpoint in _load_deliveries([record]):
                started_at, body = time.time(), event["body"].encode()
                response = self._http.post(endpoint["url"], content=body, headers=_build_headers(event, endpoint, body))
                self._table.put_item(Item=_build_attempt_record(event, endpoint, response, started_at))

    def close(self) -> None:
        self._http.close()


class AsyncDispatcher:
    """Sends concurrently with a reused `httpx.AsyncClient`. Makes one batch read, and writes attempts in batches."""

    def __init__(self, tls_context: ssl.SSLContext) -> None:
        limits = httpx.Limits(max_keepalive_connections=100, keepalive_expiry=30)
        self._http = httpx.AsyncClient(verify=tls_context, timeout=TIMEOUT_SECONDS, limits=limits, trust_env=False)
        self._table = _get_dynamodb_resource().Table(TABLE)
        self._runner = asyncio.Runner()

    def __call__(self, batch: Payload, context: Any) -> None:
        records = self._runner.run(self._send_all(_load_deliveries(batch["Records"])))
        with self._table.batch_writer() as writer:
            for record in records:
                writer.put_item(Item=record)

    def close(self) -> None:
        self._runner.run(self._http.aclose())
        self._runner.close()

    async def _send_all(self, deliveries: list[tuple[Item, Item]]) -> list[Item]:
        return await asyncio.gather(*(self._send(event, endpoint) for event, endpoint in deliveries))

    async def _send(self, event: Item, endpoint: Item) -> Item:
        started_at, body = time.time(), event["body"].encode()
        response = await self._http.post(endpoint["url"], content=body, headers=_build_headers(event, endpoint, body))
        return _build_attempt_record(event, endpoint, response, started_at)


class BarePostSender:
    """The lower bound for any dispatcher: posts each body with aiohttp, and loads, signs and records nothing."""

    def __init__(self, tls_context: ssl.SSLContext, endpoints: list[Item]) -> None:
        async def create_session() -> aiohttp.ClientSession:
            return aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls_context, keepalive_timeout=30))

        self._urls = {endpoint["sk"]: endpoint["url"] for endpoint in endpoints}
        self._runner = asyncio.Runner()
        self._http = self._runner.run(create_session())

    def __call__(self, batch: Payload, context: Any) -> None:
        self._runner.run(self._send_all([json.loads(record["body"]) for record in batch["Records"]]))

    def close(self) -> None:
        self._runner.run(self._http.close())
        self._runner.close()

    async def _send_all(self, events: list[Item]) -> None:
        await asyncio.gather(*(self._send(key["sk"], event["body"]) for event in events for key in event["endpoints"]))

    async def _send(self, endpoint_id: str, body: str) -> None:
        async with self._http.post(self._urls[endpoint_id], data=body.encode()) as response:
            await response.read()


def _load_deliveries(records: list[Payload]) -> list[tuple[Item, Item]]:
    events = [json.loads(record["body"]) for record in records]
    keys = {key["sk"]: key for event in events for key in event["endpoints"]}
    response = _get_dynamodb_resource().batch_get_item(
        RequestItems={TABLE: {"Keys": list(keys.values()), "ConsistentRead": True}}
    )
    enabled_endpoints = {endpoint["sk"]: endpoint for endpoint in response["Responses"][TABLE] if endpoint["enabled"]}
    return [
        (event, enabled_endpoints[key["sk"]])
        for event in events
        for key in event["endpoints"]
        if key["sk"] in enabled_endpoints
    ]


def _build_headers(event: Item, endpoint: Item, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signature = hmac.digest(_get_signing_key(endpoint["sk"]), f"{event['id']}.{timestamp}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "webhook-id": event["id"],
        "webhook-timestamp": timestamp,
        "webhook-signature": "v1," + base64.b64encode(signature).decode(),
        "X-Pombo-App": "pombo",
        "X-Pombo-Environment": "production",
        "X-Pombo-Webhook-Id": endpoint["sk"],
        "X-Pombo-Event": event["type"],
        "X-Pombo-Event-Id": event["id"],
        "X-Pombo-Delivery-Id": f"dlv_{uuid.uuid4().hex}",
        "X-Idempotency-Key": event["id"],
    }


def _build_attempt_record(event: Item, endpoint: Item, response: httpx.Response, started_at: float) -> Item:
    return {
        "pk": endpoint["sk"],
        "sk": response.request.headers["X-Pombo-Delivery-Id"],
        "event_id": event["id"],
        "event_type": event["type"],
        "status": "delivered" if response.is_success else "failed",
        "response_code": response.status_code,
        "response_body": response.text[:400],
        "duration_ms": int((time.time() - started_at) * 1000),
        "created_at": int(started_at),
        "ttl": int(started_at) + 30 * 86400,
    }


@cache
def _get_signing_key(endpoint_id: str) -> bytes:
    return base64.b64decode(_get_secrets_client().get_secret_value(SecretId=endpoint_id)["SecretString"])


@cache
def _get_dynamodb_resource() -> Any:
    return boto3.resource("dynamodb")


@cache
def _get_secrets_client() -> Any:
    return boto3.client("secretsmanager")
