"""The routes that require an operator key."""

from collections.abc import Iterable, Iterator, Mapping

from pombo._client.connection import PAGE_SIZE, RouteGroup, Time, build_path, to_string_list
from pombo.resources import (
    CreatedKey,
    DeadLetters,
    Deleted,
    Key,
    Member,
    OperatorScope,
    Redrive,
    RootKeyRotation,
    Token,
    TokenScope,
    Trouble,
    Workspace,
    WorkspaceScope,
    WorkspaceWebhook,
)


class Workspaces(RouteGroup):
    def put(self, workspace: str, *, name: str | None = None, metadata: Mapping[str, str] | None = None) -> Workspace:
        """Creates or updates the workspace with an operator-chosen id. Omitted fields keep their values."""
        return self._connection.put(Workspace, build_path("/workspaces/{}", workspace), name=name, metadata=metadata)

    def list(self, *, search: str | None = None, page_size: int = PAGE_SIZE) -> Iterator[Workspace]:
        """`search` is a case-insensitive substring of the id or name."""
        return self._connection.paginate(Workspace, build_path("/workspaces"), page_size, search=search)

    def endpoints(self, health: Trouble, *, page_size: int = PAGE_SIZE) -> Iterator[WorkspaceWebhook]:
        """Lists the endpoints of all workspaces that are failing or disabled, as selected by `health`."""
        return self._connection.paginate(WorkspaceWebhook, build_path("/endpoints"), page_size, health=health)

    def get(self, workspace: str) -> Workspace:
        return self._connection.get(Workspace, build_path("/workspaces/{}", workspace))

    def delete(self, workspace: str) -> Deleted:
        """Erases the workspace and all of its data."""
        return self._connection.delete(build_path("/workspaces/{}", workspace), "workspace", workspace)


class Members(RouteGroup):
    def put(
        self,
        workspace: str,
        member: str,
        *,
        email: str,
        owner: bool = False,
        scopes: Iterable[WorkspaceScope] = (),
    ) -> Member:
        path = build_path("/workspaces/{}/members/{}", workspace, member)
        return self._connection.put(Member, path, email=email, owner=owner, scopes=to_string_list(scopes))

    def list(self, workspace: str, *, page_size: int = PAGE_SIZE) -> Iterator[Member]:
        return self._connection.paginate(Member, build_path("/workspaces/{}/members", workspace), page_size)

    def get(self, workspace: str, member: str) -> Member:
        return self._connection.get(Member, build_path("/workspaces/{}/members/{}", workspace, member))

    def delete(self, workspace: str, member: str) -> Deleted:
        return self._connection.delete(build_path("/workspaces/{}/members/{}", workspace, member), "member", member)

    def create_token(
        self,
        workspace: str,
        member: str,
        *,
        ttl_seconds: int | None = None,
        idempotency_key: str | None = None,
    ) -> Token:
        path = build_path("/workspaces/{}/members/{}/tokens", workspace, member)
        return self._connection.post(Token, path, idempotency_key, ttl_seconds=ttl_seconds)


class WorkspaceKeys(RouteGroup):
    def create(
        self,
        workspace: str,
        *,
        name: str | None = None,
        scopes: Iterable[WorkspaceScope],
        idempotency_key: str | None = None,
    ) -> CreatedKey:
        path = build_path("/workspaces/{}/keys", workspace)
        return self._connection.post(CreatedKey, path, idempotency_key, name=name, scopes=to_string_list(scopes))

    def list(self, workspace: str, *, page_size: int = PAGE_SIZE) -> Iterator[Key]:
        return self._connection.paginate(Key, build_path("/workspaces/{}/keys", workspace), page_size)

    def delete(self, workspace: str, key: str) -> Deleted:
        return self._connection.delete(build_path("/workspaces/{}/keys/{}", workspace, key), "key", key)


class OperatorKeys(RouteGroup):
    def create(
        self, *, name: str | None = None, scopes: Iterable[OperatorScope], idempotency_key: str | None = None
    ) -> CreatedKey:
        return self._connection.post(
            CreatedKey, build_path("/keys"), idempotency_key, name=name, scopes=to_string_list(scopes)
        )

    def list(self, *, page_size: int = PAGE_SIZE) -> Iterator[Key]:
        return self._connection.paginate(Key, build_path("/keys"), page_size)

    def delete(self, key: str) -> Deleted:
        return self._connection.delete(build_path("/keys/{}", key), "key", key)

    def create_token(
        self,
        *,
        scopes: Iterable[TokenScope] | None = None,
        ttl_seconds: int | None = None,
        idempotency_key: str | None = None,
    ) -> Token:
        """Creates an operator console token. It is revoked with this client's key and has at most its scopes."""
        path = build_path("/operator-tokens")
        return self._connection.post(
            Token, path, idempotency_key, scopes=to_string_list(scopes), ttl_seconds=ttl_seconds
        )


class DeadLetterQueues(RouteGroup):
    def list(self, *, queue: str | None = None, limit: int | None = None) -> DeadLetters:
        """Returns each queue's message count and a sample of its messages. SQS has no pagination."""
        return self._connection.get(DeadLetters, build_path("/dead-letters"), queue=queue, limit=limit)

    def redrive(
        self, *, queue: str | None = None, before: Time | None = None, idempotency_key: str | None = None
    ) -> Redrive:
        """While the response has `has_more` set, call again with its `before`."""
        return self._connection.post(
            Redrive, build_path("/dead-letters/redrive"), idempotency_key, queue=queue, before=before
        )

    def discard(self, dead_letter: str, *, queue: str | None = None) -> Deleted:
        """Deletes the message without processing it. Passing `queue` avoids searching the other queues."""
        return self._connection.delete(
            build_path("/dead-letters/{}", dead_letter), "dead_letter", dead_letter, queue=queue
        )


class RootKey(RouteGroup):
    def rotate(self, *, idempotency_key: str | None = None) -> RootKeyRotation:
        """Starts re-encrypting every sealed keyring with a new root key."""
        return self._connection.post(RootKeyRotation, build_path("/root-key/rotate"), idempotency_key)
