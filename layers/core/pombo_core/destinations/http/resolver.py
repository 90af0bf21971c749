"""Resolves hostnames to IP addresses."""

import socket
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from pombo_core.model.address_guard import resolve_without_dns

LookupFunction = Callable[[str], list[str]]
"""Returns the IP addresses of a hostname, or raises OSError."""


def resolve_with_system(host: str) -> list[str]:
    return list(
        dict.fromkeys(
            str(address_info[4][0]) for address_info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        )
    )


class Resolver:
    """Resolves each name on its own thread, since a DNS lookup cannot be cancelled and must not block others."""

    def __init__(self, lookup: LookupFunction = resolve_with_system) -> None:
        self._lookup = lookup
        self._executor = ThreadPoolExecutor(max_workers=300, thread_name_prefix="resolver")
        self._pending_lookups: dict[str, Future[list[str]]] = {}

    def resolve_host(self, host: str) -> Future[list[str]]:
        """Returns a future of the addresses of `host`. Concurrent callers share the future, and must not cancel it."""
        if static_addresses := resolve_without_dns(host):
            completed_future = Future[list[str]]()
            completed_future.set_result(static_addresses)
            return completed_future
        future = self._pending_lookups.get(host)
        if future is None or future.done():
            future = self._pending_lookups[host] = self._executor.submit(self._lookup, host)
            future.add_done_callback(partial(self._pending_lookups.pop, host))
        return future
