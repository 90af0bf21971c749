"""The guarded transport against real loopback receivers. Host names are resolved by a fake resolver."""

import gzip
import socket
import threading
import time

import pytest
import time_machine
import trustme

from pombo_core.destinations.http import pool
from pombo_core.destinations.http.post import MAX_RESPONSE_BYTES
from tests.support.network import CERTIFICATE_AUTHORITY
from tests.support.receiver import hang_until_closed

PUBLIC_ADDRESS = "93.184.216.34"


def test_tls_connection_is_reused_and_the_request_target_is_unchanged(network, make_receiver):
    receiver = make_receiver(certificate=CERTIFICATE_AUTHORITY.issue_cert("a.example"))
    network.dns["a.example"] = ["127.0.0.1"]
    url = f"https://a.example:{receiver.server_port}/a/../b?z=%7e&a=[1]|2"

    assert [network.post(url).status_code, network.post(url).status_code] == [200, 200]
    assert [request.target for request in receiver.requests] == ["/a/../b?z=%7e&a=[1]|2"] * 2
    assert receiver.requests[0].headers["host"] == f"a.example:{receiver.server_port}"
    assert len(receiver.connections) == 1


def test_host_header_keeps_an_ipv6_literal_and_its_port(network, receiver):
    network.routes = {"2606:4700::1": "127.0.0.1", 8080: receiver.server_port}
    assert network.post("http://[2606:4700::1]:8080/").status_code == 200
    assert receiver.requests[0].headers["host"] == "[2606:4700::1]:8080"


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "[::1]", "[::ffff:10.0.0.1]", "localhost", "a.localhost", "mixed.example"]
)
def test_private_address_is_rejected_before_any_connection(network, host):
    network.allow_networks()
    network.dns["mixed.example"] = [PUBLIC_ADDRESS, "10.0.0.1"]
    assert network.post(f"https://{host}/").error.startswith("address_refused")
    assert network.connection_attempts == []


def test_host_is_resolved_once_and_only_the_validated_address_is_connected_to(network):
    dns_results = iter([[PUBLIC_ADDRESS], ["10.0.0.1"]])
    network.dns["a.example"] = lambda: next(dns_results)

    assert network.post("https://a.example/").error == "connection: network is unreachable"
    assert (network.dns_lookups, network.connection_attempts) == (["a.example"], [[PUBLIC_ADDRESS]])
    assert network.post("https://a.example/").error.startswith("address_refused")
    assert network.connection_attempts == [[PUBLIC_ADDRESS]]


def test_next_address_is_tried_when_the_first_is_unreachable(network, receiver):
    network.dns["a.example"] = ["2606:4700::1", PUBLIC_ADDRESS]
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.2", receiver.server_port))
        network.routes = {"2606:4700::1": "127.0.0.2", PUBLIC_ADDRESS: "127.0.0.1"}
        assert network.post(f"http://a.example:{receiver.server_port}/").status_code == 200


def test_connection_verified_for_one_host_is_not_reused_for_another(network, make_receiver):
    receiver = make_receiver(certificate=CERTIFICATE_AUTHORITY.issue_cert("a.example"))
    network.dns = {"a.example": ["127.0.0.1"], "b.example": ["127.0.0.1"]}

    assert network.post(f"https://a.example:{receiver.server_port}/").status_code == 200
    assert "mismatch" in network.post(f"https://b.example:{receiver.server_port}/").error
    assert len(receiver.requests) == 1


def test_server_that_sends_only_its_leaf_certificate_gets_a_readable_error(network, make_receiver):
    certificate = CERTIFICATE_AUTHORITY.create_child_ca().issue_cert("127.0.0.1")
    full_chain_receiver = make_receiver(certificate=certificate)
    leaf_certificate = trustme.LeafCert(certificate.private_key_pem.bytes(), certificate.cert_chain_pems[0].bytes(), [])

    assert network.post(full_chain_receiver.url).status_code == 200
    assert "intermediate" in network.post(make_receiver(certificate=leaf_certificate).url).error


def test_redirect_is_not_followed(network, make_receiver, receiver):
    outcome = network.post(make_receiver((301, {"Location": receiver.url})).url)
    assert (outcome.status_code, outcome.redirect_location, receiver.requests) == (301, receiver.url, [])


