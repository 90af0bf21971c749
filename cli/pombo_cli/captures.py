"""Parses a captured request, and diagnoses changes to its body that invalidate the signature."""

import re
from collections.abc import Iterator

import msgspec

from pombo.json_depth import check_depth
from pombo_cli.errors import build_usage_error

_REQUEST_LINE_PATTERN = re.compile(rb"[A-Za-z]+ \S+( HTTP/[0-9.]+)?\s*")
_HEADER_PATTERN = re.compile(rb"\s*([^\s:]+)\s*:(.*)", re.DOTALL)
_JSON_START_PATTERN = re.compile(rb'\s*([{\["]|(-?[0-9][0-9.eE+-]*|true|false|null)\s*\Z)')
_BOM = "\ufeff".encode()


def parse_request(capture: bytes) -> tuple[dict[str, str], bytes]:
    """Return the headers and body of an HTTP request saved as text. The request line is optional."""
    headers: dict[str, str] = {}
    lines = capture.removeprefix(_BOM).lstrip().splitlines(keepends=True)
    start = 1 if lines and not _HEADER_PATTERN.fullmatch(lines[0]) and _REQUEST_LINE_PATTERN.fullmatch(lines[0]) else 0
    for index in range(start, len(lines)):
        line = lines[index]
        # A header never starts like JSON, so the blank line before the body is optional.
        if _JSON_START_PATTERN.match(line):
            return headers, _trim_body(b"".join(lines[index:]), headers.get("content-length", ""))
        if match := _HEADER_PATTERN.fullmatch(line):
            headers[match[1].decode("latin-1").lower()] = match[2].decode("latin-1").strip()
        elif not line.isspace():
            raise build_usage_error(
                f"Line {index + 1} of the request is not a header or the start of a JSON body. "
                "Save it as UTF-8 text: the headers, a blank line, then the body."
            )
    raise build_usage_error("The request has no JSON body. Save the headers, a blank line, then the body.")


def generate_original_candidates(body: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield (description, presumed original body) for each common accidental modification of `body`."""
    stripped_body = body.removeprefix(_BOM).strip()
    yield "a line break, space or byte-order mark was added around it", stripped_body
    yield "its line endings were changed", stripped_body.replace(b"\r\n", b"\n")
    try:
        yield "its JSON was reformatted", msgspec.json.format(check_depth(stripped_body), indent=-1)
        yield "its JSON was parsed and re-serialized", msgspec.json.encode(msgspec.json.decode(stripped_body))
        yield "it was read as Latin-1, not as UTF-8", stripped_body.decode().encode("latin-1")
    except msgspec.DecodeError, UnicodeError:
        return


def _trim_body(body: bytes, content_length: str) -> bytes:
    """Strip trailing whitespace that an editor may have added, unless `content_length` includes it."""
    declared_length = int(content_length) if re.fullmatch("[0-9]{1,9}", content_length) else 0
    return body[: max(declared_length, len(body.rstrip()))]
