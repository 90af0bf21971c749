"""`pombo webhooks`: a workspace's endpoints."""

from typing import Annotated

import typer

from pombo.resources import Trouble, Webhook
from pombo_cli import arguments, endpoint_display, terminal
from pombo_cli import endpoint_options as options
from pombo_cli.arguments import DEFAULT_LIMIT, Limit, WebhookId, Yes
from pombo_cli.commands import flow_control, previews
from pombo_cli.commands.deliveries import print_send_result
from pombo_cli.errors import CommandError, build_usage_error
from pombo_cli.session import Session, with_session

app = typer.Typer(help="Register, edit, test and rotate endpoints.", no_args_is_help=True)
app.add_typer(flow_control.app)
app.add_typer(previews.app)


@app.command("list")
@with_session
def list_webhooks(
    session: Session,
    everywhere: Annotated[
        bool, typer.Option("--all", help="In all workspaces, with --failing or --disabled. Operators only.")
    ] = False,
    failing: Annotated[bool, typer.Option("--failing", help="Only those whose last attempt failed.")] = False,
    disabled: Annotated[bool, typer.Option("--disabled", help="Only those that are disabled.")] = False,
    reference: options.Reference = None,
    limit: Limit = DEFAULT_LIMIT,
) -> None:
    """List the endpoints, with their health."""
    health_flags: dict[Trouble, bool] = {"failing": failing, "disabled": disabled}
    health_filters = [health for health, is_selected in health_flags.items() if is_selected]
    if everywhere:
        if reference or not health_filters:
            raise build_usage_error("--all requires --failing or --disabled, and excludes --reference.")
        _list_across_workspaces(session, health_filters, limit)
        return
    webhooks = session.client.webhooks.list(reference=reference)
    session.print_list(
        (webhook for webhook in webhooks if not health_filters or _get_unhealthy_state(webhook) in health_filters),
        limit,
        ("id", "health", "last attempt", "events", "url"),
        lambda webhook: (
            webhook.id,
            endpoint_display.format_health(webhook),
            webhook.last_delivery_at,
            webhook.event_types,
            endpoint_display.format_address(webhook),
        ),
    )


def _list_across_workspaces(session: Session, health_filters: list[Trouble], limit: int) -> None:
    session.print_list(
        (webhook for health in health_filters for webhook in session.client.workspaces.endpoints(health)),
        limit,
        ("workspace", "id", "health", "since", "url"),
        lambda webhook: (
            webhook.workspace,
            webhook.id,
            endpoint_display.format_health(webhook),
            webhook.disabled_at or webhook.failing_since,
            endpoint_display.format_address(webhook),
        ),
    )


def _get_unhealthy_state(webhook: Webhook) -> Trouble | None:
    return "disabled" if not webhook.enabled else "failing" if webhook.failing_since else None


@app.command("trust-policy")
@with_session
def print_trust_policy(session: Session) -> None:
    """Print the trust policy for the role of an sqs or eventbridge endpoint."""
    destinations = session.client.webhooks.destinations()
    if destinations.trust_policy is None:
        raise CommandError(
            "This deployment has no sqs or eventbridge destinations. "
            f"Its endpoint types: {', '.join(destinations.types)}."
        )
    terminal.print_json(destinations.trust_policy)


@app.command("get")
@with_session
def get_webhook(session: Session, webhook: WebhookId) -> None:
    """Show an endpoint."""
    session.print_result(session.client.webhooks.get(webhook), endpoint_display.print_endpoint)


@app.command("create")
@with_session
@options.with_settings
def create_webhook(
    session: Session,
    settings: options.EndpointOptions,
    url: Annotated[str | None, typer.Argument(metavar="URL", help="The receiver's URL, for the type http.")] = None,
    kind: options.Type = None,
    disabled: Annotated[bool, typer.Option("--disabled", help="Create it disabled.")] = False,
    signing: options.SigningMethod = None,
    signing_secret: options.SigningSecret = None,
) -> None:
    """Register an endpoint, and show its secret once."""
    provided_settings = settings.to_client_arguments()
    if not (url or kind or "destination" in provided_settings):
        raise build_usage_error("Give the receiver's URL, or --type pull, --queue-url or --event-bus-arn.")
    webhook = session.client.webhooks.create(
        url,
        type=kind or settings.infer_endpoint_type(),
        **provided_settings,
        enabled=False if disabled else None,
        signing=signing,
        signing_secret=signing_secret and arguments.read_text_argument(signing_secret),
    )
    session.print_result(webhook, endpoint_display.print_endpoint)


