"""The routes that publish, read and erase events."""

from collections.abc import Iterable, Iterator

from pombo._client.connection import PAGE_SIZE, Connection, RouteGroup, Time, build_path, to_string_list
from pombo._publishing import BasePublisher, PublishRequestKind
from pombo.resources import Deleted, Event, EventDetail


class Events(RouteGroup, BasePublisher):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._default_workspace = connection.workspace

    def get(self, event: str) -> EventDetail:
        """Returns the event with its outcome at each endpoint."""
        return self._connection.get(EventDetail, build_path("/events/{}", event))

    def list(
        self,
        *,
        event_type: Iterable[str] | None = None,
        reference: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        page_size: int = PAGE_SIZE,
    ) -> Iterator[Event]:
        """`event_type` is one or several types, or families such as `invoice.*`."""
        return self._connection.paginate(
            Event,
            build_path("/events"),
            page_size,
            event_type=to_string_list(event_type),
            reference=reference,
            since=since,
            until=until,
        )

    def erase_data(self, event: str) -> Deleted:
        """Cancels the event, and erases its data and the receivers' responses. This cannot be undone."""
        return self._connection.delete(build_path("/events/{}/data", event), "event_data", event)

    def _send_publish_request[T](
        self, response_type: type[T], request_kind: PublishRequestKind, body: bytes, idempotency_key: str | None
    ) -> T:
        path = build_path("/events/batch" if request_kind == "batch" else "/events")
        return self._connection.post_json(response_type, path, idempotency_key, body)
