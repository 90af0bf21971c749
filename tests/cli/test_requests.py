"""Tests templates, OAuth2 and client certificates through the CLI and the Python client."""

import json

import trustme

from tests.support.certificates import issue_client_certificate


def test_template_is_previewed_saved_sent_and_cleared(cli, admin_client, receiver):
    template = '{"kind": "{{ type }}"}'
    result = cli(
        "webhooks", "preview", "--template", template, "--filter", '{"type": ["x"]}', "--event-type", "email.sent"
    )
    assert json.loads(result.stdout) == {"kind": "email.sent"}
    assert "does not match the event" in result.stderr
    endpoint_id = cli.run_json("webhooks", "create", receiver.url, "--template", template)["id"]
    cli("webhooks", "test", endpoint_id)
    assert receiver.requests[0].json == {"kind": "webhook.test"}
    assert "slack" in cli("webhooks", "update", endpoint_id, "--template", "Slack").stdout
    assert cli.run_json("webhooks", "update", endpoint_id, "--clear", "template")["template"] is None


def test_certificate_and_oauth2_credentials_are_read_from_files(cli, admin_client, receiver, tmp_path):
    files = issue_client_certificate(trustme.CA())
    files["oauth2"] = json.dumps({"token_url": receiver.url, "client_id": "id", "client_secret": "hunter2"})
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    options = ["--certificate", str(tmp_path / "certificate"), "--certificate-key", str(tmp_path / "key")]
    url = receiver.url.replace("http:", "https:")
    endpoint = cli.run_json("webhooks", "create", url, *options, "--auth-oauth2", f"@{tmp_path / 'oauth2'}")
    assert endpoint["auth"]["type"] == "oauth2"
    assert endpoint["client_certificate"]["expires_at"] in cli("webhooks", "get", endpoint["id"]).stdout
    assert (
        cli.run_json("webhooks", "update", endpoint["id"], "--clear", "client-certificate")["client_certificate"]
        is None
    )
