"""The routes that cancel events published by mistake."""

from collections.abc import Iterable, Iterator

from pombo._client.connection import PAGE_SIZE, RouteGroup, Time, build_path, to_string_list
from pombo.resources import Cancellation, Deleted


class Cancellations(RouteGroup):
    def create(
        self,
        *,
        event_ids: Iterable[str] | None = None,
        since: Time | None = None,
        until: Time | None = None,
        types: Iterable[str] | None = None,
        workspaces: Iterable[str] | None = None,
        dry_run: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Cancellation:
        """Pass `event_ids` or `since`. A dry run cancels nothing, and returns the `count` of matching events."""
        return self._connection.post(
            Cancellation,
            build_path("/cancellations"),
            idempotency_key,
            event_ids=to_string_list(event_ids),
            since=since,
            until=until,
            types=to_string_list(types),
            workspaces=to_string_list(workspaces),
            dry_run=dry_run,
        )

    def list(self, *, page_size: int = PAGE_SIZE) -> Iterator[Cancellation]:
        return self._connection.paginate(Cancellation, build_path("/cancellations"), page_size)

    def get(self, cancellation: str) -> Cancellation:
        return self._connection.get(Cancellation, build_path("/cancellations/{}", cancellation))

    def delete(self, cancellation: str) -> Deleted:
        """Deletes the cancellation, so that a recovery can send the events that it covered."""
        return self._connection.delete(build_path("/cancellations/{}", cancellation), "cancellation", cancellation)
