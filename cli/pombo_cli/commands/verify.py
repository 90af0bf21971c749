"""`pombo verify`: verifies the signature of a captured request, and diagnoses a failure."""

from typing import Annotated, Any

import typer

import pombo
from pombo_cli import arguments, captures, terminal
from pombo_cli.arguments import Secrets
from pombo_cli.errors import ExitCode, build_usage_error
from pombo_cli.session import JsonOption


def verify_request(
    context: typer.Context,
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="The request's headers, a blank line and its body; - is standard input."),
    ],
    secrets: Secrets = None,
    header_lines: Annotated[
        list[str] | None,
        typer.Option("--header", "-H", metavar="'NAME: VALUE'", help="A request header. FILE is then only the body."),
    ] = None,
    any_age: Annotated[bool, typer.Option("--any-age", help="Accept a signature over 300 s old.")] = False,
    json: JsonOption = False,
) -> None:
    """Verify a captured request's signature, and diagnose a failure."""
    keys = arguments.read_secrets(secrets)
    if not keys:
        raise build_usage_error("Give the endpoint's secret with --secret or POMBO_SECRET.")
    capture = arguments.read_file_or_stdin(file)
    headers, body = (
        (dict(map(arguments.parse_header, header_lines)), capture) if header_lines else captures.parse_request(capture)
    )
    tolerance_options: dict[str, Any] = {"tolerance": None} if any_age else {}
    try:
        pombo.verify(body, headers, keys, **tolerance_options)
        reason, message = None, "The signature matches."
    except pombo.VerificationError as error:
        reason, message = error.reason, _diagnose_failure(error, body, headers, keys)
    if json or context.find_root().params["json"]:
        terminal.print_json({"valid": reason is None, "reason": reason, "message": message})
    else:
        terminal.print_stdout(
            terminal.ColouredText("Invalid.", "red") if reason else terminal.ColouredText("Valid.", "green"), message
        )
    if reason:
        raise typer.Exit(ExitCode.FAILED)


def _diagnose_failure(error: pombo.VerificationError, body: bytes, headers: dict[str, str], keys: list[str]) -> str:
    if error.reason == "too_old":
        return f"{error} For an old capture, give --any-age."
    if error.reason != "mismatch":
        return str(error)
    for change, original_body in captures.generate_original_candidates(body):
        try:
            pombo.verify(original_body, headers, keys, tolerance=None)
        except pombo.VerificationError:
            continue
        return f"The secret is correct, but the body changed after it was signed: {change}."
    declared_length = headers.get("content-length", str(len(body)))
    if declared_length != str(len(body)):
        return f"The body is {len(body)} bytes, but Content-Length is {declared_length}: the body was changed."
    return str(error)
