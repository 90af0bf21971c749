"""Masks secrets in a receiver's response body, including escaped occurrences.

The body is decoded with each common escaping scheme, and each result is searched for the secrets. Enumerating a
secret's escaped forms instead would miss some: servers differ in which characters they escape.
"""

import html
import json
import operator
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from pombo.resources import MASK

MIN_SECRET_LENGTH = 6
"""Masking a shorter value, such as 1 or true, would only garble responses."""
_MATCH_PREFIX_LENGTH = 64
"""A longer secret is also masked if only this many of its leading bytes occur."""
_MAX_ESCAPE_DEPTH = 3
"""The maximum nesting of escaping schemes, such as a URL in JSON in an HTML page."""
_UNFINISHED_ESCAPE = re.compile(rb"(\\\w{0,5}|%\w?|&#?\w{0,8})\Z")


def _decode_backslash_escape(escape: bytes) -> bytes:
    if len(escape) == 2:
        return escape[1:]
    if escape.startswith(rb"\x"):
        return _decode_hex_escape(escape)
    character: str = json.loads(b'"%b"' % escape)
    return character.encode(errors="replace")


def _decode_hex_escape(escape: bytes) -> bytes:
    return bytes([int(escape[-2:], 16)])


def _decode_html_entity(escape: bytes) -> bytes:
    return html.unescape(escape.decode()).encode()


_ESCAPE_DECODERS: dict[re.Pattern[bytes], Callable[[bytes], bytes]] = {
    re.compile(
        rb"\\u[dD][89abAB]H{2}\\uH{4}|\\uH{4}|\\xH{2}|\\\W".replace(b"H", b"[0-9a-fA-F]")
    ): _decode_backslash_escape,
    re.compile(rb"%[0-9a-fA-F]{2}"): _decode_hex_escape,
    re.compile(rb"&#?\w{2,10};"): _decode_html_entity,
}


class _Decoding(NamedTuple):
    """The response body with some of its escapes decoded."""

    text: bytes
    offsets: Sequence[int]
    """The offset in the response body of each byte of `text`, followed by the body's length."""

    def unescape(self, pattern: re.Pattern[bytes]) -> _Decoding:
        text, cursor = bytearray(), 0
        offsets: list[int] = []
        for escape in pattern.finditer(self.text):
            decoded_bytes = _ESCAPE_DECODERS[pattern](escape[0])
            text += self.text[cursor : escape.start()] + decoded_bytes
            offsets += [*self.offsets[cursor : escape.start()], *[self.offsets[escape.start()]] * len(decoded_bytes)]
            cursor = escape.end()
        return _Decoding(bytes(text) + self.text[cursor:], [*offsets, *self.offsets[cursor:]])


def mask_secrets(response_body: bytes, secrets: Collection[str], *, truncated: bool) -> bytes:
    """If `truncated` is true, `response_body` may end in the middle of a secret."""
    encoded_secrets = {_normalize_spaces(secret.encode()) for secret in secrets if len(secret) >= MIN_SECRET_LENGTH}
    spans = {
        (decoding.offsets[start], decoding.offsets[end])
        for decoding in _list_decodings(response_body)
        for start, end in _find_secret_spans(_normalize_spaces(decoding.text), encoded_secrets, truncated)
    }
    parts, cursor = [], 0
    for start, end in sorted(spans):
        if start >= cursor:
            parts += [response_body[cursor:start], MASK.encode()]
        cursor = max(cursor, end)
    return b"".join(parts) + response_body[cursor:]


def _normalize_spaces(text: bytes) -> bytes:
    """Form encoding writes a space as a plus, and form decoding does the reverse, so the two count as equal."""
    return text.replace(b" ", b"+")


def _list_decodings(response_body: bytes) -> list[_Decoding]:
    decodings_by_text = {response_body: _Decoding(response_body, range(len(response_body) + 1))}
    current_level = list(decodings_by_text.values())
    for _ in range(_MAX_ESCAPE_DEPTH):
        next_level = [
            decoding.unescape(pattern)
            for decoding in current_level
            for pattern in _ESCAPE_DECODERS
            if pattern.search(decoding.text)
        ]
        current_level = [
            decoding for decoding in next_level if decodings_by_text.setdefault(decoding.text, decoding) is decoding
        ]
    return list(decodings_by_text.values())


def _find_secret_spans(text: bytes, secrets: Collection[bytes], truncated: bool) -> Iterator[tuple[int, int]]:
    trimmed_text = _UNFINISHED_ESCAPE.sub(b"", text) if truncated else b""
    for secret in secrets:
        end = 0
        while (start := text.find(secret[:_MATCH_PREFIX_LENGTH], end)) >= 0:
            end = start + sum(takewhile(bool, map(operator.eq, secret, text[start:], strict=False)))
            yield start, end
        for length in range(MIN_SECRET_LENGTH, min(len(secret), len(trimmed_text) + 1, _MATCH_PREFIX_LENGTH)):
            if trimmed_text.endswith(secret[:length]):
                yield len(trimmed_text) - length, len(text)