@pytest.mark.parametrize(
    ("status", "location", "expected_location"),
    [
        (302, "/sign in?next=%2F", "/sign in?next=%2F"),
        (308, "/ação".encode().decode("latin-1"), "/a%C3%A7%C3%A3o"),
        (308, "/\xe7\x9b", "/%E7%9B"),
        (307, "/" + "x" * 5000, "/" + "x" * 2047),
        (201, "/created", None),
    ],
    ids=["relative", "UTF-8", "invalid UTF-8", "long", "no redirect"],
)
def test_location_is_sanitized_and_truncated(network, make_receiver, status, location, expected_location):
    assert network.post(make_receiver((status, {"Location": location})).url).redirect_location == expected_location


@pytest.mark.parametrize(
    ("size", "truncated"), [(0, False), (MAX_RESPONSE_BYTES, False), (MAX_RESPONSE_BYTES + 1, True)]
)
def test_outcome_reports_whether_the_body_was_truncated(network, make_receiver, size, truncated):
    outcome = network.post(make_receiver((500, {}, bytes(size))).url)
    assert (len(outcome.body), outcome.is_truncated) == (min(size, MAX_RESPONSE_BYTES), truncated)


def build_slow_responder(prefix, closed_event):
    def write_slowly(handler):
        try:
            handler.wfile.write(prefix)
            while not handler.server.closing_event.wait(0.05):
                handler.wfile.write(b"x")
        except OSError:
            closed_event.set()

    return write_slowly


def test_slow_response_headers_fail_at_the_deadline_and_the_socket_is_closed(network, make_receiver):
    closed_event = threading.Event()
    receiver = make_receiver(build_slow_responder(b"HTTP/1.1 200 OK\r\nX-Slow: ", closed_event))
    assert network.post(receiver.url, timeout_seconds=0.5).error == "timeout: no answer within 0.5 s"
    assert closed_event.wait(10)


