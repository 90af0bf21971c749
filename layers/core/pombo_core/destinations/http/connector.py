"""Opens connections, and only to addresses that the address guard permits."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import aiohappyeyeballs

from pombo_core.destinations.http.resolver import Resolver
from pombo_core.destinations.http.stream import SocketStream
from pombo_core.model.address_guard import are_addresses_allowed

ConnectFunction = Callable[[list[str], int], Awaitable[socket.socket]]


class AddressRejectedError(Exception):
    pass


class NameResolutionError(Exception):
    pass


class IPv6OnlyHostError(OSError):
    """The host could not be reached, and has no IPv4 address. Lambda has no IPv6 outside a dual-stack VPC."""


async def connect_to_any_address(addresses: list[str], port: int) -> socket.socket:
    candidates: list[Any] = [
        (
            socket.AF_INET6 if ":" in address else socket.AF_INET,
            socket.SOCK_STREAM,
            socket.IPPROTO_TCP,
            "",
            (address, port),
        )
        for address in addresses
    ]
    return await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=0.25)


class GuardedConnector:
    def __init__(self, allow_networks: Sequence[str], resolver: Resolver, connect: ConnectFunction) -> None:
        self._allow_networks = allow_networks
        self._resolver = resolver
        self._connect = connect

    async def open_connection(self, host: str, port: int) -> SocketStream:
        try:
            addresses = await asyncio.shield(asyncio.wrap_future(self._resolver.resolve_host(host)))
        except OSError as error:
            raise NameResolutionError(host) from error
        if not are_addresses_allowed(self._allow_networks, addresses):
            raise AddressRejectedError(host)
        try:
            return SocketStream(await self._connect(addresses, port))
        except OSError as error:
            # ECONNREFUSED or ECONNRESET comes from the host, which shows that IPv6 works here.
            if all(":" in address for address in addresses) and not isinstance(error, ConnectionError):
                raise IPv6OnlyHostError(host) from error
            raise
