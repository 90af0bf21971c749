"""One module of routes for each resource. Importing a module registers its routes."""

from pombo_functions.svix.routes import (  # noqa: F401
    applications,
    attempts,
    credentials,
    endpoints,
    event_types,
    messages,
    portal,
    sending,
)
from pombo_functions.svix.routing import ROUTES

__all__ = ["ROUTES"]