def test_status_determines_the_outcome_when_the_body_is_slow(network, make_receiver):
    closed_event = threading.Event()
    receiver = make_receiver(build_slow_responder(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", closed_event))
    assert network.post(receiver.url, timeout_seconds=1).is_delivered
    assert closed_event.wait(10)


def test_deadline_inside_the_tls_handshake_closes_the_socket(network):
    with socket.create_server(("127.0.0.1", 0)) as unresponsive_server:
        outcome = network.post(f"https://127.0.0.1:{unresponsive_server.getsockname()[1]}/", timeout_seconds=0.5)
        with unresponsive_server.accept()[0] as connection:
            connection.settimeout(10)
            while connection.recv(65536):
                pass
    assert outcome.error.startswith("timeout")


def test_hanging_dns_lookups_do_not_block_other_lookups(network, receiver):
    release_event = threading.Event()
    network.dns = {f"h{n}.example": lambda: release_event.wait(30) and [PUBLIC_ADDRESS] for n in range(60)}
    network.dns["a.example"] = ["127.0.0.1"]
    *hung_outcomes, healthy_outcome = network.post_all(
        [f"http://{name}:{receiver.server_port}/" for name in network.dns], timeout_seconds=2
    )
    release_event.set()
    assert healthy_outcome.is_delivered
    assert {outcome.error for outcome in hung_outcomes} == {"timeout: no answer within 2 s"}


def test_requests_to_one_origin_are_sent_concurrently(network, make_receiver):
    barrier = threading.Barrier(40)
    receiver = make_receiver(lambda _: barrier.wait(10) * 0 + 200)
    assert all(outcome.is_delivered for outcome in network.post_all([receiver.url] * 40, timeout_seconds=15))


def test_endless_body_is_truncated_and_status_determines_the_outcome(network, make_receiver):
    def write_forever(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        while not handler.server.closing_event.is_set():
            handler.wfile.write(b"400\r\n" + b"x" * 1024 + b"\r\n")

    outcome = network.post(make_receiver(write_forever).url)
    assert outcome.is_delivered
    assert (len(outcome.body), outcome.is_truncated) == (MAX_RESPONSE_BYTES, True)


def test_compressed_response_is_not_decompressed(network, make_receiver):
    compressed_body = gzip.compress(bytes(50_000_000))
    outcome = network.post(make_receiver((200, {"Content-Encoding": "gzip"}, compressed_body)).url)
    assert outcome.is_delivered
    assert compressed_body.startswith(outcome.body)


def test_cookie_is_never_sent_back(network, make_receiver):
    receiver = make_receiver((200, {"Set-Cookie": "session=1"}))
    network.post(receiver.url)
    network.post(receiver.url + "/other")
    assert ["cookie" in request.headers for request in receiver.requests] == [False, False]


def test_proxy_variables_are_ignored(network, make_receiver, receiver, monkeypatch):
    proxy = make_receiver()
    monkeypatch.setenv("ALL_PROXY", proxy.url)
    assert network.post(receiver.url).is_delivered
    assert proxy.connections == []


@pytest.mark.parametrize("certificate", [None, CERTIFICATE_AUTHORITY.issue_cert("127.0.0.1")], ids=["plain", "tls"])
def test_connection_closed_while_idle_is_replaced_without_a_failure(network, make_receiver, certificate):
    receiver = make_receiver(certificate=certificate)
    network.post(receiver.url)
    receiver.drop_connections()
    assert network.post(receiver.url).is_delivered
    assert len(receiver.requests) == 2


def test_data_received_on_an_idle_connection_is_not_read_as_the_next_response(network, receiver):
    network.post(receiver.url)
    receiver.connections[0].sendall(b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n")
    assert network.post(receiver.url).status_code == 200


def build_keep_alive_responder(response):
    return lambda handler: handler.wfile.write(response) and handler.handle_one_request()


@pytest.mark.parametrize(
    "response",
    [
        b"HTTP/1.1 204 No Content\r\n\r\n" * 2,
        b"HTTP/1.1 204 No Content\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n" * 2,
    ],
    ids=["two responses", "204 with a body", "body exceeds Content-Length", "two chunked responses"],
)
def test_extra_bytes_after_a_response_are_not_read_as_the_next_response(network, make_receiver, response):
    receiver = make_receiver(build_keep_alive_responder(response), 500)
    assert [network.post(receiver.url).is_delivered, network.post(receiver.url).status_code] == [True, 500]
    assert len(receiver.requests) == 2


def test_connection_is_reused_after_a_chunked_response(network, make_receiver):
    response = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"
    receiver = make_receiver(build_keep_alive_responder(response))
    assert [network.post(receiver.url).body for _ in range(2)] == [b"ok", b"ok"]
    assert len(receiver.connections) == 1


def test_request_is_retried_only_once_however_many_connections_are_pooled(network, make_receiver):
    barrier = threading.Barrier(5)
    receiver = make_receiver(lambda _: barrier.wait(10) * 0 + 200)
    network.post_all([receiver.url] * 5)
    receiver.set_responses(None)
    assert network.post(receiver.url).error.startswith("connection")
    assert (len(receiver.requests), len(receiver.connections)) == (7, 6)


def test_oldest_idle_connections_are_closed_beyond_the_limit(network, receiver, monkeypatch):
    monkeypatch.setattr(pool, "MAX_IDLE_CONNECTIONS", 2)
    for pool_key in "abcca":
        network.post(receiver.url, pool_key=pool_key)
    assert len(receiver.connections) == 4


def test_connection_is_not_reused_after_the_idle_timeout(network, receiver):
    network.post(receiver.url)
    with time_machine.travel(time.time() + pool.MAX_IDLE_SECONDS + 1):
        assert network.post(receiver.url).is_delivered
    assert len(receiver.connections) == 2


def test_spaces_around_a_header_value_are_stripped(network, receiver):
    assert network.post(receiver.url, headers=[("X-A", " 1 2 "), ("X-B", "")]).is_delivered
    assert (receiver.requests[0].headers["x-a"], receiver.requests[0].headers["x-b"]) == ("1 2", "")


@pytest.mark.parametrize("host", ["ipv6.example", "[2606:4700::1]"])
def test_unreachable_ipv6_only_host_is_reported_as_ipv6_only(network, host):
    network.dns["ipv6.example"] = ["2606:4700::1", "2606:4700::2"]
    assert network.post(f"https://{host}/").error.startswith(f"connection: {host.strip('[]')} has only IPv6 addresses")


@pytest.mark.parametrize(
    ("response", "status_code", "expected_body"),
    [
        (b"HTTP/1.0 200 OK\r\n\r\nuntil the end", 200, b"until the end"),
        (b"HTTP/1.1 200\r\nContent-Length: 2\r\n\r\nok", 200, b"ok"),
        (b"HTTP/1.1 200 OK\nContent-Length: 2\n\nok", 200, b"ok"),
        (b"HTTP/1.1 200 OK\r\nX-Folded: a\r\n b\r\nX-Odd: \xe9\x01\r\nContent-Length: 2\r\n\r\nok", 200, b"ok"),
        (
            b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1 \r\no\r\n1\r\nk\r\n0\r\nX-Sum: 1\r\n\r\n",
            200,
            b"ok",
        ),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", 200, b"ok"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nnot a chunk\r\n", 200, b""),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok", 200, None),
        (b"HTTP/1.1 500 Oops\r\nContent-Length: 99\r\n\r\ncut", 500, b"cut"),
        (b"HTTP/1.1 200 OK\r\nX-Unfinished: ", 200, b""),
        (b"HTTP/1.1 2000 OK\r\n\r\n", None, b""),
        (b"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n", None, b""),
    ],
    ids=lambda value: repr(value)[:60],
)
def test_nonconforming_response_is_classified_by_its_status(
    network, make_receiver, response, status_code, expected_body
):
    outcome = network.post(make_receiver(lambda handler: handler.wfile.write(response) and None).url)
    assert outcome.status_code == status_code
    assert expected_body in (outcome.body, None)


def test_endless_response_headers_are_aborted(network, make_receiver):
    def write_forever(handler):
        handler.wfile.write(b"HTTP/1.1 100 Continue\r\nX-Long: ")
        while True:
            handler.wfile.write(b"x" * 10_000)

    assert network.post(make_receiver(write_forever).url).error.startswith("connection")


def test_line_break_in_a_header_is_never_sent(network, receiver):
    outcome = network.post(receiver.url, headers=[("X-A", "1\r\nX-B: 2")])
    assert (outcome.status_code, receiver.requests) == (None, [])


def test_interim_response_is_skipped(network, make_receiver):
    receiver = make_receiver(lambda handler: handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\n\r\n") and 201)
    assert network.post(receiver.url).status_code == 201


def test_new_connection_that_is_dropped_fails_and_is_not_retried(network, make_receiver):
    receiver = make_receiver(None)
    assert network.post(receiver.url).error.startswith("connection")
    assert len(receiver.requests) == 1


def test_response_that_is_not_http_is_not_quoted_in_the_error(network, make_receiver):
    receiver = make_receiver(lambda handler: handler.wfile.write(b"SSH-2.0 MARKER\r\n\r\n") and None)
    assert network.post(receiver.url).error == "connection: it was closed without a valid HTTP answer"


@pytest.mark.parametrize("header", [b"Bad Header: x", b"Transfer-Encoding: identity", b"Content-Length: -1"])
def test_status_determines_the_outcome_when_a_header_is_malformed(network, make_receiver, header):
    receiver = make_receiver(lambda handler: handler.wfile.write(b"HTTP/1.1 200 OK\r\n%s\r\n\r\n" % header) and None)
    assert [network.post(receiver.url).status_code for _ in range(2)] == [200, 200]


@pytest.mark.parametrize(
    ("response", "status_code", "retry_after"),
    [
        (b"HTTP/1.0 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", 200, None),
        (b"HTTP/1.1 103 Hints\r\nRetry-After: 9\r\n\r\nHTTP/1.1 200 OK\r\nBad Name: 1\r\n\r\n", 200, None),
        (b"HTTP/1.1 204\r\n\r\n", 204, None),
        (b"HTTP/1.1 429 Wait\r\nRetry-After: 600\r\nX: 1\r\nBad Name: 1\r\n\r\n", 429, "600"),
        (b"HTTP/1.1 429 Wait\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nRetry-After: 600\r\n\r\n", 429, None),
        (b"HTTP/1.1 100 Continue\r\n\r\n", None, None),
    ],
    ids=[
        "HTTP/1.0 interim",
        "interim, then malformed",
        "no reason phrase",
        "malformed after Retry-After",
        "trailer",
        "only interim",
    ],
)
def test_only_the_final_status_and_its_retry_after_are_used(network, make_receiver, response, status_code, retry_after):
    outcome = network.post(make_receiver(lambda handler: handler.wfile.write(response) and None).url)
    assert (outcome.status_code, outcome.retry_after) == (status_code, retry_after)


def test_dns_failure_and_receiver_timeout_are_distinguished(network, make_receiver):
    assert network.post("https://unknown.example/").error == "dns: unknown.example could not be resolved"
    assert network.post(make_receiver(hang_until_closed).url, timeout_seconds=0.2).error.startswith("timeout")
