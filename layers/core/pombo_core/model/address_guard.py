"""Decides which IP addresses a customer's URL may resolve to.

The ranges are listed here because `ipaddress.is_global` accepts some of them, and differs between Python versions.
"""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NON_PUBLIC_NETWORKS = [
    ip_network(network)
    for network in (
        "0.0.0.0/8",  # this network
        "10.0.0.0/8",  # private
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",  # loopback
        "169.254.0.0/16",  # link-local
        "172.16.0.0/12",  # private
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",  # private
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/3",  # multicast, reserved, broadcast
        "2001::/23",  # protocol assignments, including Teredo
        "2001:db8::/32",  # documentation
        "3fff::/20",  # documentation
    )
]
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_ISATAP_MARKERS = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")


def is_public_address(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        embedded_ipv4 = IPv4Address(address.packed[12:])
        if address.ipv4_mapped or address in _NAT64:
            return is_public_address(embedded_ipv4)
        if address not in _GLOBAL_UNICAST or (address.sixtofour and not is_public_address(address.sixtofour)):
            return False
        if address.packed[8:12] in _ISATAP_MARKERS and not is_public_address(embedded_ipv4):
            return False
    return not any(address in network for network in _NON_PUBLIC_NETWORKS)


def are_addresses_allowed(allow_networks: Iterable[str], addresses: Iterable[str]) -> bool:
    """True if each of `addresses` is public or lies in `allow_networks`."""
    allowed_networks = [ip_network(network) for network in allow_networks]
    return all(
        is_public_address(address) or any(address in network for network in allowed_networks)
        for address in map(ip_address, addresses)
    )


def resolve_without_dns(host: str) -> list[str] | None:
    """Returns the addresses of an IP literal or a `localhost` name, or None if `host` requires a DNS lookup."""
    if host == "localhost" or host.endswith(".localhost"):
        return ["127.0.0.1", "::1"]
    try:
        return [str(ip_address(host))]
    except ValueError:
        return None
