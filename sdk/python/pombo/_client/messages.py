"""The routes that list and acknowledge the messages of a pull endpoint."""

from collections.abc import Iterable, Iterator

from pombo._client.connection import PAGE_SIZE, RouteGroup, build_path, to_string_list
from pombo.resources import Acknowledgement, Message


class Messages(RouteGroup):
    def list(self, webhook: str, *, page_size: int = PAGE_SIZE) -> Iterator[Message]:
        """Lists pending messages, oldest first. A message is listed again until it is acknowledged."""
        return self._connection.paginate(Message, build_path("/webhooks/{}/messages", webhook), page_size)

    def ack(self, webhook: str, ids: Iterable[str], *, idempotency_key: str | None = None) -> Acknowledgement:
        """Acknowledges up to 100 messages, which are then logged as delivered."""
        path = build_path("/webhooks/{}/messages/ack", webhook)
        return self._connection.post(Acknowledgement, path, idempotency_key, ids=to_string_list(ids))
