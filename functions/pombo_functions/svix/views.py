"""Converts stored records to Svix responses, with the fields of both versions 1 and 2 of its libraries."""

import math
from datetime import datetime
from enum import IntEnum

from msgspec import Raw

from pombo.catalogue.entries import DEFAULT_SELECTOR
from pombo_core.catalogue.overlay import EventTypeContent, EventTypeRecord
from pombo_core.model.endpoint import Endpoint
from pombo_core.model.event import Event
from pombo_core.model.ids import EPOCH, get_id_time
from pombo_core.workspaces.workspace_store import WorkspaceRecord
from pombo_functions.svix.routing import Json

APP_ID_PREFIX = "app_"
"""The id prefix of an application that has no uid."""


class Status(IntEnum):
    SUCCESS = 0
    PENDING = 1
    FAIL = 2
    SENDING = 3
    CANCELED = 4

    def to_fields(self) -> Json:
        return {"status": self.value, "statusText": self.name.lower()}


def serialize_application(record: WorkspaceRecord) -> Json:
    return {
        "id": record.id,
        "uid": None if record.id.startswith(APP_ID_PREFIX) else record.id,
        "name": record.name,
        "metadata": record.metadata,
        "rateLimit": None,
        "throttleRate": None,
        **_build_timestamp_fields(get_id_time(record.uid), record.edited_at),
    }


def serialize_endpoint(endpoint: Endpoint) -> Json:
    event_types = None if endpoint.event_types == [DEFAULT_SELECTOR] else endpoint.event_types
    rate_limit = math.ceil(endpoint.rate_limit) if endpoint.rate_limit else None
    disabled_at = endpoint.disabled.at if endpoint.disabled else None
    return {
        "id": endpoint.id,
        "uid": endpoint.reference,
        "url": endpoint.address,
        "description": endpoint.description or "",
        "disabled": endpoint.disabled is not None,
        "eventTypes": event_types,
        "filterTypes": event_types,
        "channels": endpoint.channels or None,
        "rateLimit": rate_limit,
        "throttleRate": rate_limit,
        "metadata": endpoint.metadata,
        "version": 1,
        **_build_timestamp_fields(get_id_time(endpoint.id), endpoint.edited_at, endpoint.rotated_at, disabled_at),
    }


def serialize_message(event: Event, *, with_content: bool) -> Json:
    return {
        "id": event.id,
        "eventId": event.reference,
        "eventType": event.event_type,
        "channels": event.channels or None,
        "payload": _serialize_payload(event) if with_content else {},
        "timestamp": event.timestamp,
        **({"deliverAt": event.due_at} if event.published_at else {}),
    }


def serialize_event_type(record: EventTypeRecord, content: EventTypeContent) -> Json:
    return {
        "name": record.id,
        "description": record.description,
        "archived": record.archived,
        "deprecated": record.deprecated,
        "featureFlag": record.feature_flag,
        "featureFlags": [record.feature_flag] if record.feature_flag else None,
        "schemas": content.schema_versions or (None if content.schema is None else {"1": content.schema}),
        **_build_timestamp_fields(record.created_at or EPOCH, record.updated_at),
    }


def _serialize_payload(event: Event) -> Raw | Json:
    if event.erased:
        return {"expired": True}
    data = event.data
    # Pombo's API accepts any JSON value, but Svix's libraries require an object, so other values are wrapped.
    return Raw(data) if data.lstrip().startswith(b"{") else {"data": Raw(data)}


def _build_timestamp_fields(created_at: datetime, *change_times: datetime | None) -> Json:
    return {"createdAt": created_at, "updatedAt": max(filter(None, (created_at, *change_times)))}
