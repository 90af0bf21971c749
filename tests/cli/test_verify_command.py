import json
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

SECRET, OTHER_SECRET = "whsec_" + "A" * 32, "whsec_" + "B" * 32
BODY = '{"id":"evt_1","data":{"t":"ação"}}'


def build_headers(age_seconds=0):
    signed_at = datetime.now(UTC) - timedelta(seconds=age_seconds)
    signature = Webhook(SECRET).sign("evt_1", signed_at, BODY)
    return [
        "Webhook-Id: evt_1",
        f"webhook-timestamp: {int(signed_at.timestamp())}",
        f"webhook-signature: {signature}",
    ]


def build_capture(body=BODY, age_seconds=0):
    return "\n".join(
        ["POST /in HTTP/1.1", f"Content-Length: {len(BODY.encode())}", *build_headers(age_seconds), "", body]
    )


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
        lambda text: "\n\n" + text + "\n\n",
        lambda text: text.split("\n", 2)[2] + " \n",
        lambda text: text.replace("\n\n", "\n").replace("\n", " \n"),
    ],
)
def test_valid_request_verifies_regardless_of_how_it_was_saved(cli, transform):
    assert cli("verify", "-", "-s", SECRET, input=transform(build_capture())).stdout.startswith("Valid.")


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        (json.dumps(json.loads(BODY), indent=2, ensure_ascii=False), "was reformatted"),
        (json.dumps(json.loads(BODY)), "parsed and re-serialized"),
        (BODY.encode().decode("latin-1"), "Latin-1"),
        (BODY[:-5], "Content-Length is"),
        (BODY.replace("evt_1", "evt_2"), "No signature matches"),
    ],
)
def test_error_names_how_body_was_modified(cli, body, expected_message):
    assert expected_message in cli("verify", "-", "-s", SECRET, input=build_capture(body), exit_code=1).stdout


def test_body_passed_separately_is_read_byte_for_byte(cli, monkeypatch):
    monkeypatch.setenv("POMBO_SECRET", f"{OTHER_SECRET} {SECRET}")
    options = [part for header in build_headers() for part in ("-H", header)]
    cli("verify", "-", *options, input=BODY)
    assert "line break" in cli("verify", "-", *options, input=BODY + "\n", exit_code=1).stdout


@pytest.mark.parametrize("body", ['[{"a": 1}]', '"a: b"', "-1.5e3", "null"])
def test_body_without_an_envelope_verifies_with_a_text_secret(cli, monkeypatch, body):
    secret, now = "an old secret, with a comma", datetime.now(UTC)
    signature = Webhook(secret.encode()).sign("evt_1", now, body)
    capture = (
        f"webhook-id: evt_1\nwebhook-timestamp: {int(now.timestamp())}\nwebhook-signature: {signature}\n\n{body}\n"
    )
    assert cli("verify", "-", "-s", secret, input=capture).stdout.startswith("Valid.")
    monkeypatch.setenv("POMBO_SECRET", secret)
    assert cli("verify", "-", input=capture).stdout.startswith("Valid.")


def test_old_capture_is_rejected_only_for_its_age(cli):
    old_capture = build_capture(age_seconds=3600)
    assert cli.run_json("verify", "-", "-s", SECRET, input=old_capture, exit_code=1)["reason"] == "too_old"
    assert cli.run_json("verify", "-", "-s", SECRET, "--any-age", input=old_capture)["valid"] is True
    assert cli.run_json("verify", "-", "-s", OTHER_SECRET, input=old_capture, exit_code=1)["reason"] == "mismatch"


@pytest.mark.parametrize(
    ("capture", "expected_message"),
    [(b"", "no JSON body"), (b"a: b\nwhat is this\n{}", "Line 2"), (build_capture().encode("utf-16"), "UTF-8")],
    ids=["empty", "stray line", "utf-16"],
)
def test_malformed_request_is_distinguished_from_invalid_signature(cli, capture, expected_message):
    assert expected_message in cli("verify", "-", "-s", SECRET, input=capture, exit_code=2).stderr


def test_svix_headers_verify_with_a_secret_that_lacks_its_prefix(cli):
    capture = build_capture().replace("webhook-", "svix-").replace("Webhook-", "Svix-")
    assert cli("verify", "-", "-s", SECRET.removeprefix("whsec_"), input=capture).stdout.startswith("Valid.")
