"""Runs each verifier from the receivers' guide, in its own language, against deliveries from `pombo dev`."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import pombo
from pombo import signatures
from pombo.signatures import build_signed_content
from pombo_cli import captures
from pombo_local.background import run_dev_in_background
from tests.support.listening import wait_for_request
from tests.support.receiver import Receiver

ROOT = Path(__file__).parents[2]
VERIFIERS = ROOT / "examples" / "verifiers"
GUIDE = (ROOT / "docs" / "receiving.md").read_text(encoding="utf-8")
DATA = '{"t": "ação 😀 <b>\u2028", "z":9007199254740993, "a":1.10, "s":"$id\\u0000"}'.encode()

# Each driver reads the cases from standard input and prints, for each, the event id or "refused".
DRIVERS = {
    ".py": (
        [sys.executable, "-c"],
        """import base64, json, os, runpy, sys
verify = runpy.run_path(os.environ["VERIFIER"])["verify"]
for body, headers, secret in json.load(sys.stdin):
    try: print(verify(base64.b64decode(body), headers, secret)["id"])
    except Exception: print("refused")""",
    ),
    ".mjs": (
        ["node", "--input-type=module", "-e"],
        """import { json } from "node:stream/consumers";
const { verify } = await import(process.env.VERIFIER);
for (const [body, headers, secret] of await json(process.stdin)) {
  try { console.log(verify(Buffer.from(body, "base64"), headers, secret).id) }
  catch { console.log("refused") }
}""",
    ),
    ".rb": (
        ["ruby", "-e"],
        """require ENV["VERIFIER"]
JSON.parse($stdin.read).each do |body, headers, secret|
  puts verify(body.unpack1("m0"), headers, secret)["id"]
rescue ArgumentError
  puts "refused"
end""",
    ),
    ".php": (
        ["php", "-r"],
        """require getenv("VERIFIER");
foreach (json_decode(stream_get_contents(STDIN), true) as [$body, $headers, $secret]) {
    try { echo verify(base64_decode($body), $headers, $secret)["id"], "\n"; }
    catch (UnexpectedValueException) { echo "refused\n"; }
}""",
    ),
}
VERIFIER_FILES = sorted(path.name for path in VERIFIERS.iterdir() if path.is_file())


def build_cases(client, signing_method):
    """Returns (body, headers, receiver's key, expected output) for each case, keyed by case name."""
    with closing(Receiver()) as receiver:

        def publish_and_receive():
            event = client.events.publish("email.sent", DATA)
            request = wait_for_request(receiver)
            return event.id, request.body, request.headers

        webhook = client.webhooks.create(receiver.url, signing=signing_method)
        event, body, headers = publish_and_receive()
        rotation = client.webhooks.rotate_secret(webhook.id)
        second_event_id, second_body, rotation_headers = publish_and_receive()
        client.webhooks.delete(webhook.id)
    old_key, new_key = (source.signing_secret or source.public_key for source in (webhook, rotation))
    assert len(rotation_headers["webhook-signature"].split()) == 2

    # The server always signs with the current time, so these cases are signed locally with a key of the same type.
    local_secret = signatures.generate_secret(signing_method)

    def sign_headers(age_seconds, secret=local_secret):
        timestamp = str(int(headers["webhook-timestamp"]) - age_seconds)
        token = signatures.compute_signature(secret, build_signed_content(event, timestamp, body))
        return headers | {"webhook-timestamp": timestamp, "webhook-signature": token}

    local_key = signatures.derive_public_key(local_secret) or local_secret
    svix_headers = {name.replace("webhook-", "svix-"): value for name, value in headers.items()}
    return {
        "good": (body, headers, old_key, event),
        "a secret with a line break after it": (body, headers, old_key + "\n", event),
        "a secret without its padding": (body, headers, old_key.rstrip("="), event),
        "a secret without its prefix": (body, headers, old_key.removeprefix("whsec_"), event),
        "svix headers alone": (body, svix_headers, old_key, event),
        "svix headers and a forged id": (body, svix_headers | {"webhook-id": second_event_id}, old_key, "refused"),
        "two signatures, old secret": (second_body, rotation_headers, old_key, second_event_id),
        "two signatures, new secret": (second_body, rotation_headers, new_key, second_event_id),
        "a minute old": (body, sign_headers(60), local_key, event),
        "stale": (body, sign_headers(301), local_key, "refused"),
        "from the future": (body, sign_headers(-600), local_key, "refused"),
        "tampered body": (body.replace(b"1.10", b"9.10"), headers, old_key, "refused"),
        "tampered id": (body, headers | {"webhook-id": second_event_id}, old_key, "refused"),
        "another secret": (body, headers, new_key, "refused"),
        "a short signature": (body, headers | {"webhook-signature": "v1,AA== v1a,AA=="}, old_key, "refused"),
        "no headers": (body, {}, old_key, "refused"),
        "no secret configured": (body, sign_headers(0, "whsec_"), "", "refused"),
    }


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    with (
        run_dev_in_background(tmp_path_factory.mktemp("dev")) as dev_server,
        pombo.Client(dev_server["url"], dev_server["admin_key"], dev_server["workspace"]) as client,
    ):
        return {signing_method: build_cases(client, signing_method) for signing_method in ("hmac", "ed25519")}


@pytest.mark.parametrize("name", VERIFIER_FILES)
def test_verifier_accepts_only_valid_deliveries(name, cases):
    command, driver = DRIVERS[Path(name).suffix]
    if not shutil.which(command[0]):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{command[0]} is not installed")
    selected_cases = cases["ed25519" if "ed25519" in name else "hmac"]
    if "library" in name:
        selected_cases = {case: row for case, row in selected_cases.items() if "svix" not in case}
    requests = [(base64.b64encode(body).decode(), headers, key) for body, headers, key, _ in selected_cases.values()]
    output = subprocess.check_output(
        [*command, driver],
        input=json.dumps(requests),
        text=True,
        env=os.environ | {"VERIFIER": str(VERIFIERS / name)},
    )
    assert dict(zip(selected_cases, output.splitlines(), strict=True)) == {
        case: row[-1] for case, row in selected_cases.items()
    }


@pytest.mark.parametrize("signing_method", ["hmac", "ed25519"])
def test_pombo_verify_matches_example_verifiers(signing_method, cases):
    for case, (body, headers, key, expected) in cases[signing_method].items():
        try:
            actual = pombo.verify(body, headers, key)["id"]
        except pombo.VerificationError:
            actual = "refused"
        assert actual == expected, case


def test_guide_code_matches_verifier_files():
    blocks = re.findall(r"^```(?:python|js|ruby|php)\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE)
    assert sorted(blocks) == sorted((VERIFIERS / name).read_text(encoding="utf-8") for name in VERIFIER_FILES)


def test_guides_request_verifies_with_its_secret():
    headers, body = captures.parse_request(re.search(r"```http\n(.*?)\n```", GUIDE, re.DOTALL)[1].encode())
    secret = re.search(r"the secret `(whsec_.*?)`", GUIDE)[1]
    assert pombo.verify(body, headers, secret, tolerance=None)["id"] == headers["webhook-id"]
