"""Keeps idle connections for reuse. A connection is only reused under the pool key that opened it."""

import time
from typing import NamedTuple

from httpcore2 import AsyncHTTP11Connection

MAX_IDLE_CONNECTIONS = 256
MAX_IDLE_SECONDS = 30
"""A NAT device can silently drop an idle connection, and a request on it would then time out."""


class Route(NamedTuple):
    pool_key: str
    scheme: bytes
    host: bytes
    port: int


class ConnectionPool:
    def __init__(self) -> None:
        self._idle_by_route: dict[Route, list[AsyncHTTP11Connection]] = {}
        # Ordered oldest first. Times are wall-clock times, which advance while Lambda freezes the process.
        self._idle_since: dict[AsyncHTTP11Connection, tuple[Route, float]] = {}

    async def acquire(self, route: Route) -> AsyncHTTP11Connection | None:
        await self.evict_idle(max_idle=MAX_IDLE_CONNECTIONS)
        return self._remove_connection(self._idle_by_route[route][-1]) if route in self._idle_by_route else None

    def release(self, route: Route, connection: AsyncHTTP11Connection) -> None:
        self._idle_by_route.setdefault(route, []).append(connection)
        self._idle_since[connection] = route, time.time()

    async def evict_idle(self, *, max_idle: int) -> None:
        """Closes connections idle for over `MAX_IDLE_SECONDS`, then the oldest until at most `max_idle` remain."""
        while self._idle_since:
            connection, (_, idle_since) = next(iter(self._idle_since.items()))
            if idle_since > time.time() - MAX_IDLE_SECONDS and len(self._idle_since) <= max_idle:
                break
            await self._remove_connection(connection).aclose()

    def _remove_connection(self, connection: AsyncHTTP11Connection) -> AsyncHTTP11Connection:
        route, _ = self._idle_since.pop(connection)
        self._idle_by_route[route].remove(connection)
        if not self._idle_by_route[route]:
            del self._idle_by_route[route]
        return connection
