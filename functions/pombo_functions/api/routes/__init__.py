"""One module of routes for each resource. Importing a module registers its routes."""

from pombo_functions.api.routes import (  # noqa: F401
    activity,
    cancellations,
    dead_letters,
    deliveries,
    destinations,
    endpoints,
    event_types,
    events,
    identity,
    imports,
    keyrings,
    keys,
    members,
    messages,
    operator_tokens,
    ordering,
    previews,
    publishing,
    recoveries,
    root_key,
    secrets,
    sending,
    statistics,
    webhooks,
    workspaces,
)
from pombo_functions.api.routing import ROUTES

__all__ = ["ROUTES"]
