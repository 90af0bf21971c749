import select
import socket
import sys

import pytest

from pombo_core.destinations.http.stream import SocketStream

TCP_NOTSENT_LOWAT = {"linux": 25, "darwin": 0x201}[sys.platform]


@pytest.fixture
def connection():
    """Yields a socket that is connected to a server which never reads and has a small receive buffer."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        with socket.create_connection(server.getsockname()) as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 200_000)
            client.setblocking(False)
            yield client


def test_stream_sets_tcp_notsent_lowat_and_tcp_nodelay(connection):
    assert connection.getsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT) != 1
    SocketStream(connection)
    assert connection.getsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT) == 1
    assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_socket_is_not_writable_while_the_kernel_holds_unsent_bytes(connection):
    connection.send(bytes(50_000))
    assert select.select([], [connection], [], 0)[1] == [connection]
    SocketStream(connection)
    assert select.select([], [connection], [], 0)[1] == []
