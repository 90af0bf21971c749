"""Parses mail header values (RFC 5322). They are untrusted input, so no function here raises on a malformed one."""

import re
from email.errors import InvalidHeaderDefect, UndecodableBytesDefect
from email.headerregistry import AddressHeader, HeaderRegistry
from typing import Any, cast

# The standard parser takes more than linear time on some malformed text. Real addresses and subjects are shorter.
_MAX_PARSED_LENGTH = 2000
_PARSER = HeaderRegistry()
_TOKEN = re.compile(r'\\.|[()"<>]|[^\\()"<>]+', re.DOTALL)
_ADDRESS_TYPE = re.compile(r"\A\s*rfc822\s*;", re.IGNORECASE)


def decode_text(value: str) -> str:
    """Unfolds a free-text header, such as a subject, and decodes its RFC 2047 encoded words."""
    value = _unfold_header(value)
    header = _parse_header("subject", value) if "=?" in value else None
    return value if header is None else str(header)


def decode_mailbox(value: str) -> str:
    """Returns the display name and address, with the name's RFC 2047 encoded words decoded."""
    value = _unfold_header(value).strip()
    header = _parse_address_header(value) if "=?" in value else None
    # Formatting the parsed address quotes the decoded name, so that the name cannot be mistaken for an address.
    return ", ".join(map(str, header.addresses)) if header else value


def parse_addresses(value: str) -> list[str]:
    """Returns the addresses without display names, comments or a delivery report's `rfc822;` prefix."""
    value = _ADDRESS_TYPE.sub("", _unfold_header(value))
    if header := _parse_address_header(value):
        return [address.addr_spec for address in header.addresses]
    # Usually a name that needed quotes, as in `Acme, Inc. <a@acme.example>`, which the parser takes for an address.
    bracketed_parts, remaining_text = _split_at_brackets(value)
    return bracketed_parts[-1:] or [word for word in _split_words(remaining_text) if "@" in word]


def parse_message_ids(value: str) -> list[str]:
    """Returns the ids in `Message-ID`, `In-Reply-To` or `References`.

    The standard parser is not used: it reads one id only, and its address syntax alters ids that mailers do send.
    """
    bracketed_parts, remaining_text = _split_at_brackets(value)
    if bracketed_parts:
        return [f"<{''.join(message_id.split())}>" for message_id in bracketed_parts]
    words = _split_words(remaining_text)
    return [word for word in words if "@" in word or len(words) == 1]


def _unfold_header(value: str) -> str:
    return re.sub(r"[\r\n]+[ \t]*", " ", value)


def _parse_header(name: str, value: str) -> Any:
    if len(value) > _MAX_PARSED_LENGTH:
        return None
    try:
        return _PARSER(name, value)
    except Exception:  # It should only record defects, yet raises IndexError, AttributeError and others on odd text.
        return None


def _parse_address_header(value: str) -> AddressHeader | None:
    header = _parse_header("to", value)
    if header is None or any(
        isinstance(defect, InvalidHeaderDefect | UndecodableBytesDefect) for defect in header.defects
    ):
        return None
    return cast(AddressHeader, header)


def _split_at_brackets(value: str) -> tuple[list[str], str]:
    """Returns the text inside each `<` and `>` pair, and the remaining text. Ignores comments and quoted brackets."""
    bracketed_parts: list[list[str]] = []
    remaining_text: list[str] = []
    comment_depth, in_quotes, in_brackets = 0, False, False
    for token in _TOKEN.findall(value):
        if comment_depth:
            comment_depth += (token == "(") - (token == ")")
        elif token == "<" and not in_quotes:
            bracketed_parts.append([])
            in_brackets = True
        elif token == ">" and in_brackets:
            in_brackets = False
        elif in_brackets:
            bracketed_parts[-1].append(token)
        elif token == "(" and not in_quotes:
            comment_depth = 1
            remaining_text.append(" ")
        else:
            in_quotes ^= token == '"'
            remaining_text.append(token)
    return [part for tokens in bracketed_parts if (part := "".join(tokens).strip())], "".join(remaining_text)


def _split_words(value: str) -> list[str]:
    return re.findall(r"[^\s,;]+", value)
