"""The guarded HTTP transport with a fake DNS resolver."""

import asyncio
import errno
import socket

import trustme

from pombo_core.destinations.http.connector import connect_to_any_address
from pombo_core.destinations.http.post import send_post
from pombo_core.destinations.http.resolver import Resolver
from pombo_core.destinations.http.transport import GuardedTransport, create_ssl_context

CERTIFICATE_AUTHORITY = trustme.CA()
TLS_CONTEXT = create_ssl_context(CERTIFICATE_AUTHORITY.cert_pem.bytes().decode())


class FakeNetwork:
    """Connects only to loopback addresses. `routes` maps other addresses and ports to a loopback receiver's."""

    def __init__(self, runner):
        self.dns = {}
        self.dns_lookups = []
        self.connection_attempts = []
        self.routes = {}
        self._runner = runner
        self.transport = None
        self.allow_networks("127.0.0.0/8")

    def allow_networks(self, *networks):
        self.transport = GuardedTransport(networks, TLS_CONTEXT, Resolver(self._resolve_host), self._connect)

    def post(self, url, timeout_seconds=5, **options):
        return self.post_all([url], timeout_seconds, **options)[0]

    def post_all(self, urls, timeout_seconds=5, *, headers=(), body=b"{}", pool_key="a"):
        """Sends the requests, then stops the event loop, as Lambda does when it freezes a process."""

        async def send_all():
            posts = (
                send_post(self.transport, url, list(headers), body, timeout_seconds, pool_key=pool_key) for url in urls
            )
            return await asyncio.gather(*posts)

        return self._runner.run(send_all())

    def _resolve_host(self, host):
        self.dns_lookups.append(host)
        if host not in self.dns:
            raise socket.gaierror(socket.EAI_AGAIN, "no response")
        return self.dns[host]() if callable(self.dns[host]) else self.dns[host]

    async def _connect(self, addresses, port):
        self.connection_attempts.append(addresses)
        routed_addresses = [self.routes.get(address, address) for address in addresses]
        if not all(address.startswith("127.") for address in routed_addresses):
            raise OSError(errno.ENETUNREACH, "unreachable")
        return await connect_to_any_address(routed_addresses, self.routes.get(port, port))
