"""Checks the nesting depth of JSON without recursion.

A parser's RecursionError is not a reliable limit: the depth at which it is raised depends on the thread's stack size.
"""

import re
from itertools import accumulate

import msgspec

MAX_DEPTH = 100
"""The limit for an event's data, and for any other single value in a request."""
MAX_DOCUMENT_DEPTH = 250
"""The limit for a whole document, before parsing. The deepest valid one is a template that embeds an event's data."""
TOO_DEEP_MESSAGE = f"JSON must not be nested more than {MAX_DEPTH} deep"

_ESCAPE_SEQUENCE = re.compile(rb"\\.", re.DOTALL)
_DEPTH_DELTAS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_NON_STRUCTURAL_BYTES = bytes(byte for byte in range(256) if byte not in b'[]{}"')


class DepthError(msgspec.DecodeError, ValueError):
    """A document is nested too deeply. Its bases let handlers of `msgspec` and `json` decoding errors catch it."""


def is_document_too_deep(document: bytes, max_depth: int = MAX_DEPTH) -> bool:
    """True if `document`, which need not be valid JSON, is nested deeper than `max_depth`. Runs in linear time."""
    if len(document) <= max_depth or document.count(b"[") + document.count(b"{") <= max_depth:
        return False
    # A string with no bracket is reduced to `""`. Most are, so removing those first makes the split cheap.
    structure = _ESCAPE_SEQUENCE.sub(b"", document).translate(None, _NON_STRUCTURAL_BYTES).replace(b'""', b"")
    return max_depth + 1 in accumulate(map(_DEPTH_DELTAS.__getitem__, b"".join(structure.split(b'"')[::2])))


def check_depth(document: bytes | str, max_depth: int = MAX_DOCUMENT_DEPTH) -> bytes:
    """Returns `document` as bytes for a parser, or raises DepthError."""
    encoded = document.encode() if isinstance(document, str) else document
    if is_document_too_deep(encoded, max_depth):
        raise DepthError(TOO_DEEP_MESSAGE)
    return encoded


def is_value_too_deep(value: object, max_depth: int = MAX_DEPTH) -> bool:
    """True if the parsed `value` is nested deeper than `max_depth`, or contains a cycle."""
    level = [value]
    for _ in range(max_depth + 1):
        # Deduplicated by identity, since YAML's aliases can double the references at each level.
        containers = {id(item): item for item in level if isinstance(item, dict | list | tuple)}.values()
        if not containers:
            return False
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    return True
