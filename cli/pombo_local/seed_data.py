"""Creates the initial development data: a workspace, its API key, and an owner's console link."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from pombo.resources import WorkspaceScope
from pombo_local.lifecycle import LocalStackError
from pombo_local.stack import PUBLISH_FUNCTION, LocalStack

SCOPES: list[WorkspaceScope] = ["webhooks:read", "webhooks:write"]
TOKEN_TTL_SECONDS = 24 * 3600


class ConnectionInfo(msgspec.Struct, omit_defaults=True):
    """The contents of the ready file."""

    url: str
    admin_key: str
    workspace: str
    api_key: str
    console_url: str
    aws_endpoint_url: str
    publish_function: str
    lambda_endpoint_url: str
    ingest_queue_url: str | None = None


def seed_workspace(stack: LocalStack, workspace_id: str, name: str) -> ConnectionInfo:
    with stack.create_client(workspace_id) as admin_client:
        admin_client.workspaces.put(workspace_id, name=name)
        key = admin_client.workspace_keys.create(workspace_id, name="Local key", scopes=SCOPES)
        admin_client.members.put(workspace_id, "owner", email="owner@example.com", owner=True, scopes=SCOPES)
        token = admin_client.members.create_token(workspace_id, "owner", ttl_seconds=TOKEN_TTL_SECONDS)
    return ConnectionInfo(
        url=stack.url,
        admin_key=stack.admin_key,
        workspace=workspace_id,
        api_key=key.key,
        console_url=token.console_url,
        aws_endpoint_url=stack.emulator.url,
        publish_function=PUBLISH_FUNCTION,
        lambda_endpoint_url=stack.lambda_url,
        ingest_queue_url=stack.ingest_queue_url,
    )


@contextmanager
def write_ready_file(path: Path, connection_info: ConnectionInfo) -> Iterator[None]:
    """Write the file atomically with mode 0600, and delete it when the block exits."""
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".pombo-") as temp_directory:
            temp_file = Path(temp_directory, "ready.json")
            temp_file.touch(0o600)
            temp_file.write_bytes(msgspec.json.format(msgspec.json.encode(connection_info)) + b"\n")
            temp_file.replace(path)
    except OSError as error:
        raise LocalStackError(f"Cannot write the ready file {path}: {error.strerror}.") from None
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
