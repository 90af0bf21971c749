"""Verifies each recipe in docs/migrating.md with the library of the vendor whose format it reproduces."""

import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs" / "migrating.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^### Like (\w+)\n.*?```toml\n(.*?)```", MANUAL, re.DOTALL | re.MULTILINE))
OLD_SECRET, NEW_SECRET = "a secret from before the move", "whsec_" + "N" * 32
DATA = '{"id": "in_1", "object": "event", "note": "ação 😀", "total": 1.10}'


def verify_with_vendor_library(vendor, cases):
    requests = [{"body": body, "headers": dict(request.headers), "secret": secret} for request, body, secret in cases]
    command = ["node", Path(__file__).with_name("vendor_verifiers.mjs"), vendor]
    return json.loads(
        subprocess.run(command, input=json.dumps(requests).encode(), stdout=subprocess.PIPE, check=True).stdout
    )


@pytest.mark.parametrize("vendor", ["Stripe", "GitHub", "Shopify"])
def test_vendor_library_accepts_recipe_deliveries_during_rotation(make_deployment, receiver, vendor):
    deployment = make_deployment(**tomllib.loads(RECIPES[vendor]))
    endpoint = deployment.create_endpoint(receiver, signing_secret=OLD_SECRET)

    def publish_and_receive():
        deployment.publish_event(DATA.encode(), type="invoice.paid")
        deployment.run_pending()
        return receiver.requests[-1]

    request_before = publish_and_receive()
    assert deployment.owner.post(
        f"/webhooks/{endpoint['id']}/rotate-secret", {"signing_secret": NEW_SECRET}
    ).expect_success()
    request_during = publish_and_receive()
    deployment.advance_clock(25 * 3600)
    request_after = publish_and_receive()

    assert {request.body.decode() for request in receiver.requests} == {DATA}
    genuine_cases = [
        (request_before, DATA, OLD_SECRET),
        (request_during, DATA, OLD_SECRET),
        (request_after, DATA, NEW_SECRET),
    ]
    forged_cases = [
        (request_before, DATA + " ", OLD_SECRET),
        (request_before, DATA, NEW_SECRET),
        (request_after, DATA, OLD_SECRET),
    ]
    assert verify_with_vendor_library(vendor, genuine_cases + forged_cases) == [True] * 3 + [False] * 3
