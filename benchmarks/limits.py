"""Measures how fast each limit rejects the most expensive request that Lambda accepts."""

import tracemalloc
from collections.abc import Iterator
from typing import Any

import msgspec

from benchmarks import prices
from benchmarks.deployment import create_deployment
from benchmarks.figures import Figures, Table
from benchmarks.stub.process import Stub


def _build_event_body(data: bytes) -> bytes:
    return b'{"workspace":"acme","type":"email.sent","data":' + data + b"}"


def _build_batch_body(event: bytes, count: int) -> bytes:
    return b'{"events":[' + b",".join([event] * count) + b"]}"


def _build_invalid_requests(url: str) -> dict[str, tuple[str, Any]]:
    data_with_deep_suffix = b"[" + b"[]," * 80_000 + b"[" * 100 + b"]" * 101
    return {
        "4 MB of data": ("/events", _build_event_body(b"[" + b"0," * 2_000_000 + b"0]")),
        "data 1 byte over 256 KiB": ("/events", _build_event_body(b'"' + b"\\\\" * 131_071 + b'x"')),
        "nesting depth 101 after 240 KB": ("/events", _build_event_body(data_with_deep_suffix)),
        "nesting depth 100,000": ("/events", _build_event_body(b"[" * 100_000 + b"]" * 100_000)),
        "a batch of 4 MB": ("/events/batch", _build_batch_body(_build_event_body(b'"' + b"x" * 40_000 + b'"'), 100)),
        "a batch of 1,200,000 entries": ("/events/batch", _build_batch_body(b"0", 1_200_000)),
        "a batch of 10 over the nesting limit": (
            "/events/batch",
            _build_batch_body(_build_event_body(data_with_deep_suffix), 10),
        ),
        "a batch with lone surrogates": (
            "/events/batch",
            _build_batch_body(_build_event_body(b'"\\ud83d' + b"\\n" * 120_000 + b'"'), 10),
        ),
        "a URL of 60,000 characters": ("/webhooks", {"url": f"{url}/{'é' * 30_000}"}),
        "5,000 headers": ("/webhooks", {"url": url, "headers": {f"X{index}": "a" for index in range(5000)}}),
        "a filter of 60 KB": ("/webhooks", {"url": url, "filter": {"data": list(range(12_000))}}),
    }


def measure(stub: Stub) -> Iterator[Table | Figures]:
    rows, slowest_seconds = [], 0.0
    with create_deployment(stub) as deployment:
        deployment.add_workspace("acme", [])
        for name, (path, body) in _build_invalid_requests(f"{stub.origins[0]}/hook").items():
            request = deployment.build_request("POST", "/v1" + path, body, x_workspace="acme")
            tracemalloc.start()
            deployment.invoke("api", request)
            peak_bytes = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()

            response_body = msgspec.json.decode(deployment.invoke("api", request)["body"])
            error_code = response_body.get("data", [response_body])[-1]["error"]["code"]
            seconds = prices.compute_billed_seconds(deployment.last_invocation)
            slowest_seconds = max(slowest_seconds, seconds)
            rows.append([name, error_code, f"{seconds * 1000:,.0f}", f"{peak_bytes / 1e6:.0f}"])
    yield Table("Rejected requests", ["request", "error code", "ms on Lambda, computed", "MB allocated"], rows)
    yield {"slowest_refusal_seconds": slowest_seconds}
