"""The steps of `pombo demo`. A line with a check mark is printed only after its condition is verified."""

import time

from pombo import Client, ValidationError, VerificationError, verify
from pombo.resources import Delivery, WebhookWithSecret
from pombo_cli import terminal
from pombo_cli.terminal import ColouredText
from pombo_local.lifecycle import LocalStackError
from pombo_local.receiver import FLAKY_PATH, TIMEOUT_SECONDS, Receiver
from pombo_local.server import Request

RETRY_DELAY_SECONDS = 2
SETTINGS = {"retry_schedule": [RETRY_DELAY_SECONDS, 10, 60]}
HEALTHY_PATH = "/inbox"
PRIVATE_URL = "https://10.0.0.8/admin"


def run_demo_steps(client: Client, receiver: Receiver) -> None:
    endpoint = _demonstrate_signed_delivery(client, receiver)
    _demonstrate_retry(client, receiver)
    _demonstrate_private_url_rejection(client)
    _demonstrate_secret_rotation(client, receiver, endpoint)


def _demonstrate_signed_delivery(client: Client, receiver: Receiver) -> WebhookWithSecret:
    _print_heading("1. A signed delivery")
    endpoint = _register_endpoint(client, receiver.url + HEALTHY_PATH, "email.received", "Help desk")
    data = '{"from":"ana@example.com","subject":"Olá","size":9007199254740993}'.encode()
    _publish_event(client, "email.received", data)
    request = receiver.wait_for_request(HEALTHY_PATH)
    _print_request(request)
    _check_and_print(_has_valid_signature(request, endpoint), "The signature is verified with the endpoint's secret")
    _check_and_print(
        not _has_valid_signature(request, endpoint, request.body + b" "), "With one byte added, verification fails"
    )
    _check_and_print(data in request.body, "The data arrived byte for byte")
    [attempt] = _wait_for_attempts(client, endpoint, 1)
    _check_and_print(attempt.status == "delivered", "The log shows it as delivered")
    return endpoint


def _demonstrate_retry(client: Client, receiver: Receiver) -> None:
    _print_heading(f"2. A failure, retried (here after {RETRY_DELAY_SECONDS} s; by default after a minute)")
    endpoint = _register_endpoint(client, receiver.url + FLAKY_PATH, "email.bounced", "CRM, which is restarting")
    _publish_event(client, "email.bounced", b'{"to":"bruno@example.com","reason":"mailbox full"}')
    first_request, second_request = receiver.wait_for_request(FLAKY_PATH), receiver.wait_for_request(FLAKY_PATH)
    failed_attempt, retry_attempt = _wait_for_attempts(client, endpoint, 2)
    for attempt in (failed_attempt, retry_attempt):
        _print_step(f"attempt {attempt.attempt}", f"{attempt.status}, HTTP {attempt.response_code}")
    delay_seconds = (retry_attempt.sent_at - failed_attempt.sent_at).total_seconds()
    _check_and_print(
        (failed_attempt.status, retry_attempt.status) == ("failed", "delivered")
        and delay_seconds >= RETRY_DELAY_SECONDS,
        f"The retry was sent {delay_seconds:.1f} s later and was delivered",
    )
    has_same_id = _get_header(first_request, "webhook-id") == _get_header(second_request, "webhook-id")
    is_same_message = has_same_id and first_request.body == second_request.body
    _check_and_print(is_same_message, "It has the same body and webhook-id, so a receiver can detect a duplicate")
    has_new_signature = _get_header(first_request, "webhook-signature") != _get_header(
        second_request, "webhook-signature"
    )
    _check_and_print(
        has_new_signature and _has_valid_signature(second_request, endpoint), "Its signature is new, and verified"
    )


def _demonstrate_private_url_rejection(client: Client) -> None:
    _print_heading("3. A private URL")
    _print_step("register", PRIVATE_URL)
    try:
        client.webhooks.create(PRIVATE_URL)
    except ValidationError as error:
        _print_step(f"{error.status}", error.message)
    _check_and_print(all(endpoint.url != PRIVATE_URL for endpoint in client.webhooks.list()), "It was rejected")


def _demonstrate_secret_rotation(client: Client, receiver: Receiver, old_endpoint: WebhookWithSecret) -> None:
    _print_heading("4. Secret rotation")
    rotated_endpoint = client.webhooks.rotate_secret(old_endpoint.id, previous_secret_grace_hours=24)
    _print_step("rotate", f"{old_endpoint.url}, with a 24-hour grace period")
    _publish_event(client, "email.received", b'{"from":"carla@example.com","subject":"Invoice 42"}')
    request = receiver.wait_for_request(HEALTHY_PATH)
    signatures = _get_header(request, "webhook-signature").split()
    for signature in signatures:
        _print_step("signature", signature)
    _check_and_print(len(set(signatures)) == 2, "The delivery carries two signatures")
    _check_and_print(
        old_endpoint.signing_secret != rotated_endpoint.signing_secret
        and _has_valid_signature(request, old_endpoint)
        and _has_valid_signature(request, rotated_endpoint),
        "The old secret and the new one both verify it",
    )
    _wait_for_attempts(client, old_endpoint, 2)


def _register_endpoint(client: Client, url: str, event_type: str, description: str) -> WebhookWithSecret:
    endpoint = client.webhooks.create(url, event_types=[event_type], description=description)
    _print_step("register", f"{url} for {event_type}")
    return endpoint


def _publish_event(client: Client, event_type: str, data: bytes) -> None:
    _print_step("publish", f"{event_type} {client.events.publish(event_type, data).id}")


def _wait_for_attempts(client: Client, endpoint: WebhookWithSecret, count: int) -> list[Delivery]:
    """Return `count` attempts, oldest first. Polls, because an attempt is recorded after the receiver responds."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while len(attempts := list(client.deliveries.list(endpoint.id))) != count:
        if time.monotonic() > deadline:
            raise LocalStackError(
                f"Expected {count} attempts within {TIMEOUT_SECONDS} s, but the log has {len(attempts)}."
            )
        time.sleep(0.1)
    return attempts[::-1]


def _has_valid_signature(request: Request, endpoint: WebhookWithSecret, body: bytes | None = None) -> bool:
    try:
        verify(body or request.body, dict(request.headers), str(endpoint.signing_secret))
    except VerificationError:
        return False
    return True


def _get_header(request: Request, name: str) -> str:
    return dict(request.headers)[name]


def _print_request(request: Request) -> None:
    _print_step("received", f"{request.method} {request.path}")
    for name, value in request.headers:
        if name.startswith("webhook-"):
            _print_step("", f"{name}: {value}")
    _print_step("", request.body.decode())


def _print_heading(text: str) -> None:
    terminal.print_stdout()
    terminal.print_stdout(text)


def _print_step(label: str, text: str) -> None:
    terminal.print_stdout("  ", ColouredText(f"{label:9}", "bright_black"), text)


def _check_and_print(condition: bool, statement: str) -> None:
    if not condition:
        raise LocalStackError(f"A check of the demo failed: {statement}.")
    terminal.print_stdout("  ", ColouredText("✓", "green"), f"{statement}.")
