"""The routes that import in bulk, and that migrate keyrings between key stores."""

from collections.abc import Iterable, Mapping

from pombo._client.connection import RouteGroup, build_path, to_string_list
from pombo.resources import Import, KeyringMove


class Imports(RouteGroup):
    def create(
        self,
        lines: Iterable[Mapping[str, object]],
        *,
        dry_run: bool = False,
        update: bool = False,
        assumed_types: Iterable[str] | None = None,
    ) -> Import:
        """Imports up to 100 event types or workspaces, with up to 100 endpoints in total. The call is idempotent."""
        return self._connection.post(
            Import,
            build_path("/imports"),
            None,
            lines=list(lines),
            dry_run=dry_run,
            update=update,
            assumed_types=to_string_list(assumed_types),
        )


class Keyrings(RouteGroup):
    def move(self, *, cursor: str | None = None, dry_run: bool = False) -> KeyringMove:
        """Migrates one batch to the deployment's `key_store`. While `has_more`, call again with `next_cursor`."""
        return self._connection.post(KeyringMove, build_path("/keyrings/move"), None, cursor=cursor, dry_run=dry_run)
