"""Receivers that respond before they have read the request body."""

import queue
import socket
import struct
import threading
import time

import pytest

from tests.support.network import CERTIFICATE_AUTHORITY

CERTIFICATE = CERTIFICATE_AUTHORITY.issue_cert("127.0.0.1")
LARGE_BODY = bytes(260_000)
parametrize_schemes = pytest.mark.parametrize("certificate", [None, CERTIFICATE], ids=["plain", "tls"])


@pytest.fixture
def make_early_receiver(make_receiver):
    """Creates a receiver that responds as soon as it has read the request headers.

    Its buffer and segment body_sizes are those of a small remote host.
    """

    def create_receiver(respond, certificate=None, *, small_buffers=True):
        receiver = make_receiver(certificate=certificate)
        receiver.RequestHandlerClass = type(
            "EarlyResponseHandler", (receiver.RequestHandlerClass,), {"do_POST": respond}
        )
        if small_buffers:
            receiver.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16 * 1024)
            receiver.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1460)
        return receiver

    return create_receiver


def read_body(handler):
    return handler.rfile.read(int(handler.headers["Content-Length"]))


@pytest.mark.parametrize("status", [200, 401])
@pytest.mark.parametrize("next_pool_key", ["a", "b"])
def test_unread_body_does_not_corrupt_the_next_request(network, make_early_receiver, status, next_pool_key):
    receiver = make_early_receiver(
        lambda handler: handler.write_response(status if handler.path.endswith("first") else 202)
    )
    assert network.post(receiver.url + "/first", body=b'{"private": "a b"}', pool_key="a").status_code == status
    outcome = network.post(receiver.url, pool_key=next_pool_key)
    assert (outcome.status_code, outcome.body) == (202, b"ok")


def test_late_second_response_is_not_attributed_to_another_pool_key(network, make_early_receiver):
    def respond(handler):
        read_body(handler)
        handler.write_response(200 if handler.path.endswith("first") else 503)
        if handler.rfile.peek(1):
            handler.write_response(200)

    receiver = make_early_receiver(respond)
    assert network.post(receiver.url + "/first", pool_key="a").status_code == 200
    assert network.post(receiver.url, pool_key="b").status_code == 503


@parametrize_schemes
@pytest.mark.parametrize("headers", [{}, {"Connection": "close"}], ids=["keep-alive", "close"])
def test_body_is_fully_written_after_an_early_success(network, make_early_receiver, certificate, headers):
    body_sizes = queue.Queue()

    def respond(handler):
        handler.write_response(200, headers)
        time.sleep(0.1)
        body_sizes.put(len(read_body(handler)))

    outcomes = network.post_all([make_early_receiver(respond, certificate).url] * 6, body=LARGE_BODY)
    assert [outcome.status_code for outcome in outcomes] == [200] * 6
    assert [body_sizes.get(timeout=5) for _ in outcomes] == [len(LARGE_BODY)] * 6


@parametrize_schemes
@pytest.mark.parametrize("status", [200, 413])
def test_status_determines_the_outcome_when_the_body_is_never_read(network, make_early_receiver, certificate, status):
    test_finished = threading.Event()
    receiver = make_early_receiver(
        lambda handler: (handler.write_response(status), test_finished.wait(30)), certificate
    )
    outcome = network.post(receiver.url, timeout_seconds=1, body=LARGE_BODY)
    test_finished.set()
    assert outcome.status_code == status


@parametrize_schemes
@pytest.mark.parametrize("small_buffers", [False, True], ids=["default buffers", "small buffers"])
@pytest.mark.parametrize("size", [20_000, len(LARGE_BODY)])
def test_response_followed_by_a_connection_reset_is_received(
    network, make_early_receiver, certificate, size, small_buffers
):
    def respond(handler):
        handler.wfile.write(b"HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
        handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        socket.close(handler.connection.detach())
        handler.close_connection = True

    receiver = make_early_receiver(respond, certificate, small_buffers=small_buffers)
    outcomes = [network.post(receiver.url, body=bytes(size)) for _ in range(20)]
    outcomes += network.post_all([receiver.url] * 20, body=bytes(size))
    assert [outcome.error or outcome.status_code for outcome in outcomes] == [413] * 40
