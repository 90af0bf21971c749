"""The address guard's pure logic. These tests resolve no name and open no socket."""

from ipaddress import IPv4Address, IPv6Address, ip_address

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pombo_core.model.address_guard import are_addresses_allowed, is_public_address, resolve_without_dns
from pombo_core.model.errors import InvalidInputError
from pombo_core.model.urls import mask_url, parse_url

deterministic_settings = settings(derandomize=True, deadline=None, max_examples=300, database=None)

NON_PUBLIC_ADDRESSES = """
    127.0.0.1 127.255.255.254 0.0.0.0 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.64.0.1
    100.127.255.255 192.0.0.8 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1
    fd00:ec2::254 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1 ::a00:1
    ::ffff:0:a00:1 2001::1 2001:db8::1 2606:4700::5efe:a00:1
"""


@pytest.mark.parametrize("address", NON_PUBLIC_ADDRESSES.split())
def test_address_that_is_not_public_is_rejected(address):
    assert not are_addresses_allowed([], [address])


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "64:ff9b::808:808"]
)
def test_public_address_is_permitted(address):
    assert are_addresses_allowed([], [address])


def test_one_private_address_among_public_ones_rejects_the_host():
    assert not are_addresses_allowed([], ["93.184.216.34", "10.0.0.1"])


def test_allowed_network_permits_only_its_own_addresses():
    assert are_addresses_allowed(["10.1.0.0/16"], ["10.1.2.3"])
    assert not are_addresses_allowed(["10.1.0.0/16"], ["10.2.0.1"])


@deterministic_settings
@given(st.ip_addresses(v=4))
def test_ipv6_address_is_classified_by_its_embedded_address(address):
    ipv4_integer = int(address)
    for embedding_address in (
        0xFFFF << 32 | ipv4_integer,
        0x64FF9B << 96 | ipv4_integer,
        0x2002 << 112 | ipv4_integer << 80,
    ):
        assert is_public_address(IPv6Address(embedding_address)) == is_public_address(address)


@deterministic_settings
@given(st.ip_addresses())
def test_address_that_ipaddress_classifies_as_private_is_not_public(address):
    if isinstance(address, IPv4Address) or not address.sixtofour:
        assert not (is_public_address(address) and (getattr(address, "ipv4_mapped", None) or address).is_private)


@pytest.mark.parametrize(
    "url",
    [
        "https://[fe80::1%25eth0]/",
        "https://2130706433/",
        "https://0x7f.1/",
        "https://127.1/",
        "https://0177.0.0.1/",
        "https://xn--a.example/",
        "https://a.example:99999/",
        "https://a.example:0/",
        "https://a.example/a b",
        "https://a.example/\r\nHost: b",
        "https://a.example\\.b.example/",
        "https://a..example/",
        "https:///path",
        "https://[::1/",
        "ftp://a.example/",
        "a.example/hook",
        "https://a.example/" + "x" * 2040,
    ],
)
def test_malformed_url_is_rejected(url):
    with pytest.raises(InvalidInputError) as exc_info:
        parse_url(url)
    assert exc_info.value.param == "url"


def test_credentials_in_the_url_are_rejected_with_a_hint_to_use_auth():
    with pytest.raises(InvalidInputError, match="`auth`"):
        parse_url("https://u:p@a.example/")


@pytest.mark.parametrize(
    ("url", "authority", "target"),
    [
        ("https://faß.example", "xn--fa-hia.example", "/"),
        ("HTTPS://A_B.Example.:443?x", "a_b.example", "/?x"),
        ("https://a.example:8443/a/../b//?q=%7e&q=[1]|%#part", "a.example:8443", "/a/../b//?q=%7e&q=[1]|%"),
        ("https://[2606:4700:0::1]:8443/ç", "[2606:4700::1]:8443", "/%C3%A7"),
        ("https://\uff11\uff12\uff17\u3002\uff10.0.1/", "127.0.0.1", "/"),
    ],
)
def test_url_host_is_normalized_to_ascii_and_its_target_is_preserved(url, authority, target):
    assert (parse_url(url).authority, parse_url(url).target) == (authority, target)


def test_masked_url_has_no_path_or_query():
    assert mask_url("https://a.example:8443/t/secret?key=secret") == "https://a.example:8443/***"
    assert mask_url("https://a.example?key=secret") == "https://a.example/***"


@deterministic_settings
@given(st.text(st.sampled_from("a0x19.-_:[]%@\\/?#ßç\u3002\uff11\u200d f") | st.characters(), max_size=24))
def test_any_text_is_rejected_or_parses_to_the_same_host_in_guard_and_transport(text):
    try:
        url = parse_url("https://" + text)
    except InvalidInputError:
        return
    host = httpx.URL(f"https://{url.authority}").raw_host.decode()
    assert host == url.host or ip_address(host) == ip_address(url.host)
    assert url.target.isascii()
    assert resolve_without_dns(url.host) or not url.host.rpartition(".")[2].isdigit()
