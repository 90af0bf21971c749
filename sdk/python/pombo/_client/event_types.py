"""The routes that manage event types."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, UnsetType

from pombo._client.connection import PAGE_SIZE, RouteGroup, build_path
from pombo.resources import Deleted, EventType


class EventTypes(RouteGroup):
    def put(
        self,
        type: str,
        *,
        label: str | UnsetType = UNSET,
        description: str | UnsetType = UNSET,
        default: bool | UnsetType = UNSET,
        deprecated: bool | UnsetType = UNSET,
        schema: dict[str, Any] | UnsetType | None = UNSET,
        example: object = UNSET,
    ) -> EventType:
        """Creates or replaces the type. An omitted field takes its value from the settings, or else its default."""
        return self._connection.put_with_nulls(
            EventType,
            build_path("/event-types/{}", type),
            label=label,
            description=description,
            default=default,
            deprecated=deprecated,
            schema=schema,
            example=example,
        )

    def list(self, *, schemas: bool = True, archived: bool = False, page_size: int = PAGE_SIZE) -> Iterator[EventType]:
        """`schemas=False` omits schemas and examples. `archived=True` includes archived types."""
        return self._connection.paginate(
            EventType, build_path("/event-types"), page_size, schemas=schemas, archived=archived
        )

    def get(self, type: str) -> EventType:
        return self._connection.get(EventType, build_path("/event-types/{}", type))

    def delete(self, type: str) -> Deleted:
        """Archives the type. Its events remain readable, and `put` restores it."""
        return self._connection.delete(build_path("/event-types/{}", type), "event_type", type)
