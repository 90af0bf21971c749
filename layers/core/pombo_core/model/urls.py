"""Parses an endpoint's URL. The address guard and the connection share this parser, so they agree on the host."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import quote

from msgspec import Struct
lazy import idna

from pombo_core.model.errors import InvalidInputError, quote_value

MAX_URL_LENGTH = 2048
DEFAULT_PORTS = {"https": 443, "http": 80}

_URL = re.compile(r"(?P<scheme>[A-Za-z]+)://(?P<authority>[^/?#]*)(?P<target>[^#]*)(#.*)?")
_AUTHORITY = re.compile(r"(?P<host>\[[^\]]*\]|[^:\[\]]*)(:(?P<port>[0-9]*))?")
_LABEL = re.compile(r"[a-z0-9_-]{1,63}")
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_VISIBLE_ASCII = "".join(map(chr, range(0x21, 0x7F)))


class Url(Struct, frozen=True):
    scheme: str
    host: str
    """An ASCII hostname, or an IP address in canonical form without brackets."""
    port: int
    target: str
    """The path and query, unchanged except that non-ASCII characters are percent-encoded."""

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"


def _build_url_error(message: str) -> InvalidInputError:
    return InvalidInputError("invalid_url", message, param="url")


def parse_url(text: str) -> Url:
    """Raises `InvalidInputError` for an invalid URL. Messages quote only the host: other parts can hold a secret."""
    if len(text) > MAX_URL_LENGTH:
        raise _build_url_error(f"The URL has {len(text):,} characters; the limit is {MAX_URL_LENGTH:,}. Shorten it.")
    if " " in text or not text.isprintable():
        raise _build_url_error("The URL has a space or an unprintable character. Remove it, or write a space as %20.")
    url_match = _URL.fullmatch(text)
    if not url_match or (scheme := url_match["scheme"].lower()) not in DEFAULT_PORTS:
        raise _build_url_error("The URL must begin with https://.")
    if "@" in url_match["authority"]:
        raise _build_url_error("The URL must not contain credentials. Put them in `auth`, which is kept secret.")
    authority_match = _AUTHORITY.fullmatch(url_match["authority"])
    if not authority_match:
        raise _build_url_error("The URL's host or port is malformed. Use the form https://example.com:8443/path.")
    port = int(authority_match["port"] or DEFAULT_PORTS[scheme])
    if not 1 <= port <= 65535:
        raise _build_url_error("The URL's port must be from 1 to 65535.")
    target = quote(url_match["target"], safe=_VISIBLE_ASCII)
    return Url(
        scheme, _normalize_host(authority_match["host"]), port, target if target.startswith("/") else "/" + target
    )


def _normalize_host(raw_host: str) -> str:
    if raw_host.startswith("["):
        with suppress(ValueError):
            if "%" not in raw_host:
                return str(ipaddress.IPv6Address(raw_host[1:-1]))
        raise _build_url_error(f"The URL's host ({quote_value(raw_host)}) must be an IPv6 address without a zone id.")
    try:
        labels = idna.uts46_remap(raw_host, std3_rules=False).removesuffix(".").split(".")
        labels = [
            idna.alabel(label).decode() if not label.isascii() or label.startswith("xn--") else label
            for label in labels
        ]
    except ValueError:
        raise _build_url_error(
            f"The URL's host ({quote_value(raw_host)}) is not a valid internationalized domain name."
        ) from None
    host = ".".join(labels)
    if len(host) > 253 or not all(map(_LABEL.fullmatch, labels)):
        raise _build_url_error(
            f"The URL's host ({quote_value(raw_host)}) must be a valid hostname, such as example.com."
        )
    if _NUMBER.fullmatch(labels[-1]):
        # The system's resolver would read 2130706433 or 0x7f.1 as an address.
        try:
            ipaddress.IPv4Address(host)
        except ValueError:
            raise _build_url_error(
                f"The URL's host ({quote_value(raw_host)}) is numeric. Write an IPv4 address as four decimal numbers."
            ) from None
    return host


def mask_url(text: str) -> str:
    """Returns the URL with its path and query replaced by `/***`."""
    url = parse_url(text)
    return f"{url.scheme}://{url.authority}" + ("/" if url.target == "/" else "/***")
