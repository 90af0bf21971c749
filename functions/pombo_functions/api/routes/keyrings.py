"""The route for migrating keyrings between key stores."""

import re
from typing import Annotated

from pydantic import Field

from pombo.resources import KeyringMove, LostKeyring
from pombo_core.model.errors import InvalidInputError
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route
from pombo_functions.inputs import Body


class KeyringMoveBody(Body):
    cursor: Annotated[str | None, Field(description="The `next_cursor` of the previous response.")] = None
    dry_run: Annotated[bool, Field(description="If true, count the keyrings without migrating them.")] = False


@route("POST", "/keyrings/move", "admin", name="move_keyrings")
def move_keyrings(context: RequestContext, body: KeyringMoveBody) -> KeyringMove:
    """Migrate up to 40 keyrings to the configured key store

    No secret changes, and the old copies are deleted a minute later. Call again while `has_more` is true,
    at most once every two seconds, to stay within the quota of Secrets Manager.
    """
    if body.cursor and not re.fullmatch(r"ws_[0-9a-f]{29}(\.wh_[0-9a-f]{29})?", body.cursor):
        raise InvalidInputError(
            "invalid_cursor",
            "`cursor` is invalid. Send the previous response's `next_cursor` unchanged, or omit `cursor`.",
            param="cursor",
        )
    step = context.container.keyring_migrator.run_step(body.cursor or "", dry_run=body.dry_run)
    lost_keyrings = [LostKeyring(endpoint.workspace_id, endpoint.id) for endpoint in step.lost_endpoints]
    return KeyringMove(
        context.settings.key_store, step.moved_count, lost_keyrings, step.position is not None, step.position
    )
