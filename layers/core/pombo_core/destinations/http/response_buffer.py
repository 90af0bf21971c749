"""Buffers the raw response bytes of one request.

The status code alone decides an attempt's outcome. httpcore reports none if a header is malformed, or if the response
arrives before the request is fully written, so in those cases the status code is parsed from this buffer.
"""

import re
from contextvars import ContextVar
from typing import NamedTuple

MAX_RECEIVED_BYTES = 100 * 1024
"""The limit for one request, including interim (1xx) responses and trailers."""
_STATUS_LINE = re.compile(rb"\s*HTTP/[\d.]+ +([1-9]\d\d)\s")
_END_OF_HEADERS = re.compile(rb"\n\r?\n")


class ResponseHead(NamedTuple):
    status: int
    raw_head: bytes
    remainder: bytes | None
    """The bytes after the headers, or None if the headers are incomplete."""

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        fields = (line.partition(b":") for line in self.raw_head.splitlines()[1:])
        return [(name, value.strip()) for name, _, value in fields]


class ResponseBuffer:
    def __init__(self) -> None:
        self.data = b""

    def parse_final_head(self) -> ResponseHead | None:
        offset = 0
        while status_match := _STATUS_LINE.match(self.data, offset):
            status, end_match = int(status_match[1]), _END_OF_HEADERS.search(self.data, status_match.end(1))
            offset = end_match.end() if end_match else len(self.data)
            if status >= 200:
                return ResponseHead(
                    status, self.data[status_match.start(1) : offset], self.data[offset:] if end_match else None
                )
        return None

    def is_single_complete_success(self, body_size: int) -> bool:
        """True if the buffer holds one complete 2xx response with a body of `body_size` bytes, and nothing else."""
        head = self.parse_final_head()
        if head is None or head.remainder is None or head.status >= 300:
            return False
        has_last_chunk = head.status != 204 and head.remainder.endswith(b"0\r\n\r\n") and b"HTTP/" not in head.remainder
        return has_last_chunk or len(head.remainder) == body_size

    def is_error_from_unread_body(self) -> bool:
        """True if the receiver left the previous JSON body unread, and now quotes it as part of the request method."""
        return b"}POST" in self.data and (head := self.parse_final_head()) is not None and head.status >= 400


current_buffer: ContextVar[ResponseBuffer] = ContextVar("response_buffer")
"""The buffer of the current asyncio task's request. httpcore does not tell a stream which request it serves."""
