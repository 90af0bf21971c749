"""Stored and public names keep their spelling, whatever the Python identifiers behind them are called.

The upgrade samples pin row keys, attributes and the fields of stored structs, and docs/openapi.json the API's fields.
"""

import inspect
import typing

import msgspec
import pytest
import typer

import pombo
import pombo.resources
import pombo.testing
from pombo_cli.main import app
from pombo_core.aws import schema
from pombo_core.aws.jobs import Job
from pombo_core.model.settings import Settings
from pombo_functions.api.routes import ROUTES
from pombo_functions.svix.routes import ROUTES as SVIX_ROUTES
from tests.support.pinned_names import assert_names_are_pinned, list_signatures


def list_routes():
    """A route's name is hashed into its idempotency records."""
    for prefix, routes in (("/v1", ROUTES), ("/api/v1", SVIX_ROUTES)):
        for route in routes:
            yield f"{route.name} {route.method} {prefix}{route.path}"


def list_resources():
    yield from (f"job {job.__struct_config__.tag}" for job in typing.get_args(Job))
    yield from (f"table {name}" for name in schema.TABLES)
    yield from (f"queue {name}" for name in schema.QUEUES)
    yield from (f"secret {name}" for name in schema.ROOT_SECRETS)
    yield from (f"function {name}" for name in schema.TIMEOUT_SECONDS)


def list_commands(command=None, path="pombo"):
    command = command or typer.main.get_command(app)
    options = (name for option in command.params for name in (*option.opts, *option.secondary_opts))
    yield " ".join([path, *sorted(name for name in options if name.startswith("-"))])
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from list_commands(subcommand, f"{path} {name}")


def list_settings():
    for section in msgspec.json.schema(Settings)["$defs"].values():
        yield " ".join(sorted(section["properties"]))


def list_python_exports():
    for module in (pombo, pombo.resources):
        for name in module.__all__:
            yield from list_signatures(f"{module.__name__}.{name}", getattr(module, name))
    for name, value in vars(pombo.testing).items():
        if not name.startswith("_") and inspect.getmodule(value) is pombo.testing:
            yield from list_signatures(f"pombo.testing.{name}", value)
    with pombo.Client("http://127.0.0.1:9", "key") as client:
        yield from list_client_methods("client", client)


def list_client_methods(path, namespace):
    for name, value in vars(namespace).items():
        if not name.startswith("_") and type(value).__module__.startswith("pombo."):
            yield from list_signatures(f"{path}.{name}", type(value), with_constructor=False)
            yield from list_client_methods(f"{path}.{name}", value)


NAME_LISTS = {
    "routes": list_routes,
    "resources": list_resources,
    "commands": list_commands,
    "settings": list_settings,
    "python_exports": list_python_exports,
}


@pytest.mark.parametrize("kind", NAME_LISTS)
def test_names_keep_their_spelling(kind):
    assert_names_are_pinned(kind, NAME_LISTS[kind]())
