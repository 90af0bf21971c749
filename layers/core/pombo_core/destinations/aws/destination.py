"""The logic shared by the SQS and EventBridge destinations: role sessions, the deadline, and AWS error handling."""

import asyncio
import threading
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, ClassVar

from botocore.exceptions import BotoCoreError, ClientError, ConnectionClosedError

from pombo_core.destinations.aws.roles import (
    SESSION_DURATION_SECONDS,
    UNGUARDED_ROLE_MESSAGE,
    ClientFactory,
    RoleAssumer,
    UnguardedRoleError,
)
from pombo_core.destinations.interface import EventCancelledError, OutboundRequest
from pombo_core.model.aws_targets import AwsTarget, parse_aws_target
from pombo_core.model.ids import EPOCH, Clock
from pombo_core.model.retry import AttemptOutcome

MAX_SESSIONS = 64
"""Each session holds a client, which uses memory and idle connections."""
MAX_THREADS = 100
"""Equals the maximum number of tasks in a batch, so that no attempt waits for another."""
SESSION_RENEWAL_INTERVAL = timedelta(seconds=SESSION_DURATION_SECONDS * 2 / 3)
SESSION_RETRY_INTERVAL = timedelta(seconds=1)


@dataclass
class _RoleSession:
    client: Any = None
    failure: AttemptOutcome | None = None
    """Cached briefly, so that each task of a batch does not repeat the failed STS call."""
    renew_at: datetime = EPOCH
    lock: threading.Lock = field(default_factory=threading.Lock)


class AwsDestination(ABC):
    service: ClassVar[str]
    actions: ClassVar[list[str]]

    def __init__(
        self, role_assumer: RoleAssumer, client_factory: ClientFactory, timeout_seconds: float, clock: Clock
    ) -> None:
        self._role_assumer = role_assumer
        self._client_factory = client_factory
        self._timeout_seconds = timeout_seconds
        self._clock = clock
        self._executor = ThreadPoolExecutor(MAX_THREADS)
        self._get_session = lru_cache(MAX_SESSIONS)(lambda endpoint_id, target: _RoleSession())

    @abstractmethod
    def put_message(
        self, client: Any, target: AwsTarget, outbound_request: OutboundRequest, now: datetime
    ) -> AttemptOutcome:
        """Sends the message in one API call. May raise `ClientError` or `BotoCoreError`."""

    def check_target(self, client: Any, target: AwsTarget) -> AttemptOutcome | None:
        """Returns a failure for a target problem that sending would not report. Called once per session."""
        return None

    async def send(self, outbound_request: OutboundRequest, now: datetime) -> AttemptOutcome:
        assert outbound_request.endpoint.destination
        target = parse_aws_target(outbound_request.endpoint.destination)
        session = self._get_session(outbound_request.endpoint.id, target)
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(self._timeout_seconds):
                # Renewing and sending are separate executor calls, so that nothing is sent after a renewal times out.
                await loop.run_in_executor(self._executor, self._renew_session, session, target, outbound_request)
                if outbound_request.is_cancelled():
                    raise EventCancelledError
                return session.failure or await loop.run_in_executor(
                    self._executor, self._put_with_retry, session, target, outbound_request, now
                )
        except TimeoutError:
            return AttemptOutcome(error=f"timeout: no answer within {self._timeout_seconds:g} s")

    async def close(self) -> None:
        self._executor.shutdown(wait=False)

    def _renew_session(self, session: _RoleSession, target: AwsTarget, outbound_request: OutboundRequest) -> None:
        with session.lock:
            # A test delivery must reflect the current state of the role and the target.
            if self._clock() < session.renew_at and not outbound_request.task.is_manual:
                return
            try:
                credentials = self._role_assumer.get_credentials(outbound_request.endpoint, target, self.actions)
                session.client = self._client_factory(self.service, target.region, credentials)
                session.failure = self.check_target(session.client, target)
            except UnguardedRoleError:
                session.failure = AttemptOutcome(error=f"role_unguarded: {UNGUARDED_ROLE_MESSAGE}")
            except (ClientError, BotoCoreError) as error:
                session.failure = _to_failure_outcome(error, "sts:AssumeRole")
            session.renew_at = self._clock() + (SESSION_RETRY_INTERVAL if session.failure else SESSION_RENEWAL_INTERVAL)

    def _put_with_retry(
        self, session: _RoleSession, target: AwsTarget, outbound_request: OutboundRequest, now: datetime
    ) -> AttemptOutcome:
        try:
            # An idle connection dies while Lambda freezes the function. That must not count against the endpoint.
            with suppress(ConnectionClosedError):
                return self.put_message(session.client, target, outbound_request, now)
            return self.put_message(session.client, target, outbound_request, now)
        except (ClientError, BotoCoreError) as error:
            return _to_failure_outcome(error, self.actions[0])


def build_delivered_outcome(aws_message_id: str) -> AttemptOutcome:
    """Returns a successful outcome whose response body holds the message id that AWS assigned."""
    return AttemptOutcome(classification="delivered", body=aws_message_id.encode())


def build_too_large_outcome(limit_description: str) -> AttemptOutcome:
    return AttemptOutcome(classification="rejected", error=f"too_large: the event is larger than {limit_description}")


def build_aws_error_outcome(code: str, message: str, action: str) -> AttemptOutcome:
    """Puts AWS's message in the response body, because `error` is visible to read-only users."""
    if code.startswith(("AccessDenied", "NotAuthorized")):
        hint = "its trust policy and the external id" if action == "sts:AssumeRole" else "its permissions"
        error = f"access_denied: the role does not allow {action}; check {hint}"
    elif code.endswith(("NonExistentQueue", "QueueDoesNotExist", "ResourceNotFoundException")):
        error = "not_found: the destination does not exist, or the role may not see it"
    else:
        error = f"aws: {action} failed with {code}"
    # Only these codes mean that the message itself is invalid. Other errors can be fixed before the next attempt.
    is_permanent = code in ("InvalidMessageContents", "MalformedDetail", "InvalidArgument")
    return AttemptOutcome(classification="rejected" if is_permanent else "retry", error=error, body=message.encode())


def _to_failure_outcome(error: ClientError | BotoCoreError, action: str) -> AttemptOutcome:
    if isinstance(error, ClientError):
        return build_aws_error_outcome(
            error.response["Error"].get("Code", ""), error.response["Error"].get("Message", ""), action
        )
    return AttemptOutcome(error=f"connection: {action} got no answer from AWS")
