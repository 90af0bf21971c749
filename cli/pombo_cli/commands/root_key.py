"""`pombo root-key`: rotates the key that encrypts the keyrings of the sealed key store."""

import typer

from pombo_cli import terminal
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Rotate the root key of the sealed key store.", no_args_is_help=True)


@app.command("rotate")
@with_session
def rotate_root_key(session: Session) -> None:
    """Create a new root key, and re-encrypt every keyring with it."""
    session.print_result(
        session.client.root_key.rotate(),
        lambda rotation: terminal.print_stdout(f"Started. The new root key is version {rotation.id} of its secret."),
    )
