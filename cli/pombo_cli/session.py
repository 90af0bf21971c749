"""The options, client and output formatting shared by the commands that call the API."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

import pombo
from pombo.resources import Identity, OperatorScope
from pombo_cli import login_store, terminal
from pombo_cli.errors import WORKSPACE_REQUIRED_MESSAGE, CommandError, ExitCode, build_usage_error
from pombo_cli.option_groups import add_option_group

WorkspaceOption = Annotated[
    str | None,
    typer.Option("--workspace", "-w", metavar="ID", help="The workspace, for an operator key. [env: POMBO_WORKSPACE]"),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
ClientCertOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A PEM certificate, for mutual TLS. [env: POMBO_CLIENT_CERT]"),
]
ClientKeyOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Its private key, if in another file. [env: POMBO_CLIENT_KEY]"),
]


@dataclass
class Session:
    """The state of one command. Its fields are options, which `with_session` adds to the command."""

    context: typer.Context
    workspace: WorkspaceOption = None
    json: JsonOption = False
    client_cert: ClientCertOption = None
    client_key: ClientKeyOption = None

    def __post_init__(self) -> None:
        # These options may also be given before the subcommand, so inherit them from the parent contexts.
        parent_context = self.context.parent
        while parent_context:
            for name in vars(self).keys() & parent_context.params.keys():
                if getattr(self, name) in (None, False):
                    setattr(self, name, parent_context.params[name])
            parent_context = parent_context.parent

    @functools.cached_property
    def client(self) -> pombo.Client:
        url, key = os.environ.get("POMBO_URL") or None, os.environ.get("POMBO_KEY") or None
        certificate: str | Path | None = self.client_cert or os.environ.get("POMBO_CLIENT_CERT")
        private_key: str | Path | None = self.client_key
        # Send the saved key only to the saved URL.
        if url is None and (login := login_store.load_login()):
            url, key = login.url, key or login.key
            if not certificate:
                certificate, private_key = login.client_cert, login.client_key
        if url is None or key is None:
            raise build_usage_error("Set both POMBO_URL and POMBO_KEY, which `pombo dev` prints, or run `pombo login`.")
        return self.context.with_resource(
            pombo.Client(url, key, self.workspace, client_cert=certificate, client_key=private_key)
        )

    def require_workspace(self, scope: OperatorScope = "admin", error_message: str = WORKSPACE_REQUIRED_MESSAGE) -> str:
        """Return the workspace id, or raise a usage error, for a command that needs an operator key with `scope`."""
        if self.client.workspace is None:
            # Report a missing scope first, because naming a workspace would not fix that.
            self.require_scope(scope)
            raise build_usage_error(error_message)
        return self.client.workspace

    def require_scope(self, scope: OperatorScope) -> None:
        identity = self.client.me()
        if not {"admin", scope} & set(identity.scopes):
            raise CommandError(
                f"This needs an operator key with the scope {scope}, and the credential in use is "
                f"{describe_credential(identity)}. Set another key in POMBO_KEY, or run `pombo login`.",
                ExitCode.NOT_ALLOWED,
            )

    def print_result[T](self, response: T, print_text: Callable[[T], object]) -> None:
        if self.json:
            terminal.print_json(response)
        else:
            print_text(response)

    def print_list[T](
        self,
        items: Iterator[T],
        limit: int,
        headings: Sequence[str],
        format_row: Callable[[T], Sequence[object]],
    ) -> None:
        displayed_items = list(islice(items, limit or None))
        if self.json:
            terminal.print_json(displayed_items)
        elif displayed_items:
            terminal.print_table(headings, map(format_row, displayed_items))
        else:
            terminal.print_stderr("No results.")
        if next(items, None) is not None:
            terminal.print_stderr("There are more results. `--limit 0` shows all.")


def describe_credential(identity: Identity) -> str:
    return f"{identity.actor.label} ({identity.actor.type.replace('_', ' ')})"


with_session = add_option_group("session", Session)
