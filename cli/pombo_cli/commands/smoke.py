"""`pombo smoke`: an end-to-end test of a deployment, in a temporary workspace."""

import re
import secrets
import time
from collections.abc import Callable
from typing import Annotated
from urllib.parse import urlsplit

import typer

import pombo
from pombo.resources import Delivery
from pombo_cli import login_store, terminal
from pombo_cli.arguments import AwsProfile, AwsRegion
from pombo_cli.errors import CommandError, ExitCode, format_error
from pombo_cli.session import Session, with_session
from pombo_cli.terminal import ColouredText
lazy from pombo_cli.aws import check_account_limits

# A link-local address, which `allow_networks` cannot allow in any deployment.
PRIVATE_URL = "https://[fe80::1]/"
LOCAL_HOSTS = ("127.0.0.1", "localhost", "::1")


@with_session
def run_smoke_test(
    session: Session,
    receiver: Annotated[str, typer.Argument(metavar="URL", help="A receiver of yours that returns 2xx for any POST.")],
    timeout: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="The timeout for a delivery.")] = 60,
    profile: AwsProfile = None,
    region: AwsRegion = None,
) -> None:
    """Check a deployment from end to end, with an admin key.

    With AWS credentials, also reports the account's Lambda concurrency and SES sandbox.
    """
    workspace_id = f"smoke-{secrets.token_hex(6)}"
    smoke_test = SmokeTest(session.client.for_workspace(workspace_id), workspace_id, receiver, timeout)
    results: list[dict[str, object]] = []

    def run_step(name: str, step: Callable[[], object]) -> bool:
        try:
            step()
            error_message = None
        except pombo.PomboError as error:
            error_message = format_error(error)
        results.append({"step": name, "ok": error_message is None, "error": error_message})
        if not session.json:
            label = ColouredText("FAILED", "red") if error_message else ColouredText("ok    ", "green")
            terminal.print_stdout(label, f"{name}: {error_message}" if error_message else name)
        return error_message is None

    steps = {
        "register an endpoint": smoke_test.register_endpoint,
        "publish an event, and find it delivered in the log": smoke_test.publish_event,
        "send a test": smoke_test.send_test_event,
        "rotate the secret, and send with the new one": smoke_test.rotate_secret,
        # This step runs last, so that no event is sent to the address if the deployment accepts it.
        "refuse a private address": smoke_test.check_private_address_rejected,
    }
    smoke_test.client.workspaces.put(workspace_id, name="Smoke test")
    try:
        all_passed = all(run_step(name, step) for name, step in steps.items())
    finally:
        is_deleted = run_step(f"delete the workspace {workspace_id}", smoke_test.delete_workspace)
    # `pombo dev` has no AWS account, so do not use the user's AWS credentials for it.
    if urlsplit(session.client.url).hostname not in LOCAL_HOSTS:
        results += _report_account_limits(session, profile, region)
    if session.json:
        terminal.print_json(results)
    if not (all_passed and is_deleted):
        raise typer.Exit(ExitCode.FAILED)


def _report_account_limits(session: Session, profile: str | None, region: str | None) -> list[dict[str, object]]:
    url = session.client.url
    if (login := login_store.load_login()) and login.url == url:
        profile, region = profile or login.aws_profile, region or login.aws_region
    if region_match := re.search(r"\.execute-api\.([a-z0-9-]+)\.", url):
        region = region or region_match[1]
    limits = list(check_account_limits(profile, region))
    if not session.json:
        for limit in limits:
            label = (
                ColouredText("WARN  ", "yellow") if limit.needs_attention else ColouredText("note  ", "bright_black")
            )
            terminal.print_stdout(label, f"{limit.name}: {limit.message}")
    return [
        {"step": limit.name, "ok": True, "error": None, "note": limit.message, "warning": limit.needs_attention}
        for limit in limits
    ]


class SmokeTest:
    def __init__(self, client: pombo.Client, workspace_id: str, receiver_url: str, timeout: float) -> None:
        self.client = client
        self.workspace_id = workspace_id
        self.receiver_url = receiver_url
        self.timeout = timeout

    def register_endpoint(self) -> None:
        self.event_type, self.data = _choose_sample_event(self.client)
        self.endpoint_id = self.client.webhooks.create(self.receiver_url, event_types=[self.event_type]).id

    def publish_event(self) -> None:
        self.client.events.publish(self.event_type, self.data)
        deadline = time.monotonic() + self.timeout
        while (attempt := next(self.client.deliveries.list(self.endpoint_id), None)) is None:
            if time.monotonic() > deadline:
                raise CommandError(f"No attempt in {self.timeout:g} s. Check the dispatcher's log.")
            time.sleep(0.5)
        _expect_delivered(attempt)

    def send_test_event(self) -> None:
        _expect_delivered(self.client.webhooks.test(self.endpoint_id).delivery)

    def rotate_secret(self) -> None:
        self.client.webhooks.rotate_secret(self.endpoint_id, previous_secret_grace_hours=0)
        self.send_test_event()

    def check_private_address_rejected(self) -> None:
        try:
            self.client.webhooks.update(self.endpoint_id, url=PRIVATE_URL, enabled=False)
        except pombo.ValidationError as error:
            if error.param != "url":
                raise
        else:
            raise CommandError(f"The private URL {PRIVATE_URL} was accepted, but should have been rejected.")

    def delete_workspace(self) -> None:
        self.client.workspaces.delete(self.workspace_id)


def _choose_sample_event(client: pombo.Client) -> tuple[str, object]:
    """Return an event type that the deployment accepts, and valid data for it."""
    catalogue = client.webhooks.catalogue(schemas=False)
    for event_type in catalogue.events:
        if event_type.has_example:
            return event_type.id, client.event_types.get(event_type.id).example
        if not event_type.has_schema:
            return event_type.id, {"smoke": True}
    if not catalogue.open:
        raise CommandError("Every event type has a schema and no example. Give one of them an example.")
    return "pombo.smoke", {"smoke": True}


def _expect_delivered(attempt: Delivery) -> None:
    if attempt.status != "delivered":
        status_code = attempt.response_code
        raise CommandError(
            f"The receiver responded with {status_code}." if status_code else f"No response: {attempt.error}"
        )
