"""Rate-limits the requests with which one workspace could exhaust dispatcher concurrency or the key store's quota."""

from typing import Literal

from pombo_core.model.access import Actor
from pombo_core.model.errors import RateLimitedError
from pombo_core.model.ids import Clock
from pombo_core.workspaces.workspace_store import RequestCountStore

RequestKind = Literal["sends", "secrets"]

LIMITS_PER_MINUTE: dict[RequestKind, int] = {"sends": 300, "secrets": 120}
_DESCRIPTIONS: dict[RequestKind, str] = {
    "sends": "tests, replays and recoveries",
    "secrets": "new endpoints, rotations and changes of authentication or headers",
}


class RequestLimiter:
    def __init__(self, request_count_store: RequestCountStore, clock: Clock) -> None:
        self._request_count_store = request_count_store
        self._clock = clock

    def count_request(self, workspace_uid: str, actor: Actor, kind: RequestKind) -> None:
        """Raises RateLimitedError above the limit. Operator keys are exempt, so that imports are not throttled."""
        if actor.type == "operator_key":
            return
        now = int(self._clock().timestamp())
        limit = LIMITS_PER_MINUTE[kind]
        if not self._request_count_store.try_increment(workspace_uid, kind, now - now % 60, limit):
            retry_after = 60 - now % 60
            message = f"The workspace's limit is {limit} {_DESCRIPTIONS[kind]} a minute. Try again in {retry_after} s."
            raise RateLimitedError(message, retry_after)
