"""`pombo login`, `pombo logout` and `pombo whoami`."""

from typing import Annotated

import typer

import pombo
from pombo.resources import Identity
from pombo_cli import login_store, terminal
from pombo_cli.arguments import AwsProfile, AwsRegion
from pombo_cli.errors import build_usage_error
from pombo_cli.session import ClientCertOption, ClientKeyOption, Session, describe_credential, with_session
lazy from pombo_cli.aws import find_deployment


def log_in(
    stack: Annotated[
        str | None, typer.Option(metavar="NAME", help="The CloudFormation stack. Default: pombo-production.")
    ] = None,
    environment: Annotated[str | None, typer.Option(metavar="NAME", help="Short for --stack pombo-NAME.")] = None,
    construct: Annotated[
        str | None, typer.Option(metavar="ID", help="The Pombo construct, if the stack has several.")
    ] = None,
    profile: AwsProfile = None,
    region: AwsRegion = None,
    client_cert: ClientCertOption = None,
    client_key: ClientKeyOption = None,
) -> None:
    """Find a deployed stack's URL and admin key, and save them."""
    if stack and environment:
        raise build_usage_error("Give either --stack or --environment.")
    stack_name = stack or f"pombo-{(environment or 'production').strip().lower()}"
    url, admin_key, region = find_deployment(stack_name.strip(), construct, profile, region)
    with pombo.Client(url, admin_key, client_cert=client_cert, client_key=client_key) as client:
        client.me()
    certificate, private_key = [str(path.resolve()) if path else None for path in (client_cert, client_key)]
    login_store.save_login(login_store.Login(client.url, admin_key, certificate, private_key, profile, region))
    terminal.print_stdout(f"Logged in to {client.url}. The admin key is in {login_store.get_login_path()}.")


def log_out() -> None:
    """Delete the credentials that `pombo login` saved."""
    login_store.get_login_path().unlink(missing_ok=True)
    terminal.print_stdout("Logged out.")


@with_session
def show_identity(session: Session) -> None:
    """Show the deployment and credential in use."""

    def print_identity(identity: Identity) -> None:
        terminal.print_fields(
            {
                "url": session.client.url,
                "environment": identity.environment,
                "credential": describe_credential(identity),
                "scopes": identity.scopes,
                "workspace": identity.workspace and identity.workspace.id,
                "expires": identity.expires_at,
            }
        )

    session.print_result(session.client.me(), print_identity)
