"""Results of imports and of keyring migrations between key stores."""

from typing import Literal

from msgspec import Struct

KeyStoreName = Literal["secrets-manager", "sealed"]


class ImportCounts(Struct):
    """`existing` counts the items that already existed and were not changed."""

    created: int = 0
    updated: int = 0
    existing: int = 0
    refused: int = 0


class ImportRemark(Struct):
    """An item that was not imported as given. `line` and `endpoint` are zero-based indexes into the request."""

    line: int
    endpoint: int | None
    code: str
    message: str
    param: str | None
    refused: bool


class Import(Struct, tag_field="object", tag="import"):
    """The result of an import, or its prediction in a dry run. `key_store` stores the new endpoints' secrets."""

    dry_run: bool
    key_store: KeyStoreName
    event_types: ImportCounts
    workspaces: ImportCounts
    endpoints: ImportCounts
    remarks: list[ImportRemark]


class LostKeyring(Struct):
    """An endpoint whose secrets are in neither key store."""

    workspace: str
    endpoint_id: str


class KeyringMove(Struct, tag_field="object", tag="keyring_move"):
    """One step of a migration to `key_store`. In a dry run, `moved` counts the keyrings that would be migrated."""

    key_store: KeyStoreName
    moved: int
    lost: list[LostKeyring]
    has_more: bool
    next_cursor: str | None
