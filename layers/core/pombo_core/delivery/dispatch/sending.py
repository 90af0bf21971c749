"""Sends a batch's requests to their destinations concurrently."""

import asyncio
import random
from collections.abc import Callable, Mapping, Sequence

from pombo_core.destinations.interface import Destination, EventCancelledError, OutboundRequest
from pombo_core.events.cancellation import CANCELLED_ERROR
from pombo_core.model.attempt import Attempt, build_attempt_record, build_unsent_attempt
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.ids import Clock
from pombo_core.model.retry import AttemptOutcome
from pombo_core.model.settings import Settings
from pombo_core.telemetry import log_internal_error


class Sender:
    """Keeps one event loop, and with it the open connections, from one invocation to the next."""

    def __init__(self, settings: Settings, destinations: Mapping[str, Destination], clock: Clock) -> None:
        self._settings = settings
        self._destinations = destinations
        self._clock = clock
        self._loop = asyncio.new_event_loop()

    def send(
        self, outbound_requests: Sequence[OutboundRequest], on_slow_endpoints: Callable[[list[Endpoint]], None]
    ) -> list[Attempt]:
        """Returns an attempt for each request.

        If requests are still running after `slow_threshold_seconds`, calls `on_slow_endpoints` with their endpoints.
        """
        return (
            self._loop.run_until_complete(self._send_all(outbound_requests, on_slow_endpoints))
            if outbound_requests
            else []
        )

    def close(self) -> None:
        for destination in self._destinations.values():
            self._loop.run_until_complete(destination.close())
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()

    async def _send_all(
        self, outbound_requests: Sequence[OutboundRequest], on_slow_endpoints: Callable[[list[Endpoint]], None]
    ) -> list[Attempt]:
        # Before these coroutines start, the event loop reads from idle connections, and so detects closed ones.
        requests_by_future = {
            asyncio.create_task(self._send_request(outbound_request)): outbound_request
            for outbound_request in outbound_requests
        }
        _, pending_futures = await asyncio.wait(requests_by_future, timeout=self._settings.slow_threshold_seconds)
        # A request under a rate limit may only be waiting for its slot.
        if slow_endpoints := [
            requests_by_future[future].endpoint
            for future in pending_futures
            if requests_by_future[future].send_at is None
        ]:
            await asyncio.to_thread(on_slow_endpoints, slow_endpoints)
        return [await future for future in requests_by_future]

    async def _send_request(self, outbound_request: OutboundRequest) -> Attempt:
        task, endpoint, send_at = outbound_request.task, outbound_request.endpoint, outbound_request.send_at
        if send_at is not None:
            await asyncio.sleep((send_at - self._clock()).total_seconds())
        sent_at = self._clock()
        try:
            if outbound_request.is_cancelled():
                raise EventCancelledError
            if destination := self._destinations.get(endpoint.type):
                outcome = await destination.send(outbound_request, sent_at)
            else:
                outcome = AttemptOutcome(
                    error=f"not_offered: this service no longer delivers to {endpoint.type} endpoints"
                )
        except EventCancelledError:
            return build_unsent_attempt(self._settings, task, CANCELLED_ERROR, sent_at)
        except Exception as error:
            # An exception for one endpoint must not prevent the batch's other attempts from being recorded.
            log_internal_error("could not send", error, attempt_id=task.id)
            outcome = AttemptOutcome(error=f"internal: {type(error).__name__}")
        return build_attempt_record(
            self._settings, task, endpoint.address, outcome, sent_at, self._clock(), random.random()
        )
