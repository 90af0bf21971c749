"""Lists, redrives and discards dead letters."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from pombo.json_depth import check_depth
from pombo_core.aws.calls import map_in_parallel
from pombo_core.aws.idempotency import IdempotencyScope
from pombo_core.aws.schema import QUEUES
from pombo_core.model.errors import InvalidInputError, NotFoundError, UnavailableError, quote_value
from pombo_core.model.ids import Clock
from pombo_core.operations.dead_letter_store import DeadLetterStore, QueueMessage

REQUEST_TIME_BUDGET = timedelta(seconds=15)
"""Leaves time within the API's 29-second timeout to make the received messages visible again."""
JOB_TIME_BUDGET = timedelta(seconds=45)
MAX_LISTED_LENGTH = 6_000_000
"""Sampling a queue stops once the message bodies exceed this many characters in total."""


class DeadLetterSample(NamedTuple):
    messages: list[tuple[str, QueueMessage]]
    """Pairs of queue name and message, newest first."""
    counts: dict[str, int]
    """The approximate number of dead letters by queue name."""


class RedriveResult(NamedTuple):
    message_count: int
    has_more: bool
    before: datetime


class _StartedRedrive(msgspec.Struct):
    started_at: datetime = msgspec.field(name="at")


def is_delivery_queue(queue_name: str) -> bool:
    return QUEUES[queue_name].function == "dispatcher"


class DeadLetterService:
    """A `queue_name` of None selects all queues."""

    def __init__(self, dead_letter_store: DeadLetterStore, clock: Clock) -> None:
        self._dead_letter_store = dead_letter_store
        self._clock = clock

    def sample_messages(self, queue_name: str | None, limit: int) -> DeadLetterSample:
        queue_names = self._resolve_queue_names(queue_name)
        counts = dict(
            zip(queue_names, map_in_parallel(self._dead_letter_store.count_messages, queue_names), strict=True)
        )
        samples = map_in_parallel(
            lambda name: [(name, strip_event_data(name, message)) for message in self._peek_messages(name, limit)],
            queue_names,
        )
        messages = sorted(
            (entry for queue_sample in samples for entry in queue_sample),
            key=lambda entry: entry[1].sent_at,
            reverse=True,
        )
        return DeadLetterSample(messages[:limit], counts)

    def redrive(
        self, queue_name: str | None, before: datetime | None, idempotency_scope: IdempotencyScope
    ) -> RedriveResult:
        """Redrives all messages up to `before`, including rejected ones."""
        queue_names = self._resolve_queue_names(queue_name)
        first_request = idempotency_scope.get_or_create(_StartedRedrive(self._clock()))
        before = min(before or first_request.started_at, first_request.started_at)
        results = map_in_parallel(
            lambda name: self.redrive_queue(name, before, REQUEST_TIME_BUDGET, lambda _: True), queue_names
        )
        return RedriveResult(
            sum(result.message_count for result in results), any(result.has_more for result in results), before
        )

    def redrive_queue(
        self, queue_name: str, before: datetime, time_budget: timedelta, should_redrive: Callable[[QueueMessage], bool]
    ) -> RedriveResult:
        """Skips messages sent after `before`, which include those that were just redriven and failed again."""
        moved_count = 0
        with self._dead_letter_store.open_scan(queue_name, time_budget) as scan:

            def move_message(message: QueueMessage) -> None:
                # Send first, then delete: a crash in between leaves a duplicate, which is recognised as a repeat.
                self._dead_letter_store.redrive_message(queue_name, strip_event_data(queue_name, message))
                scan.delete(message)

            for messages in scan:
                matches = [message for message in messages if message.sent_at <= before and should_redrive(message)]
                map_in_parallel(move_message, matches)
                moved_count += len(matches)
        return RedriveResult(moved_count, moved_count > 0 and not scan.reached_end, before)

    def discard(self, queue_name: str | None, message_id: str) -> None:
        outcomes = map_in_parallel(
            lambda name: self._discard_from_queue(name, message_id), self._resolve_queue_names(queue_name)
        )
        if any(outcomes):
            return
        if None in outcomes:
            raise UnavailableError(
                f"The search for the dead letter {quote_value(message_id)} timed out after "
                f"{REQUEST_TIME_BUDGET.seconds} s. Redrive some dead letters first."
            )
        raise NotFoundError(
            "dead_letter_not_found", f"There is no dead letter {quote_value(message_id)}. It may have been redriven."
        )

    def _discard_from_queue(self, queue_name: str, message_id: str) -> bool | None:
        """Returns whether the message was found, or None on timeout. SQS cannot fetch a message by id."""
        with self._dead_letter_store.open_scan(queue_name, REQUEST_TIME_BUDGET) as scan:
            for messages in scan:
                if match := next((message for message in messages if message.id == message_id), None):
                    scan.delete(match)
                    return True
        return False if scan.reached_end else None

    def _peek_messages(self, queue_name: str, limit: int) -> list[QueueMessage]:
        messages_by_id: dict[str, QueueMessage] = {}
        with self._dead_letter_store.open_scan(queue_name, REQUEST_TIME_BUDGET) as scan:
            for messages in scan:
                messages_by_id |= {message.id: message for message in messages}
                if (
                    len(messages_by_id) >= limit
                    or sum(len(message.body) for message in messages_by_id.values()) > MAX_LISTED_LENGTH
                ):
                    break
        return list(messages_by_id.values())

    def _resolve_queue_names(self, queue_name: str | None) -> Sequence[str]:
        queue_names = self._dead_letter_store.queue_names
        if queue_name is not None and queue_name not in queue_names:
            message = f"queue: {quote_value(queue_name)} is unknown. Use one of {', '.join(queue_names)}."
            raise InvalidInputError("invalid_value", message, param="queue")
        return [queue_name] if queue_name else queue_names


def strip_event_data(queue_name: str, message: QueueMessage) -> QueueMessage:
    """Removes the event data from a delivery message. The dispatcher then reads the events from the table."""
    if is_delivery_queue(queue_name):
        with suppress(msgspec.DecodeError):
            fields = msgspec.json.decode(check_depth(message.body), type=dict[str, msgspec.Raw])
            fields.pop("packed", None)
            return replace(message, body=msgspec.json.encode(fields).decode())
    return message
