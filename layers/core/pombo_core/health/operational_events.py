"""Builds operational events, such as a disabled endpoint, and publishes them to the operator's EventBridge bus."""

import json
from typing import Any

from pombo_core.aws.jobs import PublishOperationalEvent, build_outbox_write
from pombo_core.aws.rows import Write
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.errors import UnavailableError
from pombo_core.model.settings import Settings

EVENT_SOURCE = "pombo"


class OperationalEventPublisher:
    def __init__(self, settings: Settings, eventbridge: Any) -> None:
        self._settings = settings
        self._eventbridge = eventbridge

    def publish(self, job: PublishOperationalEvent) -> None:
        entry = {
            "EventBusName": self._settings.operations_bus,
            "Source": EVENT_SOURCE,
            "DetailType": job.type,
            "Detail": json.dumps({"environment": self._settings.environment, **job.detail}),
        }
        response = self._eventbridge.put_events(Entries=[entry])
        if response.get("FailedEntryCount"):
            error_code = response["Entries"][0].get("ErrorCode")
            raise UnavailableError(
                f"EventBridge rejected the event {job.type!r} for the bus {self._settings.operations_bus!r}: "
                f"{error_code}"
            )


def build_operational_event_writes(
    settings: Settings, endpoint: Endpoint, detail_type: str, **detail: str | int | None
) -> list[Write]:
    """Builds the outbox write for the transaction that the event reports. Empty if `operations_bus` is not set."""
    if not settings.operations_bus:
        return []
    detail = {"workspace": endpoint.workspace_id, "endpoint_id": endpoint.id, **detail}
    return [build_outbox_write(PublishOperationalEvent(endpoint.workspace_uid, detail_type, detail))]