@app.command("update")
@with_session
@options.with_settings
def update_webhook(
    session: Session,
    settings: options.EndpointOptions,
    webhook: WebhookId,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="The receiver's URL.")] = None,
    clear: Annotated[
        list[options.ClearableSetting] | None, typer.Option(help="Remove a setting. May be repeated.")
    ] = None,
    if_version: options.IfVersion = None,
) -> None:
    """Change an endpoint. --event, --header and --channel replace the whole list."""
    changes = settings.to_client_arguments()
    if url is not None:
        changes["url"] = url
    for name in {setting.replace("-", "_") for setting in clear or ()}:
        if name in changes:
            raise build_usage_error(f"Cannot both set and --clear {name}.")
        changes[name] = None
    if destination := changes.get("destination"):
        changes["destination"] = (session.client.webhooks.get(webhook).destination or {}) | destination
    if not changes:
        raise build_usage_error("No setting to change was given. `pombo webhooks update --help` lists the settings.")
    session.print_result(
        session.client.webhooks.update(webhook, version=if_version, **changes), endpoint_display.print_endpoint
    )


@app.command("enable")
@with_session
def enable_webhook(
    session: Session,
    webhook: WebhookId,
    recover: Annotated[bool, typer.Option("--recover", help="Also send the events that it missed.")] = False,
) -> None:
    """Enable an endpoint, and reset its failure count."""
    session.print_result(
        session.client.webhooks.update(webhook, enabled=True, recover=recover), endpoint_display.print_endpoint
    )
    if recover:
        terminal.print_stderr(f"`pombo recoveries list {webhook}` shows the progress of the recovery.")
    else:
        terminal.print_stderr(f"To send the events that it missed, run `pombo recover {webhook}`.")


@app.command("disable")
@with_session
def disable_webhook(session: Session, webhook: WebhookId) -> None:
    """Disable an endpoint. No events are queued for it while it is disabled."""
    session.print_result(session.client.webhooks.update(webhook, enabled=False), endpoint_display.print_endpoint)


@app.command("test")
@with_session
def send_test_event(
    session: Session,
    webhook: WebhookId,
    event_type: Annotated[
        str | None, typer.Option("--event-type", "--type", metavar="TYPE", help="Send this type's example.")
    ] = None,
) -> None:
    """Send a test event. Exits with 1 unless it is delivered."""
    response = session.client.webhooks.test(webhook, event_type=event_type)
    print_send_result(session, response)


@app.command("rotate-secret")
@with_session
def rotate_secret(
    session: Session,
    webhook: WebhookId,
    grace_hours: Annotated[
        int | None,
        typer.Option(metavar="N", help="Hours that the old secret still signs: 0 to 168. Default: 24."),
    ] = None,
    signing: options.SigningMethod = None,
    signing_secret: options.SigningSecret = None,
    if_version: options.IfVersion = None,
) -> None:
    """Create a new secret or key pair, and show it once."""
    response = session.client.webhooks.rotate_secret(
        webhook,
        previous_secret_grace_hours=grace_hours,
        signing=signing,
        signing_secret=signing_secret and arguments.read_text_argument(signing_secret),
        version=if_version,
    )
    session.print_result(response, endpoint_display.print_endpoint)


@app.command("delete")
@with_session
def delete_webhook(
    session: Session, webhook: WebhookId, if_version: options.IfVersion = None, yes: Yes = False
) -> None:
    """Delete an endpoint and its secrets."""
    arguments.confirm_action(f"Delete the endpoint {webhook} and its secrets?", yes)
    session.print_result(
        session.client.webhooks.delete(webhook, version=if_version),
        lambda result: terminal.print_stdout("Deleted", result.id),
    )
