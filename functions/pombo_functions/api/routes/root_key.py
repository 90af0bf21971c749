"""The route for rotating the root key of the sealed key store."""

from pombo.resources import RootKeyRotation
from pombo_functions.api.context import RequestContext
from pombo_functions.api.routing import route


@route("POST", "/root-key/rotate", "admin", status=202, name="rotate_root_key")
def rotate_root_key(context: RequestContext) -> RootKeyRotation:
    """Replace the root key of the sealed key store

    Every sealed keyring is re-encrypted with the new key in the background. No signing secret changes.
    """
    return RootKeyRotation(context.container.root_key_service.start_rotation(context.idempotency_scope))
